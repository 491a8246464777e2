//! Writes a report about a whole setup.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::output::{Destination, Output, OutputError};

/// Every report has this near its start, so that a later one knows that it may take its place.
pub const MARK: &str = "<!-- toolscope report -->";
const START_BYTES: u64 = 100;

/// The place for a report, unless the file there is something else.
pub fn claim(output: &Output) -> Result<Destination, OutputError> {
    output.claim(|file| {
        if is_report(file) {
            return None;
        }
        // Whoever forgets OUT names a source in its place.
        Some("is not a report, so it was not replaced (the order is: report OUT [SOURCE]...)".to_owned())
    })
}

/// The paths of the user's home folder: as it is named, and as it really is.
pub fn home_paths() -> Vec<PathBuf> {
    let mut paths = Vec::new();
    if let Some(home) = std::env::home_dir() {
        paths.extend(dunce::canonicalize(&home));
        paths.push(home);
    }
    paths
}

fn is_report(file: &Path) -> bool {
    let mut start = Vec::new();
    let is_read = File::open(file).is_ok_and(|file| file.take(START_BYTES).read_to_end(&mut start).is_ok());
    is_read && String::from_utf8_lossy(&start).contains(MARK)
}
