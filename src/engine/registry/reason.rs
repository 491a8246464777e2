//! The reasons why a tool does or does not reach the model.
//!
//! The code that makes a decision records a `Step`, so no separate explanation can drift from it.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use crate::engine::config::{Origin, Skip};
use crate::engine::input::Malformed;
use crate::engine::release::limits::{APPS_SERVER, MAX_PAGES, MAX_TOOLS};
use crate::engine::release::{Exposure, Need, Reach, Surface, WebMode};
use crate::engine::text::{counted, grouped};
use crate::engine::wire::schema::{Pass, SchemaRejection};

/// The stages on a tool's way to the model, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gate {
    Config,
    Server,
    Filter,
    Name,
    Schema,
    Registration,
    Exposure,
    Request,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GateResult {
    Pass,
    /// The step changes the tool or its place, without keeping it from the model.
    Note,
    Block,
}

/// One decision about a tool or a server.
#[derive(Clone, Debug)]
pub struct GateStep {
    pub verdict: GateResult,
    pub reason: Reason,
}

/// The reason for a step. An `Origin` in it is the setting that caused it, and `Display` gives its meaning.
#[derive(Clone, Debug)]
pub enum Reason {
    Defined(Origin),
    LayerSkipped(Arc<Skip>),
    ServerDisabled(Origin),
    ServerForbidden(Origin),
    ReservedServerName,
    /// Holds the punctuation that a name may have.
    BadServerName(&'static str),

    Answered {
        tools: usize,
        pages: usize,
    },
    NotStarted,
    NeedsConsent,
    NeedsSignIn,
    Starting,
    Failed(Arc<str>),
    TooManyTools(usize),
    TooManyPages(usize),
    /// Holds the entry's position in the list, its name and its fault.
    MalformedEntry(Arc<(usize, String, Malformed)>),
    SlowStart {
        took_ms: u32,
        grace_ms: u32,
    },
    /// Holds the number of the page, counted from 1.
    LaterPage(usize),
    AddedAfterStart,

    NotInEnabledTools(Origin),
    InDisabledTools(Origin),
    AppToolOff(Origin),
    DuplicateName,
    AppOnly,

    Sanitised,
    /// Two servers' names give one namespace.
    SharedNamespace,
    /// Two tools' names give one wire name.
    SharedName,
    Shortened,

    Compacted {
        size: u32,
        budget: u32,
        pass: Pass,
    },
    SchemaRejected(Arc<SchemaRejection>),
    /// The tool is too large for a plugin of the Agent Plugins format.
    ParametersDropped,
    /// The tools before it have used up what all plugins of that format may have.
    OverPluginBudget,

    /// A condition for having a built-in tool, and the setting that fails it.
    Unmet(&'static Need, Option<Origin>),
    NoCodeMode(Origin),
    /// A configured server has the name of the front end's own.
    ReplacedByServer(Origin),
    Guardian,
    /// Holds the id of the tool that registered the name first.
    Collision(Arc<str>),
    ReservedName,
    TakenByCodeMode,
    TakenBySearch,

    Granted(Exposure),
    Forced(Exposure),
    Omitted(Origin),
    DirectOnly(Origin),
    StrictThirdParty(Origin),
    Deferred(Origin),
    Search(Origin),
    NoSearch(Origin),
    /// Code-mode-only does not defer what scripts cannot call.
    NotDeferrable(Origin),

    Excluded(Origin),
    NoScripts(Origin),
    ScriptsFail(Origin),
    NestedNameTaken(Arc<str>),
    SearchNotListed(Origin),
    NothingDeferred,
    Reaches(Reach),

    Lite(Origin),
    NotLite(Origin),
    NotGuardian,
    ProviderLacks(Origin),
    ProviderHas(Origin),
    StandaloneOff(Origin),
    ReplacedByWebRun(Origin),
    NotReplaced,
    WebMode(WebMode, Origin),
}

impl GateStep {
    pub fn pass(reason: Reason) -> Self {
        Self { verdict: GateResult::Pass, reason }
    }

    pub fn note(reason: Reason) -> Self {
        Self { verdict: GateResult::Note, reason }
    }

    pub fn block(reason: Reason) -> Self {
        Self { verdict: GateResult::Block, reason }
    }

    pub fn blocks(&self) -> bool {
        self.verdict == GateResult::Block
    }
}

impl Gate {
    pub fn name(self) -> &'static str {
        match self {
            Self::Config => "config",
            Self::Server => "server",
            Self::Filter => "filter",
            Self::Name => "name",
            Self::Schema => "schema",
            Self::Registration => "registration",
            Self::Exposure => "exposure",
            Self::Request => "request",
        }
    }
}

impl Reason {
    pub(super) fn slow_start(took: Duration, grace: Duration) -> Self {
        let millis = |time: Duration| u32::try_from(time.as_millis()).unwrap_or(u32::MAX);
        Self::SlowStart { took_ms: millis(took), grace_ms: millis(grace) }
    }

