//! toolscope's benchmarks. `docs/performance.md` has the method and the figures.
//!
//! Each benchmark is one module, which prints one table of that page and holds its figures against their targets.

mod corpus;
mod engines;
mod explorer;
mod index;
mod keys;
mod measure;
mod open;
mod rollout;
mod saves;

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};

use corpus::Corpus;
use measure::Targets;

type Benchmark = fn(&Corpus, &mut Targets) -> Result<()>;

const BENCHMARKS: &[(&str, Benchmark)] = &[
    ("index", index::run),
    ("open", open::run),
    ("keys", keys::run),
    ("saves", saves::run),
    ("rollout", rollout::run),
];

fn main() -> Result<ExitCode> {
    let names = BENCHMARKS.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (data, wanted) = arguments
        .split_first()
        .with_context(|| format!("give DATA_DIR, then any of: {names}"))?;
    if data == open::CHILD {
        return open::child(wanted).map(|()| ExitCode::SUCCESS);
    }
    if data == rollout::CHILD {
        return rollout::child(wanted).map(|()| ExitCode::SUCCESS);
    }
    if let Some(unknown) = wanted
        .iter()
        .find(|wanted| !BENCHMARKS.iter().any(|(name, _)| name == wanted))
    {
        bail!("there is no benchmark {unknown}; there are: {names}");
    }

    let corpus = Corpus::read(Path::new(data))?;
    let mut targets = Targets::default();
    for (name, run) in BENCHMARKS {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            println!("\n<!-- {name} -->");
            run(&corpus, &mut targets).context(*name)?;
        }
    }
    Ok(if targets.all_met() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}
