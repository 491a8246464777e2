//! Why a tool is where it is. The code that decides leaves a `Step`; nothing explains it a second time.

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
    /// Changes the tool or its place, without keeping it from the model.
    Note,
    Block,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub verdict: GateResult,
    pub reason: Reason,
}

#[derive(Clone, Debug)]
pub enum Reason {
    Defined(Origin),
    LayerSkipped(Arc<Skip>),
    ServerDisabled(Origin),
    ServerForbidden(Origin),
    ReservedServerName,
    /// With the punctuation that a name may have.
    BadServerName(&'static str),

    Answered {
        tools: usize,
        pages: usize,
    },
    NotStarted,
    NeedsConsent,
    Starting,
    Failed(Arc<str>),
    TooManyTools(usize),
    TooManyPages(usize),
    MalformedEntry(Arc<(usize, String, Malformed)>),
    SlowStart {
        took_ms: u32,
        grace_ms: u32,
    },
    LaterPage(usize),
    AddedAfterStart,

    NotInEnabledTools(Origin),
    InDisabledTools(Origin),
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

    /// A condition for having a built-in tool, and the setting that fails it.
    Unmet(&'static Need, Option<Origin>),
    NoCodeMode(Origin),
    Guardian,
    /// With the id of the tool that registered the name first.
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

impl Step {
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

    pub fn gate(&self) -> Gate {
        use Reason::*;
        match self {
            Defined(_) | LayerSkipped(_) | ServerDisabled(_) | ServerForbidden(_) | ReservedServerName => Gate::Config,
            BadServerName(_) | Answered { .. } | NotStarted | NeedsConsent | Starting | Failed(_) => Gate::Server,
            TooManyTools(_) | TooManyPages(_) | MalformedEntry(_) => Gate::Server,
            SlowStart { .. } | LaterPage(_) | AddedAfterStart => Gate::Server,
            NotInEnabledTools(_) | InDisabledTools(_) | DuplicateName | AppOnly => Gate::Filter,
            Sanitised | SharedNamespace | SharedName | Shortened => Gate::Name,
            Compacted { .. } | SchemaRejected(_) => Gate::Schema,
            Unmet(..) | Guardian | Collision(_) | ReservedName | TakenByCodeMode | TakenBySearch => Gate::Registration,
            NoCodeMode(_) | NothingDeferred | StandaloneOff(_) => Gate::Registration,
            Granted(_) | Forced(_) | Omitted(_) | DirectOnly(_) | StrictThirdParty(_) => Gate::Exposure,
            Deferred(_) | Search(_) | NoSearch(_) | NotDeferrable(_) => Gate::Exposure,
            Excluded(_) | NoScripts(_) | ScriptsFail(_) | NestedNameTaken(_) | SearchNotListed(_) => Gate::Request,
            Lite(_) | NotLite(_) | NotGuardian | ProviderLacks(_) | ProviderHas(_) => Gate::Request,
            ReplacedByWebRun(_) | NotReplaced | WebMode(..) | Reaches(_) => Gate::Request,
        }
    }

    /// The setting behind the reason, with its value, file and line.
    pub fn origin(&self) -> Option<&Origin> {
        use Reason::*;
        match self {
            Defined(origin) | ServerDisabled(origin) | ServerForbidden(origin) => Some(origin),
            NotInEnabledTools(origin) | InDisabledTools(origin) => Some(origin),
            Omitted(origin) | DirectOnly(origin) | StrictThirdParty(origin) | NotDeferrable(origin) => Some(origin),
            Deferred(origin) | Search(origin) | NoSearch(origin) | SearchNotListed(origin) => Some(origin),
            NoCodeMode(origin) | Excluded(origin) | NoScripts(origin) | ScriptsFail(origin) => Some(origin),
            Lite(origin) | NotLite(origin) | ProviderLacks(origin) | ProviderHas(origin) => Some(origin),
            StandaloneOff(origin) | ReplacedByWebRun(origin) | WebMode(_, origin) => Some(origin),
            Unmet(_, origin) => origin.as_ref(),
            LayerSkipped(skip) => skip.origin(),
            _ => None,
        }
    }
}

/// What a value of `omit_tools_from` closes.
fn places(omitted: &Origin) -> String {
    let all = [
        (Surface::Direct, "the request"),
        (Surface::Deferred, "the search"),
        (Surface::CodeMode, "scripts"),
    ];
    let is_closed = |surface: Surface| {
        omitted
            .value
            .as_array()
            .is_some_and(|words| words.contains(&surface.word().into()))
    };
    let closed: Vec<&str> = all
        .into_iter()
        .filter(|&(surface, _)| is_closed(surface))
        .map(|(_, place)| place)
        .collect();
    closed
        .join(" and ")
        .replacen(" and ", ", ", closed.len().saturating_sub(2))
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Reason::*;
        let fixed = match self {
            Defined(_) => "the server is configured",
            LayerSkipped(skip) => return write!(f, "Codex skips the layer that defines the server: {skip}"),
            ServerDisabled(_) => "the server is turned off",
            ServerForbidden(_) => "the administrator's requirements do not allow the server",
            ReservedServerName => return write!(f, "the server name {APPS_SERVER} is reserved for an account's apps"),
            BadServerName(marks) => return write!(f, "the server name may have only letters, digits and {marks}"),
            Answered { tools, pages: 0 | 1 } => return write!(f, "the server lists {}", counted(*tools, "tool")),
            Answered { tools, pages } => {
                return write!(f, "the server lists {} in {pages} pages", counted(*tools, "tool"));
            }
            NotStarted => "toolscope has not started the server, so its tools are unknown",
            NeedsConsent => {
                "the server is not from your own Codex setup, so it starts only with --start-servers or a yes"
            }
            Starting => "the server is starting",
            Failed(what) => return write!(f, "the server failed: {what}"),
            TooManyTools(count) => return write!(f, "{count} tools fail the whole server: Codex takes {MAX_TOOLS}"),
            TooManyPages(count) => return write!(f, "{count} pages fail the whole server: Codex takes {MAX_PAGES}"),
            MalformedEntry(entry) => {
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
            SlowStart { took_ms, grace_ms } => {
                return write!(
                    f,
                    "the server misses the first request: it took {took_ms} ms, and Codex waits {grace_ms} ms"
                );
            }
            LaterPage(page) => {
                return write!(
                    f,
                    "it is on page {page}, and this release ignores pagination (nextCursor)"
                );
            }
            AddedAfterStart => {
                "the server added it after the start (tools/list_changed), which Codex does not pick up in a turn"
            }
            NotInEnabledTools(_) => "it is not in enabled_tools",
            InDisabledTools(_) => "it is in disabled_tools",
            DuplicateName => "it is a duplicate: an earlier entry of the server has the same name",
            AppOnly => "its _meta.ui.visibility leaves out \"model\"",
            Sanitised => "characters other than letters, digits and _ become _ in its wire name",
            SharedNamespace => "another server's name gives the same namespace, so both get a hash",
            SharedName => "another tool's name gives the same wire name, so it gets a hash",
            Shortened => "its namespace and name take over 126 bytes, so they are cut and get a hash",
            Compacted { size, budget, pass } => {
                let (size, budget) = (grouped(*size as usize), grouped(*budget as usize));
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
            SchemaRejected(rejection) => return write!(f, "Codex rejects its schema: {rejection}"),
            Unmet(need, _) => return write!(f, "Codex has this tool only {need}"),
            NoCodeMode(_) => "Codex has this tool only in a code mode",
            Guardian => "a Guardian review gets only exec_command, write_stdin and view_image",
            Collision(winner) => return write!(f, "name collision: an earlier tool, {winner}, has its name"),
            ReservedName => "its name is reserved for Codex's shell tool",
            TakenByCodeMode => "name collision: code mode takes the names exec and wait",
            TakenBySearch => "name collision: Codex's tool_search takes that name, and the namespace of that name",
            Granted(exposure) => return write!(f, "its exposure is {exposure}"),
            Forced(exposure) => return write!(f, "a what-if sets its exposure to {exposure}"),
            Omitted(origin) => return write!(f, "omit_tools_from keeps it out of {}", places(origin)),
            Deferred(_) => "Codex defers MCP tools for a model that supports tool search",
            DirectOnly(_) => "its namespace is in direct_only_tool_namespaces: never deferred, never in scripts",
            StrictThirdParty(_) => "every third-party tool is deferred and left to scripts",
            Search(_) => "Codex defers tools for a model that supports tool search",
            NoSearch(_) => "model and provider do not offer tool search",
            NotDeferrable(_) => "code-mode-only defers only what scripts can call",
            Excluded(_) => "its namespace is in excluded_tool_namespaces, so scripts cannot call it",
            NoScripts(_) => "only scripts could call it, and direct mode has none",
            ScriptsFail(_) => "every exec call fails without the code mode host",
            NestedNameTaken(winner) => return write!(f, "name collision: in scripts, its name belongs to {winner}"),
            SearchNotListed(_) => "a code-mode-only model is not offered tool_search",
            NothingDeferred => "no tool is deferred, so there is nothing to search",
            Reaches(reach) => return write!(f, "{reach}: {}", reach.meaning()),
            Lite(_) => "Responses Lite has no hosted tools",
            NotLite(_) => "the model does not use Responses Lite",
            NotGuardian => "this is no Guardian review",
            ProviderLacks(_) => "the provider lacks a capability that it needs",
            ProviderHas(_) => "the provider has hosted search",
            StandaloneOff(_) => "web.run needs a Responses Lite model, or the standalone_web_search feature",
            ReplacedByWebRun(_) => "the extension web.run replaces hosted search",
            NotReplaced => "no web.run extension replaces it",
            WebMode(mode, _) => return write!(f, "the web search mode is {mode}"),
        };
        f.write_str(fixed)
    }
}