    pub(super) fn compacted(size: usize, budget: usize, pass: Pass) -> Self {
        let narrow = |bytes: usize| u32::try_from(bytes).unwrap_or(u32::MAX);
        Self::Compacted { size: narrow(size), budget: narrow(budget), pass }
    }

    pub fn gate(&self) -> Gate {
        match self {
            Self::Defined(_)
            | Self::LayerSkipped(_)
            | Self::ServerDisabled(_)
            | Self::ServerForbidden(_)
            | Self::ReservedServerName => Gate::Config,
            Self::BadServerName(_)
            | Self::Answered { .. }
            | Self::NotStarted
            | Self::NeedsConsent
            | Self::NeedsSignIn
            | Self::Starting
            | Self::Failed(_)
            | Self::TooManyTools(_)
            | Self::TooManyPages(_)
            | Self::MalformedEntry(_)
            | Self::SlowStart { .. }
            | Self::LaterPage(_)
            | Self::AddedAfterStart => Gate::Server,
            Self::NotInEnabledTools(_)
            | Self::InDisabledTools(_)
            | Self::AppToolOff(_)
            | Self::DuplicateName
            | Self::AppOnly => Gate::Filter,
            Self::Sanitised | Self::SharedNamespace | Self::SharedName | Self::Shortened => Gate::Name,
            Self::Compacted { .. } | Self::SchemaRejected(_) | Self::ParametersDropped | Self::OverPluginBudget => {
                Gate::Schema
            }
            Self::Unmet(..)
            | Self::Guardian
            | Self::Collision(_)
            | Self::ReservedName
            | Self::TakenByCodeMode
            | Self::TakenBySearch
            | Self::NoCodeMode(_)
            | Self::ReplacedByServer(_)
            | Self::NothingDeferred
            | Self::StandaloneOff(_) => Gate::Registration,
            Self::Granted(_)
            | Self::Forced(_)
            | Self::Omitted(_)
            | Self::DirectOnly(_)
            | Self::StrictThirdParty(_)
            | Self::Deferred(_)
            | Self::Search(_)
            | Self::NoSearch(_)
            | Self::NotDeferrable(_) => Gate::Exposure,
            Self::Excluded(_)
            | Self::NoScripts(_)
            | Self::ScriptsFail(_)
            | Self::NestedNameTaken(_)
            | Self::SearchNotListed(_)
            | Self::Lite(_)
            | Self::NotLite(_)
            | Self::NotGuardian
            | Self::ProviderLacks(_)
            | Self::ProviderHas(_)
            | Self::ReplacedByWebRun(_)
            | Self::NotReplaced
            | Self::WebMode(..)
            | Self::Reaches(_) => Gate::Request,
        }
    }

