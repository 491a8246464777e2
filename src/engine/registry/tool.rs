//! One tool, whatever its source, and everything that was decided about it.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::{Value, json};

use super::{GateStep, Reason, ServerPlan};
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
    /// The id is `SERVER/RAW_NAME` or `NAMESPACE.NAME`. A tool that lost a collision may share it with the winner.
    pub id: Arc<str>,
    pub kind: ToolKind,
    pub name: WireName,
    pub status: Status,
    /// The exposure that it has, or would have if it were registered.
    pub granted: Exposure,
    /// The converted input schema of a function that is not built in.
    pub schema: Option<Conversion>,
    /// The tool's own steps. [`Self::trail`] adds those of its server.
    pub steps: Vec<GateStep>,
    pub placement: Placement,
}

#[derive(Clone)]
pub enum ToolKind {
    Mcp {
        server: Arc<ServerPlan>,
        entry: Arc<ToolEntry>,
    },
    /// A dynamic, extension or core tool that a registry file or a history states.
    Extra(Arc<ExtraTool>),
    /// One of Codex's own tools. Only `exec`, `wait` and `web.run` have no group.
    Builtin {
        group: Option<&'static BuiltinGroup>,
        facts: &'static Builtin,
    },
    /// Codex's `tool_search`.
    Search(&'static Builtin),
    /// The hosted `web_search`, which the provider runs. Codex only lists it.
    Hosted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Registered,
    /// The tool was offered to Codex, which dropped it.
    Removed,
    /// The tool is one of Codex's own, and this setup does not have it.
    Absent,
}

/// Where the model can meet a tool.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Placement {
    /// The request lists it.
    pub listed: bool,
    /// Scripts in `exec` have it in their `tools` object.
    pub nested: bool,
    /// The description of `exec` declares it.
    pub declared: bool,
    /// It is in the search index, whether or not the model is offered the search.
    pub indexed: bool,
    /// The model can find it with `tool_search` and then call it.
    pub searchable: bool,
    /// A script can find it in `ALL_TOOLS`.
    pub scriptable: bool,
}

impl Placement {
    /// The most direct way in which the model meets the tool.
    pub fn reach(self) -> Reach {
        if self.listed {
            Reach::Listed
        } else if self.declared {
            Reach::Declared
        } else if self.searchable {
            Reach::Searchable
        } else if self.scriptable {
            Reach::Scriptable
        } else {
            Reach::Unreachable
        }
    }
}

impl Tool {
    pub fn new(kind: ToolKind, name: WireName, granted: Exposure) -> Self {
        let id = match &kind {
            ToolKind::Mcp { server, entry } => format!("{}/{}", server.name(), entry.name).into(),
            ToolKind::Extra(_) | ToolKind::Builtin { .. } => name.to_string().into(),
            ToolKind::Search(_) | ToolKind::Hosted => name.name.clone(),
        };
        Self {
            id,
            kind,
            name,
            status: Status::Registered,
            granted,
            schema: None,
            steps: Vec::new(),
            placement: Placement::default(),
        }
    }

    /// Takes the tool out of the registry. Later gates still judge it, so that every obstacle is known.
    pub fn remove(&mut self, reason: Reason) {
        self.steps.push(GateStep::block(reason));
        if self.is_registered() {
            self.status = Status::Removed;
        }
    }

    /// Records why this setup lacks one of Codex's own tools.
    pub fn withhold(&mut self, reason: Reason) {
        self.steps.push(GateStep::block(reason));
        self.status = Status::Absent;
    }

    pub fn is_registered(&self) -> bool {
        self.status == Status::Registered
    }

    /// Only a registered tool has an exposure.
    pub fn exposure(&self) -> Option<Exposure> {
        if self.is_registered() { Some(self.granted) } else { None }
    }

    pub fn is_deferred(&self) -> bool {
        self.is_registered() && self.granted.is_deferred()
    }

    pub fn reach(&self) -> Reach {
        self.placement.reach()
    }

    /// Every step from the config to the request.
    pub fn trail(&self) -> impl Iterator<Item = &GateStep> {
        let server_steps: &[GateStep] = match self.server() {
            Some(server) => &server.steps,
            None => &[],
        };
        server_steps.iter().chain(&self.steps)
    }

