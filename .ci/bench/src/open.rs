//! Opening 10,000 and 100,000 tools: how the time grows, and the peak memory beside the size of the input.
//!
//! Each opening is a new process, which reads, plans, and builds what the model's way of finding tools needs.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use toolscope::internals::engine::config::Config;
use toolscope::internals::engine::input::Setup;
use toolscope::internals::engine::plan::Way;
use toolscope::internals::engine::release::Release;

use crate::corpus::{self, Corpus, Server};
use crate::measure::{Samples, Table, Targets, duration, number, peak_memory};

/// The first argument of a process that opens one source.
pub const CHILD: &str = "--open";

const SIZES: [usize; 2] = [10_000, 100_000];
const RUNS: usize = 5;
const MAX_GROWTH: f64 = 12.0;
const MAX_MEMORY: f64 = 6.0;

pub fn run(corpus: &Corpus, targets: &mut Targets) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let folders = SIZES.map(|tools| scratch.path().join(tools.to_string()));
    let files = folders.clone().map(|folder| folder.with_extension("json"));
    for (at, tools) in SIZES.into_iter().enumerate() {
        corpus.write_folder(tools, &folders[at])?;
        let inline = |Server { name, initialize, tools }| json!({"name": name, "instructions": initialize["instructions"], "tools": tools});
        let servers: Vec<_> = corpus.servers(tools).map(inline).collect();
        fs::write(&files[at], json!({"version": 1, "servers": servers}).to_string())?;
    }
    let default_model = Config::resolve(&Setup::new(Release::newest())).model.name.value;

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
    let cases = [
        ("a folder of lists", &folders, "gpt-5.5"),
        ("a folder of lists", &folders, &default_model),
        ("one registry file", &files, "gpt-5.5"),
    ];
    for (kind, sources, model) in cases {
        let (mut times, mut peak) = (<[Samples; 2]>::default(), 0.0);
        for _ in 0..RUNS {
            for (source, times) in sources.iter().zip(&mut times) {
                peak = times.time(|| peak_of_opening(source, model))?.max(peak);
            }
        }
        let ([small, large], input) = (times.map(|times| times.median()), size(&sources[1])? as f64);
        let megabytes = |bytes: f64| format!("{} MB", number(bytes / 1e6));
        table.row([
            kind.into(),
            format!("`{model}`"),
            duration(small),
            duration(large),
            targets.at_most(large.div_duration_f64(small), MAX_GROWTH),
            megabytes(input),
            megabytes(peak),
            targets.at_most(peak / input, MAX_MEMORY),
        ]);
    }
    Ok(())
}

/// Opens a source with some settings, and prints its peak resident memory.
pub fn child(arguments: &[String]) -> Result<()> {
    let (source, settings) = arguments.split_first().context("give a source")?;
    let plan = corpus::open(Path::new(source), settings)?;
    let ready = match plan.way() {
        Way::Search => plan.corpus.index().len(),
        Way::Filter => plan.all_tools().entries.len(),
    };
    ensure!(
        ready > plan.tools.len() / 10 * 9,
        "only {ready} of {} tools can be found",
        plan.tools.len()
    );
    println!("{}", peak_memory()?);
    // Freeing the plan is a part of closing, not of opening.
    std::mem::forget(plan);
    Ok(())
}

fn peak_of_opening(source: &Path, model: &str) -> Result<f64> {
    let output = Command::new(std::env::current_exe()?)
        .arg(CHILD)
        .arg(source)
        .arg(format!("model={model}"))
        .output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?.trim().parse()?)
}

fn size(source: &Path) -> Result<u64> {
    if source.is_dir() {
        source.read_dir()?.map(|entry| size(&entry?.path())).sum()
    } else {
        Ok(source.metadata()?.len())
    }
}
