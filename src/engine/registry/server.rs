//! Whether a server contributes tools, and which of its entries survive the filters.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use super::{Reason, Step};
use crate::engine::config::{Config, ServerConfig, Setting};
use crate::engine::input::{Listing, Server, ServerState, Setup, ToolEntry, Transport};
use crate::engine::release::limits::{APPS_SERVER, MAX_PAGES, MAX_TOOLS};
use crate::engine::release::{Feature, Release};
use crate::engine::wire::schema::{DEFAULT_BUDGET, Rules};

#[derive(Clone)]
pub struct ServerPlan {
    pub config: ServerConfig,
    /// `None` for a server that was never started.
    pub server: Option<Arc<Server>>,
    pub steps: Vec<Step>,
    pub rules: Rules,
    follows_pagination: bool,
}

/// Whether Codex starts a server that is configured so.
pub fn starts(config: &ServerConfig, release: &Release) -> bool {
    config.is_on() && config.name != APPS_SERVER && is_valid_name(&config.name, release)
}

/// `name` with `_` for each character that Codex refuses in a server's name.
pub fn valid_server_name(name: &str, release: &Release) -> String {
    let allowed = |c: char| c.is_ascii_alphanumeric() || release.behaviour.server_name_punctuation.contains(c);
    name.chars().map(|c| if allowed(c) { c } else { '_' }).collect()
}

fn is_valid_name(name: &str, release: &Release) -> bool {
    !name.is_empty() && valid_server_name(name, release) == name
}

