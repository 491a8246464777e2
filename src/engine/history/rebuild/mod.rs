//! Works out what Codex sends when it resumes a history.
//!
//! There are three steps: choosing the checkpoint to start from, replaying the rows, and pairing calls with outputs.

pub mod fate;
pub mod pairing;
pub mod rebuilt;
mod replay;
mod row_fates;
pub mod sent;
mod start;
