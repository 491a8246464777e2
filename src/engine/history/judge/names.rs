//! Which tool a model meant, when it called a name that Codex does not have.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::LazyLock;

use crate::engine::history::read::declared;
use crate::engine::text;
use crate::engine::wire::WireName;

static BUILTINS: LazyLock<Names> = LazyLock::new(|| declared::builtins().collect());

/// How a name misses the tools that it probably stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameMistake {
    /// Namespace and name run together.
    Flat,
    Dotted,
    /// The right name, without its namespace or in another.
    Bare,
    Namespace,
    Misspelt,
    /// The name is right, and Codex did not have the tool when it was called.
    Absent,
    Gone,
    /// Nothing is like it, and there is no registry to look in.
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Guess {
    pub miss: NameMistake,
    pub tools: Vec<WireName>,
}

/// A set of tools, found by the ways in which models get their names wrong.
#[derive(Clone, Default)]
pub struct Names {
    tools: BTreeSet<WireName>,
    nested: HashSet<String>,
    /// At most [`Self::MAX_GUESSED`] tools for each wrong spelling.
    spellings: HashMap<String, Guess>,
}

impl Names {
    const MAX_GUESSED: usize = 3;

    pub fn builtins() -> &'static Self {
        &BUILTINS
    }

    /// Whether the tool is new.
    pub fn insert(&mut self, tool: WireName) -> bool {
        if !self.tools.insert(tool.clone()) {
            return false;
        }
        self.nested.insert(tool.nested());
        let mut spellings = vec![
            (tool.to_string(), NameMistake::Dotted),
            (tool.name.to_string(), NameMistake::Bare),
        ];
        if !tool.is_plain() {
            spellings.extend([tool.flat(), tool.joined(), tool.nested()].map(|flat| (flat, NameMistake::Flat)));
            spellings.push((tool.namespace.to_string(), NameMistake::Namespace));
        }
        for (spelling, miss) in spellings {
            let guess = self
                .spellings
                .entry(spelling)
                .or_insert(Guess { miss, tools: Vec::new() });
            if guess.tools.len() < Self::MAX_GUESSED && !guess.tools.contains(&tool) {
                guess.tools.push(tool.clone());
            }
        }
        true
    }

    pub fn contains(&self, tool: &WireName) -> bool {
        self.tools.contains(tool)
    }

    /// Whether a script finds one of these tools as `tools.NAME`.
    pub fn nests(&self, name: &str) -> bool {
        self.nested.contains(name)
    }

    /// The tools of which `called` is a known wrong spelling.
    pub fn respell(&self, called: &WireName) -> Option<Guess> {
        if self.contains(called) {
            return Some(Guess {
                miss: NameMistake::Absent,
                tools: vec![called.clone()],
            });
        }
        self.spellings
            .get(&called.joined())
            .or_else(|| self.spellings.get(&*called.name))
            .cloned()
    }

    /// The tools whose names are close to `called`.
    pub fn nearest(&self, called: &WireName) -> Option<Guess> {
        // A shared namespace would make any two names look alike, so it is left out where it is right.
        let siblings = || self.tools.iter().filter(|tool| tool.namespace == called.namespace);
        let (wanted, candidates): (String, Vec<(String, &WireName)>) =
            if !called.is_plain() && siblings().next().is_some() {
                (
                    called.name.to_string(),
                    siblings().map(|tool| (tool.name.to_string(), tool)).collect(),
                )
            } else {
                let spell = |tool: &WireName| {
                    if called.joined().contains("__") {
                        tool.joined()
                    } else {
                        tool.name.to_string()
                    }
                };
                (
                    called.joined(),
                    self.tools.iter().map(|tool| (spell(tool), tool)).collect(),
                )
            };
        let near = text::nearest(
            text::head(&wanted, 256),
            candidates.iter().map(|(spelling, _)| spelling.as_str()),
        );
        let best = *near.first()?;
        let tools = candidates
            .iter()
            .filter(|(spelling, _)| spelling == best)
            .map(|&(_, tool)| tool.clone());
        Some(Guess {
            miss: NameMistake::Misspelt,
            tools: tools.take(Self::MAX_GUESSED).collect(),
        })
    }
}

impl FromIterator<WireName> for Names {
    fn from_iter<T: IntoIterator<Item = WireName>>(tools: T) -> Self {
        let mut names = Self::default();
        for tool in tools {
            names.insert(tool);
        }
        names
    }
}
