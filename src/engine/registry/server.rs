//! Decides whether a server contributes tools, and which entries of its list Codex keeps.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use super::{GateStep, Reason, namespace};
use crate::engine::config::{Config, Origin, ServerConfig, Setting};
use crate::engine::input::{
    App, Listing, PluginFormat, Server, ServerSource, ServerState, Setup, ToolEntry, Transport,
};
use crate::engine::release::limits::{APPS_SERVER, MAX_PAGES, MAX_TOOLS};
use crate::engine::release::{Feature, Release};
use crate::engine::wire::schema::{DEFAULT_BUDGET, Rules};

/// A server with many malformed entries gets a step for only the first few.
const MAX_REPORTED_MALFORMED: usize = 10;
const MAX_AGENT_PLUGIN_TEXT_BYTES: usize = 1000;

/// One server, and everything that was decided about it.
#[derive(Clone)]
pub struct ServerPlan {
    pub config: ServerConfig,
    /// What is known of the server itself, which is nothing if it was never started.
    pub server: Option<Arc<Server>>,
    pub steps: Vec<GateStep>,
    /// How Codex converts the schemas of this server's tools.
    pub rules: Rules,
    follows_pagination: bool,
}

/// Whether Codex starts a server with this config.
pub fn starts(config: &ServerConfig, release: &Release) -> bool {
    config.is_on() && config.name != APPS_SERVER && is_valid_name(&config.name, release)
}

/// Returns `name` with `_` for each character that Codex refuses in a server's name.
pub fn valid_server_name(name: &str, release: &Release) -> String {
    let allowed = |c: char| c.is_ascii_alphanumeric() || release.behaviour.server_name_punctuation.contains(c);
    name.chars().map(|c| if allowed(c) { c } else { '_' }).collect()
}

fn is_valid_name(name: &str, release: &Release) -> bool {
    !name.is_empty() && valid_server_name(name, release) == name
}

impl ServerPlan {
    pub(super) fn new(server: &ServerConfig, config: &Config, setup: &Setup) -> Self {
        let behaviour = &setup.release.behaviour;
        let budget = match &server.schema_budget {
            Some(budget) => budget.value.get(),
            None => DEFAULT_BUDGET,
        };
        let mut plan = Self {
            config: server.clone(),
            server: setup.servers.get(&server.name).cloned(),
            steps: Vec::new(),
            rules: Rules {
                budget,
                drops_encrypted: behaviour.drops_encrypted_schemas,
                keeps_min_items: behaviour.keeps_min_items,
            },
            follows_pagination: behaviour.follows_pagination || opts_into_pagination(server, config),
        };
        plan.check_config(setup.release);
        plan.check_start(config);
        plan
    }

    pub fn name(&self) -> &str {
        &self.config.name
    }

    pub fn listing(&self) -> Option<&Arc<Listing>> {
        self.server.as_ref()?.listing()
    }

    pub fn connector(&self) -> Option<&str> {
        self.server.as_ref()?.connector.as_deref()
    }

    pub fn app(&self) -> Option<&App> {
        self.server.as_ref()?.app.as_deref()
    }

    /// The server's name in Codex, where all apps share one.
    pub fn name_in_codex(&self) -> &str {
        if self.app().is_some() { APPS_SERVER } else { self.name() }
    }

    /// The namespace of its tools, as long as no other server has the same one.
    pub fn namespace(&self, config: &Config) -> Arc<str> {
        let name = self.app().map_or(self.name(), |app| &app.namespace);
        namespace(name, config.prefixes(self.name_in_codex()))
    }

    /// The name from which Codex makes a tool's wire name. For an app's tool it lacks the app's own name.
    pub(super) fn given_name<'a>(&'a self, entry: &'a ToolEntry) -> &'a str {
        let of_app = self.app().and_then(|app| app.tool_names.get(&entry.name));
        of_app.unwrap_or(&entry.name)
    }

    /// The server's instructions, trimmed but not cut to Codex's limit.
    pub fn instructions(&self) -> &str {
        self.listing()
            .and_then(|listing| listing.instructions.as_deref())
            .unwrap_or_default()
            .trim()
    }

    /// The first reason why Codex gets none of this server's tools.
    pub fn obstacle(&self) -> Option<&Reason> {
        self.steps.iter().find(|step| step.blocks()).map(|step| &step.reason)
    }

