//! What the targets share: a file to read, and all that toolscope makes of a source.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use tempfile::TempDir;
use toolscope::internals::engine::input::Setup;
use toolscope::internals::engine::plan::Plan;
use toolscope::internals::engine::release::Release;
use toolscope::internals::engine::text::is_invisible;
use toolscope::internals::io::load::cache::Cache;
use toolscope::internals::io::load::inputs::{Inputs, Source};
use toolscope::internals::io::load::loader::load;
use toolscope::internals::ui::report::{self, Page};

static SCRATCH: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

pub fn scratch(name: &str) -> PathBuf {
    SCRATCH.path().join(name)
}

pub fn file(name: &str, bytes: &[u8]) -> PathBuf {
    std::fs::write(scratch(name), bytes).unwrap();
    scratch(name)
}

/// An input's length picks its release, so that every seed stays a plain file.
pub fn release_for(bytes: &[u8]) -> &'static Release {
    &Release::known()[bytes.len() % Release::known().len()]
}

/// Whether a source might name a file outside the scratch folder.
pub fn leaves_scratch(bytes: &[u8]) -> bool {
    bytes
        .windows(2)
        .any(|pair| matches!(pair, [b'"' | b'\'', b'/' | b'~' | b'\\'] | b".."))
}

/// Reads and plans files. Loading starts no server.
pub fn plan(files: &[&Path], release: &'static Release) -> Plan {
    let sources = files.iter().map(|&file| Source::Path(file.into())).collect();
    let inputs = Inputs { sources, ..Inputs::default() };
    let loaded = load(&inputs, &Setup::new(release), &mut Cache::default());
    Plan::new(loaded.setup)
}

/// Derives all that a command could ask of a plan.
pub fn exercise(plan: &Plan) {
    let mut names: Vec<_> = plan
        .tools
        .iter()
        .filter(|tool| tool.is_registered())
        .map(|tool| &tool.name)
        .collect();
    names.sort();
    assert!(names.is_sorted_by(|a, b| a < b), "two registered tools share a name");
    serde_json::to_string(&plan.specs()).unwrap();
    plan.all_tools();
    plan.tool_namespaces_info();
    plan.search_output(&plan.corpus.search("list files", 8, 2).hits);
    assert_printable(&report::plan::preface(plan));
}

pub fn assert_printable(page: &Page) {
    for line in page.layout(40) {
        assert!(!line.to_string().contains(is_invisible));
    }
}
