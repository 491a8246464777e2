//! toolscope's benchmarks. `docs/performance.md` has the method and the figures.
//!
//! Each benchmark is one module. It prints one table of that page, and checks its figures against their targets.

mod baselines;
mod corpus;
mod explorer;
mod generated;
mod growth;
mod index;
mod keys;
mod made_up_rollout;
mod measure;
mod open;
mod project;
mod rollout;
mod saves;

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};

use corpus::Corpus;
use measure::Targets;

struct Benchmark {
    name: &'static str,
    run: fn(&Corpus, &mut Targets) -> Result<()>,
}

const BENCHMARKS: &[Benchmark] = &[
    Benchmark { name: "index", run: index::run },
    Benchmark { name: "open", run: open::run },
    Benchmark { name: "keys", run: keys::run },
    Benchmark { name: "saves", run: saves::run },
    Benchmark { name: "project", run: project::run },
    Benchmark { name: "rollout", run: rollout::run },
    Benchmark { name: "growth", run: growth::run },
];

fn main() -> Result<ExitCode> {
    if std::env::var_os(project::AS_TOOLSCOPE).is_some() {
        return Ok(toolscope::internals::ui::cli::run());
    }
    let arguments: Vec<String> = std::env::args().skip(1).collect();

    // A benchmark that measures memory runs this program again, so that each measurement has a process of its own.
    match arguments.split_first() {
        Some((first, rest)) if first == open::CHILD_FLAG => open::run_child(rest)?,
        Some((first, rest)) if first == rollout::CHILD_FLAG => rollout::run_child(rest)?,
        _ => return run_benchmarks(&arguments),
    }
    Ok(ExitCode::SUCCESS)
}

/// Each argument is the name of a benchmark or the folder with the data.
fn run_benchmarks(arguments: &[String]) -> Result<ExitCode> {
    let mut wanted = Vec::new();
    let mut data_folder = None;
    for argument in arguments {
        if let Some(benchmark) = BENCHMARKS.iter().find(|benchmark| benchmark.name == argument) {
            wanted.push(benchmark);
        } else if Path::new(argument).is_dir() {
            data_folder = Some(Path::new(argument));
        } else {
            let names: Vec<_> = BENCHMARKS.iter().map(|benchmark| benchmark.name).collect();
            bail!("{argument} is neither a folder nor one of: {}", names.join(", "));
        }
    }
    if wanted.is_empty() {
        wanted.extend(BENCHMARKS);
    }

    let scratch = tempfile::tempdir()?;
    if data_folder.is_none() {
        generated::write(scratch.path())?;
        println!("No data folder was given, so these figures are for generated tools and queries.");
    }
    let corpus = Corpus::read(data_folder.unwrap_or(scratch.path()))?;

    let mut targets = Targets::default();
    for benchmark in wanted {
        println!("\n<!-- {} -->", benchmark.name);
        (benchmark.run)(&corpus, &mut targets).context(benchmark.name)?;
    }
    Ok(targets.report())
}
