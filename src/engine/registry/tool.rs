//! One tool, whatever its source, and everything that was decided about it.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::{Value, json};

use super::{Reason, ServerPlan, Step};
use crate::engine::input::{ExtraKind, ExtraTool, ToolEntry};
use crate::engine::release::limits::MAX_DESCRIPTION_BYTES;
use crate::engine::release::{Builtin, BuiltinGroup, Exposure, Reach};
use crate::engine::text::head;
use crate::engine::wire::schema::{Conversion, Schema};
use crate::engine::wire::{Custom, Function, Grammar, Namespace, Spec, WireName};

/// Stands in for the prose of a built-in tool, which is Codex's own.
pub const PLACEHOLDER: &str = "(Built into Codex. Its own text is not reproduced here.)";

#[derive(Clone)]
pub struct Tool {
    /// `SERVER/RAW_NAME` or `NAMESPACE.NAME`. A tool that lost a collision may share its id with the winner.
    pub id: Arc<str>,
    pub kind: ToolKind,
    pub name: WireName,
    pub status: Status,
    /// The exposure that it has, or would have if it were registered.
    pub granted: Exposure,
    /// The converted input schema of a function that is not built in.
    pub schema: Option<Conversion>,
    /// Its own steps. Those of its server come before them: see `trail`.
    pub steps: Vec<Step>,
    pub placement: Placement,
}

#[derive(Clone)]
pub enum ToolKind {
    Mcp {
        server: Arc<ServerPlan>,
        entry: Arc<ToolEntry>,
    },
    Extra(Arc<ExtraTool>),
    /// Without a group it is `exec`, `wait` or `web.run`.
    Builtin {
        group: Option<&'static BuiltinGroup>,
        facts: &'static Builtin,
    },
    Search(&'static Builtin),
    /// Hosted `web_search`, which has a spec and no runtime.
    Hosted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Registered,
    /// Offered to Codex, which dropped it.
    Removed,
    /// One of Codex's own that this setup does not have.
    Absent,
}

/// Where the model can meet a tool.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Placement {
    pub listed: bool,
    /// Callable inside `exec`.
    pub nested: bool,
    pub declared: bool,
    /// In the search index, whether or not the model is offered the search.
    pub indexed: bool,
    pub searchable: bool,
    /// A script can find it in `ALL_TOOLS`.
    pub scriptable: bool,
}

impl Placement {
    pub fn reach(self) -> Reach {
        let ways = [self.listed, self.declared, self.searchable, self.scriptable];
        ways.iter()
            .position(|&open| open)
            .map_or(Reach::Unreachable, |best| Reach::ALL[best])
    }
}

impl Tool {
    pub fn new(kind: ToolKind, name: WireName, granted: Exposure) -> Self {
        let id = match &kind {
            ToolKind::Mcp { server, entry } => format!("{}/{}", server.name(), entry.name).into(),
            ToolKind::Extra(_) | ToolKind::Builtin { .. } => name.to_string().into(),
            ToolKind::Search(_) | ToolKind::Hosted => name.name.clone(),
        };
        let (steps, placement) = Default::default();
        Self {
            id,
            kind,
            name,
            status: Status::Registered,
            granted,
            schema: None,
            steps,
            placement,
        }
    }

    /// Takes the tool out of the registry. Later gates still judge it, so that every obstacle is known.
    pub fn remove(&mut self, reason: Reason) {
        self.steps.push(Step::block(reason));
        if self.is_registered() {
            self.status = Status::Removed;
        }
    }

    /// Records why this setup lacks one of Codex's own tools.
    pub fn withhold(&mut self, reason: Reason) {
        self.steps.push(Step::block(reason));
        self.status = Status::Absent;
    }

    pub fn is_registered(&self) -> bool {
        self.status == Status::Registered
    }

    pub fn exposure(&self) -> Option<Exposure> {
        self.is_registered().then_some(self.granted)
    }

    pub fn is_deferred(&self) -> bool {
        self.is_registered() && self.granted.is_deferred()
    }

    pub fn reach(&self) -> Reach {
        self.placement.reach()
    }

    /// Every step from the config to the request.
    pub fn trail(&self) -> impl Iterator<Item = &Step> {
        self.server()
            .into_iter()
            .flat_map(|server| &server.steps)
            .chain(&self.steps)
    }

    pub fn server(&self) -> Option<&Arc<ServerPlan>> {
        match &self.kind {
            ToolKind::Mcp { server, .. } => Some(server),
            _ => None,
        }
    }

