//! One score, word by word: what each word of the query adds, or why it adds nothing.

use std::fmt;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::edit::Field;
use crate::engine::plan::Plan;
use crate::engine::registry::{Tool, ToolIndex};
use crate::engine::search::index::{self, DocId, Index, Standing, Term, Word, WordScore};
use crate::engine::search::search_text;
use crate::engine::text::head;

/// A word that is quoted in a reason is cut to this many bytes.
const LONGEST_QUOTE: usize = 60;

#[derive(Clone, Debug)]
pub struct Explanation {
    /// `None` if the tool shares no term with the query.
    pub standing: Option<Standing>,
    /// The tokens in its search text. Each match counts for less in a text that is longer than the mean.
    pub length: u32,
    pub mean_length: f32,
    /// The words of the query, in order.
    pub words: Vec<(WordScore, WordEffect)>,
}

/// What a word of the query does for a tool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WordEffect {
    Counts,
    /// It counts only because this unrelated word has the same hash.
    Collides(String),
    StopWord,
    /// The search text has it only as a part of this name.
    LockedInName(String),
    /// The search text has it only as a part of this word, made of the end of one line and the start of the next.
    JoinedAcrossLines(String),
    /// It is a name, and the search text has only its parts.
    WrittenAsName,
    /// Only the description of this parameter has it.
    OnlyInParameter(String),
    /// Only another part of the tool that is not indexed has it.
    NotIndexed(&'static str),
    Absent,
}

impl WordEffect {
    pub fn counts(&self) -> bool {
        matches!(self, Self::Counts | Self::Collides(_))
    }
}

/// Follows the word, as in "`the` is a stop word".
impl fmt::Display for WordEffect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Counts => f.write_str("counts"),
            Self::Collides(other) => write!(f, "counts only because its hash is that of `{other}`"),
            Self::StopWord => f.write_str("is a stop word"),
            Self::LockedInName(name) => write!(f, "is locked inside `{name}`, which Codex reads as one word"),
            Self::JoinedAcrossLines(word) => {
                write!(
                    f,
                    "is joined into `{word}`: Codex deletes line breaks after a text's first non-ASCII character"
                )
            }
            Self::WrittenAsName => f.write_str("is one word to Codex, and the tool has only its parts"),
            Self::OnlyInParameter(name) => {
                write!(
                    f,
                    "is only in the description of the parameter `{name}`, which is not indexed"
                )
            }
            Self::NotIndexed(place) => write!(f, "is only in {place}, which is not indexed"),
            Self::Absent => f.write_str("is not in the tool's search text"),
        }
    }
}

/// Explains the score of the tool at this position of the plan; `None` if it is not in the index.
pub fn explain(plan: &Plan, tool: ToolIndex, query: &str) -> Option<Explanation> {
    let doc = plan.corpus.doc_of(tool)?;
    Some(explain_in(plan.corpus.index(), doc, &plan.tools[tool], query))
}

pub(crate) fn explain_in(index: &Index, doc: DocId, tool: &Tool, query: &str) -> Explanation {
    let evidence = Evidence::gather(tool);
    let judge = |(score, word): (WordScore, Word)| {
        let effect = evidence.effect(&word, &query[word.span.clone()], score.frequency > 0);
        (score, effect)
    };
    Explanation {
        standing: index.standing(query, doc),
        length: index.length(doc),
        mean_length: index.mean_length(),
        words: index
            .explain(query, doc)
            .into_iter()
            .zip(index::words(query))
            .map(judge)
            .collect(),
    }
}

/// Everywhere that a tool has a term.
#[derive(Default)]
struct Evidence {
    /// The words of the search text, one for each stem.
    indexed: FxHashMap<Term, Vec<Word>>,
    /// The terms that it has out of the index's sight, each with the most telling reason.
    hidden: FxHashMap<Term, WordEffect>,
}

