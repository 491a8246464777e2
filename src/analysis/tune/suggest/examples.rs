//! Prepares example queries for choosing words: what each query should find, and which words each document could take.

use std::collections::BTreeMap;

use crate::engine::search::index::{self, DocId, Term, Word};

/// A query, and the documents that it should find.
pub struct Example<'a> {
    pub query: &'a str,
    pub docs: Vec<DocId>,
    /// The query's words in order, without stop words.
    pub words: Vec<QueryWord>,
}

pub struct QueryWord {
    pub term: Term,
    pub text: String,
}

/// One query, and one of the documents that it should find.
pub struct Lesson<'a> {
    pub example: &'a Example<'a>,
    pub doc: DocId,
    /// The distinct terms of the query.
    pub terms: Vec<Term>,
}

/// A document that may take words.
pub struct Learner {
    /// Its search text, with the words that it has taken so far.
    pub text: String,
    /// The positions of its own lessons.
    pub lessons: Vec<usize>,
    pub candidates: BTreeMap<Term, CandidateWord>,
}

/// A term that occurs in a document's own queries.
#[derive(Default)]
pub struct CandidateWord {
    /// How many queries use each spelling.
    spellings: BTreeMap<String, usize>,
    pub uses: Vec<TermUse>,
}

/// How often the query of one lesson has a term.
pub struct TermUse {
    pub lesson: usize,
    pub times: f64,
}

impl<'a> Example<'a> {
    pub fn new(query: &'a str, docs: Vec<DocId>) -> Self {
        let words = index::words(query).into_iter().filter_map(QueryWord::new).collect();
        Self { query, docs, words }
    }

    fn spellings_by_term(&self) -> BTreeMap<Term, Vec<&str>> {
        let mut spellings = BTreeMap::<Term, Vec<&str>>::new();
        for word in &self.words {
            spellings.entry(word.term).or_default().push(&word.text);
        }
        spellings
    }
}

impl QueryWord {
    /// Returns `None` for a stop word.
    fn new(word: Word) -> Option<Self> {
        Some(Self { term: word.term()?, text: word.text })
    }
}

/// Makes one lesson for each document of each example.
pub fn lessons<'a>(examples: &'a [Example<'a>]) -> Vec<Lesson<'a>> {
    let mut lessons = Vec::new();
    for example in examples {
        let terms: Vec<Term> = example.spellings_by_term().into_keys().collect();
        for &doc in &example.docs {
            lessons.push(Lesson { example, doc, terms: terms.clone() });
        }
    }
    lessons
}

/// Makes a learner of each document that has lessons, and for which `text_of` gives a text.
pub fn learners(lessons: &[Lesson], text_of: impl Fn(DocId) -> Option<String>) -> BTreeMap<DocId, Learner> {
    let mut lessons_by_doc = BTreeMap::<DocId, Vec<usize>>::new();
    for (position, lesson) in lessons.iter().enumerate() {
        lessons_by_doc.entry(lesson.doc).or_default().push(position);
    }

    let mut learners = BTreeMap::new();
    for (doc, own_lessons) in lessons_by_doc {
        if let Some(text) = text_of(doc) {
            let candidates = candidate_words(lessons, &own_lessons);
            learners.insert(doc, Learner { text, lessons: own_lessons, candidates });
        }
    }
    learners
}

fn candidate_words(lessons: &[Lesson], positions: &[usize]) -> BTreeMap<Term, CandidateWord> {
    let mut candidates = BTreeMap::<Term, CandidateWord>::new();
    for &lesson in positions {
        for (term, spellings) in lessons[lesson].example.spellings_by_term() {
            let Some(&spelling) = spellings.iter().find(|spelling| is_plain_word(spelling)) else {
                continue;
            };
            let candidate = candidates.entry(term).or_default();
            *candidate.spellings.entry(spelling.to_owned()).or_default() += 1;
            candidate.uses.push(TermUse { lesson, times: spellings.len() as f64 });
        }
    }
    candidates
}

impl CandidateWord {
    /// The spelling that most queries use. In a tie, it is the first in alphabetical order.
    pub fn into_usual_spelling(self) -> Option<String> {
        let (spelling, _) = self.spellings.into_iter().rev().max_by_key(|&(_, count)| count)?;
        Some(spelling)
    }
}

/// Queries also hold numbers, addresses and keys, which do not belong in a description. `s3` and `k8s` do.
fn is_plain_word(word: &str) -> bool {
    (2..=24).contains(&word.len())
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && word.bytes().filter(u8::is_ascii_digit).count() <= 2
        && word.bytes().any(|byte| byte.is_ascii_alphabetic())
}
