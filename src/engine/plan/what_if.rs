//! A what-if is a changed setup, planned again.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Plan;
use super::mount::SearchOffer;
use crate::engine::config::Config;
use crate::engine::input::{Capabilities, Listing, Server, ServerSource, ServerState, Setup};
use crate::engine::registry::{Tool, ToolKind};
use crate::engine::release::{Catalog, Exposure, Feature, Mode, Model, Release};
use crate::engine::wire::FUNCTIONS;

/// The two ways in which a model finds a tool that is not in front of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    /// BM25, through `tool_search`.
    Search,
    /// A script that filters `ALL_TOOLS`.
    Filter,
}

impl Way {
    pub fn other(self) -> Self {
        if self == Self::Search {
            Self::Filter
        } else {
            Self::Search
        }
    }

    fn is_open(self, config: &Config) -> bool {
        let offer = SearchOffer::possible(config);
        if self == Self::Search {
            offer.listed || offer.nested
        } else {
            config.mode.value.runs_scripts()
        }
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct WhatIf {
    /// Values by dotted key, each as `-c` takes it.
    pub settings: BTreeMap<String, String>,
    pub release: Option<String>,
    pub capabilities: Capabilities,
    pub guardian: Option<bool>,
    pub exposures: BTreeMap<String, Exposure>,
    /// Uses the release's own catalog in place of any other.
    pub bundled_catalog: bool,
    /// What servers would list, by name: one that has been mended, or a second entry for the same server.
    pub lists: BTreeMap<String, Arc<Listing>>,
}

impl WhatIf {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Adds `KEY=VALUE` words.
    pub fn with<S: AsRef<str>>(mut self, settings: &[S]) -> Self {
        let pairs = settings.iter().filter_map(|setting| setting.as_ref().split_once('='));
        self.settings
            .extend(pairs.map(|(key, value)| (key.trim().to_owned(), value.trim().to_owned())));
        self.settings.remove("");
        self
    }

    /// This what-if with `later` on top.
    pub fn and(mut self, later: &Self) -> Self {
        self.settings.extend(later.settings.clone());
        self.exposures.extend(later.exposures.clone());
        self.lists.extend(later.lists.clone());
        Self {
            release: later.release.clone().or(self.release),
            capabilities: later.capabilities.over(self.capabilities),
            guardian: later.guardian.or(self.guardian),
            bundled_catalog: self.bundled_catalog || later.bundled_catalog,
            ..self
        }
    }

    pub fn apply(&self, setup: &Setup) -> Setup {
        let mut changed = setup.with_settings(&self.words()).unwrap_or_else(|_| setup.clone());
        if let Some(release) = self.release.as_deref().and_then(Release::nearest) {
            (changed.release, changed.stands_in_for, changed.features) = (release, None, None);
            changed.catalogs.bundled = None;
        }
        if self.bundled_catalog {
            changed.catalogs.chosen = Some(Ok(Arc::new(Catalog { models: changed.release.models.clone() })));
        }
        changed.capabilities = self.capabilities.over(setup.capabilities);
        changed.guardian = self.guardian.unwrap_or(setup.guardian);
        changed.exposures.extend(self.exposures.clone());
        for (name, listing) in &self.lists {
            let connector = setup.servers.get(name).and_then(|server| server.connector.clone());
            let server = Server::new(name, ServerSource::Saved(None), ServerState::Ready(listing.clone()));
            changed.add_server(Server { connector, ..server });
        }
        changed
    }

    /// Each change in a few words.
    pub fn labels(&self) -> Vec<String> {
        let capabilities = self
            .capabilities
            .stated()
            .map(|(name, value)| format!("{name}={value}"));
        (self.words().into_iter())
            .chain(self.release.iter().map(|version| format!("Codex {version}")))
            .chain(capabilities)
            .chain(self.guardian.map(|value| format!("guardian={value}")))
            .chain(self.exposures.iter().map(|(id, exposure)| format!("{id}={exposure}")))
            .chain(self.lists.keys().map(|name| format!("another list for {name}")))
            .collect()
    }

    fn words(&self) -> Vec<String> {
        self.settings
            .iter()
            .map(|(key, value)| format!("{key}={value}"))
            .collect()
    }
}

impl Plan {
    /// Whether this model finds tools in that way.
    pub fn has(&self, way: Way) -> bool {
        way.is_open(&self.config)
    }

    /// Whether a what-if can force this tool's exposure. The request's own machinery has none to speak of.
    pub fn takes_exposure(&self, tool: &Tool) -> bool {
        let is_runner = tool.is_builtin() && ["exec", "wait"].iter().any(|name| tool.name.is(FUNCTIONS, name));
        !is_runner && !matches!(tool.kind, ToolKind::Search(_) | ToolKind::Hosted)
    }

    /// The way to show first.
    pub fn way(&self) -> Way {
        if self.has(Way::Filter) && !self.has(Way::Search) {
            Way::Filter
        } else {
            Way::Search
        }
    }

    /// The smallest switch of model that opens `way`, on top of the what-if `base` that this plan already has.
    pub fn switch_to(&self, way: Way, base: &WhatIf) -> WhatIf {
        let fits = |model: &&Model| match way {
            Way::Search => model.supports_search_tool && model.tool_mode != Some(Mode::CodeModeOnly),
            Way::Filter => model.tool_mode.is_some_and(Mode::runs_scripts),
        };
        let best = |models: &[Model]| {
            let best = models
                .iter()
                .filter(fits)
                .min_by_key(|model| (model.visibility != "list", model.priority));
            best.map(|model| format!("model={}", model.slug))
        };
        let own = best(&self.config.model.catalog.models);
        let mut switched = WhatIf {
            bundled_catalog: base.bundled_catalog || own.is_none(),
            ..base.clone()
        }
        .with(own.or_else(|| best(&self.setup.release.models)).as_slice());
        if way == Way::Search {
            if self.config.settings.feature(Feature::CodeModeOnly).value {
                switched = switched.with(&["features.code_mode_only=false"]);
            }
            let forced = self.setup.capabilities;
            let lifted = |value: Option<bool>| (value == Some(false)).then_some(true);
            let (supports_search_tool, namespace_tools) =
                (lifted(forced.supports_search_tool), lifted(forced.namespace_tools));
            switched.capabilities = Capabilities {
                supports_search_tool,
                namespace_tools,
                ..Capabilities::default()
            }
            .over(base.capabilities);
        }
        switched
    }

    /// This plan if its model has `way`, or else the what-if on a model that has. The flag tells which.
    pub fn for_way(self: &Arc<Self>, way: Way) -> (Arc<Self>, bool) {
        if self.has(way) {
            return (self.clone(), false);
        }
        let setup = self.switch_to(way, &WhatIf::default()).apply(&self.setup);
        (Arc::new(Self::following(setup, Some(self))), true)
    }
}
