//! The configs under which Codex's own tools are watched.
//!
//! There are two anchors, one with Codex's defaults and one with every switch on. Most other scenarios differ from an
//! anchor in one thing, so that a change in the tools has one cause.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::lab::PROVIDER;
use crate::engine::config::ACTOR_HEADER;
use crate::engine::input::{Layer, LayerKind, SettingsTable, Setup};
use crate::engine::release::{AgentsVersion, Catalog, Features, Modalities, Mode, Model, Need, Release};

/// The name of a scenario's one server.
pub const SERVER: &str = "probe";
const AGENTS_VERSIONS: [AgentsVersion; 3] = [AgentsVersion::Disabled, AgentsVersion::V1, AgentsVersion::V2];

#[derive(Clone, PartialEq)]
pub struct Scenario {
    pub model: Model,
    /// The boolean settings, by dotted key.
    pub switches: BTreeMap<String, bool>,
    pub has_server: bool,
    /// Whether the provider lets the user make images.
    pub has_image_access: bool,
}

/// The things that may decide whether Codex has a tool, besides those that every model has.
pub struct Knobs {
    /// The dotted keys of boolean settings.
    pub switches: IndexSet<String>,
    /// The names that a model may list among its experimental tools.
    pub extras: IndexSet<String>,
}

impl Knobs {
    /// Those that some shipped profile or some model of this catalog names.
    pub fn familiar(features: &Features, catalog: &Catalog) -> Self {
        let mut switches = IndexSet::new();
        let mut extras = IndexSet::new();
        for release in Release::known() {
            switches.extend(release.defaults.keys().cloned());
            let rules = release.builtins.iter().flat_map(|group| &group.rules);
            for need in rules.flat_map(|rule| &rule.needs) {
                match need {
                    Need::On(key) | Need::Off(key) => switches.extend([key.clone()]),
                    Need::Extra(names) => extras.extend(names.iter().cloned()),
                    _ => {}
                }
            }
        }
        switches.retain(|key| feature_of(key).is_none_or(|name| features.default_of(name).is_some()));
        for model in &catalog.models {
            extras.extend(model.experimental_supported_tools.iter().cloned());
        }
        Self { switches, extras }
    }

    /// Every need that a rule could be made of. Those that say more come later, and are preferred.
    pub fn needs(&self) -> Vec<Need> {
        let mut needs: Vec<Need> = self.switches.iter().cloned().map(Need::Off).collect();
        needs.extend(self.switches.iter().cloned().map(Need::On));
        needs.extend(self.extras.iter().map(|name| Need::Extra(vec![name.clone()])));
        needs.extend([Need::ImageAccess, Need::ImageInput]);
        needs.extend(Mode::ALL.iter().copied().map(Need::Mode));
        needs.extend(AGENTS_VERSIONS.map(Need::Agents));
        needs.extend([
            Need::Nestable,
            Need::Search,
            Need::Shell,
            Need::ApplyPatch,
            Need::AnyServer,
        ]);
        needs
    }
}

/// The feature that a key such as `features.NAME` or `features.NAME.OPTION` belongs to.
pub fn feature_of(key: &str) -> Option<&str> {
    key.strip_prefix("features.")?.split('.').next()
}

/// The default of a key, if it is a feature flag.
pub fn flag_default(key: &str, features: &Features) -> Option<bool> {
    features.default_of(key.strip_prefix("features.")?)
}

impl Scenario {
    /// Plain code mode with tool search is where every exposure looks different.
    pub fn with_defaults(template: &Model) -> Self {
        let model = Model {
            supports_search_tool: true,
            use_responses_lite: false,
            tool_mode: Some(Mode::CodeMode),
            multi_agent_version: Some(AgentsVersion::V1),
            experimental_supported_tools: Vec::new(),
            ..template.clone()
        };
        Self {
            model,
            switches: BTreeMap::new(),
            has_server: false,
            has_image_access: false,
        }
    }

