//! Edits laid over a private copy of one plan's index, so that a ranking follows each keystroke without planning again.
//!
//! Tools are known by their ids in the unedited plan, even after their names are edited.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::pins::Baselines;
use super::{Edits, Field, Owner, Target, TextEdit};
use crate::analysis::tune::explain::{Explanation, explain_in};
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
    /// What each step replaced.
    undo: Vec<(Target, Option<TextEdit>)>,
}

impl Draft {
    /// `plan` is unedited, and should be one that has the search: see [`Plan::for_way`]. Builds its index if need be.
    pub fn new(plan: Arc<Plan>, edits: Edits) -> Draft {
        let index = plan.corpus.index().clone();
        let (baselines, tools, undo) = Default::default();
        let mut draft = Draft { plan, index, baselines, edits, tools, undo };
        let whole = |owner: &Owner| {
            owner
                .server()
                .map_or_else(|| owner.clone(), |name| Owner::Server(name.to_owned()))
        };
        let owners: BTreeSet<_> = draft.edits.iter().map(|(target, _)| whole(&target.owner)).collect();
        owners.iter().for_each(|owner| draft.refresh(owner));
        draft
    }

    /// The same edits and steps to undo, over a plan that was made since.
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
    pub fn tool(&self, at: ToolIndex) -> &Tool {
        self.tools.get(&at).unwrap_or(&self.plan.tools[at])
    }

    /// The text of a field, as edited.
    pub fn text(&self, id: &str, field: Field) -> String {
        let Some(at) = self.plan.position(id) else {
            return String::new();
        };
        match Target::of(&self.plan.tools[at], field).and_then(|target| self.edits.get(&target)) {
            Some(change) => change.after.clone(),
            // The default search text follows the other fields.
            None if field == Field::SearchText => field.read(self.tool(at)),
            None => field.read(&self.plan.tools[at]),
        }
    }

    /// Why Codex would now drop a tool that it had: a new name may be taken, or missing from `enabled_tools`.
    pub fn obstacle(&self, id: &str) -> Option<&Reason> {
        let at = self
            .plan
            .position(id)
            .filter(|&at| self.plan.tools[at].is_registered())?;
        let tool = Some(self.tool(at)).filter(|tool| !tool.is_registered())?;
        tool.steps.iter().find(|step| step.blocks()).map(|step| &step.reason)
    }

    /// Replaces the text of a field. Does nothing if the tool has no such field.
    pub fn set(&mut self, id: &str, field: Field, text: &str) {
        let Some(tool) = self.plan.tool(id) else { return };
        let old = self.text(id, field);
        let Some(target) = Target::of(tool, field).filter(|_| old != text) else {
            return;
        };
        let (before, location) = match self.edits.get(&target) {
            Some(change) => (change.before.clone(), change.location.clone()),
            None => (old.clone(), target.owner.location(&self.plan.setup)),
        };
        let replaced = self.edits.put(
            target.clone(),
            Some(TextEdit { before, after: text.to_owned(), location }),
        );
        self.refresh(&target.owner);
        if !(self.undo.last().is_some_and(|(last, _)| *last == target) && continues_a_word(&old, text)) {
            self.undo.push((target, replaced));
        }
    }

    /// Adds a word where it reaches the index.
    pub fn append(&mut self, id: &str, word: &str) {
        let Some(field) = self.plan.position(id).map(|at| Field::for_words(self.tool(at))) else {
            return;
        };
        let text = self.text(id, field);
        let (body, end) = text.split_at(text.trim_end().len());
        self.set(
            id,
            field,
            &format!("{body}{}{word}{end}", if body.is_empty() { "" } else { " " }),
        );
    }

    /// Takes back the last step, which is about a word of typing, and says which text it was in.
    pub fn undo(&mut self) -> Option<Target> {
        let (target, earlier) = self.undo.pop()?;
        self.edits.put(target.clone(), earlier);
        self.refresh(&target.owner);
        Some(target)
    }

    /// As [`crate::search::Corpus::search`], with the edits.
    pub fn search(&self, query: &str, limit: usize, near: usize) -> Results {
        self.plan.corpus.search_in(&self.index, query, limit, near)
    }

    /// As [`crate::search::Corpus::standing`], with the edits.
    pub fn standing(&self, query: &str, tool: ToolIndex) -> Option<Standing> {
        self.index.standing(query, self.plan.corpus.doc_of(tool)?)
    }

    /// As [`crate::advice::explain::explain`], with the edits.
    pub fn explain(&self, id: &str, query: &str) -> Option<Explanation> {
        let at = self.plan.position(id)?;
        Some(explain_in(
            &self.index,
            self.plan.corpus.doc_of(at)?,
            self.tool(at),
            query,
        ))
    }

