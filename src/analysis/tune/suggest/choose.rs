//! Chooses words for documents from example queries, one word for each document in each round.
//!
//! Recall moves in steps, and words chosen to cross those steps fit the examples and little else. So the choice lowers
//! a smooth stand-in, `ln(1 + bar / strength)`, summed over the examples. A document's *strength* grows exponentially
//! with its score, and the *bar* is about the strength that it takes to be among the hits. A word is worth what it
//! gains on the document's own queries, less what the document then takes from the queries of others.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::engine::search::index::{self, DocId, Index, Term};

/// A score that is higher by this much is `e` times as strong.
const TEMPERATURE: f64 = 4.0;
/// The bar is made of this many of the best hits. Missing ones count as scoring zero.
const RIVALS: usize = 128;
/// The bar is their total strength, divided by this.
const PLACES: f64 = 16.0;
/// A word that few examples have may be chance, so this much of one example is taken off its support.
const DOUBT: f64 = 0.5;
/// How much more a loss for other documents counts than a gain.
const CAUTION: f64 = 1.5;
/// So many queries are too few to tell what else a tool may be asked for.
const FEW: usize = 3;
/// A word that is worth less than this is not worth reading.
const LEAST_WORTH: f64 = 0.005;

/// A query, and the documents that it should find.
#[derive(Clone, Copy)]
pub struct Example<'a> {
    pub query: &'a str,
    pub docs: &'a [DocId],
}

/// The words for each document, best first, and the index with them added.
pub struct ChosenWords {
    pub words: BTreeMap<DocId, Vec<String>>,
    pub index: Index,
}

/// `text_of` gives the text of each document that may take words. `on_round` is told each finished round.
pub fn choose(
    index: &Index,
    examples: &[Example],
    text_of: impl Fn(DocId) -> Option<String>,
    max_words: usize,
    on_round: impl Fn(usize),
) -> ChosenWords {
    let (lessons, mut learners) = prepare(examples, text_of);
    learners.retain(|_, learner| !learner.is_content(index, &lessons));
    let mut choice = ChosenWords { words: BTreeMap::new(), index: index.clone() };
    for number in 1..=max_words {
        let round = Round::new(&choice.index, &lessons);
        let picks: Vec<_> = learners
            .par_iter_mut()
            .filter_map(|(&doc, learner)| round.pick(doc, learner))
            .collect();
        if picks.is_empty() {
            break;
        }
        choice
            .index
            .set_all(picks.iter().map(|(doc, _)| (*doc, &learners[doc].text)));
        picks
            .into_iter()
            .for_each(|(doc, word)| choice.words.entry(doc).or_default().push(word));
        on_round(number);
    }
    choice
}

/// One query and one of the documents that it should find.
struct Lesson<'a> {
    example: Example<'a>,
    doc: DocId,
    /// Each distinct term of the query, and how often it occurs.
    terms: Vec<(Term, f64)>,
}

/// A document that may take words.
struct Learner {
    text: String,
    lessons: Vec<usize>,
    candidates: BTreeMap<Term, Candidate>,
}

impl Learner {
    /// Whether it has only a few queries, and is the first hit of each: they then show nothing that it lacks.
    fn is_content(&self, index: &Index, lessons: &[Lesson]) -> bool {
        let is_won = |lesson: &Lesson| {
            let standing = index.standing(lesson.example.query, lesson.doc);
            standing.is_some_and(|standing| standing.chance(lesson.example.docs.len()) == 1.0)
        };
        self.lessons.len() <= FEW && self.lessons.iter().all(|&at| is_won(&lessons[at]))
    }
}

/// A term of a document's own queries.
#[derive(Default)]
struct Candidate {
    /// How often the queries spell it each way.
    spellings: BTreeMap<String, usize>,
    /// The lessons that have it, and how often.
    lessons: Vec<(usize, f64)>,
}

fn prepare<'a>(
    examples: &[Example<'a>],
    text_of: impl Fn(DocId) -> Option<String>,
) -> (Vec<Lesson<'a>>, BTreeMap<DocId, Learner>) {
    let mut lessons = Vec::new();
    let mut learners = BTreeMap::new();
    for &example in examples {
        let mut by_term = BTreeMap::<Term, Vec<String>>::new();
        for word in index::words(example.query) {
            word.term()
                .into_iter()
                .for_each(|term| by_term.entry(term).or_default().push(word.text.clone()));
        }
        for &doc in example.docs {
            let new = || {
                Some(Learner {
                    text: text_of(doc)?,
                    lessons: Vec::new(),
                    candidates: BTreeMap::new(),
                })
            };
            if let Some(learner) = learners.entry(doc).or_insert_with(new) {
                learner.lessons.push(lessons.len());
                for (&term, spellings) in &by_term {
                    let Some(spelling) = spellings.iter().find(|spelling| is_plain_word(spelling)) else {
                        continue;
                    };
                    let candidate = learner.candidates.entry(term).or_default();
                    *candidate.spellings.entry(spelling.clone()).or_default() += 1;
                    candidate.lessons.push((lessons.len(), spellings.len() as f64));
                }
            }
            let terms = by_term
                .iter()
                .map(|(&term, spellings)| (term, spellings.len() as f64))
                .collect();
            lessons.push(Lesson { example, doc, terms });
        }
    }
    (
        lessons,
        learners
            .into_iter()
            .filter_map(|(doc, learner)| Some((doc, learner?)))
            .collect(),
    )
}

