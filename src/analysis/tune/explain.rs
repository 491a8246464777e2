//! Explains one score, word by word: what each word of the query adds, or why it adds nothing.

use std::fmt;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::field::Field;
use crate::engine::plan::Plan;
use crate::engine::registry::{Tool, ToolIndex};
use crate::engine::search::index::{self, DocId, Index, Standing, Term, Word, WordScore};
use crate::engine::search::search_text;
use crate::engine::text::head;

/// A word that is quoted in a reason is cut to this many bytes.
const MAX_QUOTE_BYTES: usize = 60;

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
    /// It counts only because the server's instructions have it, as it then does for each of the server's tools.
    FromInstructions,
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
        matches!(self, Self::Counts | Self::Collides(_) | Self::FromInstructions)
    }
}

/// The text is written to follow the word, as in "`the` is a stop word".
impl fmt::Display for WordEffect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Counts => f.write_str("counts"),
            Self::Collides(other) => write!(f, "counts only because its hash is that of `{other}`"),
            Self::FromInstructions => {
                f.write_str("comes only from the server's instructions, so it counts for each of its tools alike")
            }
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

pub(super) fn explain_in(index: &Index, doc: DocId, tool: &Tool, query: &str) -> Explanation {
    let evidence = Evidence::gather(tool);
    let instructions = index::terms(tool.server().map_or("", |server| server.instructions()));
    let count_in_instructions = |term: Term| instructions.iter().filter(|&&other| other == term).count() as u32;
    let mut words = Vec::new();
    for (score, word) in index.explain(query, doc).into_iter().zip(index::words(query)) {
        let effect = match word.term() {
            None => WordEffect::StopWord,
            Some(term) if score.frequency > 0 && score.frequency == count_in_instructions(term) => {
                WordEffect::FromInstructions
            }
            Some(term) if score.frequency > 0 => evidence.why_it_counts(term, &word),
            Some(term) => evidence.why_it_is_missing(term, &query[word.span]),
        };
        words.push((score, effect));
    }
    Explanation {
        standing: index.standing(query, doc),
        length: index.length(doc),
        mean_length: index.mean_length(),
        words,
    }
}

/// The words that a tool has only where the index does not see them, each with the reason.
pub fn unindexed_words(tool: &Tool) -> Vec<(String, WordEffect)> {
    let Evidence { indexed, mut hidden } = Evidence::gather(tool);
    hidden.retain(|term, _| !indexed.contains_key(term));
    hidden.into_values().collect()
}

/// All the places where a tool has each term.
#[derive(Default)]
struct Evidence {
    /// The words of the search text, one for each stem.
    indexed: FxHashMap<Term, Vec<Word>>,
    /// The terms that the tool has where the index does not see them, each with its word and the most telling reason.
    hidden: IndexMap<Term, (String, WordEffect)>,
}

impl Evidence {
    fn gather(tool: &Tool) -> Evidence {
        let mut evidence = Evidence::default();
        let text = search_text(tool);
        let name = tool.short_name();
        if text.contains(name) {
            // The tool's own name is read first, so that a reason quotes it and not the flat name.
            for word in index::words(name) {
                evidence.read_parts(&name[word.span]);
            }
        }
        for word in index::words(&text) {
            evidence.read_parts(&text[word.span.clone()]);
            evidence.note_indexed(word);
        }

        if Field::for_words(tool) == Field::SearchText {
            let effect = WordEffect::NotIndexed("the description of a tool with a search_text");
            evidence.note_hidden(&tool.description(), &effect);
        }
        evidence.read_schema(&tool.raw_schema().unwrap_or_default(), "inputSchema");
        if let Some(entry) = tool.entry()
            && let Some(title) = entry.field("annotations")["title"].as_str()
        {
            evidence.note_hidden(title, &WordEffect::NotIndexed("annotations.title"));
        }
        evidence
    }

    fn note_indexed(&mut self, word: Word) {
        let Some(term) = word.term() else { return };
        let same_term = self.indexed.entry(term).or_default();
        if same_term.iter().all(|other| other.stem != word.stem) {
            same_term.push(word);
        }
    }

    /// Gives the terms of `text` this reason, unless they have one already.
    fn note_hidden(&mut self, text: &str, effect: &WordEffect) {
        for word in index::words(text) {
            if let Some(term) = word.term() {
                self.hidden.entry(term).or_insert_with(|| (word.text, effect.clone()));
            }
        }
    }

    /// Notes the parts of something that Codex reads as one word.
    fn read_parts(&mut self, written: &str) {
        let parts = split_name(written);
        if parts == written {
            return;
        }
        let quote = head(&written.replace(char::is_control, ""), MAX_QUOTE_BYTES).to_owned();
        let effect = if written.contains(char::is_control) {
            WordEffect::JoinedAcrossLines(quote)
        } else {
            WordEffect::LockedInName(quote)
        };
        self.note_hidden(&parts, &effect);
    }

    /// `parameter` is the name of the parameter that `node` describes or is a part of.
    fn read_schema(&mut self, node: &Value, parameter: &str) {
        let Some(fields) = node.as_object() else { return };
        for (key, value) in fields {
            match (key.as_str(), value) {
                ("description" | "title", Value::String(text)) => {
                    let quote = head(parameter, MAX_QUOTE_BYTES).to_owned();
                    self.note_hidden(text, &WordEffect::OnlyInParameter(quote));
                }
                ("enum", Value::Array(values)) => {
                    for value in values.iter().filter_map(Value::as_str) {
                        self.note_hidden(&split_name(value), &WordEffect::NotIndexed("an enum of its schema"));
                    }
                }
                ("properties" | "$defs" | "definitions", Value::Object(members)) => {
                    for (name, member) in members {
                        self.read_schema(member, name);
                        self.note_hidden(
                            &split_name(name),
                            &WordEffect::NotIndexed("a nested name of its schema"),
                        );
                    }
                }
                (_, Value::Array(members)) => {
                    for member in members {
                        self.read_schema(member, parameter);
                    }
                }
                _ => self.read_schema(value, parameter),
            }
        }
    }

    /// A word counts because the tool has it, or because the tool has another word with the same hash.
    fn why_it_counts(&self, term: Term, word: &Word) -> WordEffect {
        match self.indexed.get(&term) {
            Some(others) if others.iter().all(|other| other.stem != word.stem) => {
                WordEffect::Collides(others[0].text.clone())
            }
            _ => WordEffect::Counts,
        }
    }

    /// `written` is the word as the query spells it.
    fn why_it_is_missing(&self, term: Term, written: &str) -> WordEffect {
        if let Some((_, effect)) = self.hidden.get(&term) {
            return effect.clone();
        }
        let parts = index::terms(&split_name(written));
        if parts.iter().any(|part| self.indexed.contains_key(part)) {
            WordEffect::WrittenAsName
        } else {
            WordEffect::Absent
        }
    }
}

/// The words that a person reads in `mist_ferns`, `mistFerns`, `HTTPServer` or `garden.mist`, with spaces between.
fn split_name(name: &str) -> String {
    let characters: Vec<char> = name.chars().collect();
    let is_lowercase = |position: usize| characters.get(position).is_some_and(|c| c.is_lowercase());

    let mut words = String::new();
    for (position, &character) in characters.iter().enumerate() {
        let is_inner_capital = position > 0 && character.is_uppercase();
        if is_inner_capital && (is_lowercase(position - 1) || is_lowercase(position + 1)) {
            words.push(' ');
        }
        let is_separator = matches!(character, '_' | '.' | ':') || character.is_control();
        words.push(if is_separator { ' ' } else { character });
    }
    words
}
