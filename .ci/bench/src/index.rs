//! The index beside the `bm25` crate and tantivy: build, top-8 query and one edit, on the same texts and one thread.
//!
//! The engines take turns, so that a busy machine slows them alike, and each figure is a median.

use anyhow::{Result, ensure};
use bm25::{Document, SearchEngine};
use toolscope::internals::engine::search::index::{DocId, Hit, Index};
use toolscope::internals::engine::text::grouped;

use crate::baselines::{self, Tantivy};
use crate::corpus::Corpus;
use crate::measure::{Samples, Table, Targets, duration};

const LIMIT: usize = 8;
const QUERIES: usize = 200;
const EDITS: usize = 100;
/// How many queries or edits an engine takes before it is the next one's turn.
const TURN: usize = 20;

/// How many times faster than each baseline the index must be.
#[derive(Clone, Copy, Default)]
struct Speedup {
    bm25: f64,
    tantivy: f64,
}

#[derive(Clone, Copy, Default)]
struct Goals {
    build: Speedup,
    query: Speedup,
    edit: Speedup,
}

const GOALS_AT_10_000: Goals = Goals {
    build: Speedup { bm25: 5.0, tantivy: 2.0 },
    query: Speedup { bm25: 50.0, tantivy: 2.0 },
    edit: Speedup { bm25: 1000.0, tantivy: 20.0 },
};
const GOALS_AT_100_000: Goals = Goals {
    query: Speedup { bm25: 100.0, tantivy: 1.5 },
    ..GOALS_AT_10_000
};

struct Engines {
    ours: Index,
    bm25: SearchEngine<usize>,
    tantivy: Tantivy,
}

/// The times of the three engines at one job.
#[derive(Default)]
struct Times {
    ours: Samples,
    bm25: Samples,
    tantivy: Samples,
}

pub fn run(corpus: &Corpus, targets: &mut Targets) -> Result<()> {
    let table = Table::start(&[
        "Tools",
        "Job",
        "Ours",
        "`bm25` crate",
        "Times faster",
        "tantivy",
        "Times faster",
    ]);
    compare(corpus, corpus.distinct_tools(), Goals::default(), &table, targets)?;
    compare(corpus, 10_000, GOALS_AT_10_000, &table, targets)?;
    compare(corpus, 100_000, GOALS_AT_100_000, &table, targets)
}

fn compare(corpus: &Corpus, tools: usize, goals: Goals, table: &Table, targets: &mut Targets) -> Result<()> {
    let mut texts = Vec::new();
    for server in corpus.servers(tools) {
        for tool in &server.tools {
            texts.push(server.search_text(tool));
        }
    }
    let queries = corpus.queries(QUERIES);

    // There are three builds to take the median of: two here, and one after the edits.
    let mut builds = Times::default();
    build(&texts, &mut builds)?;
    let mut engines = build(&texts, &mut builds)?;

    let searches = search(&mut engines, &queries)?;
    check_exact(&engines.ours, &engines.bm25, &queries)?;

    let edits = edit(&mut engines, &mut texts, &queries)?;
    let rebuilt = build(&texts, &mut builds)?;
    check_exact(&engines.ours, &rebuilt.bm25, &queries)?;

    table.row(row(tools, "build", &builds, goals.build, targets));
    table.row(row(tools, "top-8 query", &searches, goals.query, targets));

    // The crate's own edit leaves the other documents' weights stale, so only a rebuild is exact.
    let upsert = edits.bm25.median();
    let exact_edits = Times { bm25: builds.bm25, ..edits };
    table.row(row(tools, "exact edit", &exact_edits, goals.edit, targets));
    table.row([
        grouped(tools),
        "inexact `upsert`".into(),
        String::new(),
        duration(upsert),
    ]);
    Ok(())
}

fn build(texts: &[String], times: &mut Times) -> Result<Engines> {
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let build_ours = || Index::build(texts.len(), |doc| texts[doc.get()].clone());
    Ok(Engines {
        ours: times.ours.time(|| one_thread.install(build_ours)),
        bm25: times.bm25.time(|| baselines::bm25(texts)),
        tantivy: times.tantivy.time(|| Tantivy::build(texts))?,
    })
}

fn search(engines: &mut Engines, queries: &[&str]) -> Result<Times> {
    let mut times = Times::default();
    for turn in queries.chunks(TURN) {
        for query in turn {
            times.ours.time(|| engines.ours.top(query, LIMIT));
        }
        for query in turn {
            times.bm25.time(|| engines.bm25.search(query, LIMIT));
        }
        for query in turn {
            times.tantivy.time(|| engines.tantivy.top(query, LIMIT))?;
        }
    }
    Ok(times)
}

/// Each edit adds a query's words to another document, so the mean length moves every time.
fn edit(engines: &mut Engines, texts: &mut [String], queries: &[&str]) -> Result<Times> {
    let docs: Vec<usize> = (0..texts.len()).step_by(texts.len() / EDITS).take(EDITS).collect();
    for (&doc, query) in docs.iter().zip(queries) {
        texts[doc] += &format!(" {query}");
    }

    let mut times = Times::default();
    for turn in docs.chunks(TURN) {
        for &doc in turn {
            times.ours.time(|| engines.ours.set(DocId::new(doc), &texts[doc]));
        }
        for &doc in turn {
            times.bm25.time(|| engines.bm25.upsert(Document::new(doc, &texts[doc])));
        }
        for &doc in turn {
            times.tantivy.time(|| engines.tantivy.set(doc, &texts[doc]))?;
        }
    }
    Ok(times)
}

/// Our time, and then each baseline's time with how many times ours that is.
fn row(tools: usize, job: &str, times: &Times, goal: Speedup, targets: &mut Targets) -> Vec<String> {
    let ours = times.ours.median();
    let mut cells = vec![grouped(tools), job.to_owned(), duration(ours)];
    for (baseline, samples, min) in [
        ("bm25", &times.bm25, goal.bm25),
        ("tantivy", &times.tantivy, goal.tantivy),
    ] {
        let theirs = samples.median();
        let what = format!("the speedup of a {job} over {baseline} at {tools} tools");
        cells.push(duration(theirs));
        cells.push(targets.at_least(&what, theirs.div_duration_f64(ours), min));
    }
    cells
}

/// Fails unless our index gives the crate's hits, with the same score bits, for a sample of the queries.
fn check_exact(ours: &Index, reference: &SearchEngine<usize>, queries: &[&str]) -> Result<()> {
    for query in queries.iter().step_by(QUERIES / TURN) {
        let mut expected = Vec::new();
        for result in reference.search(query, None) {
            expected.push(Hit {
                doc: DocId::new(result.document.id),
                score: result.score,
            });
        }
        expected.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.doc.cmp(&b.doc)));
        ensure!(
            ours.top(query, usize::MAX) == expected,
            "the hits for {query:?} differ from the crate's"
        );
    }
    Ok(())
}
