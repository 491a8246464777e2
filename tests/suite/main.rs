//! The integration tests, as one binary to save link time.

mod advice;
mod cli;
mod diff;
mod history;
mod index;
mod live;
mod snapshot;
mod support;
mod tuning;
#[cfg(unix)]
mod verify;
