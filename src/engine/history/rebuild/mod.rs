//! Works out what Codex sends when it resumes a history.

pub mod pairing;
pub mod replay;
pub mod sent;
