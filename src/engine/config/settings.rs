//! The merged layers, and typed reads from them.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::origin::{Origin, Place, Setting};
use crate::engine::input::{Layer, LayerKind, SettingsTable, Setup};
use crate::engine::release::{Feature, Features};

/// Older names of feature flags, each with its current name.
pub const FEATURE_ALIASES: [(&str, &str); 4] = [
    ("collab", "multi_agent"),
    ("connectors", "apps"),
    ("imagegenext", "image_generation"),
    ("web_search", "web_search_request"),
];

/// The settings in force. Each value can be traced to the layer that set it.
pub struct Settings {
    merged: SettingsTable,
    /// The lowest layer comes first.
    contributions: Vec<Contribution>,
    features: Features,
    defaults: &'static BTreeMap<String, bool>,
}

/// A layer, with those of its settings that Codex reads.
pub(super) struct Contribution {
    pub layer: Arc<Layer>,
    pub table: SettingsTable,
}

impl Settings {
    pub(super) fn merge(setup: &Setup, contributions: Vec<Contribution>) -> Self {
        let mut merged = Map::new();
        for contribution in &contributions {
            merge_into(&mut merged, &contribution.table.values);
        }
        Self {
            merged: merged.into(),
            contributions,
            features: setup.features().clone(),
            defaults: &setup.release.defaults,
        }
    }

    /// The merged values. They may hold secrets.
    pub fn table(&self) -> &SettingsTable {
        &self.merged
    }

    pub fn is_set<S: AsRef<str>>(&self, path: &[S]) -> bool {
        self.merged.get(path).is_some()
    }

    /// The keys of the table at `path`, in the order of the files.
    pub fn keys<S: AsRef<str>>(&self, path: &[S]) -> Vec<String> {
        match self.merged.get(path) {
            Some(Value::Object(table)) => table.keys().cloned().collect(),
            _ => Vec::new(),
        }
    }

    /// The layers that set `path`, lowest first.
    fn layers_setting<'a, S: AsRef<str>>(&'a self, path: &'a [S]) -> impl DoubleEndedIterator<Item = &'a Layer> {
        self.contributions
            .iter()
            .filter(|contribution| contribution.table.get(path).is_some())
            .map(|contribution| &*contribution.layer)
    }

    /// The kinds of the layers that set `path`, lowest first.
    pub fn set_by<'a, S: AsRef<str>>(&'a self, path: &'a [S]) -> impl Iterator<Item = LayerKind> + 'a {
        self.layers_setting(path).map(|layer| layer.kind)
    }

    /// The value at `path`, and the highest layer that sets it.
    pub fn origin<S: AsRef<str>>(&self, path: &[S]) -> Option<Origin> {
        let value = self.merged.get(path)?;
        let layer = self.layers_setting(path).next_back()?;
        // An origin never shows a table, so there is no need to copy one.
        let shown = if value.is_object() { Value::Null } else { value.clone() };
        Some(Origin::new(path, shown, Place::in_layer(layer, path)))
    }

    /// Where the table at `path` is first defined.
    pub fn definition<S: AsRef<str>>(&self, path: &[S]) -> Option<Origin> {
        let layer = self.layers_setting(path).next()?;
        Some(Origin::new(path, Value::Null, Place::in_layer(layer, path)))
    }

    /// The value at `path`, if it is set and has the right type.
    pub fn get<T: DeserializeOwned, S: AsRef<str>>(&self, path: &[S]) -> Option<Setting<T>> {
        let value = T::deserialize(self.merged.get(path)?).ok()?;
        let origin = self.origin(path)?;
        Some(Setting { value, origin })
    }

    /// A boolean setting by its dotted key. If nothing sets it, it has this release's default.
    pub fn switch(&self, key: &str) -> Setting<bool> {
        let path: Vec<&str> = key.split('.').collect();
        if let ["features", name] = path[..] {
            return self.feature_named(name);
        }
        match self.get(&path) {
            Some(stated) => stated,
            None => Setting::by_default(&path, self.defaults.get(key) == Some(&true)),
        }
    }

    /// A feature flag. A flag that the release lacks is off, whatever the config says.
    pub fn feature(&self, feature: Feature) -> Setting<bool> {
        self.feature_named(feature.name())
    }

    /// Like [`Self::feature`], for a name that comes from data.
    pub fn feature_named(&self, name: &str) -> Setting<bool> {
        let path = ["features", name];
        let Some(default) = self.features.default_of(name) else {
            return Setting::by_default(&path, false);
        };

        if let Some(stated) = self.stated_feature(name) {
            return stated;
        }
        for (alias, current_name) in FEATURE_ALIASES {
            if current_name == name
                && let Some(stated) = self.stated_feature(alias)
            {
                return stated;
            }
        }
        Setting::by_default(&path, default)
    }

    /// A config states a flag either as a boolean, or as a table of options with the key `enabled`.
    fn stated_feature(&self, name: &str) -> Option<Setting<bool>> {
        self.get(&["features", name])
            .or_else(|| self.get(&["features", name, "enabled"]))
    }
}

/// Tables merge key by key at every depth. Any other value, an array too, is replaced.
fn merge_into(base: &mut Map<String, Value>, higher: &Map<String, Value>) {
    for (key, value) in higher {
        if let Value::Object(higher_table) = value
            && let Some(Value::Object(base_table)) = base.get_mut(key)
        {
            merge_into(base_table, higher_table);
        } else {
            base.insert(key.clone(), value.clone());
        }
    }
}