    pub fn entry(&self) -> Option<&Arc<ToolEntry>> {
        match &self.kind {
            ToolKind::Mcp { entry, .. } => Some(entry),
            _ => None,
        }
    }

    /// The measurements of one of Codex's own tools.
    /// The name as its author wrote it.
    pub fn own_name(&self) -> &str {
        self.entry().map_or(&self.name.name, |entry| &entry.name)
    }

    pub fn facts(&self) -> Option<&'static Builtin> {
        match self.kind {
            ToolKind::Builtin { facts, .. } | ToolKind::Search(facts) => Some(facts),
            _ => None,
        }
    }

    pub fn is_builtin(&self) -> bool {
        !matches!(self.kind, ToolKind::Mcp { .. } | ToolKind::Extra(_))
    }

    pub fn is_third_party(&self) -> bool {
        self.server().is_some() || self.extra_kind() == Some(ExtraKind::Dynamic)
    }

    pub fn extra_kind(&self) -> Option<ExtraKind> {
        match &self.kind {
            ToolKind::Extra(extra) => Some(extra.kind),
            _ => None,
        }
    }

    /// The server's name, or the kind of source.
    pub fn source(&self) -> &str {
        match (&self.kind, self.extra_kind()) {
            (ToolKind::Mcp { server, .. }, _) => server.name(),
            (ToolKind::Hosted, _) => "hosted",
            (_, Some(ExtraKind::Dynamic)) => "dynamic tools",
            (_, Some(ExtraKind::Extension)) => "extension tools",
            (_, Some(ExtraKind::Core)) => "core tools",
            (_, None) => "built in",
        }
    }

    /// The shortest name that tells it from the other tools of its source.
    pub fn short_name(&self) -> &str {
        match &self.kind {
            ToolKind::Mcp { entry, .. } => &entry.name,
            _ if self.name.is_plain() => &self.name.name,
            _ => &self.id,
        }
    }

    /// The description that the model reads.
    pub fn description(&self) -> Cow<'_, str> {
        match &self.kind {
            ToolKind::Mcp { server, entry } => server.describe(&entry.description),
            ToolKind::Extra(extra) => extra.description.as_str().into(),
            _ => PLACEHOLDER.into(),
        }
    }

    /// What the owner of its namespace says of it: for an MCP tool, the server's instructions.
    pub fn namespace_text(&self) -> &str {
        match &self.kind {
            ToolKind::Mcp { server, .. } => head(server.instructions(), MAX_DESCRIPTION_BYTES),
            ToolKind::Extra(extra) if !self.name.is_plain() => &extra.namespace_description,
            ToolKind::Builtin { group: Some(group), .. } => &group.description,
            _ => "",
        }
    }

    /// The namespace's description where a blank one stays blank for MCP tools alone: in `<tools>` and in code mode.
    pub fn notes(&self) -> Cow<'_, str> {
        match self.kind {
            _ if self.name.is_plain() => "".into(),
            ToolKind::Mcp { .. } => self.namespace_text().into(),
            _ => Namespace::describe(&self.name.namespace, self.namespace_text()).into(),
        }
    }

    pub fn grammar(&self) -> Option<Grammar> {
        match &self.kind {
            ToolKind::Extra(extra) => extra.grammar.clone(),
            _ => (self.facts()?.custom).then(|| Grammar {
                syntax: "lark".into(),
                definition: PLACEHOLDER.into(),
            }),
        }
    }

    /// The input schema as its author wrote it.
    pub fn raw_schema(&self) -> Option<Value> {
        match &self.kind {
            ToolKind::Mcp { entry, .. } => Some(entry.field("inputSchema")),
            ToolKind::Extra(extra) if extra.grammar.is_none() => Some(extra.input_schema()),
            _ => None,
        }
    }

    pub fn parameters(&self) -> Schema {
        match &self.schema {
            Some(Ok(converted)) => converted.schema.clone(),
            _ => Schema::new(&json!({"type": "object", "properties": {}})),
        }
    }

    /// The tool as a function or a custom tool, outside its namespace.
    pub fn spec(&self) -> Spec {
        let (name, description) = (self.name.name.to_string(), self.description().into_owned());
        match self.grammar() {
            Some(format) => Spec::Custom(Custom { name, description, defer_loading: false, format }),
            None => {
                let parameters = self.parameters();
                Spec::Function(Function {
                    name,
                    description,
                    strict: false,
                    defer_loading: false,
                    parameters,
                })
            }
        }
    }
}
