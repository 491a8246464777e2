//! Lays edits over a private copy of one plan's index, so that a ranking follows each keystroke without planning again.
//!
//! Tools are known by their ids in the unedited plan, even after their names are edited.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::baseline::Baselines;
use super::edits::{Edits, Owner, Target, TextEdit, all_entries};
use crate::analysis::tune::explain::{Explanation, explain_in};
use crate::analysis::tune::field::Field;
use crate::engine::input::ToolEntry;
use crate::engine::plan::Plan;
use crate::engine::registry::{Reason, ServerPlan, Tool, ToolIndex, ToolKind, named_tools, namespace};
use crate::engine::search::index::{Index, Standing};
use crate::engine::search::{Results, search_text};

#[derive(Clone)]
pub struct Draft {
    pub(super) plan: Arc<Plan>,
    pub(super) index: Index,
    pub(super) baselines: Arc<Baselines>,
    edits: Edits,
    /// The edited state of the tools that edits have touched, by position in the plan.
    tools: FxHashMap<ToolIndex, Tool>,
    undo: Vec<UndoStep>,
}

#[derive(Clone)]
struct UndoStep {
    target: Target,
    /// The edit that this step replaced, if the text was edited before.
    replaced: Option<TextEdit>,
}

impl Draft {
    /// `plan` is unedited, and should have the search: see [`Plan::for_way`]. This builds its index if need be.
    pub fn new(plan: Arc<Plan>, edits: Edits) -> Draft {
        // The tools of a server are refreshed together, so each server is needed only once.
        let mut owners = BTreeSet::new();
        for (target, _) in edits.iter() {
            owners.insert(match target.owner.server() {
                Some(server) => Owner::Server(server.to_owned()),
                None => target.owner.clone(),
            });
        }

        let mut draft = Draft {
            index: plan.corpus.index().clone(),
            plan,
            baselines: Arc::default(),
            edits,
            tools: FxHashMap::default(),
            undo: Vec::new(),
        };
        for owner in &owners {
            draft.refresh(owner);
        }
        draft
    }

    /// Carries the edits and the undo history over to a newer plan.
    pub fn moved_to(self, plan: Arc<Plan>) -> Draft {
        Draft { undo: self.undo, ..Draft::new(plan, self.edits) }
    }

    pub fn plan(&self) -> &Arc<Plan> {
        &self.plan
    }

    pub fn edits(&self) -> &Edits {
        &self.edits
    }

    /// The tool at this position of the plan, as edited.
    pub fn tool(&self, position: ToolIndex) -> &Tool {
        self.tools.get(&position).unwrap_or(&self.plan.tools[position])
    }

    /// The text of a field, as edited.
    pub fn text(&self, id: &str, field: Field) -> String {
        let Some(position) = self.plan.position(id) else {
            return String::new();
        };
        let original = &self.plan.tools[position];
        match Target::of(original, field).and_then(|target| self.edits.get(&target)) {
            Some(edit) => edit.after.clone(),
            // The default search text follows the other fields.
            None if field == Field::SearchText => field.read(self.tool(position)),
            None => field.read(original),
        }
    }

    /// Why the edits would make Codex drop a tool: its new name may be taken, or missing from `enabled_tools`.
    pub fn obstacle(&self, id: &str) -> Option<&Reason> {
        let position = self.plan.position(id)?;
        let edited = self.tool(position);
        if edited.is_registered() || !self.plan.tools[position].is_registered() {
            return None;
        }
        edited.steps.iter().find(|step| step.blocks()).map(|step| &step.reason)
    }

    /// Replaces the text of a field. Does nothing if the tool has no such field.
    pub fn set(&mut self, id: &str, field: Field, text: &str) {
        let Some(target) = self.plan.tool(id).and_then(|tool| Target::of(tool, field)) else {
            return;
        };
        let old_text = self.text(id, field);
        if old_text == text {
            return;
        }

        let (before, location) = match self.edits.get(&target) {
            Some(earlier) => (earlier.before.clone(), earlier.location.clone()),
            None => (old_text.clone(), target.owner.location(&self.plan.setup)),
        };
        let edit = TextEdit { before, after: text.to_owned(), location };
        let replaced = self.edits.put(target.clone(), Some(edit));
        self.refresh(&target.owner);

        let is_same_target = self.undo.last().is_some_and(|step| step.target == target);
        if !is_same_target || !continues_a_word(&old_text, text) {
            self.undo.push(UndoStep { target, replaced });
        }
    }

    /// Adds a word to the end of the field that the index reads.
    pub fn append(&mut self, id: &str, word: &str) {
        let Some(position) = self.plan.position(id) else { return };
        let field = Field::for_words(self.tool(position));
        let text = self.text(id, field);
        let (body, trailing_space) = text.split_at(text.trim_end().len());
        let separator = if body.is_empty() { "" } else { " " };
        self.set(id, field, &format!("{body}{separator}{word}{trailing_space}"));
    }

    /// Takes back the last step, which is about one word of typing, and returns the text that it was in.
    pub fn undo(&mut self) -> Option<Target> {
        let UndoStep { target, replaced } = self.undo.pop()?;
        self.edits.put(target.clone(), replaced);
        self.refresh(&target.owner);
        Some(target)
    }

    /// Searches the edited tools, as the plan's corpus searches the original ones.
    pub fn search(&self, query: &str, limit: usize, near: usize) -> Results {
        self.plan.corpus.search_in(&self.index, query, limit, near)
    }

    /// What the model gets from a `tool_search` call with these arguments, with the edits.
    pub fn answer_search(&self, query: &str, limit: usize, near: usize) -> Results {
        match crate::engine::history::SearchArguments::new(query, limit) {
            Ok(arguments) => self.search(&arguments.query, arguments.limit, near),
            Err(_) => Results::default(),
        }
    }

