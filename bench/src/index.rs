//! The index beside the `bm25` crate and tantivy: build, top-8 query and one edit, on the same texts and one thread.
//!
//! The engines take turns, so that a busy machine slows them alike, and each figure is a median.

use anyhow::{Result, ensure};
use bm25::{Document, SearchEngine};
use toolscope::internals::search::index::{Hit, Index};

use crate::corpus::Corpus;
use crate::engines::{self, Tantivy};
use crate::measure::{Samples, Targets};

const LIMIT: usize = 8;
const BUILDS: usize = 3;
const QUERIES: usize = 200;
const EDITS: usize = 100;
/// How many queries or edits an engine takes before it is the next one's turn.
const TURN: usize = 20;

/// A size of corpus, and how many times faster than the crate and than tantivy the index must be there.
pub struct Size {
    /// `None` for the real tools, unrepeated.
    tools: Option<usize>,
    build: Option<[f64; 2]>,
    query: Option<[f64; 2]>,
    edit: Option<[f64; 2]>,
}

pub const REAL: Size = Size { tools: None, build: None, query: None, edit: None };
pub const TEN_THOUSAND: Size =
    Size { tools: Some(10_000), build: Some([5.0, 2.0]), query: Some([50.0, 2.0]), edit: Some([1000.0, 20.0]) };
pub const HUNDRED_THOUSAND: Size = Size { tools: Some(100_000), query: Some([100.0, 1.5]), ..TEN_THOUSAND };

/// The times of the three engines at one job.
#[derive(Default)]
struct Race {
    ours: Samples,
    bm25: Samples,
    tantivy: Samples,
}

impl Race {
    fn report(&self, job: &str, wanted: Option<[f64; 2]>, targets: &mut Targets) {
        let ours = self.ours.median();
        print!("  {job:<12} {ours:>9.1?}");
        for (at, (name, samples)) in [("crate", &self.bm25), ("tantivy", &self.tantivy)].into_iter().enumerate() {
            let ratio = samples.median().div_duration_f64(ours);
            print!("   {name} {:>9.1?} {ratio:>9.1}x", samples.median());
            if let Some(wanted) = wanted {
                print!(" {:<12}", format!("({} {})", wanted[at], targets.verdict(ratio >= wanted[at])));
            }
        }
        println!();
    }
}

pub fn run(corpus: &Corpus, size: &Size, targets: &mut Targets) -> Result<()> {
    let servers = corpus.servers(size.tools.unwrap_or(corpus.real_tools()));
    let mut texts: Vec<String> = servers.flat_map(|server| server.search_texts().collect::<Vec<_>>()).collect();
    println!("  {} tools, {:.1} MB of text", texts.len(), texts.iter().map(String::len).sum::<usize>() as f64 / 1e6);

    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let mut builds = Race::default();
    let mut build = |texts: &[String]| -> Result<_> {
        let ours = builds.ours.time(|| one_thread.install(|| Index::build(texts.len(), |doc| texts[doc].clone())));
        Ok((ours, builds.bm25.time(|| engines::bm25(texts)), builds.tantivy.time(|| Tantivy::build(texts))?))
    };
    for _ in 2..BUILDS {
        build(&texts)?;
    }
    let (mut ours, mut bm25, mut tantivy) = build(&texts)?;

    let queries = corpus.queries(QUERIES);
    let mut searches = Race::default();
    for turn in queries.chunks(TURN) {
        turn.iter().for_each(|query| drop(searches.ours.time(|| ours.top(query, LIMIT))));
        turn.iter().for_each(|query| drop(searches.bm25.time(|| bm25.search(query, LIMIT))));
        turn.iter().try_for_each(|query| searches.tantivy.time(|| tantivy.top(query, LIMIT)).map(drop))?;
    }
    check_exact(&ours, &bm25, &queries)?;

    // Each edit adds words to another document, so the mean length moves every time.
    let (mut edits, mut upserts) = (Race::default(), Samples::default());
    let docs: Vec<usize> = (0..texts.len()).step_by(texts.len() / EDITS).take(EDITS).collect();
    docs.iter().zip(&queries).for_each(|(&doc, query)| texts[doc] += &format!(" {query}"));
    for turn in docs.chunks(TURN) {
        turn.iter().for_each(|&doc| edits.ours.time(|| ours.set(doc, &texts[doc])));
        turn.iter().for_each(|&doc| upserts.time(|| bm25.upsert(Document::new(doc, &texts[doc]))));
        turn.iter().try_for_each(|&doc| edits.tantivy.time(|| tantivy.set(doc, &texts[doc])))?;
    }
    drop((bm25, tantivy));
    let (_, rebuilt, _) = build(&texts)?;
    check_exact(&ours, &rebuilt, &queries)?;

    builds.report("build", size.build, targets);
    searches.report("top-8 query", size.query, targets);
    Race { bm25: builds.bm25, ..edits }.report("exact edit", size.edit, targets);
    println!("  The crate's exact edit is a rebuild; its inexact upsert takes {:.1?}.", upserts.median());
    println!("  All hits of {TURN} queries have the crate's score bits, before and after the edits.");
    Ok(())
}

fn check_exact(ours: &Index, reference: &SearchEngine<usize>, queries: &[&str]) -> Result<()> {
    for query in queries.iter().step_by(QUERIES / TURN) {
        let results = reference.search(query, None).into_iter();
        let mut hits: Vec<_> = results.map(|result| Hit { doc: result.document.id, score: result.score }).collect();
        hits.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.doc.cmp(&b.doc)));
        ensure!(ours.top(query, usize::MAX) == hits, "the hits for {query:?} differ from the crate's");
    }
    Ok(())
}
