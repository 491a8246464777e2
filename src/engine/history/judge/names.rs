//! Guesses which tool a model meant when it called a name that Codex does not have.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::LazyLock;

use crate::engine::history::item::builtins::BUILTIN_TOOLS;
use crate::engine::text;
use crate::engine::wire::WireName;

const MAX_GUESSED_TOOLS: usize = 3;
/// Of a namespace that was called as a tool, this many tools are kept.
pub const MAX_NAMESPACE_TOOLS: usize = 12;
/// Comparing two names costs the product of their lengths, so only this much of a called name is compared.
const MAX_COMPARED_BYTES: usize = 256;

static BUILTINS: LazyLock<ToolNames> = LazyLock::new(|| BUILTIN_TOOLS.iter().cloned().collect());

/// What is wrong with a name that a model called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameMistake {
    /// The namespace and the name are run together.
    Flat,
    /// The namespace and the name are joined by a dot.
    Dotted,
    /// The name is right, but its namespace is missing or wrong.
    Bare,
    /// It is the name of a namespace, not of a tool.
    Namespace,
    Misspelt,
    /// The name is right, but Codex did not have the tool when it was called.
    Absent,
    /// The current registry has no such tool.
    Gone,
    /// No known name is like it, and there is no registry to look in.
    Unknown,
}

/// A mistake, and the tools that the model probably meant.
#[derive(Clone, Debug, PartialEq)]
pub struct Guess {
    pub mistake: NameMistake,
    pub tools: Vec<WireName>,
}

/// A set of tools, which can also be looked up by the ways in which models get their names wrong.
#[derive(Clone, Default)]
pub struct ToolNames {
    tools: BTreeSet<WireName>,
    /// The name that each tool has in a script.
    nested: HashSet<String>,
    wrong_spellings: HashMap<String, Guess>,
}

impl ToolNames {
    pub fn builtins() -> &'static Self {
        &BUILTINS
    }

    pub fn insert(&mut self, tool: WireName) {
        if self.tools.contains(&tool) {
            return;
        }
        self.nested.insert(tool.nested());
        self.add_spelling(tool.to_string(), NameMistake::Dotted, &tool);
        self.add_spelling(tool.name.to_string(), NameMistake::Bare, &tool);
        if !tool.is_plain() {
            for spelling in [tool.flat(), tool.joined(), tool.nested()] {
                self.add_spelling(spelling, NameMistake::Flat, &tool);
            }
            self.add_spelling(tool.namespace.to_string(), NameMistake::Namespace, &tool);
        }
        self.tools.insert(tool);
    }

    fn add_spelling(&mut self, spelling: String, mistake: NameMistake, tool: &WireName) {
        let guess = self
            .wrong_spellings
            .entry(spelling)
            .or_insert(Guess { mistake, tools: Vec::new() });
        let max_tools = match guess.mistake {
            NameMistake::Namespace => MAX_NAMESPACE_TOOLS,
            _ => MAX_GUESSED_TOOLS,
        };
        if guess.tools.len() < max_tools && !guess.tools.contains(tool) {
            guess.tools.push(tool.clone());
        }
    }

    pub fn contains(&self, tool: &WireName) -> bool {
        self.tools.contains(tool)
    }

    /// Whether a script finds one of these tools as `tools.NAME`.
    pub fn contains_nested(&self, name: &str) -> bool {
        self.nested.contains(name)
    }

    /// The tools of which `called` is the right name, or one of the usual wrong spellings.
    pub fn guess_by_spelling(&self, called: &WireName) -> Option<Guess> {
        if self.contains(called) {
            return Some(Guess {
                mistake: NameMistake::Absent,
                tools: vec![called.clone()],
            });
        }
        if let Some(guess) = self.wrong_spellings.get(&called.joined()) {
            return Some(guess.clone());
        }
        if let Some(guess) = self.wrong_spellings.get(&*called.name) {
            return Some(guess.clone());
        }
        // A gateway that joins a namespace and a name leaves its separator behind if there is no name.
        let namespace = called.name.trim_end_matches(['_', '.', '/', ':']);
        let guess = self.wrong_spellings.get(namespace);
        guess.filter(|guess| guess.mistake == NameMistake::Namespace).cloned()
    }

    /// The tools whose name is nearest to `called`, if any is near. This compares it with every tool.
    pub fn guess_by_similarity(&self, called: &WireName) -> Option<Guess> {
        // A shared namespace would make any two names look alike, so it is left out where it is right.
        let siblings: Vec<_> = self
            .tools
            .iter()
            .filter(|tool| tool.namespace == called.namespace)
            .collect();
        if !called.is_plain() && !siblings.is_empty() {
            return nearest(&called.name, siblings, bare_name);
        }

        let wanted = called.joined();
        let has_namespace = wanted.contains("__");
        let spell = if has_namespace { WireName::joined } else { bare_name };
        nearest(&wanted, self.tools.iter().collect(), spell)
    }
}

fn bare_name(tool: &WireName) -> String {
    tool.name.to_string()
}

/// The candidates that are nearest to `wanted` when each is written by `spell`.
fn nearest(wanted: &str, candidates: Vec<&WireName>, spell: fn(&WireName) -> String) -> Option<Guess> {
    let spellings: Vec<_> = candidates.iter().map(|tool| spell(tool)).collect();
    let near = text::nearest(
        text::head(wanted, MAX_COMPARED_BYTES),
        spellings.iter().map(String::as_str),
    );
    let best = *near.first()?;

    let mut tools = Vec::new();
    for (tool, spelling) in candidates.into_iter().zip(&spellings) {
        if spelling == best && tools.len() < MAX_GUESSED_TOOLS {
            tools.push(tool.clone());
        }
    }
    Some(Guess { mistake: NameMistake::Misspelt, tools })
}

impl FromIterator<WireName> for ToolNames {
    fn from_iter<T: IntoIterator<Item = WireName>>(tools: T) -> Self {
        let mut names = Self::default();
        for tool in tools {
            names.insert(tool);
        }
        names
    }
}