impl Evidence {
    fn gather(tool: &Tool) -> Evidence {
        let mut evidence = Evidence::default();
        let text = search_text(tool);
        if text.contains(tool.short_name()) {
            // This is the name to quote, and not the flat name that opens the search text.
            index::words(tool.short_name())
                .into_iter()
                .for_each(|word| evidence.read_parts(&tool.short_name()[word.span]));
        }
        for word in index::words(&text) {
            evidence.read_parts(&text[word.span.clone()]);
            let Some(same_term) = word.term().map(|term| evidence.indexed.entry(term).or_default()) else {
                continue;
            };
            if same_term.iter().all(|other| other.stem != word.stem) {
                same_term.push(word);
            }
        }
        if Field::for_words(tool) == Field::SearchText {
            evidence.hide(&tool.description(), || {
                WordEffect::NotIndexed("the description of a tool with a search_text")
            });
        }
        evidence.read_schema(&tool.raw_schema().unwrap_or_default(), "inputSchema");
        if let Some(title) = tool
            .entry()
            .and_then(|entry| entry.field("annotations")["title"].as_str().map(str::to_owned))
        {
            evidence.hide(&title, || WordEffect::NotIndexed("annotations.title"));
        }
        evidence
    }

    fn hide(&mut self, text: &str, effect: impl Fn() -> WordEffect) {
        for term in index::terms(text) {
            self.hidden.entry(term).or_insert_with(&effect);
        }
    }

    /// Notes the parts of something that Codex reads as one word.
    fn read_parts(&mut self, written: &str) {
        let parts = split_name(written);
        if parts != written {
            let quote = || head(&written.replace(char::is_control, ""), LONGEST_QUOTE).to_owned();
            let is_joined = written.contains(char::is_control);
            self.hide(&parts, || {
                if is_joined {
                    WordEffect::JoinedAcrossLines(quote())
                } else {
                    WordEffect::LockedInName(quote())
                }
            });
        }
    }

    /// `name` is that of the parameter which `node` describes or is a part of.
    fn read_schema(&mut self, node: &Value, name: &str) {
        for (key, value) in node.as_object().into_iter().flatten() {
            match (key.as_str(), value) {
                ("description" | "title", Value::String(text)) => {
                    self.hide(text, || {
                        WordEffect::OnlyInParameter(head(name, LONGEST_QUOTE).to_owned())
                    });
                }
                ("enum", Value::Array(values)) => (values.iter().filter_map(Value::as_str)).for_each(|value| {
                    self.hide(&split_name(value), || WordEffect::NotIndexed("an enum of its schema"))
                }),
                ("properties" | "$defs" | "definitions", Value::Object(members)) => {
                    for (name, member) in members {
                        self.read_schema(member, name);
                        self.hide(&split_name(name), || {
                            WordEffect::NotIndexed("a nested name of its schema")
                        });
                    }
                }
                (_, Value::Array(members)) => members.iter().for_each(|member| self.read_schema(member, name)),
                _ => self.read_schema(value, name),
            }
        }
    }

    fn effect(&self, word: &Word, written: &str, counts: bool) -> WordEffect {
        let Some(term) = word.term() else {
            return WordEffect::StopWord;
        };
        if counts {
            let same_term = self
                .indexed
                .get(&term)
                .filter(|all| all.iter().all(|other| other.stem != word.stem));
            return same_term.map_or(WordEffect::Counts, |others| {
                WordEffect::Collides(others[0].text.clone())
            });
        }
        let has_a_part = || {
            index::terms(&split_name(written))
                .iter()
                .any(|part| self.indexed.contains_key(part))
        };
        match self.hidden.get(&term) {
            Some(effect) => effect.clone(),
            None if has_a_part() => WordEffect::WrittenAsName,
            None => WordEffect::Absent,
        }
    }
}

/// The words that a person reads in `mist_ferns`, `mistFerns`, `HTTPServer` or `garden.mist`, with spaces between.
fn split_name(name: &str) -> String {
    let characters: Vec<char> = name.chars().collect();
    let mut words = String::new();
    for (at, &c) in characters.iter().enumerate() {
        let is_lower = |at: usize| characters.get(at).is_some_and(|c| c.is_lowercase());
        if at > 0 && c.is_uppercase() && (is_lower(at - 1) || is_lower(at + 1)) {
            words.push(' ');
        }
        words.push(if matches!(c, '_' | '.' | ':') || c.is_control() {
            ' '
        } else {
            c
        });
    }
    words
}
