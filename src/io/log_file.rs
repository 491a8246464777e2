//! The log that `TOOLSCOPE_LOG=FILE` asks for: one line for each load, process and request.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::Instant;

use log::{LevelFilter, Log, Metadata, Record};

use super::file::cause;
use super::secrets::mask;
use crate::engine::input::Problem;
use crate::engine::text::printable;

pub const VARIABLE: &str = "TOOLSCOPE_LOG";

struct LogFile {
    file: File,
    started: Instant,
}

/// Starts the log if the variable names a file. Lines are added at the file's end, so several runs can share one.
pub fn start() -> Result<(), Problem> {
    let path = std::env::var_os(VARIABLE).unwrap_or_default();
    if path.is_empty() {
        return Ok(());
    }
    let file = File::options().create(true).append(true).open(&path).map_err(|error| {
        let advice = format!("cannot be written: {}. Set {VARIABLE} to another file", cause(&error));
        Problem::new(Path::new(&path).display().to_string(), advice)
    })?;

    let log = LogFile { file, started: Instant::now() };
    if log::set_boxed_logger(Box::new(log)).is_ok() {
        log::set_max_level(LevelFilter::Info);
    }
    log::info!("toolscope {} started", env!("CARGO_PKG_VERSION"));
    Ok(())
}

impl Log for LogFile {
    /// Other crates log URLs and headers, which may hold secrets, so only toolscope's own lines are kept.
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().starts_with(env!("CARGO_CRATE_NAME"))
    }

    fn log(&self, record: &Record) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let process = std::process::id();
        let seconds = self.started.elapsed().as_secs_f64();
        let message = record.args().to_string();
        let line = format!("{process} {seconds:8.3} {}\n", printable(&mask::text(&message)));
        // One write for each line keeps the lines of several threads apart.
        (&self.file).write_all(line.as_bytes()).ok();
    }

    fn flush(&self) {}
}