/// Queries also hold numbers, addresses and keys, which do not belong in a description. `s3` and `k8s` do.
fn is_plain_word(word: &str) -> bool {
    (2..=24).contains(&word.len())
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && word.bytes().filter(u8::is_ascii_digit).count() <= 2
        && word.bytes().any(|byte| byte.is_ascii_alphabetic())
}

/// Capped, so that sums stay finite however long a query is.
fn strength(score: f64) -> f64 {
    (score / TEMPERATURE).min(100.0).exp()
}

/// How one lesson's document stands against its rivals.
struct Contest {
    strength: f64,
    bar: f64,
}

impl Contest {
    /// Also returns the rivals, each with its strength.
    fn hold(index: &Index, lesson: &Lesson) -> (Contest, Vec<(DocId, f64)>) {
        let Example { query, docs } = lesson.example;
        let hits = index
            .top(query, RIVALS)
            .into_iter()
            .filter(|hit| !docs.contains(&hit.doc))
            .take(RIVALS);
        let rivals: Vec<_> = hits.map(|hit| (hit.doc, strength(hit.score.into()))).collect();
        let total = rivals.iter().map(|(_, strength)| strength).sum::<f64>() + (RIVALS - rivals.len()) as f64;
        let score = index.standing(query, lesson.doc).map_or(0.0, |standing| standing.score);
        (
            Contest {
                strength: strength(score.into()),
                bar: total / PLACES,
            },
            rivals,
        )
    }

    /// How far the loss falls if the document's score rises by `points`.
    fn gain(&self, points: f64) -> f64 {
        (self.bar / self.strength).ln_1p() - (self.bar / self.strength / strength(points)).ln_1p()
    }

    /// How far the loss rises for each unit of strength that a rival gains.
    fn pressure(&self) -> f64 {
        1.0 / (PLACES * (self.strength + self.bar))
    }
}

/// The state of all lessons under one index.
struct Round<'a> {
    index: &'a Index,
    lessons: &'a [Lesson<'a>],
    contests: Vec<Contest>,
    /// For each term, the pressure of all lessons that have it.
    pressure: FxHashMap<Term, f64>,
    /// For each document, the lessons in which it is a rival, and its strength there.
    rivalries: FxHashMap<DocId, Vec<(usize, f64)>>,
}

impl<'a> Round<'a> {
    fn new(index: &'a Index, lessons: &'a [Lesson<'a>]) -> Self {
        let (contests, rivals): (Vec<_>, Vec<_>) =
            lessons.par_iter().map(|lesson| Contest::hold(index, lesson)).unzip();
        let mut round = Round {
            index,
            lessons,
            contests,
            pressure: Default::default(),
            rivalries: Default::default(),
        };
        for (at, (lesson, rivals)) in lessons.iter().zip(rivals).enumerate() {
            for &(term, _) in &lesson.terms {
                *round.pressure.entry(term).or_default() += round.contests[at].pressure();
            }
            for (doc, strength) in rivals {
                round.rivalries.entry(doc).or_default().push((at, strength));
            }
        }
        round
    }

    /// Adds the word of most worth to the document, if any is worth adding.
    fn pick(&self, doc: DocId, learner: &mut Learner) -> Option<(DocId, String)> {
        let threats = self.threats(doc, learner);
        let worths = learner.candidates.iter().map(|(&term, candidate)| {
            let points = f64::from(self.index.gain(term, doc));
            let support = candidate.lessons.len() as f64;
            let gain: f64 = candidate
                .lessons
                .iter()
                .map(|&(at, times)| self.contests[at].gain(points * times))
                .sum();
            let harm = threats[&term] * (strength(points) - 1.0);
            (term, gain * (support - DOUBT) / support - CAUTION * harm)
        });
        let (term, _) = worths
            .filter(|&(_, worth)| worth >= LEAST_WORTH)
            .max_by(|a, b| a.1.total_cmp(&b.1))?;
        let (word, _) = learner
            .candidates
            .remove(&term)?
            .spellings
            .into_iter()
            .rev()
            .max_by_key(|&(_, uses)| uses)?;
        learner.text = format!("{} {word}", learner.text);
        Some((doc, word))
    }

    /// For each candidate, the document's strength times the pressure, over other documents' lessons that have it.
    fn threats(&self, doc: DocId, learner: &Learner) -> FxHashMap<Term, f64> {
        // First as if it scored zero, which is a strength of one, in all of them.
        let at_zero = learner.candidates.iter().map(|(&term, candidate)| {
            let own: f64 = candidate
                .lessons
                .iter()
                .map(|&(at, _)| self.contests[at].pressure())
                .sum();
            (term, self.pressure[&term] - own)
        });
        let mut threats: FxHashMap<_, _> = at_zero.collect();
        for &(at, strength) in self.rivalries.get(&doc).into_iter().flatten() {
            let extra = (strength - 1.0) * self.contests[at].pressure();
            for (term, _) in &self.lessons[at].terms {
                threats.get_mut(term).into_iter().for_each(|threat| *threat += extra);
            }
        }
        threats
    }
}
