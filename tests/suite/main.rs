//! The integration tests, as one binary to save link time.

mod cli;
mod history;
mod index;
mod live;
mod support;
mod tuning;