    /// Where a tool stands for a query, with the edits.
    pub fn standing(&self, query: &str, tool: ToolIndex) -> Option<Standing> {
        self.index.standing(query, self.plan.corpus.doc_of(tool)?)
    }

    /// Explains a tool's score for a query, with the edits.
    pub fn explain(&self, id: &str, query: &str) -> Option<Explanation> {
        let position = self.plan.position(id)?;
        let doc = self.plan.corpus.doc_of(position)?;
        Some(explain_in(&self.index, doc, self.tool(position), query))
    }

    /// Brings the tools and the index up to date after a change to a text of `owner`.
    fn refresh(&mut self, owner: &Owner) {
        let edited_tools = match owner.server().and_then(|name| self.plan.server(name)) {
            Some(server) => self.server_tools(server),
            None => Vec::from_iter(self.extra_tool(owner)),
        };

        let mut texts = Vec::new();
        for (position, tool) in edited_tools {
            if has_same_search_text(self.tool(position), &tool) {
                continue;
            }
            if let Some(doc) = self.plan.corpus.doc_of(position) {
                // A tool that Codex would drop is emptied. It still counts as a document until the next plan.
                let text = if tool.is_registered() {
                    search_text(&tool)
                } else {
                    String::new()
                };
                texts.push((doc, text));
            }
            self.tools.insert(position, tool);
        }
        self.index.set_all(texts);
    }

    /// The edited state of a tool that no server lists.
    fn extra_tool(&self, owner: &Owner) -> Option<(ToolIndex, Tool)> {
        let position = self.plan.position(&owner.to_string())?;
        let original = &self.plan.tools[position];
        let ToolKind::Extra(extra) = &original.kind else {
            return None;
        };

        let extra = self.edits.extra(extra);
        let mut tool = Tool {
            name: extra.name.clone(),
            kind: ToolKind::Extra(extra),
            ..original.clone()
        };
        if tool.name != original.name
            && let Some(holder) = self.plan.route(&tool.name)
        {
            tool.remove(Reason::Collision(holder.id.clone()));
        }
        Some((position, tool))
    }

    /// The edited state of all tools of a server. They are all named again, because a new name can give a neighbour a
    /// suffix, or take one away.
    fn server_tools(&self, server: &Arc<ServerPlan>) -> Vec<(ToolIndex, Tool)> {
        let mut edited = ServerPlan::clone(server);
        edited.server = server.server.as_ref().map(|server| Arc::new(self.edits.server(server)));
        let positions = self.positions_by_entry(server, &edited);

        let mut servers = self.servers_sharing_namespace(server);
        servers.push(Arc::new(edited));
        servers.sort_by(|a, b| a.name().cmp(b.name()));

        let mut tools = Vec::new();
        for named in named_tools(&servers, &self.plan.config) {
            let Some(&position) = named.entry().and_then(|entry| positions.get(&Arc::as_ptr(entry))) else {
                continue;
            };
            let mut tool = Tool {
                name: named.name,
                kind: named.kind,
                ..self.plan.tools[position].clone()
            };
            if named.status > tool.status {
                tool.status = named.status;
                tool.steps = named.steps;
            }
            tools.push((position, tool));
        }
        tools
    }

    /// Maps the address of each entry of the edited server to the position of its tool in the plan.
    fn positions_by_entry(&self, original: &ServerPlan, edited: &ServerPlan) -> FxHashMap<*const ToolEntry, ToolIndex> {
        let mut original_positions = FxHashMap::default();
        for position in self.plan.positions_of(original.name()) {
            if let Some(entry) = self.plan.tools[position].entry() {
                original_positions.insert(Arc::as_ptr(entry), position);
            }
        }

        let mut positions = FxHashMap::default();
        if let (Some(original), Some(edited)) = (original.listing(), edited.listing()) {
            for (old, new) in all_entries(original).zip(all_entries(edited)) {
                positions.insert(Arc::as_ptr(new), original_positions[&Arc::as_ptr(old)]);
            }
        }
        positions
    }

    /// The other servers whose names give the same namespace. Codex tells them apart by a suffix, so their tools have
    /// to be named together.
    fn servers_sharing_namespace(&self, server: &Arc<ServerPlan>) -> Vec<Arc<ServerPlan>> {
        let positions = self.plan.positions_of(server.name());
        let mut steps = positions.flat_map(|position| &self.plan.tools[position].steps);
        if !steps.any(|step| matches!(step.reason, Reason::SharedNamespace)) {
            return Vec::new();
        }
        let shared = namespace(server.name(), true);
        let others = self.plan.servers.iter().filter(|other| !Arc::ptr_eq(other, server));
        others
            .filter(|other| namespace(other.name(), true) == shared)
            .cloned()
            .collect()
    }
}

/// Whether two states of a tool are sure to have the same search text. This does not build the text.
fn has_same_search_text(old: &Tool, new: &Tool) -> bool {
    let ToolKind::Mcp { server: old_server, entry: old_entry } = &old.kind else {
        return false;
    };
    let ToolKind::Mcp { server: new_server, entry: new_entry } = &new.kind else {
        return false;
    };
    (Arc::ptr_eq(old_entry, new_entry) || old_entry == new_entry)
        && old_server.instructions() == new_server.instructions()
        && old.name == new.name
        && old.status == new.status
}

/// Whether an edit is one more keystroke in the same word as the last one.
fn continues_a_word(old: &str, new: &str) -> bool {
    let spaces = |text: &str| text.matches(char::is_whitespace).count();
    old.len().abs_diff(new.len()) <= char::MAX_LEN_UTF8 && spaces(old) == spaces(new)
}
