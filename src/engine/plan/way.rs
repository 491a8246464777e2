//! The ways in which a model finds tools, and the what-if that gives a plan a way that its model lacks.

use std::sync::Arc;

use super::mount::SearchOffer;
use super::{Plan, WhatIf};
use crate::engine::release::{Feature, Mode, Model};

/// How a model finds a tool that the request does not show it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    /// It calls `tool_search`, which ranks with BM25.
    Search,
    /// It runs a script that filters `ALL_TOOLS`.
    Filter,
}

impl Way {
    pub fn other(self) -> Self {
        match self {
            Self::Search => Self::Filter,
            Self::Filter => Self::Search,
        }
    }

    /// Whether the model writes a pattern, and gets every match without a rank.
    pub fn uses_pattern(self) -> bool {
        match self {
            Self::Search => false,
            Self::Filter => true,
        }
    }

    /// The name of one look in this way.
    pub fn word(self) -> &'static str {
        match self {
            Self::Search => "search",
            Self::Filter => "filter",
        }
    }

    fn is_offered_by(self, model: &Model) -> bool {
        match self {
            Self::Search => model.supports_search_tool && model.tool_mode != Some(Mode::CodeModeOnly),
            Self::Filter => model.tool_mode.is_some_and(Mode::runs_scripts),
        }
    }

    /// The model with this way that Codex's model picker would show first.
    fn best_model(self, models: &[Model]) -> Option<&Model> {
        models
            .iter()
            .filter(|model| self.is_offered_by(model))
            .min_by_key(|model| (model.visibility != "list", model.priority))
    }
}

impl Plan {
    /// Whether this plan's model finds tools in that way.
    pub fn has(&self, way: Way) -> bool {
        match way {
            Way::Search => {
                let offer = SearchOffer::possible(&self.config);
                offer.listed || offer.nested
            }
            Way::Filter => self.config.mode.value.runs_scripts(),
        }
    }

    /// The way to show first.
    pub fn way(&self) -> Way {
        if self.has(Way::Filter) && !self.has(Way::Search) {
            Way::Filter
        } else {
            Way::Search
        }
    }

    /// Builds what this way needs ahead of time, so that the first query is as quick as the others.
    pub fn prepare(&self, way: Way) {
        self.positions_by_id();
        match way {
            Way::Search => {
                self.corpus.index();
            }
            Way::Filter => {
                rayon::join(|| self.corpus.index(), || self.all_tools());
            }
        }
    }

    /// Extends `base`, the what-if that this plan already has, by the smallest change of model that offers `way`.
    pub fn switch_to(&self, way: Way, base: &WhatIf) -> WhatIf {
        let mut switched = base.clone();
        let mut model = way.best_model(&self.config.model.catalog.models);
        if model.is_none() {
            switched.bundled_catalog = true;
            model = way.best_model(&self.setup.release.models);
        }
        if let Some(model) = model {
            switched = switched.with(&[format!("model={}", model.slug)]);
        }
        match way {
            Way::Search => self.unblock_search(switched),
            Way::Filter => switched,
        }
    }

    /// Undoes the settings that take the search away from any model.
    fn unblock_search(&self, mut what_if: WhatIf) -> WhatIf {
        if self.config.settings.feature(Feature::CodeModeOnly).value {
            what_if = what_if.with(&["features.code_mode_only=false"]);
        }
        let forced = self.setup.capabilities;
        if forced.supports_search_tool == Some(false) {
            what_if.capabilities.supports_search_tool = Some(true);
        }
        if forced.namespace_tools == Some(false) {
            what_if.capabilities.namespace_tools = Some(true);
        }
        what_if
    }

    /// Returns this plan if its model has `way`, or else a plan for a model that has it. The flag is true if the model
    /// was switched.
    pub fn for_way(self: &Arc<Self>, way: Way) -> (Arc<Self>, bool) {
        match self.switched_for(way) {
            Some(switched) => (Arc::new(switched), true),
            None => (self.clone(), false),
        }
    }

    /// A plan for a model that has `way`, or `None` if this plan's model has it.
    pub fn switched_for(&self, way: Way) -> Option<Self> {
        if self.has(way) {
            return None;
        }
        let setup = self.switch_to(way, &WhatIf::default()).apply(&self.setup);
        Some(Self::following(setup, Some(self)))
    }
}
