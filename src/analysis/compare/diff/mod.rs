//! What changed for the model between two plans.

pub mod align;
mod pairing;

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;
use serde_json::{Value, json};

use crate::analysis::tune::queries::Query;
use crate::engine::input::ExtraTool;
use crate::engine::plan::{Plan, Way};
use crate::engine::registry::{ServerPlan, Tool, ToolIndex, ToolKind};
use pairing::MatchedTools;

/// The subject of a change that belongs to no one tool or server.
const REQUEST: &str = "request";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    /// A server is `ready` on one side, and the other says why Codex goes without it.
    Server,
    /// `after` is its reach.
    Added,
    /// `before` was its reach.
    Removed,
    /// The two ids.
    Renamed,
    Reach,
    /// A query's rank for a tool that it should find, or null if it does not find it.
    Rank,
    /// The name that the model calls, which a collision changes though the id stays.
    WireName,
    Title,
    Description,
    /// The input schema as the model gets it, or else as its author wrote it.
    Schema,
    OutputSchema,
    /// A server's instructions, or the description of another tool's namespace.
    Instructions,
    /// A text that replaces the usual one in the index.
    SearchText,
    Tokens,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ToolChange {
    /// A tool's id, its newer one if it has two. Else a server's name, or `request`.
    pub tool: String,
    pub kind: ChangeKind,
    pub before: Value,
    pub after: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub query: Option<String>,
}

pub struct Diff {
    pairing: MatchedTools,
    /// By kind, then by tool.
    pub changes: Vec<ToolChange>,
}

impl ChangeKind {
    pub fn title(self) -> &'static str {
        match self {
            Self::Server => "Servers",
            Self::Added => "Added",
            Self::Removed => "Removed",
            Self::Renamed => "Renamed",
            Self::Reach => "Reach",
            Self::Rank => "Ranks",
            Self::WireName => "Wire names",
            Self::Title => "Titles",
            Self::Description => "Descriptions",
            Self::Schema => "Schemas",
            Self::OutputSchema => "Output schemas",
            Self::Instructions => "Instructions",
            Self::SearchText => "Search texts",
            Self::Tokens => "Tokens",
        }
    }
}

impl Diff {
    pub fn between(old: &Plan, new: &Plan) -> Self {
        let pairing = MatchedTools::of(old, new);
        let reach = |plan: &Plan, at: ToolIndex| json!(plan.tools[at].reach());
        let added = pairing
            .added
            .iter()
            .map(|&at| change(&new.tools[at].id, ChangeKind::Added, Value::Null, reach(new, at)));
        let removed = pairing
            .removed
            .iter()
            .map(|&at| change(&old.tools[at].id, ChangeKind::Removed, reach(old, at), Value::Null));
        let mut changes: Vec<ToolChange> = added.chain(removed).flatten().collect();
        changes.par_extend(
            pairing
                .kept
                .par_iter()
                .flat_map_iter(|&(was, is)| edits((old, was), (new, is))),
        );
        for (was, is) in new.servers.iter().filter_map(|is| Some((old.server(is.name())?, is))) {
            changes.extend(server_change(was, is));
        }
        changes.extend(change(
            REQUEST,
            ChangeKind::Tokens,
            old.request_tokens().into(),
            new.request_tokens().into(),
        ));
        let mut diff = Self { pairing, changes };
        diff.sort();
        diff
    }

    /// Adds the changes in rank of the tools that the queries expect. For a model without `tool_search`, they are
    /// the ranks on one that has it. Returns the expected names that neither plan knows.
    pub fn rank(&mut self, old: &Arc<Plan>, new: &Arc<Plan>, queries: &[Query]) -> BTreeSet<Arc<str>> {
        let searchable = [old, new].map(|plan| plan.for_way(Way::Search).0);
        let mut unknown = BTreeSet::new();
        for query in queries.iter().filter(|query| !query.text.is_empty()) {
            let ids_of = |name: &Arc<str>| {
                let ids = self.pairing.ids_of(name, old, new);
                unknown.extend(ids.is_none().then(|| name.clone()));
                ids
            };
            for [was, is] in query.expect.iter().filter_map(ids_of).collect::<BTreeSet<_>>() {
                let rank = |plan: &Plan, id: &str| Some(plan.corpus.standing(&query.text, plan.position(id)?)?.rank());
                let moved = change(
                    &is,
                    ChangeKind::Rank,
                    rank(&searchable[0], &was).into(),
                    rank(&searchable[1], &is).into(),
                );
                self.changes
                    .extend(moved.map(|moved| ToolChange { query: Some(query.text.clone()), ..moved }));
            }
        }
        self.sort();
        unknown
    }

