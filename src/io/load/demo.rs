//! The sample that `--demo` opens: the files of `samples/demo`, embedded.

use std::path::Path;

pub const REGISTRY: &str = "demo/registry.toml";
pub const REGISTRY_TEXT: &str = include_str!("../../../samples/demo/registry.toml");

/// The files that the registry file names, each with its text.
const FILES: [(&str, &str); 7] = [
    ("demo/tracker.json", include_str!("../../../samples/demo/tracker.json")),
    (
        "demo/warehouse.json",
        include_str!("../../../samples/demo/warehouse.json"),
    ),
    (
        "demo/handbook.json",
        include_str!("../../../samples/demo/handbook.json"),
    ),
    ("demo/deploy.json", include_str!("../../../samples/demo/deploy.json")),
    ("demo/metrics.json", include_str!("../../../samples/demo/metrics.json")),
    ("demo/vault.json", include_str!("../../../samples/demo/vault.json")),
    (
        "demo/history.jsonl",
        include_str!("../../../samples/demo/history.jsonl"),
    ),
];

pub fn file(path: &Path) -> Option<&'static str> {
    FILES
        .iter()
        .find(|(name, _)| Path::new(name) == path)
        .map(|&(_, text)| text)
}
