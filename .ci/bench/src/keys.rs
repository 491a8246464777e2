//! From a keystroke to the finished frame in the explorer, with its jobs running beside it as they do for a user.

use std::time::Duration;

use anyhow::{Result, ensure};
use ratatui::crossterm::event::KeyCode;
use toolscope::internals::engine::text::head;

use crate::corpus::{Corpus, DEFAULT_MODEL};
use crate::explorer::{Explorer, drive};
use crate::measure::{Samples, Table, Targets, duration};

const FRAME: Duration = Duration::from_millis(16);
const QUERIES: usize = 10;
const LONGEST_QUERY: usize = 60;
const PATTERNS: [&str; 6] = [
    "issue",
    "create.*pull",
    "calendar|event",
    "e",
    "list_(files|dir)",
    r"\bsearch\b",
];

pub fn run(corpus: &Corpus, targets: &mut Targets) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    corpus.write_folder(100_000, scratch.path())?;
    let filtering = drive(&corpus.folder.join("servers"), &[DEFAULT_MODEL.into()], filter)?;
    let ([searching, editing], instructing) = drive(scratch.path(), &[], |explorer| {
        let typed = search_and_edit(explorer, &corpus.queries(QUERIES))?;
        Ok((
            typed,
            edit_instructions(explorer, corpus.largest_server(), &corpus.queries(3))?,
        ))
    })?;

    let table = Table::start(&["Typing in", "Tools", "Median", "99th percentile"]);
    let rows = [
        ("the search box", "100,000", searching),
        ("the editor", "100,000", editing),
        (
            "the editor, in the largest server's instructions",
            "100,000",
            instructing,
        ),
        ("the filter, until its answer is drawn", "965", filtering),
    ];
    for (place, tools, samples) in rows {
        table.row([
            place.into(),
            tools.into(),
            duration(samples.median()),
            targets.within(samples.percentile(99), FRAME),
        ]);
    }
    Ok(())
}

fn filter(explorer: &mut Explorer) -> Result<Samples> {
    let mut samples = Samples::default();
    for pattern in PATTERNS.iter().cycle().take(5 * PATTERNS.len()) {
        retype(explorer, pattern, Explorer::press_and_wait, &mut samples)?;
        ensure!(
            explorer.screen.contains("Typical only"),
            "the filter has no answer on the screen"
        );
    }
    Ok(samples)
}

/// Types each query, and then types it again into the description of its best hit.
fn search_and_edit(explorer: &mut Explorer, queries: &[&str]) -> Result<[Samples; 2]> {
    let (mut searching, mut editing) = (Samples::default(), Samples::default());
    for query in queries.iter().map(|query| head(query, LONGEST_QUERY)) {
        retype(explorer, query, Explorer::press, &mut searching)?;
        explorer.press(KeyCode::Char('e'))?;
        explorer.idle()?;
        // The best hit may be one of Codex's own, which has no editor.
        if !explorer.screen.contains("What the edits do") {
            continue;
        }
        for key in query.chars() {
            editing.time(|| explorer.press(KeyCode::Char(key)))?;
            explorer.idle()?;
        }
        (0..2).try_for_each(|_| explorer.press(KeyCode::Esc))?;
    }
    ensure!(explorer.screen.contains("unsaved"), "no key reached the editor");
    Ok([searching, editing])
}

/// The slowest text to edit, since it is part of the search text of each of the server's tools.
fn edit_instructions(explorer: &mut Explorer, server: &str, texts: &[&str]) -> Result<Samples> {
    let find = format!("f{server}/");
    let keys = find
        .chars()
        .map(KeyCode::Char)
        .chain([KeyCode::Enter, KeyCode::Char('e'), KeyCode::Tab]);
    keys.into_iter().try_for_each(|key| explorer.press(key))?;
    let mut samples = Samples::default();
    for key in texts.iter().flat_map(|text| head(text, LONGEST_QUERY).chars()) {
        explorer.idle()?;
        samples.time(|| explorer.press(KeyCode::Char(key)))?;
    }
    ensure!(
        explorer.screen.contains("[instructions]"),
        "the keys did not reach the instructions"
    );
    Ok(samples)
}

/// Replaces the text of the search box, and times each of its keys.
fn retype(
    explorer: &mut Explorer,
    text: &str,
    press: fn(&mut Explorer, KeyCode) -> Result<()>,
    samples: &mut Samples,
) -> Result<()> {
    explorer.press(KeyCode::Char('/'))?;
    (0..LONGEST_QUERY).try_for_each(|_| explorer.press(KeyCode::Backspace))?;
    for key in text.chars() {
        explorer.idle()?;
        samples.time(|| press(explorer, KeyCode::Char(key)))?;
    }
    explorer.idle()?;
    explorer.press(KeyCode::Esc)
}
