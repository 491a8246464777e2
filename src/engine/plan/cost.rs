//! Token counts, by the `o200k` tokenizer.
//!
//! They are estimates, because the provider turns specs into a prompt in its own way.

use std::sync::PoisonError;

use rayon::prelude::*;
use serde_json::Value;

use super::announcement::summary;
use super::{Plan, RequestEntry};
use crate::engine::code_mode::ScriptEntry;
use crate::engine::registry::{Tool, ToolIndex, ToolKind};
use crate::engine::release::Mode;
use crate::engine::search::Found;
use crate::engine::text::head;
use crate::engine::tokenizer;
use crate::engine::wire::Spec;

/// A sentence to show beside a count, which says what the count leaves out.
pub const LEFT_OUT: &str = "Token counts are o200k estimates of the tool definitions alone. \
    They leave out the prompt, skills, AGENTS.md, the conversation and the provider's own framing.";

/// The tokenizer needs far more memory than a word has bytes, so it gets the text in pieces of at most this size.
const MAX_PIECE_BYTES: usize = 4096;
/// Instructions longer than this are counted once for all the tools that repeat them. That can miss by a token where
/// they meet the rest of an entry, so shorter ones are counted in place.
const LONG_INSTRUCTIONS_BYTES: usize = 16 * 1024;

pub fn tokens(mut text: &str) -> usize {
    let mut counter = tokenizer::Counter::default();
    let mut count = 0;
    while !text.is_empty() {
        let piece = first_piece(text);
        count += counter.count(piece);
        text = &text[piece.len()..];
    }
    count
}

