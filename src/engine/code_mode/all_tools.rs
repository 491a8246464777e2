//! `ALL_TOOLS`: the name and description of every tool that a script can call.

use std::ops::Range;

use rayon::prelude::*;

use super::Declarer;
use crate::engine::registry::{PLACEHOLDER, Tool, ToolIndex};
use crate::engine::release::Behaviour;

pub struct AllTools {
    pub entries: Vec<ScriptEntry>,
}

pub struct ScriptEntry {
    /// A position in the plan's tools.
    pub tool: ToolIndex,
    /// What the typical filter tests: the name, a newline, and the description.
    pub text: String,
    /// Where each part stands in `text`, the name first.
    pub parts: [(EntryPart, Range<usize>); 4],
    /// The size of a built-in tool's real entry. Its `text` has only the words that toolscope knows.
    pub builtin_bytes: Option<usize>,
}

/// A part of an entry, in the order in which a match in it says most about the tool.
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
    /// `nested` holds positions in `tools`, in the order of `ALL_TOOLS`.
    pub fn new(tools: &[Tool], nested: &[ToolIndex], declarer: Declarer, behaviour: &Behaviour) -> Self {
        Self {
            entries: nested
                .par_iter()
                .map(|&at| ScriptEntry::new(at, &tools[at], declarer, behaviour))
                .collect(),
        }
    }
}

impl ScriptEntry {
    pub fn new(at: ToolIndex, tool: &Tool, declarer: Declarer, behaviour: &Behaviour) -> Self {
        let (description, notes, declaration) = match tool.facts() {
            Some(facts) => (facts.words.as_str().into(), tool.notes(), String::new()),
            None => (tool.description(), tool.notes(), declarer.declaration(tool)),
        };
        let joint = if notes.is_empty() { "" } else { "\n\n" };
        let mut prose = [
            (EntryPart::Description, &*description),
            (EntryPart::Instructions, &*notes),
        ];
        if !behaviour.description_before_instructions {
            prose.reverse();
        }
        let name = tool.name.nested();
        let pieces = [
            ("", (EntryPart::Name, &*name)),
            ("\n", prose[0]),
            (joint, prose[1]),
            ("", (EntryPart::Parameter, &*declaration)),
        ];
        let mut text = String::with_capacity(pieces.iter().map(|(joint, (_, piece))| joint.len() + piece.len()).sum());
        let parts = pieces.map(|(joint, (part, piece))| {
            text.extend([joint, piece]);
            (part, text.len() - piece.len()..text.len())
        });
        Self {
            tool: at,
            text,
            parts,
            builtin_bytes: tool.facts().map(|facts| facts.entry_bytes),
        }
    }

    pub fn name(&self) -> &str {
        &self.text[self.parts[0].1.clone()]
    }

    /// `None` for a built-in tool.
    pub fn description(&self) -> Option<&str> {
        self.builtin_bytes
            .is_none()
            .then(|| &self.text[self.name().len() + 1..])
    }

    /// The entry as a script prints it. A built-in one is padded to its real size, so that a cut falls where it would.
    pub fn to_json(&self) -> String {
        let json = |description: &str| {
            let quote = |text| serde_json::to_string(text).expect("a string is JSON");
            format!(
                r#"{{"name":{},"description":{}}}"#,
                quote(self.name()),
                quote(description)
            )
        };
        match (self.description(), self.builtin_bytes) {
            (Some(description), _) => json(description),
            (None, bytes) => {
                let missing = bytes.unwrap_or(0).saturating_sub(json(PLACEHOLDER).len());
                json(
                    &PLACEHOLDER
                        .chars()
                        .chain(" etc".chars().cycle().take(missing))
                        .collect::<String>(),
                )
            }
        }
    }
}