    /// The setting behind the reason, with its value, file and line.
    pub fn origin(&self) -> Option<&Origin> {
        match self {
            Self::Defined(origin)
            | Self::ServerDisabled(origin)
            | Self::ServerForbidden(origin)
            | Self::NotInEnabledTools(origin)
            | Self::InDisabledTools(origin)
            | Self::AppToolOff(origin)
            | Self::ReplacedByServer(origin)
            | Self::Omitted(origin)
            | Self::DirectOnly(origin)
            | Self::StrictThirdParty(origin)
            | Self::NotDeferrable(origin)
            | Self::Deferred(origin)
            | Self::Search(origin)
            | Self::NoSearch(origin)
            | Self::SearchNotListed(origin)
            | Self::NoCodeMode(origin)
            | Self::Excluded(origin)
            | Self::NoScripts(origin)
            | Self::ScriptsFail(origin)
            | Self::Lite(origin)
            | Self::NotLite(origin)
            | Self::ProviderLacks(origin)
            | Self::ProviderHas(origin)
            | Self::StandaloneOff(origin)
            | Self::ReplacedByWebRun(origin)
            | Self::WebMode(_, origin) => Some(origin),
            Self::Unmet(_, origin) => origin.as_ref(),
            Self::LayerSkipped(skip) => skip.origin(),
            _ => None,
        }
    }
}

/// Says in words which places a value of `omit_tools_from` names.
fn omitted_places(omitted: &Origin) -> String {
    let all_places = [
        (Surface::Direct, "the request"),
        (Surface::Deferred, "the search"),
        (Surface::CodeMode, "scripts"),
    ];
    let mut places = Vec::new();
    for (surface, place) in all_places {
        if omitted
            .value
            .as_array()
            .is_some_and(|words| words.contains(&surface.word().into()))
        {
            places.push(place);
        }
    }
    match places[..] {
        [first, second, third] => format!("{first}, {second} and {third}"),
        _ => places.join(" and "),
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match self {
            Self::Defined(_) => "the server is configured",
            Self::LayerSkipped(skip) => match **skip {
                Skip::Untrusted { .. } | Skip::PluginOff(_) => {
                    return write!(f, "Codex skips the layer that defines the server: {skip}");
                }
                Skip::Dropped(_) | Skip::ReplacedByApp | Skip::Role { .. } => return skip.fmt(f),
            },
            Self::ServerDisabled(_) => "the server is turned off",
            Self::ServerForbidden(_) => "the administrator's requirements do not allow the server",
            Self::ReservedServerName => {
                return write!(f, "the server name {APPS_SERVER} is reserved for an account's apps");
            }
            Self::BadServerName(marks) => {
                return write!(f, "the server name may have only letters, digits and {marks}");
            }
            Self::Answered { tools, pages: 0 | 1 } => return write!(f, "the server lists {}", counted(*tools, "tool")),
            Self::Answered { tools, pages } => {
                return write!(f, "the server lists {} in {pages} pages", counted(*tools, "tool"));
            }
            Self::NotStarted => "toolscope has not started the server, so its tools are unknown",
            Self::NeedsConsent => {
                "the server is not from your own Codex setup, so it was not started: pass --start-servers, or confirm in the explorer"
            }
            Self::NeedsSignIn => {
                "the server needs a sign-in (HTTP 401). Codex may have one stored, so its tools are unknown"
            }
            Self::Starting => "the server is starting",
            Self::Failed(what) => return write!(f, "the server failed: {what}"),
            Self::TooManyTools(count) => {
                return write!(f, "{count} tools fail the whole server: Codex takes {MAX_TOOLS}");
            }
            Self::TooManyPages(count) => {
                return write!(f, "{count} pages fail the whole server: Codex takes {MAX_PAGES}");
            }
            Self::MalformedEntry(entry) => {
                let (index, name, fault) = &**entry;
                let name = if name.is_empty() {
                    String::new()
                } else {
                    format!(" ({name})")
                };
                return write!(
                    f,
                    "one malformed entry{name} fails the whole server: tools[{index}]{fault}"
                );
            }
            Self::SlowStart { took_ms, grace_ms } => {
                return write!(
                    f,
                    "the server misses the first request: it took {took_ms} ms, and Codex waits {grace_ms} ms"
                );
            }
            Self::LaterPage(page) => {
                return write!(
                    f,
                    "it is on page {page}, and this release ignores pagination (nextCursor)"
                );
            }
            Self::AddedAfterStart => {
                "the server added it after the start (tools/list_changed), which Codex does not pick up in a turn"
            }
            Self::NotInEnabledTools(_) => "it is not in enabled_tools",
            Self::InDisabledTools(_) => "it is in disabled_tools",
            Self::AppToolOff(_) => "the app's settings turn this tool off",
            Self::ReplacedByServer(_) => "a configured server has the name of the front end's own, and replaces it",
            Self::DuplicateName => "it is a duplicate: an earlier entry of the server has the same name",
            Self::AppOnly => "its _meta.ui.visibility leaves out \"model\"",
            Self::Sanitised => "characters other than letters, digits and _ become _ in its wire name",
            Self::SharedNamespace => "another server's name gives the same namespace, so both get a hash",
            Self::SharedName => "another tool's name gives the same wire name, so it gets a hash",
            Self::Shortened => "its namespace and name take over 126 bytes, so they are cut and get a hash",
            Self::Compacted { size, budget, pass } => {
                let size = grouped(*size as usize);
                let budget = grouped(*budget as usize);
                let effects: Vec<_> = Pass::ALL
                    .iter()
                    .filter(|ran| *ran <= pass)
                    .map(|ran| ran.effect())
                    .collect();
                return write!(
                    f,
                    "its schema takes {size} bytes, over the budget of {budget}, so {}",
                    effects.join("; ")
                );
            }
            Self::SchemaRejected(rejection) => return write!(f, "Codex rejects its schema: {rejection}"),
            Self::ParametersDropped => {
                "it takes over 8,000 bytes in a plugin of the Agent Plugins format, so the model is told no parameter"
            }
            Self::OverPluginBudget => "the tools of all plugins of the Agent Plugins format may take only 64,000 bytes",
            Self::Unmet(need, _) => return write!(f, "Codex has this tool only {need}"),
            Self::NoCodeMode(_) => "Codex has this tool only in a code mode",
            Self::Guardian => "a Guardian review gets only exec_command, write_stdin and view_image",
            Self::Collision(winner) => return write!(f, "name collision: an earlier tool, {winner}, has its name"),
            Self::ReservedName => "its name is reserved for Codex's shell tool",
            Self::TakenByCodeMode => "name collision: code mode takes the names exec and wait",
            Self::TakenBySearch => {
                "name collision: Codex's tool_search takes that name, and the namespace of that name"
            }
            Self::Granted(exposure) => return write!(f, "its exposure is {exposure}"),
            Self::Forced(exposure) => return write!(f, "a what-if sets its exposure to {exposure}"),
            Self::Omitted(origin) => return write!(f, "omit_tools_from keeps it out of {}", omitted_places(origin)),
            Self::Deferred(_) => "Codex defers MCP tools for a model that supports tool search",
            Self::DirectOnly(_) => "its namespace is in direct_only_tool_namespaces: never deferred, never in scripts",
            Self::StrictThirdParty(_) => "every third-party tool is deferred and left to scripts",
            Self::Search(_) => "Codex defers tools for a model that supports tool search",
            Self::NoSearch(_) => "model and provider do not offer tool search",
            Self::NotDeferrable(_) => "code-mode-only defers only what scripts can call",
            Self::Excluded(_) => "its namespace is in excluded_tool_namespaces, so scripts cannot call it",
            Self::NoScripts(_) => "only scripts could call it, and direct mode has none",
            Self::ScriptsFail(_) => "every exec call fails without the code mode host",
            Self::NestedNameTaken(winner) => {
                return write!(f, "name collision: in scripts, its name belongs to {winner}");
            }
            Self::SearchNotListed(_) => "a code-mode-only model is not offered tool_search",
            Self::NothingDeferred => "no tool is deferred, so there is nothing to search",
            Self::Reaches(reach) => return write!(f, "{reach}: {}", reach.meaning()),
            Self::Lite(_) => "Responses Lite has no hosted tools",
            Self::NotLite(_) => "the model does not use Responses Lite",
            Self::NotGuardian => "this is no Guardian review",
            Self::ProviderLacks(_) => "the provider lacks a capability that it needs",
            Self::ProviderHas(_) => "Codex assumes that the provider has hosted search",
            Self::StandaloneOff(_) => "web.run needs a Responses Lite model, or the standalone_web_search feature",
            Self::ReplacedByWebRun(_) => "the extension web.run replaces hosted search",
            Self::NotReplaced => "no web.run extension replaces it",
            Self::WebMode(mode, _) => return write!(f, "the web search mode is {mode}"),
        };
        f.write_str(text)
    }
}
