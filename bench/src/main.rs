//! toolscope's benchmarks. `docs/performance.md` has the method and the figures.
//!
//! Each benchmark is one module, which prints its figures and holds them against its targets.

mod corpus;
mod engines;
mod index;
mod measure;

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};

use corpus::Corpus;
use measure::Targets;

type Benchmark = fn(&Corpus, &mut Targets) -> Result<()>;

const BENCHMARKS: &[(&str, Benchmark)] = &[
    ("index-real", |corpus, targets| index::run(corpus, &index::REAL, targets)),
    ("index-10k", |corpus, targets| index::run(corpus, &index::TEN_THOUSAND, targets)),
    ("index-100k", |corpus, targets| index::run(corpus, &index::HUNDRED_THOUSAND, targets)),
];

fn main() -> Result<ExitCode> {
    let names = BENCHMARKS.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (data, wanted) = arguments.split_first().with_context(|| format!("give DATA_DIR, then any of: {names}"))?;
    if let Some(unknown) = wanted.iter().find(|start| !BENCHMARKS.iter().any(|(name, _)| name.starts_with(*start))) {
        bail!("no benchmark's name starts with {unknown}; there are: {names}");
    }

    let corpus = Corpus::read(Path::new(data))?;
    let mut targets = Targets::default();
    for (name, run) in BENCHMARKS {
        if wanted.is_empty() || wanted.iter().any(|start| name.starts_with(start)) {
            println!("\n{name}");
            run(&corpus, &mut targets).context(*name)?;
        }
    }
    Ok(if targets.all_met() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
