//! The index beside the `bm25` crate and tantivy: build, top-8 query and one edit, on the same texts and one thread.
//!
//! The engines take turns, so that a busy machine slows them alike, and each figure is a median.

use anyhow::{Result, ensure};
use bm25::{Document, SearchEngine};
use toolscope::internals::engine::search::index::{Hit, Index};

use crate::corpus::Corpus;
use crate::engines::{self, Tantivy};
use crate::measure::{Samples, Table, Targets, duration, number};

const LIMIT: usize = 8;
const BUILDS: usize = 3;
const QUERIES: usize = 200;
const EDITS: usize = 100;
/// How many queries or edits an engine takes before it is the next one's turn.
const TURN: usize = 20;

/// A size of corpus, and how many times faster than the crate and than tantivy the index must be there.
struct Size {
    /// `None` for the real tools, unrepeated.
    tools: Option<usize>,
    build: Option<[f64; 2]>,
    query: Option<[f64; 2]>,
    edit: Option<[f64; 2]>,
}

const REAL: Size = Size { tools: None, build: None, query: None, edit: None };
const TEN_THOUSAND: Size = Size {
    tools: Some(10_000),
    build: Some([5.0, 2.0]),
    query: Some([50.0, 2.0]),
    edit: Some([1000.0, 20.0]),
};
const HUNDRED_THOUSAND: Size = Size {
    tools: Some(100_000),
    query: Some([100.0, 1.5]),
    ..TEN_THOUSAND
};

/// The times of the three engines at one job.
#[derive(Default)]
struct Race {
    ours: Samples,
    bm25: Samples,
    tantivy: Samples,
}

impl Race {
    /// Our time, then each baseline's time and how many times ours that is.
    fn cells(&self, wanted: Option<[f64; 2]>, targets: &mut Targets) -> Vec<String> {
        let ours = self.ours.median();
        let mut cells = vec![duration(ours)];
        for (at, theirs) in [self.bm25.median(), self.tantivy.median()].into_iter().enumerate() {
            let ratio = theirs.div_duration_f64(ours);
            let against = wanted.map(|wanted| targets.at_least(ratio, wanted[at]));
            cells.extend([duration(theirs), against.unwrap_or_else(|| number(ratio))]);
        }
        cells
    }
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
    [REAL, TEN_THOUSAND, HUNDRED_THOUSAND]
        .iter()
        .try_for_each(|size| race(corpus, size, &table, targets))
}

fn race(corpus: &Corpus, size: &Size, table: &Table, targets: &mut Targets) -> Result<()> {
    let servers = corpus.servers(size.tools.unwrap_or(corpus.real_tools()));
    let mut texts: Vec<String> = servers
        .flat_map(|server| server.search_texts().collect::<Vec<_>>())
        .collect();

    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let mut builds = Race::default();
    let mut build = |texts: &[String]| -> Result<_> {
        let ours = builds
            .ours
            .time(|| one_thread.install(|| Index::build(texts.len(), |doc| texts[doc].clone())));
        Ok((
            ours,
            builds.bm25.time(|| engines::bm25(texts)),
            builds.tantivy.time(|| Tantivy::build(texts))?,
        ))
    };
    for _ in 2..BUILDS {
        build(&texts)?;
    }
    let (mut ours, mut bm25, mut tantivy) = build(&texts)?;

    let queries = corpus.queries(QUERIES);
    let mut searches = Race::default();
    for turn in queries.chunks(TURN) {
        turn.iter()
            .for_each(|query| drop(searches.ours.time(|| ours.top(query, LIMIT))));
        turn.iter()
            .for_each(|query| drop(searches.bm25.time(|| bm25.search(query, LIMIT))));
        turn.iter()
            .try_for_each(|query| searches.tantivy.time(|| tantivy.top(query, LIMIT)).map(drop))?;
    }
    check_exact(&ours, &bm25, &queries)?;

    // Each edit adds words to another document, so the mean length moves every time.
    let (mut edits, mut upserts) = (Race::default(), Samples::default());
    let docs: Vec<usize> = (0..texts.len()).step_by(texts.len() / EDITS).take(EDITS).collect();
    docs.iter()
        .zip(&queries)
        .for_each(|(&doc, query)| texts[doc] += &format!(" {query}"));
    for turn in docs.chunks(TURN) {
        turn.iter()
            .for_each(|&doc| edits.ours.time(|| ours.set(doc, &texts[doc])));
        turn.iter()
            .for_each(|&doc| upserts.time(|| bm25.upsert(Document::new(doc, &texts[doc]))));
        turn.iter()
            .try_for_each(|&doc| edits.tantivy.time(|| tantivy.set(doc, &texts[doc])))?;
    }
    drop((bm25, tantivy));
    let (_, rebuilt, _) = build(&texts)?;
    check_exact(&ours, &rebuilt, &queries)?;

    let mut row = |job: &str, race: &Race, wanted| {
        table.row(
            [number(texts.len() as f64), job.into()]
                .into_iter()
                .chain(race.cells(wanted, targets)),
        );
    };
    row("build", &builds, size.build);
    row("top-8 query", &searches, size.query);
    row("exact edit", &Race { bm25: builds.bm25, ..edits }, size.edit);
    table.row([
        number(texts.len() as f64),
        "inexact `upsert`".into(),
        String::new(),
        duration(upserts.median()),
    ]);
    Ok(())
}

fn check_exact(ours: &Index, reference: &SearchEngine<usize>, queries: &[&str]) -> Result<()> {
    for query in queries.iter().step_by(QUERIES / TURN) {
        let results = reference.search(query, None).into_iter();
        let mut hits: Vec<_> = results
            .map(|result| Hit { doc: result.document.id, score: result.score })
            .collect();
        hits.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.doc.cmp(&b.doc)));
        ensure!(
            ours.top(query, usize::MAX) == hits,
            "the hits for {query:?} differ from the crate's"
        );
    }
    Ok(())
}
