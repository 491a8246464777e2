//! Token counts, by the `o200k` tokenizer.
//!
//! They are estimates: the provider turns specs into a prompt in its own way. The first count loads the tokenizer,
//! which takes a fifth of a second, so none of this belongs on an interface's thread.

use rayon::prelude::*;

use super::announcement::{row, summary};
use super::{Plan, RequestEntry};
use crate::engine::code_mode::ScriptEntry;
use crate::engine::registry::{ServerPlan, Tool, ToolIndex, ToolKind};
use crate::engine::release::{Feature, Mode};
use crate::engine::search::Found;
use crate::engine::text::head;
use crate::engine::wire::Spec;

/// What a count leaves out, for showing beside it.
pub const LEFT_OUT: &str = "Token counts are o200k estimates of the tool definitions alone. \
    They leave out the prompt, the conversation and the provider's own framing.";

/// The tokenizer takes quadratic time on one long word, so it gets the text in pieces.
const PIECE_BYTES: usize = 4096;

pub fn tokens(mut text: &str) -> usize {
    let mut count = 0;
    while !text.is_empty() {
        let mut piece = head(text, PIECE_BYTES);
        if piece.len() < text.len() {
            piece = piece
                .rfind(' ')
                .filter(|&space| space > 0)
                .map_or(piece, |space| &piece[..space]);
        }
        count += tiktoken_rs::o200k_base_singleton().encode_ordinary(piece).len();
        text = &text[piece.len()..];
    }
    count
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServerCost {
    pub name: String,
    pub tools: usize,
    /// With all of its tools in front of the model.
    pub up_front: usize,
    /// With all of them deferred: only the line that announces it.
    pub deferred: usize,
}

impl Plan {
    /// What the model reads about tools before it does anything.
    pub fn request_tokens(&self) -> usize {
        let entries = self.request.entries.par_iter().map(|listed| self.entry_tokens(listed));
        self.announcement_tokens() + entries.sum::<usize>()
    }

    pub fn announcement_tokens(&self) -> usize {
        tokens(self.request.announcement.as_deref().unwrap_or_default())
    }

    pub fn entry_tokens(&self, listed: &RequestEntry) -> usize {
        let frame = match listed {
            RequestEntry::Tool(_) => 0,
            RequestEntry::Namespace(members) => tokens(&Spec::Namespace(self.namespace_of(members)).to_json()),
        };
        frame
            + listed
                .tools()
                .par_iter()
                .map(|&at| self.listed_tokens(&self.tools[at]))
                .sum::<usize>()
    }

    /// What one tool costs where the model meets it: as a spec, in `exec`, or as an entry of `ALL_TOOLS`.
    pub fn tool_tokens(&self, at: ToolIndex) -> usize {
        let tool = &self.tools[at];
        let placement = tool.placement;
        if placement.listed || !placement.nested || self.search_tool().placement.listed && placement.indexed {
            return self.listed_tokens(tool);
        }
        match tool.facts() {
            Some(facts) => facts.entry_tokens,
            None if placement.declared => tokens(&self.declarer().block(tool)),
            None => tokens(&ScriptEntry::new(at, tool, self.declarer(), &self.setup.release.behaviour).to_json()),
        }
    }

    /// What the output of a search with these hits costs.
    pub fn search_tokens(&self, hits: &[Found]) -> usize {
        let own_text = hits
            .iter()
            .filter_map(|hit| self.tools[hit.tool].facts())
            .map(|facts| facts.tokens);
        own_text.sum::<usize>()
            + self
                .search_output(hits)
                .iter()
                .map(|spec| tokens(&spec.to_json()))
                .sum::<usize>()
    }

    /// One row for each server that has tools.
    pub fn server_costs(&self) -> Vec<ServerCost> {
        let registered: Vec<&Tool> = self
            .tools
            .iter()
            .filter(|tool| tool.is_registered() && tool.server().is_some())
            .collect();
        let servers = registered.chunk_by(|a, b| a.source() == b.source());
        servers
            .filter_map(|tools| Some(self.server_cost(tools[0].server()?, tools)))
            .collect()
    }

    fn server_cost(&self, server: &ServerPlan, tools: &[&Tool]) -> ServerCost {
        let only_scripts = self.config.mode.value == Mode::CodeModeOnly;
        let shown = |tool: &&Tool| {
            tokens(&if only_scripts {
                self.declarer().block(tool)
            } else {
                tool.spec().to_json()
            })
        };
        let line = if self.config.settings.feature(Feature::DeferredToolWorldState).value {
            row(&tools[0].name.namespace, head(summary(server.instructions()), 250))
        } else if only_scripts {
            String::new()
        } else {
            row(server.name(), server.instructions())
        };
        ServerCost {
            name: server.name().to_owned(),
            tools: tools.len(),
            up_front: tokens(tools[0].namespace_text()) + tools.par_iter().map(shown).sum::<usize>(),
            deferred: tokens(&line),
        }
    }

    fn listed_tokens(&self, tool: &Tool) -> usize {
        let Some(facts) = tool.facts() else {
            return tokens(&self.listed_spec(tool).to_json());
        };
        let addition = match tool.kind {
            ToolKind::Search(_) => tokens(self.request.sources.as_deref().unwrap_or_default()),
            _ if self.is_exec(tool) => {
                let own = self
                    .tools
                    .iter()
                    .filter(|tool| tool.placement.declared)
                    .filter_map(Tool::facts);
                own.map(|facts| facts.entry_tokens).sum::<usize>() + tokens(&self.declarer().blocks(self.declared()))
            }
            _ => 0,
        };
        facts.tokens + addition
    }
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
