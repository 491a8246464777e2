//! From a keystroke to the finished frame in the explorer, with its jobs running beside it as they do for a user.

use std::time::Duration;

use anyhow::{Result, ensure};
use ratatui::crossterm::event::KeyCode;
use toolscope::internals::engine::text::{grouped, head};

use crate::corpus::{Corpus, FILTERING_MODEL, SEARCHING_MODEL};
use crate::explorer::{Explorer, drive};
use crate::measure::{Samples, Table, Targets, duration};

const FRAME: Duration = Duration::from_millis(16);
const TOOLS: usize = 100_000;
const QUERIES: usize = 10;
const MAX_QUERY_LENGTH: usize = 60;
const PATTERNS: [&str; 6] = [
    "issue",
    "create.*pull",
    "calendar|event",
    "e",
    "list_(files|dir)",
    r"\bsearch\b",
];

type Press = fn(&mut Explorer, KeyCode) -> Result<()>;

pub fn run(corpus: &Corpus, targets: &mut Targets) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    corpus.write_folder(TOOLS, scratch.path())?;

    let mut searching = Samples::default();
    let mut editing = Samples::default();
    let mut editing_instructions = Samples::default();
    drive(scratch.path(), SEARCHING_MODEL, |explorer| {
        search_and_edit(explorer, &corpus.queries(QUERIES), &mut searching, &mut editing)?;
        edit_instructions(explorer, corpus, &mut editing_instructions)
    })?;
    let filtering = drive(&corpus.setup_folder, FILTERING_MODEL, filter)?;

    let table = Table::start(&["Typing in", "Tools", "Median", "99th percentile"]);
    let rows = [
        ("the search box", TOOLS, searching),
        ("the editor", TOOLS, editing),
        (
            "the editor, in the largest server's instructions",
            TOOLS,
            editing_instructions,
        ),
        ("the filter, until its answer is drawn", corpus.setup_tools, filtering),
    ];
    for (place, tools, samples) in rows {
        let slowest = targets.within(&format!("a key in {place}"), samples.percentile(99), FRAME);
        table.row([place.into(), grouped(tools), duration(samples.median()), slowest]);
    }
    Ok(())
}

fn filter(explorer: &mut Explorer) -> Result<Samples> {
    let mut samples = Samples::default();
    for pattern in PATTERNS.repeat(5) {
        retype(explorer, pattern, Explorer::press_and_wait, &mut samples)?;
        ensure!(
            explorer.screen.contains(" match"),
            "the filter has no answer on the screen"
        );
    }
    Ok(samples)
}

/// Types each query, and then types it again into the description of its best hit.
fn search_and_edit(
    explorer: &mut Explorer,
    queries: &[&str],
    searching: &mut Samples,
    editing: &mut Samples,
) -> Result<()> {
    for query in queries {
        let query = head(query, MAX_QUERY_LENGTH);
        retype(explorer, query, Explorer::press, searching)?;
        explorer.type_text("e")?;
        explorer.idle()?;

        // The best hit may be one of Codex's own, which has no editor.
        if !explorer.screen.contains("What the edits do") {
            continue;
        }
        for key in query.chars() {
            editing.time(|| explorer.press(KeyCode::Char(key)))?;
            explorer.idle()?;
        }
        explorer.press(KeyCode::Esc)?;
        explorer.press(KeyCode::Esc)?;
    }
    ensure!(explorer.screen.contains("unsaved"), "no key reached the editor");
    Ok(())
}

/// Instructions are the slowest text to edit, since they are part of the search text of each of the server's tools.
fn edit_instructions(explorer: &mut Explorer, corpus: &Corpus, samples: &mut Samples) -> Result<()> {
    explorer.type_text(&format!("f{}/", corpus.largest_server()?))?;
    for key in [KeyCode::Enter, KeyCode::Char('e'), KeyCode::Tab] {
        explorer.press(key)?;
    }
    for text in corpus.queries(3) {
        for key in head(text, MAX_QUERY_LENGTH).chars() {
            explorer.idle()?;
            samples.time(|| explorer.press(KeyCode::Char(key)))?;
        }
    }
    ensure!(
        explorer.screen.contains("[instructions]"),
        "the keys did not reach the instructions"
    );
    Ok(())
}

/// Replaces the text of the search box, and times each of its keys.
fn retype(explorer: &mut Explorer, text: &str, press: Press, samples: &mut Samples) -> Result<()> {
    explorer.type_text("/")?;
    for _ in 0..MAX_QUERY_LENGTH {
        explorer.press(KeyCode::Backspace)?;
    }
    for key in text.chars() {
        explorer.idle()?;
        samples.time(|| press(explorer, KeyCode::Char(key)))?;
    }
    explorer.idle()?;
    explorer.press(KeyCode::Esc)
}