    pub fn with_everything(template: &Model, knobs: &Knobs) -> Self {
        let mut scenario = Self::with_defaults(template);
        scenario.model.multi_agent_version = Some(AgentsVersion::V2);
        scenario.model.experimental_supported_tools = knobs.extras.iter().cloned().collect();
        scenario.switches = knobs.switches.iter().map(|key| (key.clone(), true)).collect();
        scenario.has_server = true;
        scenario.has_image_access = true;
        scenario
    }

    pub fn changed(&self, change: impl FnOnce(&mut Self)) -> Self {
        let mut changed = self.clone();
        change(&mut changed);
        changed
    }

    /// This scenario with a switch the other way. One whose value is not known is turned on.
    pub fn flipped(&self, key: &str, features: &Features) -> Self {
        let is_on = self.switches.get(key).copied().or(flag_default(key, features));
        self.changed(|scenario| {
            scenario.switches.insert(key.to_owned(), is_on != Some(true));
        })
    }

    /// This scenario in each mode, with tool search and without. It includes the scenario itself.
    pub fn in_every_mode(&self) -> Vec<Self> {
        let mut scenarios = Vec::new();
        for searches in [true, false] {
            for &mode in Mode::ALL {
                scenarios.push(self.changed(|scenario| {
                    scenario.model.supports_search_tool = searches;
                    scenario.model.tool_mode = Some(mode);
                }));
            }
        }
        scenarios
    }

    /// The scenarios that differ from this one in one thing other than the mode and tool search.
    pub fn neighbours(&self, knobs: &Knobs, features: &Features) -> Vec<Self> {
        let mut scenarios: Vec<Self> = knobs.switches.iter().map(|key| self.flipped(key, features)).collect();
        for name in &knobs.extras {
            scenarios.push(self.changed(|scenario| toggle(&mut scenario.model.experimental_supported_tools, name)));
        }
        for version in AGENTS_VERSIONS {
            scenarios.push(self.changed(|scenario| scenario.model.multi_agent_version = Some(version)));
        }
        scenarios.push(self.changed(|scenario| scenario.model.shell_type = Some("disabled".into())));
        scenarios.push(self.changed(|scenario| scenario.model.apply_patch_tool_type = None));
        scenarios.push(self.changed(|scenario| scenario.has_server = !scenario.has_server));
        scenarios.push(self.changed(|scenario| scenario.has_image_access = !scenario.has_image_access));
        scenarios.push(self.changed(|scenario| scenario.model.input_modalities = Modalities::TextOnly));
        scenarios
    }

    /// The settings, with this table for the server.
    pub fn settings(&self, model_name: &str, server: &Value) -> SettingsTable {
        let mut settings = SettingsTable::default();
        settings.set(&["model"], model_name.into());
        settings.set(&["model_provider"], PROVIDER.into());
        settings.set(
            &["model_providers", PROVIDER],
            json!({"name": PROVIDER, "supports_standalone_web_search": true}),
        );
        if self.has_image_access {
            settings.set(
                &["model_providers", PROVIDER, "http_headers", ACTOR_HEADER],
                "made-up".into(),
            );
        }
        // The keys are sorted, so `features.x` is set before `features.x.option`. The flag then has to become a table.
        for (key, &is_on) in &self.switches {
            let path: Vec<&str> = key.split('.').collect();
            let parent = &path[..path.len() - 1];
            if let Some(&Value::Bool(enabled)) = settings.get(parent) {
                settings.set(parent, json!({"enabled": enabled}));
            }
            settings.set(&path, is_on.into());
        }
        if self.has_server {
            settings.set(&["mcp_servers", SERVER], server.clone());
        }
        settings
    }

    /// This scenario under a release, for the engine.
    pub fn setup(&self, release: &'static Release) -> Setup {
        let settings = self.settings(&self.model.slug, &json!({"command": SERVER}));
        let mut setup = Setup::new(release);
        setup.catalogs.chosen = Some(Ok(Arc::new(Catalog { models: vec![self.model.clone()] })));
        setup.layers.push(Arc::new(Layer::new(LayerKind::User, None, settings)));
        setup
    }
}

fn toggle(names: &mut Vec<String>, name: &str) {
    if names.iter().any(|other| other == name) {
        names.retain(|other| other != name);
    } else {
        names.push(name.to_owned());
    }
}
