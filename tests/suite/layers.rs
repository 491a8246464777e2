//! The shape of the code: each layer uses only those before it, and the first two are pure.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::in_repository;

const LAYERS: [&str; 4] = ["engine", "analysis", "io", "ui"];

/// Ways to reach a file, a process, the network, the clock or the terminal.
const IMPURE: [&str; 16] = [
    "std::fs",
    "std::env",
    "std::net",
    "std::process",
    "stdin()",
    "stdout()",
    "stderr()",
    "println!",
    "Instant::now",
    "SystemTime::now",
    "tokio::",
    "log::info!",
    ".exists()",
    ".is_file()",
    ".is_dir()",
    "canonicalize(",
];

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(rust_files(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    files
}

/// Asserts that no line of code under `src/FOLDER` has this text.
#[track_caller]
fn assert_never_uses(folder: &str, text: &str) {
    let files = rust_files(&in_repository("src").join(folder));
    assert!(!files.is_empty(), "src/{folder} has no code");
    for file in files {
        for (index, line) in fs::read_to_string(&file).unwrap().lines().enumerate() {
            let is_comment = line.trim_start().starts_with("//");
            assert!(
                is_comment || !line.contains(text),
                "{}:{} uses `{text}`, which src/{folder} must not",
                file.display(),
                index + 1
            );
        }
    }
}

#[test]
fn a_layer_uses_only_those_before_it() {
    for (position, layer) in LAYERS.iter().enumerate() {
        for later in &LAYERS[position + 1..] {
            assert_never_uses(layer, &format!("crate::{later}"));
            assert_never_uses(layer, &format!("super::{later}::"));
        }
        // A grouped import would hide its layers from the checks above.
        assert_never_uses(layer, "use crate::{");
    }
}

#[test]
fn the_engine_the_analysis_and_the_reports_are_pure() {
    for folder in ["engine", "analysis", "ui/report"] {
        assert_never_uses(folder, "use std::{");
        for text in IMPURE {
            assert_never_uses(folder, text);
        }
    }
}

#[test]
fn reports_know_neither_the_commands_nor_the_explorer() {
    assert_never_uses("ui/report", "ui::cli");
    assert_never_uses("ui/report", "ui::tui");
    assert_never_uses("ui/tui", "ui::cli");
}
