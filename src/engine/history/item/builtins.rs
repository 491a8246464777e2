//! The names of Codex's own tools. Every known release counts, since any of them may have written a history.

use std::sync::LazyLock;

use indexmap::IndexSet;

use crate::engine::release::Release;
use crate::engine::wire::{FUNCTIONS, WireName};

pub static BUILTIN_TOOLS: LazyLock<IndexSet<WireName>> = LazyLock::new(|| {
    let mut names = IndexSet::new();
    for release in Release::known() {
        for group in &release.builtins {
            for tool in &group.tools {
                names.insert(WireName::called(group.namespace.as_deref(), &tool.name));
            }
        }
        names.insert(WireName::new(FUNCTIONS, &release.harness.exec.name));
        names.insert(WireName::new(FUNCTIONS, &release.harness.wait.name));
        names.insert(WireName::new("web", "run"));
    }
    names
});
