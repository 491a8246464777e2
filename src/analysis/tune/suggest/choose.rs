//! Chooses words for documents from example queries. In each round, each document takes at most one word.
//!
//! Recall moves in steps, and words that are chosen to cross those steps fit the examples and little else. So the
//! choice lowers a smooth loss instead: `ln(1 + bar / strength)`, summed over the examples. A document's *strength*
//! grows exponentially with its score, and the *bar* is about the strength that it takes to be among the hits. A word
//! is worth what it gains on the document's own queries, less what the document then takes from other queries.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::examples::{self, CandidateWord, Example, Learner, Lesson};
use super::rivals::{ScoreSheet, WordLists, exact_score};
use crate::engine::search::index::{DocId, Index, Term};

/// A score that is higher by this much is `e` times as strong.
const TEMPERATURE: f64 = 4.0;
/// The bar is made of this many of the best hits. Missing ones count as scoring zero.
const RIVALS: usize = 128;
/// The bar is the total strength of the rivals, divided by this.
const PLACES: f64 = 16.0;
/// A word that few examples have may be there by chance, so this much of one example is taken off its support.
const DOUBT: f64 = 0.5;
/// A loss for other documents counts this many times as much as a gain.
const CAUTION: f64 = 1.5;
/// This many queries are too few to tell what else a tool may be asked for.
const FEW_QUERIES: usize = 3;
/// To tell whether a document comes first, this many hits beyond the expected ones are scored exactly.
const RUNNERS_UP: usize = 4;
/// A word that is worth less than this is not suggested.
const MIN_WORTH: f64 = 0.005;

pub struct ChosenWords {
    /// The words for each document, best first.
    pub words: BTreeMap<DocId, Vec<String>>,
    /// The index with these words added.
    pub index: Index,
}

/// `text_of` gives the text of each document that may take words. `on_round` gets the number of each finished round.
pub fn choose(
    index: &Index,
    examples: &[Example],
    text_of: impl Fn(DocId) -> Option<String>,
    max_words: usize,
    on_round: impl Fn(usize),
) -> ChosenWords {
    let lessons = examples::lessons(examples);
    let mut learners = examples::learners(&lessons, text_of);
    drop_satisfied(&mut learners, index, examples, &lessons);

    let mut chosen = ChosenWords { words: BTreeMap::new(), index: index.clone() };
    for number in 1..=max_words {
        let round = Round::new(&chosen.index, examples, &lessons);
        let picks: Vec<(DocId, String)> = learners
            .par_iter_mut()
            .filter_map(|(&doc, learner)| Some((doc, round.take_best_word(doc, learner)?)))
            .collect();
        if picks.is_empty() {
            break;
        }

        let new_texts = picks.iter().map(|(doc, _)| (*doc, &learners[doc].text));
        chosen.index.set_all(new_texts);
        for (doc, word) in picks {
            chosen.words.entry(doc).or_default().push(word);
        }
        on_round(number);
    }
    chosen
}

/// Removes each document that has only a few queries and is the first hit of all. They show nothing that it lacks.
fn drop_satisfied(learners: &mut BTreeMap<DocId, Learner>, index: &Index, examples: &[Example], lessons: &[Lesson]) {
    let lists = WordLists::new(index, examples);
    let mut sheet = ScoreSheet::new(index);
    learners.retain(|_, learner| {
        let mut own_lessons = learner.lessons.iter().map(|&position| &lessons[position]);
        learner.lessons.len() > FEW_QUERIES || !own_lessons.all(|lesson| comes_first(lesson, index, &lists, &mut sheet))
    });
}

/// Whether the document is sure of one of the first places, of which there is one for each expected document.
fn comes_first(lesson: &Lesson, index: &Index, lists: &WordLists, sheet: &mut ScoreSheet) -> bool {
    let query = lesson.example.query;
    let own_score = exact_score(index, query, lesson.doc);
    if own_score == 0.0 {
        return false;
    }

    let places = lesson.example.docs.len();
    let hits = lists.best_hits(lesson.example, places + RUNNERS_UP, sheet);
    let others = hits.iter().filter(|hit| hit.doc != lesson.doc);
    let as_good = others.filter(|hit| hit.score >= own_score || exact_score(index, query, hit.doc) >= own_score);
    as_good.take(places).count() < places
}

/// The strength is capped, so that sums stay finite however long a query is.
fn strength(score: f64) -> f64 {
    (score / TEMPERATURE).min(100.0).exp()
}

/// How one lesson's document stands against its rivals.
struct Contest {
    strength: f64,
    bar: f64,
}

/// A hit of a lesson's query that the query should not find.
struct Rival {
    doc: DocId,
    strength: f64,
}

/// A lesson in which some document is a rival, and that document's strength there.
struct Rivalry {
    lesson: usize,
    strength: f64,
}

