//! Opening 10,000 and 100,000 tools: how the time grows, and the peak memory beside the size of the input.
//!
//! Each opening is a new process, which reads, plans, and builds what the model's way of finding tools needs.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail, ensure};
use toolscope::internals::engine::plan::Way;

use crate::corpus::{self, Corpus, FILTERING_MODEL, SEARCHING_MODEL};
use crate::measure::{Samples, Table, Targets, duration, number, peak_memory};

/// The first argument of a process that opens one source.
pub const CHILD_FLAG: &str = "--open";

const SMALL: usize = 10_000;
const LARGE: usize = 100_000;
const RUNS: usize = 5;
const MAX_GROWTH: f64 = 12.0;
const MAX_MEMORY_PER_INPUT_BYTE: f64 = 6.0;

/// The same kind of source at both sizes.
struct Sources {
    kind: &'static str,
    small: PathBuf,
    large: PathBuf,
}

pub fn run(corpus: &Corpus, targets: &mut Targets) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let folders = Sources {
        kind: "a folder of lists",
        small: scratch.path().join("small"),
        large: scratch.path().join("large"),
    };
    corpus.write_folder(SMALL, &folders.small)?;
    corpus.write_folder(LARGE, &folders.large)?;

    let files = Sources {
        kind: "one registry file",
        small: scratch.path().join("small.json"),
        large: scratch.path().join("large.json"),
    };
    corpus.write_registry_file(SMALL, &files.small)?;
    corpus.write_registry_file(LARGE, &files.large)?;

    let table = Table::start(&[
        "Source",
        "Model",
        "10,000",
        "100,000",
        "Times as long",
        "Input",
        "Peak",
        "Times the input",
    ]);
    table.row(measure(&folders, SEARCHING_MODEL, targets)?);
    table.row(measure(&folders, FILTERING_MODEL, targets)?);
    table.row(measure(&files, SEARCHING_MODEL, targets)?);
    Ok(())
}

fn measure(sources: &Sources, model: &str, targets: &mut Targets) -> Result<Vec<String>> {
    let mut small_times = Samples::default();
    let mut large_times = Samples::default();
    let mut peak = 0.0;
    for _ in 0..RUNS {
        small_times.time(|| peak_of_opening(&sources.small, model))?;
        let memory = large_times.time(|| peak_of_opening(&sources.large, model))?;
        peak = memory.max(peak);
    }

    let growth = large_times.median().div_duration_f64(small_times.median());
    let input = size_on_disk(&sources.large)? as f64;
    let case = format!("opening {} for {model}", sources.kind);
    Ok(vec![
        sources.kind.into(),
        format!("`{model}`"),
        duration(small_times.median()),
        duration(large_times.median()),
        targets.at_most(&format!("the growth of {case}"), growth, MAX_GROWTH),
        megabytes(input),
        megabytes(peak),
        targets.at_most(
            &format!("the memory ratio of {case}"),
            peak / input,
            MAX_MEMORY_PER_INPUT_BYTE,
        ),
    ])
}

/// Opens a source for a model, and prints the peak resident memory.
pub fn run_child(arguments: &[String]) -> Result<()> {
    let [source, model] = arguments else {
        bail!("give a source and a model");
    };
    let plan = corpus::open(Path::new(source), model)?;
    let findable = match plan.way() {
        Way::Search => plan.corpus.index().len(),
        Way::Filter => plan.all_tools().entries.len(),
    };
    let tools = plan.tools.len();
    ensure!(
        findable > tools / 10 * 9,
        "only {findable} of {tools} tools can be found"
    );
    println!("{}", peak_memory()?);

    // Freeing the plan is a part of closing, not of opening.
    std::mem::forget(plan);
    Ok(())
}

fn peak_of_opening(source: &Path, model: &str) -> Result<f64> {
    let mut child = Command::new(std::env::current_exe()?);
    let output = child.arg(CHILD_FLAG).arg(source).arg(model).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?.trim().parse()?)
}

fn size_on_disk(source: &Path) -> Result<u64> {
    if source.is_file() {
        return Ok(source.metadata()?.len());
    }
    let mut total = 0;
    for entry in source.read_dir()? {
        total += entry?.metadata()?.len();
    }
    Ok(total)
}

fn megabytes(bytes: f64) -> String {
    format!("{} MB", number(bytes / 1e6))
}
