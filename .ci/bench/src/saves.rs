//! From saving a source to the frame that shows it, through the real watcher.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use toolscope::internals::engine::text::grouped;

use crate::corpus::{Corpus, FILTERING_MODEL, SEARCHING_MODEL};
use crate::explorer::{Explorer, drive};
use crate::measure::{Samples, Table, Targets, duration};

const SAVES: usize = 30;
const MAX_TIME: Duration = Duration::from_millis(150);
/// No real tool has this word, so the one that the benchmark adds is the only answer.
const WORD: &str = "zyzzyva";

pub fn run(corpus: &Corpus, targets: &mut Targets) -> Result<()> {
    let table = Table::start(&["Model", "Tools", "Saved list", "Median", "Slowest"]);
    for model in [SEARCHING_MODEL, FILTERING_MODEL] {
        let scratch = tempfile::tempdir()?;
        let largest = copy_lists(&corpus.setup_folder, scratch.path())?;
        let bytes = largest.metadata()?.len();
        let samples = drive(scratch.path(), model, |explorer| save_and_look(explorer, &largest))?;
        table.row([
            format!("`{model}`"),
            grouped(corpus.setup_tools),
            format!("{} kB", bytes / 1000),
            duration(samples.median()),
            targets.within(
                &format!("the slowest save for {model}"),
                samples.percentile(100),
                MAX_TIME,
            ),
        ]);
    }
    Ok(())
}

/// Copies a folder of lists, and returns the copy of the largest.
fn copy_lists(from: &Path, to: &Path) -> Result<PathBuf> {
    let mut copies = Vec::new();
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let list = fs::read(entry.path())?;
        let copy = to.join(entry.file_name());
        fs::write(&copy, &list)?;
        copies.push((list.len(), copy));
    }
    let (_, largest) = copies.into_iter().max().context("there are no lists")?;
    Ok(largest)
}

/// Each save gives the added tool a new name, which must appear among the results.
fn save_and_look(explorer: &mut Explorer, file: &Path) -> Result<Samples> {
    explorer.type_text(&format!("/{WORD}"))?;
    let original: Value = serde_json::from_str(&fs::read_to_string(file)?)?;

    let mut samples = Samples::default();
    for save in 0..SAVES {
        let name = format!("saved{save:02}");
        let mut list = original.clone();
        let tools = list["tools"].as_array_mut().context("the list has no tools")?;
        tools.push(json!({"name": name, "description": WORD, "inputSchema": {"type": "object"}}));
        let text = list.to_string();

        // Let the jobs of the last save finish.
        for _ in 0..8 {
            explorer.idle()?;
        }
        samples.time(|| {
            fs::write(file, text)?;
            explorer.wait_for(&name)
        })?;
    }
    Ok(samples)
}