impl Contest {
    fn new(index: &Index, lesson: &Lesson, rivals: &[Rival]) -> Self {
        let missing_rivals = (RIVALS - rivals.len()) as f64;
        let total = rivals.iter().map(|rival| rival.strength).sum::<f64>() + missing_rivals;
        let score = exact_score(index, lesson.example.query, lesson.doc);
        Self {
            strength: strength(score.into()),
            bar: total / PLACES,
        }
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

/// The best hits of a query, other than those that it should find.
fn rivals_of(example: &Example, lists: &WordLists, sheet: &mut ScoreSheet) -> Vec<Rival> {
    let hits = lists.best_hits(example, RIVALS + example.docs.len(), sheet);
    let last_place_score = hits.get(RIVALS - 1).map_or(0.0, |hit| hit.score);
    hits.iter()
        .filter(|hit| hit.score >= last_place_score && !example.docs.contains(&hit.doc))
        .take(RIVALS)
        .map(|hit| Rival { doc: hit.doc, strength: strength(hit.score.into()) })
        .collect()
}

/// The state of all lessons under one index.
struct Round<'a> {
    index: &'a Index,
    lessons: &'a [Lesson<'a>],
    /// One for each lesson.
    contests: Vec<Contest>,
    /// For each term, the total pressure of the lessons that have it.
    pressure: FxHashMap<Term, f64>,
    rivalries: FxHashMap<DocId, Vec<Rivalry>>,
}

impl<'a> Round<'a> {
    fn new(index: &'a Index, examples: &[Example], lessons: &'a [Lesson<'a>]) -> Self {
        let lists = WordLists::new(index, examples);
        let measure = |sheet: &mut ScoreSheet, lesson: &Lesson| {
            let rivals = rivals_of(lesson.example, &lists, sheet);
            (Contest::new(index, lesson, &rivals), rivals)
        };
        let (contests, rivals): (Vec<_>, Vec<_>) =
            lessons.par_iter().map_init(|| ScoreSheet::new(index), measure).unzip();

        let mut pressure = FxHashMap::<Term, f64>::default();
        for (lesson, contest) in lessons.iter().zip(&contests) {
            for &term in &lesson.terms {
                *pressure.entry(term).or_default() += contest.pressure();
            }
        }

        let mut rivalries = FxHashMap::<DocId, Vec<Rivalry>>::default();
        for (lesson, rivals) in rivals.into_iter().enumerate() {
            for Rival { doc, strength } in rivals {
                rivalries.entry(doc).or_default().push(Rivalry { lesson, strength });
            }
        }
        Self { index, lessons, contests, pressure, rivalries }
    }

    /// Adds the word that is worth most to the document's text, and returns it. Returns `None` if none is worth adding.
    fn take_best_word(&self, doc: DocId, learner: &mut Learner) -> Option<String> {
        let threats = self.threats(doc, learner);
        let (term, _) = learner
            .candidates
            .iter()
            .map(|(&term, candidate)| (term, self.worth(doc, term, candidate, threats[&term])))
            .filter(|&(_, worth)| worth >= MIN_WORTH)
            .max_by(|(_, first), (_, second)| first.total_cmp(second))?;

        let word = learner.candidates.remove(&term)?.into_usual_spelling()?;
        learner.text.push(' ');
        learner.text.push_str(&word);
        Some(word)
    }

    fn worth(&self, doc: DocId, term: Term, candidate: &CandidateWord, threat: f64) -> f64 {
        let points = f64::from(self.index.gain(term, doc));
        let mut gain = 0.0;
        for term_use in &candidate.uses {
            gain += self.contests[term_use.lesson].gain(points * term_use.times);
        }

        let support = candidate.uses.len() as f64;
        let harm = threat * (strength(points) - 1.0);
        gain * (support - DOUBT) / support - CAUTION * harm
    }

    /// For each candidate term, how much the document threatens the lessons of other documents that have the term.
    /// That is its strength in each such lesson times the lesson's pressure, summed.
    fn threats(&self, doc: DocId, learner: &Learner) -> FxHashMap<Term, f64> {
        // First count all those lessons as if the document scored zero in them, which is a strength of one.
        let mut threats = FxHashMap::default();
        for (&term, candidate) in &learner.candidates {
            let own_contests = candidate.uses.iter().map(|term_use| &self.contests[term_use.lesson]);
            let own_pressure: f64 = own_contests.map(Contest::pressure).sum();
            threats.insert(term, self.pressure[&term] - own_pressure);
        }

        // Then add the rest of its strength in the lessons where it is a rival.
        let Some(rivalries) = self.rivalries.get(&doc) else {
            return threats;
        };
        for rivalry in rivalries {
            let extra = (rivalry.strength - 1.0) * self.contests[rivalry.lesson].pressure();
            for term in &self.lessons[rivalry.lesson].terms {
                if let Some(threat) = threats.get_mut(term) {
                    *threat += extra;
                }
            }
        }
        threats
    }
}
