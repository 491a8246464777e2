//! From saving a source to the frame that shows it, through the real watcher.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use ratatui::crossterm::event::KeyCode;
use serde_json::{Value, json};

use crate::corpus::{Corpus, DEFAULT_MODEL};
use crate::explorer::{Explorer, drive};
use crate::measure::{Samples, Table, Targets, duration};

const SAVES: usize = 30;
const LONGEST: Duration = Duration::from_millis(150);
/// No real tool has this word, so the one that the benchmark adds is the only answer.
const WORD: &str = "zyzzyva";

pub fn run(corpus: &Corpus, targets: &mut Targets) -> Result<()> {
    let table = Table::start(&["Model", "Tools", "Saved list", "Median", "Slowest"]);
    for setting in ["model=gpt-5.5", DEFAULT_MODEL] {
        let scratch = tempfile::tempdir()?;
        let mut copies = Vec::new();
        for entry in fs::read_dir(corpus.folder.join("servers"))? {
            let (entry, folder) = (entry?, scratch.path());
            copies.push((
                fs::copy(entry.path(), folder.join(entry.file_name()))?,
                folder.join(entry.file_name()),
            ));
        }
        let (bytes, largest) = copies.into_iter().max().context("there are no lists")?;
        let samples = drive(scratch.path(), &[setting.into()], |explorer| {
            save_and_look(explorer, &largest)
        })?;
        table.row([
            format!("`{}`", setting.trim_start_matches("model=")),
            "965".into(),
            format!("{} kB", bytes / 1000),
            duration(samples.median()),
            targets.within(samples.percentile(100), LONGEST),
        ]);
    }
    Ok(())
}

/// Each save gives the added tool a new name, which must appear among the results.
fn save_and_look(explorer: &mut Explorer, file: &Path) -> Result<Samples> {
    format!("/{WORD}")
        .chars()
        .try_for_each(|key| explorer.press(KeyCode::Char(key)))?;
    let (original, mut samples) = (
        serde_json::from_str::<Value>(&fs::read_to_string(file)?)?,
        Samples::default(),
    );
    for name in (0..SAVES).map(|save| format!("saved{save:02}")) {
        let mut list = original.clone();
        let tool = json!({"name": name, "description": WORD, "inputSchema": {"type": "object"}});
        list["tools"]
            .as_array_mut()
            .context("the list has no tools")?
            .push(tool);
        let text = list.to_string();
        (0..8).try_for_each(|_| explorer.idle())?;
        samples.time(|| fs::write(file, text).map(|()| explorer.wait_for(&name)))??;
    }
    Ok(samples)
}
