//! How the cost of a job grows when its input is ten times as large.

use std::fs;
use std::hint::black_box;
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::json;
use toolscope::internals::analysis::tune::suggest::suggest;
use toolscope::internals::engine::history::View;
use toolscope::internals::engine::release::Release;
use toolscope::internals::io::load::queries;
use toolscope::internals::io::rollout::HistoryReader;
use toolscope::internals::ui::report;

use crate::corpus::{self, Corpus, SEARCHING_MODEL};
use crate::made_up_rollout::{TURN_ID, compaction, header, turn};
use crate::measure::{Samples, Table, Targets, duration};

const SIZES: [usize; 2] = [1_000, 10_000];
const RUNS: usize = 5;
const MAX_GROWTH: f64 = 15.0;
/// `suggest` gets one query for this many tools.
const TOOLS_FOR_EACH_QUERY: usize = 10;

/// A job on an input of some size, which it writes into the folder first.
type Job = fn(&Corpus, usize, &Path) -> Result<Samples>;

const JOBS: [(&str, Job); 2] = [
    ("`history`, by compactions", time_history),
    ("`suggest`, by tools", time_suggest),
];

pub fn run(corpus: &Corpus, targets: &mut Targets) -> Result<()> {
    let table = Table::start(&["Job", "1,000", "10,000", "Times as long"]);
    for (name, job) in JOBS {
        let small = job(corpus, SIZES[0], tempfile::tempdir()?.path())?.median();
        let large = job(corpus, SIZES[1], tempfile::tempdir()?.path())?.median();
        let growth = targets.at_most(
            &format!("The growth of {name}"),
            large.div_duration_f64(small),
            MAX_GROWTH,
        );
        table.row([name.into(), duration(small), duration(large), growth]);
    }
    Ok(())
}

fn time_history(_: &Corpus, compactions: usize, folder: &Path) -> Result<Samples> {
    let template = turn(2) + &compaction();
    let mut text = header();
    for number in 0..compactions {
        text += &template.replace(TURN_ID, &format!("call_{number:08}"));
    }
    let file = folder.join("rollout.jsonl");
    fs::write(&file, text)?;

    let mut samples = Samples::default();
    for _ in 0..RUNS {
        samples.time(|| report_history(&file))?;
    }
    Ok(samples)
}

fn report_history(file: &Path) -> Result<()> {
    let loaded = HistoryReader::open(file, Release::newest())?.finish()?;
    for page in report::history::report(&loaded.history, View::Written, &[], 120) {
        black_box(page.to_string());
    }
    Ok(())
}

fn time_suggest(corpus: &Corpus, tools: usize, folder: &Path) -> Result<Samples> {
    let lists = folder.join("lists");
    corpus.write_folder(tools, &lists)?;
    let plan = corpus::open(&lists, SEARCHING_MODEL)?;

    let server_tools = plan.tools.iter().filter(|tool| tool.id.contains('/'));
    let expected_tools = server_tools.step_by(TOOLS_FOR_EACH_QUERY);
    let mut lines = String::new();
    for (query, tool) in corpus.queries(tools / TOOLS_FOR_EACH_QUERY).iter().zip(expected_tools) {
        lines += &format!("{}\n", json!({"query": query, "expect": [&*tool.id]}));
    }
    let file = folder.join("queries.jsonl");
    fs::write(&file, lines)?;
    let queries = queries::read(&file, &plan).set.queries;
    ensure!(
        queries.len() * 2 * TOOLS_FOR_EACH_QUERY > tools,
        "the queries are misread"
    );

    let mut samples = Samples::default();
    for _ in 0..RUNS {
        samples.time(|| suggest(&plan, &queries, 5, |_, _| {}));
    }
    Ok(samples)
}
