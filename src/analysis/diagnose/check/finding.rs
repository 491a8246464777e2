//! One thing that a check found.

use std::cmp::Reverse;
use std::sync::Arc;

use indexmap::IndexMap;

use super::kind::{FILTER_UNMATCHED, FindingKind, Harm, KEY_UNKNOWN};
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::registry::{Reason, ServerPlan, Tool};

#[derive(Clone, Debug)]
pub struct Finding {
    pub kind: &'static FindingKind,
    /// The server, or another source of tools.
    pub source: Option<String>,
    pub tool: Option<Arc<str>>,
    /// What was found. It does not repeat the tool's id.
    pub message: String,
    /// The message in a few words, for a list of many.
    pub brief: String,
    /// How bad it is among the findings of its kind. Higher is worse.
    pub weight: usize,
    /// The settings that avoid it.
    pub change: Option<SettingsChange>,
    /// What else `change` does that the user should know first.
    pub catch: Option<String>,
    /// How many tokens `change` adds to a request, or to a tool that the model finds.
    pub added_tokens: usize,
    /// What a finding about the settings bears on: the ids of tools, the names of servers, or the keys of settings.
    pub bears_on: Vec<Arc<str>>,
    /// Whether it holds only for the other kind of model than the plan's.
    pub is_for_other_model: bool,
}

/// Advice that adds this many tokens says so, and is never called the best.
pub const MANY_TOKENS: usize = 1000;

impl Finding {
    pub(super) fn new(kind: &'static FindingKind, message: impl ToString) -> Self {
        let message = message.to_string();
        Self {
            kind,
            source: None,
            tool: None,
            message,
            brief: String::new(),
            weight: 0,
            change: None,
            catch: None,
            added_tokens: 0,
            bears_on: Vec::new(),
            is_for_other_model: false,
        }
    }

    pub(super) fn of_server(kind: &'static FindingKind, server: &ServerPlan, message: impl ToString) -> Self {
        Self {
            source: Some(server.name().to_owned()),
            ..Self::new(kind, message)
        }
    }

    pub(super) fn of_tool(kind: &'static FindingKind, tool: &Tool, message: impl ToString) -> Self {
        Self {
            source: Some(tool.source().to_owned()),
            tool: Some(tool.id.clone()),
            ..Self::new(kind, message)
        }
    }

    pub(super) fn with_brief(self, brief: impl ToString) -> Self {
        Self { brief: brief.to_string(), ..self }
    }

    pub(super) fn with_weight(self, weight: usize) -> Self {
        Self { weight, ..self }
    }

    pub(super) fn bearing_on<S: Into<Arc<str>>>(mut self, names: impl IntoIterator<Item = S>) -> Self {
        self.bears_on.extend(names.into_iter().map(Into::into));
        self
    }

    /// Whether it may be why the model lacks a tool, or has one that it should not.
    pub fn may_be_a_cause(&self) -> bool {
        let is_idle_setting = [KEY_UNKNOWN, FILTER_UNMATCHED].contains(&self.kind);
        self.kind.harm == Harm::Broken || self.kind.depends_on_provider() || is_idle_setting
    }

    /// The tool that it is about, or else the source. A finding about the settings has neither.
    pub fn subject(&self) -> Option<&str> {
        self.tool.as_deref().or(self.source.as_deref())
    }
}

/// Groups findings by their source. The source with the most findings comes first.
pub fn by_source(findings: &[Finding]) -> Vec<(&str, Vec<&Finding>)> {
    let mut sources = IndexMap::<&str, Vec<&Finding>>::new();
    for finding in findings {
        let source = finding.source.as_deref().unwrap_or_default();
        sources.entry(source).or_default().push(finding);
    }
    let mut sources = Vec::from_iter(sources);
    sources.sort_by_key(|(_, findings)| Reverse(findings.len()));
    sources
}

/// Writes a reason with the setting that caused it. A list can be long, so only its place is given.
pub(super) fn with_origin(reason: &Reason) -> String {
    match reason.origin() {
        Some(origin) if origin.value.is_array() => format!("{reason} ({})", origin.place),
        Some(origin) => format!("{reason}: {origin}"),
        None => reason.to_string(),
    }
}

/// The end of a message that offers a similar name, if there is one.
pub(super) fn did_you_mean(name: Option<&str>) -> String {
    match name {
        Some(name) => format!("; did you mean `{name}`?"),
        None => String::new(),
    }
}
