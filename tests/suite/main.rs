//! The integration tests, as one binary to save link time. They use shell scripts and signals, and so need Unix.

#![cfg(unix)]
#![expect(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod advice;
mod bedrock;
#[cfg(unix)]
mod calibration;
mod cases;
mod cli;
mod config;
mod consent;
mod cost;
mod diff;
mod docs;
mod endless;
mod explorer;
mod history;
mod homes;
mod index;
mod installed;
mod layers;
mod live;
mod mechanisms;
mod other_shapes;
mod project;
mod released;
mod repeated_text;
mod sharing;
mod snapshot;
mod sources;
mod support;
mod tokenizer;
mod tuning;
mod verify;