    fn sort(&mut self) {
        self.changes.sort_by(|a, b| (a.kind, &a.tool).cmp(&(b.kind, &b.tool)));
    }
}

fn change(tool: &str, kind: ChangeKind, before: Value, after: Value) -> Option<ToolChange> {
    (before != after).then(|| ToolChange {
        tool: tool.to_owned(),
        kind,
        before,
        after,
        query: None,
    })
}

fn server_change(was: &ServerPlan, is: &ServerPlan) -> Option<ToolChange> {
    let state = |server: &ServerPlan| {
        json!(
            server
                .obstacle()
                .map_or_else(|| "ready".to_owned(), ToString::to_string)
        )
    };
    match (was.obstacle(), is.obstacle()) {
        (None, None) => change(
            is.name(),
            ChangeKind::Instructions,
            was.instructions().into(),
            is.instructions().into(),
        ),
        (Some(_), Some(_)) => None,
        _ => change(is.name(), ChangeKind::Server, state(was), state(is)),
    }
}

fn edits((old, before): (&Plan, ToolIndex), (new, after): (&Plan, ToolIndex)) -> Vec<ToolChange> {
    let (was, is) = (&old.tools[before], &new.tools[after]);
    let compare = |kind, read: &dyn Fn(&Tool) -> Value| change(&is.id, kind, read(was), read(is));
    let wire_name = || compare(ChangeKind::WireName, &|tool| tool.name.to_string().into());
    let renamed = compare(ChangeKind::Renamed, &|tool| json!(tool.id));
    let is_same_text = was.entry().is_some() && was.entry() == is.entry();
    let as_written = |kind, read: &dyn Fn(&Tool) -> Value| if is_same_text { None } else { compare(kind, read) };
    let schema = change(&is.id, ChangeKind::Schema, sent_schema(old, was), sent_schema(new, is));
    // Codex sends no schema for a tool whose own it rejects.
    let schema = schema.filter(|_| [was, is].iter().all(|tool| !matches!(tool.schema, Some(Err(_)))));
    let content = [
        compare(ChangeKind::Title, &|tool| {
            tool.entry()
                .map(|entry| entry.title.as_str())
                .filter(|it| !it.is_empty())
                .into()
        }),
        compare(ChangeKind::Description, &|tool| tool.description().into()),
        schema.or_else(|| as_written(ChangeKind::Schema, &|tool| json!(tool.raw_schema()))),
        as_written(ChangeKind::OutputSchema, &output_schema),
    ];
    let is_edited = content.iter().any(Option::is_some);
    let are_extra = |_: &ToolChange| extra(was).is_some() && extra(is).is_some();
    let others = [
        renamed.or_else(|| wire_name().filter(|_| was.is_registered() && is.is_registered())),
        compare(ChangeKind::Instructions, &|tool| {
            extra(tool).map(|_| tool.namespace_text()).into()
        })
        .filter(are_extra),
        compare(ChangeKind::SearchText, &|tool| {
            json!(extra(tool).map(|extra| &extra.search_text))
        }),
        compare(ChangeKind::Reach, &|tool| json!(tool.reach())),
        is_edited
            .then(|| {
                change(
                    &is.id,
                    ChangeKind::Tokens,
                    old.tool_tokens(before).into(),
                    new.tool_tokens(after).into(),
                )
            })
            .flatten(),
    ];
    content.into_iter().chain(others).flatten().collect()
}

fn extra(tool: &Tool) -> Option<&ExtraTool> {
    if let ToolKind::Extra(extra) = &tool.kind {
        Some(extra)
    } else {
        None
    }
}

/// What the model is told of the tool's input. For hosted search, that is its options.
fn sent_schema(plan: &Plan, tool: &Tool) -> Value {
    match tool.grammar() {
        Some(grammar) => json!(grammar),
        None if matches!(tool.kind, ToolKind::Hosted) => json!(plan.config.web.spec),
        None => tool.parameters().parse(),
    }
}

fn output_schema(tool: &Tool) -> Value {
    match &tool.kind {
        ToolKind::Mcp { entry, .. } => entry.field("outputSchema"),
        ToolKind::Extra(extra) => json!(extra.output_schema),
        _ => Value::Null,
    }
}