impl ServerPlan {
    pub(super) fn new(own: &ServerConfig, config: &Config, setup: &Setup) -> Self {
        let behaviour = &setup.release.behaviour;
        let mut plan = Self {
            config: own.clone(),
            server: setup.servers.get(&own.name).cloned(),
            steps: Vec::new(),
            rules: Rules {
                budget: own
                    .schema_budget
                    .as_ref()
                    .map_or(DEFAULT_BUDGET, |budget| budget.value.get()),
                drops_encrypted: behaviour.drops_encrypted_schemas,
                keeps_min_items: behaviour.keeps_min_items,
            },
            follows_pagination: behaviour.follows_pagination || opts_into_pagination(own, config),
        };
        plan.judge_config(setup.release);
        plan.judge_start(config);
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

    /// Trimmed, and not cut.
    pub fn instructions(&self) -> &str {
        self.listing()
            .and_then(|listing| listing.instructions.as_deref())
            .unwrap_or_default()
            .trim()
    }

    /// The first thing that keeps all of its tools from Codex.
    pub fn obstacle(&self) -> Option<&Reason> {
        self.steps.iter().find(|step| step.blocks()).map(|step| &step.reason)
    }

    /// Why Codex, having tried to start it, goes without it.
    pub fn failure(&self) -> Option<&Reason> {
        use Reason::{BadServerName, Failed, MalformedEntry, TooManyPages, TooManyTools};
        self.obstacle().filter(|reason| {
            matches!(
                reason,
                BadServerName(_) | Failed(_) | TooManyTools(_) | TooManyPages(_) | MalformedEntry(_)
            )
        })
    }

    /// A tool's description, with the sentence that Codex adds for a plugin.
    pub fn describe<'a>(&self, description: &'a str) -> Cow<'a, str> {
        let Some(plugin) = &self.config.plugin else {
            return description.into();
        };
        let description = description.trim();
        let joint = match description.chars().last() {
            None => "",
            Some('.' | '!' | '?') => " ",
            Some(_) => ". ",
        };
        format!("{description}{joint}This tool is part of plugin `{plugin}`.").into()
    }

    /// Every entry, sorted by name, with the reasons why Codex drops it before it names the tools.
    pub(super) fn entries(&self) -> Vec<(&Arc<ToolEntry>, Vec<Reason>)> {
        fn names(list: &Setting<Vec<String>>) -> (HashSet<&str>, &crate::engine::config::Origin) {
            (list.value.iter().map(String::as_str).collect(), &list.origin)
        }
        let Some(listing) = self.listing() else {
            return Vec::new();
        };
        let (allowed, denied) = (
            self.config.enabled_tools.as_ref().map(names),
            self.config.disabled_tools.as_ref().map(names),
        );
        let paged = listing.pages.iter().enumerate().flat_map(|(page, entries)| {
            let unread = (page >= self.pages_read(listing).len()).then_some(Reason::LaterPage(page + 1));
            entries.iter().map(move |entry| (entry, unread.clone()))
        });
        let added = listing.added.iter().map(|entry| (entry, Some(Reason::AddedAfterStart)));
        let mut seen = HashSet::new();
        let judged = paged.chain(added).map(|(entry, unread)| {
            let name = entry.name.as_str();
            let not_allowed = allowed.as_ref().filter(|(names, _)| !names.contains(name));
            let denied = denied.as_ref().filter(|(names, _)| names.contains(name));
            let reasons = [
                unread,
                not_allowed.map(|&(_, origin)| Reason::NotInEnabledTools(origin.clone())),
                denied.map(|&(_, origin)| Reason::InDisabledTools(origin.clone())),
                (!seen.insert(name)).then_some(Reason::DuplicateName),
            ];
            (entry, reasons.into_iter().flatten().collect())
        });
        let mut entries: Vec<_> = judged.collect();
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

    /// The list as it must be saved to be read in the same way without the server's settings. Empty if there is none.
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

    fn judge_config(&mut self, release: &'static Release) {
        let own = &self.config;
        let is_apps = own.name == APPS_SERVER && self.connector().is_none();
        let obstacles = [
            own.skipped.clone().map(|skip| Reason::LayerSkipped(Arc::new(skip))),
            (!own.enabled.value).then(|| Reason::ServerDisabled(own.enabled.origin.clone())),
            own.forbidden.clone().map(Reason::ServerForbidden),
            is_apps.then_some(Reason::ReservedServerName),
            (!is_valid_name(&own.name, release))
                .then(|| Reason::BadServerName(&release.behaviour.server_name_punctuation)),
        ];
        self.steps
            .extend(own.definition.clone().map(|origin| Step::pass(Reason::Defined(origin))));
        self.steps.extend(obstacles.into_iter().flatten().map(Step::block));
    }

    fn judge_start(&mut self, config: &Config) {
        let Some(server) = self.server.clone() else {
            // A server that Codex would not start either needs no second reason.
            let step = if self.obstacle().is_some() {
                Step::note
            } else {
                Step::block
            };
            return self.steps.push(step(Reason::NotStarted));
        };
        let listing = match &server.state {
            ServerState::NeedsConsent => return self.steps.push(Step::block(Reason::NeedsConsent)),
            ServerState::NotStarted => return self.steps.push(Step::block(Reason::NotStarted)),
            ServerState::Starting => return self.steps.push(Step::block(Reason::Starting)),
            ServerState::Failed(what) => return self.steps.push(Step::block(Reason::Failed(what.as_str().into()))),
            ServerState::Ready(listing) => listing,
        };
        self.steps.push(Step::pass(Reason::Answered {
            tools: listing.entries().count(),
            pages: listing.pages.len(),
        }));
        let pages = self.pages_read(listing);
        let count = pages.iter().map(Vec::len).sum();
        let malformed = pages.iter().flatten().enumerate().filter_map(|(index, entry)| {
            Some(Reason::MalformedEntry(Arc::new((
                index,
                entry.name.clone(),
                *entry.malformed.clone()?,
            ))))
        });
        let limits = [
            (count > MAX_TOOLS).then_some(Reason::TooManyTools(count)),
            (pages.len() > MAX_PAGES).then_some(Reason::TooManyPages(pages.len())),
        ];
        self.steps
            .extend(limits.into_iter().flatten().chain(malformed.take(10)).map(Step::block));
        if let (Some(took), Some(grace)) = (server.start_time, config.startup_grace)
            && took > grace
            && !self.config.required.value
        {
            self.steps.push(Step::note(Reason::slow_start(took, grace)));
        }
    }
}

/// A release that ignores pagination still follows it under the newer protocol, if both sides ask for that.
fn opts_into_pagination(own: &ServerConfig, config: &Config) -> bool {
    let Some(Transport::Stdio(stdio)) = own.launch.as_ref().map(|launch| &launch.transport) else {
        return false;
    };
    stdio
        .env
        .get("CODEX_MCP_PROTOCOL_VERSION")
        .is_some_and(|version| version == "2026-07-28")
        && config.settings.feature(Feature::Mcp20260728).value
}
