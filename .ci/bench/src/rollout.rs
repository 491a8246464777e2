//! Reading rollouts of 100 MiB and 1 GiB: how the time grows, the peak memory, and the wait for the first rows.
//!
//! Each reading is a new process, which prints the text report or follows the file as the explorer does.

use std::fs::File;
use std::hint::black_box;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use toolscope::internals::engine::history::View;
use toolscope::internals::engine::release::Release;
use toolscope::internals::io::rollout::{HistoryReader, LoadedHistory};
use toolscope::internals::ui::report;

use crate::corpus::Corpus;
use crate::measure::{Samples, Table, Targets, duration, peak_memory};

/// The first argument of a process that reads one rollout.
pub const CHILD: &str = "--rollout";

const SIZES: [usize; 2] = [100 << 20, 1 << 30];
const RUNS: usize = 3;
const MAX_GROWTH: f64 = 12.0;
const MAX_PERCENT_IN_MEMORY: f64 = 50.0;
const FIRST_ROWS: Duration = Duration::from_millis(100);
const SCREEN: (usize, usize) = (120, 40);

/// The length of each call's output. The shorter the lines, the more rows there are to hold.
const SHAPES: [(&str, usize); 2] = [("4 kB outputs", 4000), ("2-byte outputs", 2)];

pub fn run(_: &Corpus, targets: &mut Targets) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let files = SIZES.map(|size| scratch.path().join(format!("{size}.jsonl")));
    let table = Table::start(&[
        "Rollout",
        "Read as",
        "100 MiB",
        "1 GiB",
        "Times as long",
        "Peak, % of 1 GiB",
        "First rows",
    ]);
    for (shape, output_bytes) in SHAPES {
        for (file, size) in files.iter().zip(SIZES) {
            write_rollout(file, size, output_bytes)?;
        }
        for face in ["report", "explorer"] {
            let (mut times, mut peak) = (<[Samples; 2]>::default(), 0.0);
            for _ in 0..RUNS {
                for (file, times) in files.iter().zip(&mut times) {
                    peak = times.time(|| peak_of_reading(face, file))?.max(peak);
                }
            }
            let [small, large] = times.map(|times| times.median());
            let start = Instant::now();
            draw(&HistoryReader::open(&files[1], Release::newest())?.advance()?);
            let first_rows = (face == "explorer").then(|| targets.within(start.elapsed(), FIRST_ROWS));
            table.row([
                shape.into(),
                face.into(),
                duration(small),
                duration(large),
                targets.at_most(large.div_duration_f64(small), MAX_GROWTH),
                targets.at_most(100.0 * peak / SIZES[1] as f64, MAX_PERCENT_IN_MEMORY),
                first_rows.unwrap_or_default(),
            ]);
        }
    }
    Ok(())
}

/// Reads a rollout as one of the two faces does, and prints its peak memory on standard error.
pub fn child(arguments: &[String]) -> Result<()> {
    let [face, file] = arguments else {
        bail!("give a face and a file")
    };
    let mut reader = HistoryReader::open(Path::new(file), Release::newest())?;
    let mut shown = if face == "report" {
        reader.finish()?
    } else {
        reader.advance()?
    };
    // The explorer keeps one snapshot on screen while the next is made.
    while shown.progress.is_some() {
        draw(&shown);
        shown = reader.advance()?;
    }
    ensure!(
        shown.history.tally().errors == 0 && shown.history.len(View::Sent) > 10_000,
        "the rollout is misread"
    );
    if face == "report" {
        let mut out = BufWriter::new(std::io::stdout().lock());
        report::history::report(&shown.history, View::Written, &[], SCREEN.0).try_for_each(|page| write!(out, "{page}"))?;
    }
    eprintln!("{}", peak_memory()?);
    Ok(())
}

fn draw(LoadedHistory { history, .. }: &LoadedHistory) {
    black_box(
        (0..SCREEN.1)
            .map(|place| report::history::row(history, View::Written, place, SCREEN.0))
            .collect::<Vec<_>>(),
    );
}

fn peak_of_reading(face: &str, file: &Path) -> Result<f64> {
    let output = Command::new(std::env::current_exe()?)
        .args([CHILD, face])
        .arg(file)
        .stdout(Stdio::null())
        .output()?;
    let printed = String::from_utf8_lossy(&output.stderr);
    printed.trim().parse().with_context(|| printed.to_string())
}

/// Turns of a search and ten calls, never compacted, so that Codex would send every item.
fn write_rollout(file: &Path, size: usize, output_bytes: usize) -> Result<()> {
    let line = |kind, payload: Value| {
        format!(
            "{}\n",
            json!({"timestamp": "2026-01-01T00:00:00.000Z", "type": kind, "payload": payload})
        )
    };
    let item = |payload| line("response_item", payload);
    let tools = json!([{"type": "namespace", "name": "mcp__git", "tools": [{"type": "function", "name": "log"}]}]);
    let mut turn = line("event_msg", json!({"type": "task_started"}))
        + &item(json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Go on."}]}))
        + &item(
            json!({"type": "tool_search_call", "call_id": "TURN", "execution": "client", "arguments": {"query": "log"}}),
        )
        + &item(
            json!({"type": "tool_search_output", "call_id": "TURN", "execution": "client", "status": "completed", "tools": tools}),
        );
    let output: String = "commit \"1f3a\": a line of a log\n"
        .chars()
        .cycle()
        .take(output_bytes)
        .collect();
    for id in (0..10).map(|call| format!("TURN{call}")) {
        turn += &item(
            json!({"type": "function_call", "call_id": id, "namespace": "mcp__git", "name": "log", "arguments": "{}"}),
        );
        turn += &item(json!({"type": "function_call_output", "call_id": id, "output": output}));
    }
    let header = json!({"id": "019cd21a-7c40-7b52-9e1d-3f6a8b0c4d27", "timestamp": "", "cwd": "/", "originator": "bench", "cli_version": "0.177.3"});
    let (mut out, mut written) = (BufWriter::new(File::create(file)?), 0);
    out.write_all(line("session_meta", header).as_bytes())?;
    while written < size {
        let turn = turn.replace("TURN", &format!("call_{written:023}"));
        out.write_all(turn.as_bytes())?;
        written += turn.len();
    }
    Ok(out.into_inner()?.sync_all()?)
}