    /// Brings the tools and the index up to date after a change to a text of `owner`.
    fn refresh(&mut self, owner: &Owner) {
        let edited = match owner.server().and_then(|name| self.plan.server(name)) {
            Some(server) => self.server_tools(server),
            None => self.extra_tool(owner).into_iter().collect(),
        };
        let mut texts = Vec::new();
        for (at, tool) in edited {
            if !reads_alike(self.tool(at), &tool) {
                // A tool that Codex would drop is emptied. It still counts as a document until the next plan.
                let text = || {
                    if tool.is_registered() {
                        search_text(&tool)
                    } else {
                        String::new()
                    }
                };
                texts.extend(self.plan.corpus.doc_of(at).map(|doc| (doc, text())));
                self.tools.insert(at, tool);
            }
        }
        self.index.set_all(texts);
    }

    fn extra_tool(&self, owner: &Owner) -> Option<(ToolIndex, Tool)> {
        let at = self.plan.position(&owner.to_string())?;
        let ToolKind::Extra(extra) = &self.plan.tools[at].kind else {
            return None;
        };
        let extra = self.edits.extra(extra);
        let mut tool = Tool {
            name: extra.name.clone(),
            kind: ToolKind::Extra(extra),
            ..self.plan.tools[at].clone()
        };
        let is_renamed = tool.name != self.plan.tools[at].name;
        if let Some(holder) = is_renamed.then(|| self.plan.route(&tool.name)).flatten() {
            tool.remove(Reason::Collision(holder.id.clone()));
        }
        Some((at, tool))
    }

    /// All tools of a server, filtered and named again: a new name can give a neighbour a suffix, or take one away.
    fn server_tools(&self, server: &Arc<ServerPlan>) -> Vec<(ToolIndex, Tool)> {
        let mut edited = ServerPlan::clone(server);
        edited.server = server.server.as_ref().map(|server| Arc::new(self.edits.server(server)));
        let edited = Arc::new(edited);

        let own = self.plan.positions_of(server.name());
        let places: FxHashMap<_, _> = own
            .clone()
            .filter_map(|at| Some((Arc::as_ptr(self.plan.tools[at].entry()?), at)))
            .collect();
        let places: FxHashMap<_, _> = entries(&edited)
            .zip(entries(server))
            .map(|(new, old)| (new, places[&old]))
            .collect();

        // Servers whose names come out alike are told apart by a suffix, so they are named together.
        let mut servers = vec![edited];
        let mut steps = own.flat_map(|at| &self.plan.tools[at].steps);
        if steps.any(|step| matches!(step.reason, Reason::SharedNamespace)) {
            let shared = namespace(server.name(), true);
            let others = self.plan.servers.iter().filter(|other| !Arc::ptr_eq(other, server));
            servers.extend(others.filter(|other| namespace(other.name(), true) == shared).cloned());
            servers.sort_by(|a, b| a.name().cmp(b.name()));
        }
        let tools = named_tools(&servers, &self.plan.config)
            .into_iter()
            .filter_map(|named| {
                let at = *places.get(&Arc::as_ptr(named.entry()?))?;
                let mut tool = Tool {
                    name: named.name,
                    kind: named.kind,
                    ..self.plan.tools[at].clone()
                };
                if named.status > tool.status {
                    (tool.status, tool.steps) = (named.status, named.steps);
                }
                Some((at, tool))
            });
        tools.collect()
    }
}

fn entries(server: &ServerPlan) -> impl Iterator<Item = *const ToolEntry> {
    server
        .listing()
        .into_iter()
        .flat_map(|listing| listing.entries().chain(&listing.added))
        .map(Arc::as_ptr)
}

/// Whether two states of a tool have the same search text, without making it.
fn reads_alike(a: &Tool, b: &Tool) -> bool {
    let same_source = match (&a.kind, &b.kind) {
        (ToolKind::Mcp { server, entry }, ToolKind::Mcp { server: other_server, entry: other }) => {
            (Arc::ptr_eq(entry, other) || entry == other) && server.instructions() == other_server.instructions()
        }
        _ => false,
    };
    same_source && a.name == b.name && a.status == b.status
}

/// Whether an edit is one more keystroke in the word that the last one was in.
fn continues_a_word(old: &str, new: &str) -> bool {
    let spaces = |text: &str| text.matches(char::is_whitespace).count();
    old.len().abs_diff(new.len()) <= char::MAX_LEN_UTF8 && spaces(old) == spaces(new)
}