    pub fn server(&self) -> Option<&Arc<ServerPlan>> {
        match &self.kind {
            ToolKind::Mcp { server, .. } => Some(server),
            _ => None,
        }
    }

    /// The name of the MCP server through which a front end offers this tool of its own.
    pub fn frontend_server(&self) -> Option<&'static str> {
        match self.kind {
            ToolKind::Builtin { group: Some(group), .. } => group.server.as_deref(),
            _ => None,
        }
    }

    /// The key by which Codex orders the tools of MCP servers: apps come last, and the names are sorted.
    pub fn server_order(&self) -> Option<(bool, &str)> {
        match self.server() {
            Some(server) => Some((server.app().is_some(), server.name())),
            None => Some((false, self.frontend_server()?)),
        }
    }

    pub fn entry(&self) -> Option<&Arc<ToolEntry>> {
        match &self.kind {
            ToolKind::Mcp { entry, .. } => Some(entry),
            _ => None,
        }
    }

    /// The name as its author wrote it.
    pub fn own_name(&self) -> &str {
        self.entry().map_or(&self.name.name, |entry| &entry.name)
    }

    /// What toolscope has measured of this tool, if it is one of Codex's own.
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
        self.server_order().is_some() || self.extra_kind() == Some(ExtraKind::Dynamic)
    }

    pub fn extra_kind(&self) -> Option<ExtraKind> {
        match &self.kind {
            ToolKind::Extra(extra) => Some(extra.kind),
            _ => None,
        }
    }

    /// The server's name, or the kind of source.
    pub fn source(&self) -> &str {
        match &self.kind {
            ToolKind::Mcp { server, .. } => server.name(),
            ToolKind::Extra(extra) => match extra.kind {
                ExtraKind::Dynamic => "dynamic tools",
                ExtraKind::Extension => "extension tools",
                ExtraKind::Core => "core tools",
            },
            ToolKind::Builtin { .. } | ToolKind::Search(_) => "built in",
            ToolKind::Hosted => "hosted",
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
            ToolKind::Mcp { server, entry } => {
                let description = server.describe(&entry.description);
                match server.text_limit() {
                    Some(limit) => head(&description, limit).to_owned().into(),
                    None => description,
                }
            }
            ToolKind::Extra(extra) => extra.description.as_str().into(),
            _ => PLACEHOLDER.into(),
        }
    }

    /// The description of the tool's namespace as its owner wrote it. For an MCP tool that is the server's instructions.
    pub fn namespace_text(&self) -> &str {
        match &self.kind {
            ToolKind::Mcp { server, .. } => match server.text_limit() {
                Some(limit) => head(server.instructions(), limit).trim_end(),
                None => head(server.instructions(), MAX_DESCRIPTION_BYTES),
            },
            ToolKind::Extra(extra) if !self.name.is_plain() => &extra.namespace_description,
            ToolKind::Builtin { group: Some(group), .. } => &group.description,
            _ => "",
        }
    }

    /// The description of the tool's namespace in `<tools>` and in code mode. There, Codex replaces a blank one with
    /// a default sentence, except for an MCP server.
    pub fn notes(&self) -> Cow<'_, str> {
        if self.name.is_plain() {
            "".into()
        } else if self.server_order().is_some() {
            self.namespace_text().into()
        } else {
            Namespace::describe(&self.name.namespace, self.namespace_text()).into()
        }
    }

    /// The notes in the tool's entry of `ALL_TOOLS`. There, even a server called `functions` has its instructions.
    pub fn entry_notes(&self) -> Cow<'_, str> {
        match self.server() {
            Some(_) => self.namespace_text().into(),
            None => self.notes(),
        }
    }

    /// The grammar of a custom tool. A function has none.
    pub fn grammar(&self) -> Option<Grammar> {
        if let ToolKind::Extra(extra) = &self.kind {
            return extra.grammar.clone();
        }
        if self.facts()?.custom {
            Some(Grammar {
                syntax: "lark".into(),
                definition: PLACEHOLDER.into(),
            })
        } else {
            None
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
        let name = self.name.name.to_string();
        let description = self.description().into_owned();
        match self.grammar() {
            Some(format) => Spec::Custom(Custom { name, description, defer_loading: false, format }),
            None => Spec::Function(Function {
                name,
                description,
                strict: false,
                defer_loading: false,
                parameters: self.parameters(),
            }),
        }
    }
}