/// A piece ends before a space if it can, since a new token starts there anyway.
fn first_piece(text: &str) -> &str {
    if text.len() <= MAX_PIECE_BYTES {
        return text;
    }
    let piece = head(text, MAX_PIECE_BYTES);
    match piece.rfind(' ') {
        Some(space) if space > 0 => &piece[..space],
        _ => piece,
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServerCost {
    pub name: String,
    pub tools: usize,
    /// Its tokens if the request shows all of its tools.
    pub up_front: usize,
    /// Its tokens in the request as it is.
    pub now: usize,
}

impl Plan {
    /// The tokens that the model reads about tools before it does anything.
    pub fn request_tokens(&self) -> usize {
        let entries: usize = self
            .request
            .entries
            .par_iter()
            .map(|entry| self.entry_tokens(entry))
            .sum();
        self.announcement_tokens() + entries
    }

    pub fn announcement_tokens(&self) -> usize {
        tokens(self.request.announcement.as_deref().unwrap_or_default())
    }

    pub fn entry_tokens(&self, entry: &RequestEntry) -> usize {
        let namespace = match entry {
            RequestEntry::Tool(_) => 0,
            RequestEntry::Namespace(members) => tokens(&Spec::Namespace(self.namespace_of(members)).to_json()),
        };
        let tools: usize = entry
            .tools()
            .par_iter()
            .map(|&index| self.spec_tokens(&self.tools[index]))
            .sum();
        namespace + tools
    }

    /// What one tool costs where the model meets it: as a spec, in `exec`, or as an entry of `ALL_TOOLS`.
    pub fn tool_tokens(&self, index: ToolIndex) -> usize {
        let tool = &self.tools[index];
        let placement = tool.placement;
        let is_found_as_spec = placement.indexed && self.search_tool().placement.listed;
        if placement.listed || is_found_as_spec || !placement.nested {
            self.spec_tokens(tool)
        } else if let Some(facts) = tool.facts() {
            facts.entry_tokens
        } else if placement.declared {
            tokens(&self.declarer().block(tool))
        } else {
            self.script_entry_tokens(index)
        }
    }

    /// What the output of a search with these hits costs.
    pub fn search_tokens(&self, hits: &[Found]) -> usize {
        let specs: usize = self
            .search_output(hits)
            .iter()
            .map(|spec| tokens(&spec.to_json()))
            .sum();
        // The specs of Codex's own tools hold only a placeholder, so their measured sizes are added.
        let builtins = hits.iter().filter_map(|hit| self.tools[hit.tool].facts());
        specs + builtins.map(|facts| facts.tokens).sum::<usize>()
    }

    /// The cost of each server that has a registered tool.
    pub fn server_costs(&self) -> Vec<ServerCost> {
        let mut costs = Vec::new();
        let registered: Vec<&Tool> = self
            .tools
            .iter()
            .filter(|tool| tool.is_registered() && tool.server().is_some())
            .collect();
        for tools in registered.chunk_by(|left, right| left.source() == right.source()) {
            if let Some(server) = tools[0].server() {
                let now = self.tokens_of_server(server.name());
                let is_all_up_front = tools.iter().all(|tool| tool.reach().is_up_front());
                costs.push(ServerCost {
                    name: server.name().to_owned(),
                    tools: tools.len(),
                    up_front: if is_all_up_front {
                        now
                    } else {
                        self.up_front_tokens(tools)
                    },
                    now,
                });
            }
        }
        costs
    }

    fn up_front_tokens(&self, tools: &[&Tool]) -> usize {
        let definition = |tool: &Tool| match self.config.mode.value {
            Mode::CodeModeOnly => self.declarer().block(tool),
            _ => tool.spec().to_json(),
        };
        let definitions: usize = tools.par_iter().map(|tool| tokens(&definition(tool))).sum();
        tokens(tools[0].namespace_text()) + definitions
    }

    /// What a server adds to the request: its tools that are up front, and the lines that announce its others.
    pub fn tokens_of_server(&self, name: &str) -> usize {
        let positions: Vec<ToolIndex> = self.positions_of(name).collect();
        let tools_where = |wanted: fn(&Tool) -> bool| {
            let tools = positions.iter().map(|&position| &self.tools[position]);
            tools.filter(move |tool| wanted(tool))
        };

        let mut count = 0;
        for entry in &self.request.entries {
            let members: Vec<&ToolIndex> = entry
                .tools()
                .iter()
                .filter(|&&tool| self.tools[tool].source() == name)
                .collect();
            if members.len() == entry.tools().len() {
                count += self.entry_tokens(entry);
            } else {
                count += members.iter().map(|&&tool| self.tool_tokens(tool)).sum::<usize>();
            }
        }
        count += tokens(&self.declarer().blocks(tools_where(|tool| tool.placement.declared)));

        if let Some(tool) = tools_where(Tool::is_deferred).next()
            && let Some(server) = tool.server()
        {
            let source = server.connector().unwrap_or(name);
            count += tokens(list_item(
                self.request.sources.as_deref(),
                source,
                server.instructions(),
            ));
            let summary = summary(server.instructions());
            count += tokens(list_item(
                self.request.announcement.as_deref(),
                &tool.name.namespace,
                summary,
            ));
        }
        count
    }

    fn spec_tokens(&self, tool: &Tool) -> usize {
        let Some(facts) = tool.facts() else {
            return tokens(&self.listed_spec(tool).to_json());
        };
        // A built-in tool was measured without the part of its description that depends on other tools.
        if let ToolKind::Search(_) = tool.kind {
            facts.tokens + tokens(self.request.sources.as_deref().unwrap_or_default())
        } else if self.is_exec(tool) {
            facts.tokens + self.declaration_tokens()
        } else {
            facts.tokens
        }
    }

    /// The tokens of all the declarations in the description of `exec`.
    fn declaration_tokens(&self) -> usize {
        let builtins = self
            .tools
            .iter()
            .filter(|tool| tool.placement.declared)
            .filter_map(Tool::facts);
        let builtin_tokens: usize = builtins.map(|facts| facts.entry_tokens).sum();
        builtin_tokens + tokens(&self.declarer().blocks(self.declared()))
    }

    fn script_entry_tokens(&self, index: ToolIndex) -> usize {
        let tool = &self.tools[index];
        let entry_tokens = |notes: &str| {
            let entry = ScriptEntry::new(index, tool, notes, self.declarer(), &self.setup.release.behaviour);
            tokens(&entry.to_json())
        };
        let instructions = tool.namespace_text();
        if instructions.len() <= LONG_INSTRUCTIONS_BYTES {
            return entry_tokens(&tool.entry_notes());
        }

        let mut known = self.instruction_tokens.lock().unwrap_or_else(PoisonError::into_inner);
        let instruction_tokens = *known
            .entry(instructions.as_ptr().addr())
            .or_insert_with(|| tokens(&Value::from(instructions).to_string()));
        drop(known);
        instruction_tokens + entry_tokens("")
    }
}

/// The item `- NAME: DESCRIPTION` of a list, with as much of the description as Codex has kept.
fn list_item<'a>(list: Option<&'a str>, name: &str, description: &str) -> &'a str {
    let list = list.unwrap_or_default();
    let label = format!("- {name}");
    let whole = format!("{label}: {description}");
    for (start, _) in list.match_indices(&label) {
        let starts_line = start == 0 || list[..start].ends_with('\n');
        let rest = &list[start + label.len()..];
        if starts_line && (rest.is_empty() || rest.starts_with([':', '\n'])) {
            let kept = list[start..]
                .bytes()
                .zip(whole.bytes())
                .take_while(|(a, b)| a == b)
                .count();
            return head(&list[start..], kept);
        }
    }
    ""
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_count_as_the_whole_does() {
        assert_eq!(tokens("Create a pull request."), 5);
        assert_eq!(tokens(&" word".repeat(3000)), 3000);
    }
}