    /// Whether the list came from the user's Codex, and so lacks the instructions and the disabled tools.
    pub fn has_partial_list(&self) -> bool {
        self.server
            .as_ref()
            .is_some_and(|server| server.source == ServerSource::Codex)
    }

    pub fn needs_sign_in(&self) -> bool {
        matches!(self.obstacle(), Some(Reason::NeedsSignIn))
    }

    /// The obstacle, if it means that Codex tried to start the server and failed.
    pub fn failure(&self) -> Option<&Reason> {
        self.obstacle().filter(|reason| {
            matches!(
                reason,
                Reason::BadServerName(_)
                    | Reason::Failed(_)
                    | Reason::TooManyTools(_)
                    | Reason::TooManyPages(_)
                    | Reason::MalformedEntry(_)
            )
        })
    }

    /// A tool's description, with the sentence that Codex adds for a plugin.
    pub fn describe<'a>(&self, description: &'a str) -> Cow<'a, str> {
        let Some(plugin) = &self.config.plugin else {
            return description.into();
        };
        let description = description.trim();
        let separator = match description.chars().last() {
            None => "",
            Some('.' | '!' | '?') => " ",
            Some(_) => ". ",
        };
        format!("{description}{separator}This tool is part of plugin `{plugin}`.").into()
    }

    /// The size to which Codex cuts a description or the instructions for the model, if it is unusually small. Search
    /// indexes the whole text all the same.
    pub(super) fn text_limit(&self) -> Option<usize> {
        match self.config.plugin_format {
            PluginFormat::Codex => None,
            PluginFormat::AgentPlugins => Some(MAX_AGENT_PLUGIN_TEXT_BYTES),
        }
    }

    /// Every entry, sorted by name, with the reasons why Codex drops it before it names the tools.
    pub(super) fn entries(&self) -> Vec<(&Arc<ToolEntry>, Vec<Reason>)> {
        let Some(listing) = self.listing() else {
            return Vec::new();
        };
        let mut entries = Vec::new();
        let pages_read = self.pages_read(listing).len();
        for (index, page) in listing.pages.iter().enumerate() {
            let reasons = if index < pages_read {
                Vec::new()
            } else {
                vec![Reason::LaterPage(index + 1)]
            };
            entries.extend(page.iter().map(|entry| (entry, reasons.clone())));
        }
        entries.extend(listing.added.iter().map(|entry| (entry, vec![Reason::AddedAfterStart])));

        let allow_list = self.config.enabled_tools.as_ref().map(NameList::new);
        let deny_list = self.config.disabled_tools.as_ref().map(NameList::new);
        let mut seen = HashSet::new();
        for (entry, reasons) in &mut entries {
            let name = entry.name.as_str();
            if let Some(allowed) = &allow_list
                && !allowed.names.contains(name)
            {
                reasons.push(Reason::NotInEnabledTools(allowed.origin.clone()));
            }
            if let Some(denied) = &deny_list
                && denied.names.contains(name)
            {
                reasons.push(Reason::InDisabledTools(denied.origin.clone()));
            }
            if let Some(app) = &self.config.app
                && let Some(origin) = app.turning_off(entry)
            {
                reasons.push(Reason::AppToolOff(origin.clone()));
            }
            if !seen.insert(name) {
                reasons.push(Reason::DuplicateName);
            }
        }
        entries.sort_by_key(|(entry, _)| &entry.name);
        entries
    }

    /// The pages that this release reads.
    pub fn pages_read<'a>(&self, listing: &'a Listing) -> &'a [Vec<Arc<ToolEntry>>] {
        if self.follows_pagination {
            &listing.pages
        } else {
            &listing.pages[..listing.pages.len().min(1)]
        }
    }

    /// The list in a form that Codex reads in the same way without this server's settings, for saving. It is empty if
    /// the server gave none.
    pub fn portable_listing(&self, release: &Release) -> Listing {
        let mut listing = self
            .listing()
            .map(|listing| Listing::clone(listing))
            .unwrap_or_default();
        if listing.pages.is_empty() || (self.follows_pagination && !release.behaviour.follows_pagination) {
            listing.pages = vec![listing.pages.concat()];
        }
        listing
    }

    fn check_config(&mut self, release: &'static Release) {
        let takes_reserved_name = self.name() == APPS_SERVER && self.connector().is_none();
        let Self { config, steps, .. } = self;
        if let Some(origin) = &config.definition {
            steps.push(GateStep::pass(Reason::Defined(origin.clone())));
        }
        if let Some(skip) = &config.skipped {
            steps.push(GateStep::block(Reason::LayerSkipped(Arc::new(skip.clone()))));
        }
        if !config.enabled.value {
            steps.push(GateStep::block(Reason::ServerDisabled(config.enabled.origin.clone())));
        }
        if let Some(origin) = &config.forbidden {
            steps.push(GateStep::block(Reason::ServerForbidden(origin.clone())));
        }
        if takes_reserved_name {
            steps.push(GateStep::block(Reason::ReservedServerName));
        }
        if !is_valid_name(&config.name, release) {
            steps.push(GateStep::block(Reason::BadServerName(
                &release.behaviour.server_name_punctuation,
            )));
        }
    }

    fn check_start(&mut self, config: &Config) {
        let Some(server) = self.server.clone() else {
            // A server that Codex would not start either needs no second obstacle.
            if self.obstacle().is_some() {
                self.steps.push(GateStep::note(Reason::NotStarted));
            } else {
                self.steps.push(GateStep::block(Reason::NotStarted));
            }
            return;
        };
        match &server.state {
            ServerState::NeedsConsent => self.steps.push(GateStep::block(Reason::NeedsConsent)),
            ServerState::NeedsSignIn => self.steps.push(GateStep::block(Reason::NeedsSignIn)),
            ServerState::NotStarted => self.steps.push(GateStep::block(Reason::NotStarted)),
            ServerState::Starting => self.steps.push(GateStep::block(Reason::Starting)),
            ServerState::Failed(error) => self.steps.push(GateStep::block(Reason::Failed(error.as_str().into()))),
            ServerState::Ready(listing) => {
                self.check_listing(listing);
                self.check_start_time(&server, config);
            }
        }
    }

    fn check_listing(&mut self, listing: &Listing) {
        self.steps.push(GateStep::pass(Reason::Answered {
            tools: listing.entries().count(),
            pages: listing.pages.len(),
        }));

        let pages = self.pages_read(listing);
        let tool_count = pages.iter().map(Vec::len).sum();
        if tool_count > MAX_TOOLS {
            self.steps.push(GateStep::block(Reason::TooManyTools(tool_count)));
        }
        if pages.len() > MAX_PAGES {
            self.steps.push(GateStep::block(Reason::TooManyPages(pages.len())));
        }
        let entries = pages.iter().flatten().enumerate();
        let malformed = entries.filter_map(|(index, entry)| why_malformed(index, entry));
        self.steps
            .extend(malformed.take(MAX_REPORTED_MALFORMED).map(GateStep::block));
    }

    /// Codex waits only a moment for an optional server before it sends the first request.
    fn check_start_time(&mut self, server: &Server, config: &Config) {
        if let Some(took) = server.start_time
            && let Some(grace) = config.startup_grace
            && took > grace
            && !self.config.required.value
        {
            self.steps.push(GateStep::note(Reason::slow_start(took, grace)));
        }
    }
}

/// A server's allow list or deny list.
struct NameList<'a> {
    names: HashSet<&'a str>,
    origin: &'a Origin,
}

impl<'a> NameList<'a> {
    fn new(setting: &'a Setting<Vec<String>>) -> Self {
        let names = setting.value.iter().map(String::as_str).collect();
        Self { names, origin: &setting.origin }
    }
}

fn why_malformed(index: usize, entry: &ToolEntry) -> Option<Reason> {
    let fault = entry.malformed.as_deref()?.clone();
    Some(Reason::MalformedEntry(Arc::new((index, entry.name.clone(), fault))))
}

/// A release that ignores pagination still follows it under the newer protocol, if both sides ask for that protocol.
fn opts_into_pagination(server: &ServerConfig, config: &Config) -> bool {
    let Some(Transport::Stdio(stdio)) = server.launch.as_ref().map(|launch| &launch.transport) else {
        return false;
    };
    let server_asks = stdio
        .env
        .get("CODEX_MCP_PROTOCOL_VERSION")
        .is_some_and(|version| version == "2026-07-28");
    server_asks && config.settings.feature(Feature::Mcp20260728).value
}
