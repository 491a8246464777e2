//! The integration tests, as one binary to save link time.

mod index;
mod live;
mod tuning;
