//! `ALL_TOOLS`: the name and description of every tool that a script can call.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::OnceLock;

use rayon::prelude::*;
use serde::Serialize;

use super::Declarer;
use crate::engine::registry::{PLACEHOLDER, Tool, ToolIndex};
use crate::engine::release::Behaviour;

pub struct AllTools {
    pub entries: Vec<ScriptEntry>,
}

/// One entry of `ALL_TOOLS`.
pub struct ScriptEntry {
    pub tool: ToolIndex,
    /// The text that the typical filter tests: the name, a newline, and the description.
    pub text: String,
    /// Where each part stands in `text`, in order. The name is first.
    pub(super) parts: [(EntryPart, Range<usize>); 4],
    /// The tool's signature, if Codex prints it beside the description and not in it. No filter then tests it.
    pub signature: Option<String>,
    /// The size of a built-in tool's real entry. Its `text` has only the words that toolscope knows.
    builtin_bytes: Option<usize>,
    json: OnceLock<String>,
    json_bytes: OnceLock<usize>,
    lower_case: OnceLock<Vec<u8>>,
}

/// A part of an entry. A match in an earlier variant says more about the tool than one in a later variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EntryPart {
    Name,
    Description,
    /// The declaration: parameter names, their descriptions and the output type.
    Parameter,
    /// The server's instructions, which repeat in each of its tools.
    Instructions,
}

impl EntryPart {
    pub fn word(self) -> &'static str {
        match self {
            Self::Name => "name",
            Self::Description => "description",
            Self::Parameter => "parameter",
            Self::Instructions => "instructions",
        }
    }
}

impl AllTools {
    /// Makes an entry for each of the `nested` tools, in that order.
    pub fn new(tools: &[Tool], nested: &[ToolIndex], declarer: Declarer, behaviour: &Behaviour) -> Self {
        let entries = nested.par_iter().map(|&index| {
            let tool = &tools[index];
            ScriptEntry::new(index, tool, &tool.entry_notes(), declarer, behaviour)
        });
        Self { entries: entries.collect() }
    }
}

impl ScriptEntry {
    /// Makes the entry of a tool whose namespace has these `instructions`.
    pub fn new(index: ToolIndex, tool: &Tool, instructions: &str, declarer: Declarer, behaviour: &Behaviour) -> Self {
        let name = tool.name.nested();
        let mut signature = None;
        let (description, declaration) = match tool.facts() {
            Some(facts) => (facts.words.as_str().into(), String::new()),
            None if declarer.separates_signatures => {
                signature = Some(declarer.method(tool));
                (tool.description(), String::new())
            }
            None => (tool.description(), declarer.declaration(tool)),
        };
        let gap = if instructions.is_empty() { "" } else { "\n\n" };

        let pieces = [&name, "\n", &description, gap, instructions, &declaration];
        let mut text = String::with_capacity(pieces.iter().map(|piece| piece.len()).sum());
        let mut append = |separator: &str, part: EntryPart, piece: &str| {
            text.push_str(separator);
            let start = text.len();
            text.push_str(piece);
            (part, start..text.len())
        };
        let parts = if behaviour.description_before_instructions {
            [
                append("", EntryPart::Name, &name),
                append("\n", EntryPart::Description, &description),
                append(gap, EntryPart::Instructions, instructions),
                append("", EntryPart::Parameter, &declaration),
            ]
        } else {
            [
                append("", EntryPart::Name, &name),
                append("\n", EntryPart::Instructions, instructions),
                append(gap, EntryPart::Description, &description),
                append("", EntryPart::Parameter, &declaration),
            ]
        };
        let builtin_bytes = tool.facts().map(|facts| facts.entry_bytes);
        Self {
            tool: index,
            text,
            parts,
            signature,
            builtin_bytes,
            json: OnceLock::new(),
            json_bytes: OnceLock::new(),
            lower_case: OnceLock::new(),
        }
    }

    pub fn name(&self) -> &str {
        let (_, span) = &self.parts[0];
        &self.text[span.clone()]
    }

    /// Returns `None` for a built-in tool, whose description toolscope does not have.
    pub fn description(&self) -> Option<&str> {
        match self.builtin_bytes {
            Some(_) => None,
            None => Some(&self.text[self.name().len() + "\n".len()..]),
        }
    }

    /// The entry as a script prints it. A built-in one is padded to its real size, so that a cut falls where it would.
    pub fn to_json(&self) -> String {
        if let Some(description) = self.description() {
            return self.printed(description).to_json();
        }
        let unpadded_bytes = self.printed(PLACEHOLDER).json_bytes();
        let missing_bytes = self.builtin_bytes.unwrap_or(0).saturating_sub(unpadded_bytes);
        let mut padded = PLACEHOLDER.to_owned();
        padded.extend(" etc".chars().cycle().take(missing_bytes));
        self.printed(&padded).to_json()
    }

    /// The same as [`Self::to_json`], but kept for the next filter that prints this entry.
    pub(super) fn kept_json(&self) -> &str {
        self.json.get_or_init(|| self.to_json())
    }

    fn printed<'a>(&'a self, description: &'a str) -> PrintedEntry<'a> {
        PrintedEntry {
            name: self.name(),
            description,
            signature: self.signature.as_deref(),
        }
    }

    /// `text` with its ASCII letters in lower case, so that every offset stays the same.
    pub(super) fn lower_case(&self) -> &[u8] {
        self.lower_case
            .get_or_init(|| self.text.as_bytes().to_ascii_lowercase())
    }

    /// The length of [`Self::to_json`], without a copy of the description.
    pub(super) fn json_bytes(&self) -> usize {
        *self.json_bytes.get_or_init(|| match self.description() {
            Some(description) => self.printed(description).json_bytes(),
            None => self.to_json().len(),
        })
    }
}

#[derive(Serialize)]
struct PrintedEntry<'a> {
    name: &'a str,
    description: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    signature: Option<&'a str>,
}

impl PrintedEntry<'_> {
    fn to_json(&self) -> String {
        serde_json::to_string(self).expect("strings can be written as JSON")
    }

    fn json_bytes(&self) -> usize {
        let mut counter = ByteCounter(0);
        serde_json::to_writer(&mut counter, self).expect("strings can be written as JSON");
        counter.0
    }
}

struct ByteCounter(usize);

impl Write for ByteCounter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
