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
use toolscope::internals::engine::history::View;
use toolscope::internals::engine::release::Release;
use toolscope::internals::io::rollout::{HistoryReader, LoadedHistory};
use toolscope::internals::ui::report;

use crate::corpus::Corpus;
use crate::made_up_rollout::{TURN_ID, header, turn};
use crate::measure::{Samples, Table, Targets, duration, peak_memory};

/// The first argument of a process that reads one rollout.
pub const CHILD_FLAG: &str = "--rollout";

const SMALL_BYTES: usize = 100 << 20;
const LARGE_BYTES: usize = 1 << 30;
const RUNS: usize = 3;
const MAX_GROWTH: f64 = 12.0;
const MAX_PERCENT_IN_MEMORY: f64 = 50.0;
const MAX_WAIT_FOR_ROWS: Duration = Duration::from_millis(100);
const SCREEN_COLUMNS: usize = 120;
const SCREEN_ROWS: usize = 40;

/// The length of each call's output. The shorter the lines, the more rows there are to hold.
const SHAPES: [(&str, usize); 2] = [("4 kB outputs", 4000), ("2-byte outputs", 2)];
const AS_REPORT: &str = "report";
const AS_EXPLORER: &str = "explorer";

pub fn run(_: &Corpus, targets: &mut Targets) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let small_file = scratch.path().join("small.jsonl");
    let large_file = scratch.path().join("large.jsonl");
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
        write_rollout(&small_file, SMALL_BYTES, output_bytes)?;
        write_rollout(&large_file, LARGE_BYTES, output_bytes)?;
        for reader in [AS_REPORT, AS_EXPLORER] {
            let mut small = Samples::default();
            let mut large = Samples::default();
            let mut peak: f64 = 0.0;
            for _ in 0..RUNS {
                small.time(|| peak_of_reading(reader, &small_file))?;
                peak = peak.max(large.time(|| peak_of_reading(reader, &large_file))?);
            }

            let mut first_rows = String::new();
            if reader == AS_EXPLORER {
                first_rows = targets.within("The first screen", wait_for_rows(&large_file)?, MAX_WAIT_FOR_ROWS);
            }
            let growth = large.median().div_duration_f64(small.median());
            let percent_in_memory = 100.0 * peak / LARGE_BYTES as f64;
            table.row([
                shape.into(),
                reader.into(),
                duration(small.median()),
                duration(large.median()),
                targets.at_most("The growth of reading a rollout", growth, MAX_GROWTH),
                targets.at_most(
                    "The share of a rollout in memory",
                    percent_in_memory,
                    MAX_PERCENT_IN_MEMORY,
                ),
                first_rows,
            ]);
        }
    }
    Ok(())
}

/// Reads a rollout as the command or the explorer does, and prints its peak memory on standard error.
pub fn run_child(arguments: &[String]) -> Result<()> {
    let [reader, file] = arguments else {
        bail!("give a reader and a file")
    };
    let mut history_reader = HistoryReader::open(Path::new(file), Release::newest())?;
    let loaded = if reader == AS_REPORT {
        let loaded = history_reader.finish()?;
        print_report(&loaded)?;
        loaded
    } else {
        follow(&mut history_reader)?
    };

    let history = &loaded.history;
    ensure!(
        history.tally().errors == 0 && history.len(View::Sent) > 10_000,
        "the rollout is misread"
    );
    eprintln!("{}", peak_memory()?);
    Ok(())
}

fn print_report(loaded: &LoadedHistory) -> Result<()> {
    let mut out = BufWriter::new(std::io::stdout().lock());
    for page in report::history::report(&loaded.history, View::Written, &[], SCREEN_COLUMNS) {
        write!(out, "{page}")?;
    }
    Ok(())
}

/// The explorer keeps what it has read on the screen while it reads the next part.
fn follow(reader: &mut HistoryReader) -> Result<LoadedHistory> {
    let mut shown = reader.advance()?;
    while shown.progress.is_some() {
        draw(&shown);
        shown = reader.advance()?;
    }
    Ok(shown)
}

fn wait_for_rows(file: &Path) -> Result<Duration> {
    let start = Instant::now();
    draw(&HistoryReader::open(file, Release::newest())?.advance()?);
    Ok(start.elapsed())
}

fn draw(loaded: &LoadedHistory) {
    for place in 0..SCREEN_ROWS {
        black_box(report::history::row(
            &loaded.history,
            View::Written,
            place,
            SCREEN_COLUMNS,
        ));
    }
}

fn peak_of_reading(reader: &str, file: &Path) -> Result<f64> {
    let output = Command::new(std::env::current_exe()?)
        .args([CHILD_FLAG, reader])
        .arg(file)
        .stdout(Stdio::null())
        .output()?;
    let printed = String::from_utf8_lossy(&output.stderr);
    printed.trim().parse().with_context(|| printed.to_string())
}

/// The rollout is never compacted, so that Codex would send every item.
fn write_rollout(file: &Path, size: usize, output_bytes: usize) -> Result<()> {
    let template = turn(output_bytes);
    let mut out = BufWriter::new(File::create(file)?);
    out.write_all(header().as_bytes())?;

    let mut written = 0;
    while written < size {
        let turn = template.replace(TURN_ID, &format!("call_{written:023}"));
        out.write_all(turn.as_bytes())?;
        written += turn.len();
    }
    Ok(out.into_inner()?.sync_all()?)
}
