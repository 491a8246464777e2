//! The merged layers, and typed reads from them.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{Origin, Place, Setting};
use crate::engine::input::{Layer, LayerKind, Problem, SettingsTable, Setup};
use crate::engine::release::{Feature, Features};

/// Older names of feature flags, each with its current name.
pub const FEATURE_ALIASES: [(&str, &str); 2] = [("collab", "multi_agent"), ("web_search", "web_search_request")];

pub struct Settings {
    merged: SettingsTable,
    /// Each layer with what it contributes, lowest first.
    layers: Vec<(Arc<Layer>, SettingsTable)>,
    features: Features,
    defaults: &'static BTreeMap<String, bool>,
}

impl Settings {
    pub(super) fn merge(setup: &Setup, layers: Vec<(Arc<Layer>, SettingsTable)>) -> Self {
        let mut merged = Map::new();
        for (_, table) in &layers {
            merge_into(&mut merged, &table.values);
        }
        Self {
            merged: merged.into(),
            layers,
            features: setup.features().clone(),
            defaults: &setup.release.defaults,
        }
    }

    /// The merged values. They may hold secrets.
    pub fn table(&self) -> &SettingsTable {
        &self.merged
    }

    /// The keys of the table at `path`, in the order of the files.
    pub fn keys<S: AsRef<str>>(&self, path: &[S]) -> Vec<String> {
        self.merged
            .get(path)
            .and_then(Value::as_object)
            .into_iter()
            .flat_map(Map::keys)
            .cloned()
            .collect()
    }

    /// The kinds of the layers that set `path`, lowest first.
    pub fn set_by<'a, S: AsRef<str>>(&'a self, path: &'a [S]) -> impl Iterator<Item = LayerKind> + 'a {
        self.layers
            .iter()
            .filter(|(_, table)| table.get(path).is_some())
            .map(|(layer, _)| layer.kind)
    }

    /// The value at `path` and the layer that has the last word on it.
    pub fn origin<S: AsRef<str>>(&self, path: &[S]) -> Option<Origin> {
        let value = self.merged.get(path)?;
        let (layer, _) = self.layers.iter().rfind(|(_, table)| table.get(path).is_some())?;
        let shown = if value.is_object() { Value::Null } else { value.clone() };
        Some(Origin::new(path, shown, place(layer, path)))
    }

    /// Where the table at `path` is first defined.
    pub fn definition<S: AsRef<str>>(&self, path: &[S]) -> Option<Origin> {
        let (layer, _) = self.layers.iter().find(|(_, table)| table.get(path).is_some())?;
        Some(Origin::new(path, Value::Null, place(layer, path)))
    }

    /// The value at `path`, if it is set and has the right type.
    pub fn get<T: DeserializeOwned, S: AsRef<str>>(&self, path: &[S]) -> Option<Setting<T>> {
        Some(self.origin(path)?.gives(T::deserialize(self.merged.get(path)?).ok()?))
    }

    /// A boolean setting by its dotted key, with this release's default.
    pub fn switch(&self, key: &str) -> Setting<bool> {
        match key.split('.').collect::<Vec<_>>()[..] {
            ["features", name] => self.feature_named(name),
            ref path => self
                .get(path)
                .unwrap_or_else(|| default(path, self.defaults.get(key) == Some(&true))),
        }
    }

    /// A feature flag: a boolean, or a table with `enabled`. One that the release lacks is off, whatever is set.
    pub fn feature(&self, feature: Feature) -> Setting<bool> {
        self.feature_named(feature.name())
    }

    /// The same, for a name that comes from data.
    pub fn feature_named(&self, name: &str) -> Setting<bool> {
        let aliases = FEATURE_ALIASES
            .iter()
            .filter(|(_, current)| *current == name)
            .map(|(alias, _)| *alias);
        let stated = std::iter::once(name).chain(aliases).find_map(|name| {
            self.get(&["features", name])
                .or_else(|| self.get(&["features", name, "enabled"]))
        });
        match (self.features.default_of(name), stated) {
            (Some(_), Some(stated)) => stated,
            (known, _) => default(&["features", name], known == Some(true)),
        }
    }
}

/// Reads settings and notes each that would make Codex refuse to start.
pub(super) struct SettingsReader<'a> {
    pub settings: &'a Settings,
    pub refusals: Vec<Problem>,
}

impl<'a> SettingsReader<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Self { settings, refusals: Vec::new() }
    }

    pub fn read<T: DeserializeOwned, S: AsRef<str>>(&mut self, path: &[S], must_be: &str) -> Option<Setting<T>> {
        let setting = self.settings.get(path);
        if setting.is_none() {
            self.refuse(path, &format!("must be {must_be}"));
        }
        setting
    }

    /// Refuses the key at `path`, if it is set. The value is not quoted, since it may be a secret.
    pub fn refuse<S: AsRef<str>>(&mut self, path: &[S], complaint: &str) {
        if let Some(origin) = self.settings.origin(path) {
            let message = format!("`{}` {complaint}", origin.key());
            self.refusals.push(match &origin.place {
                Place::Layer { file: Some(file), line, .. } => Problem::in_file(file, message).on_line(*line),
                place => Problem::new(place.to_string(), message),
            });
        }
    }
}

pub(super) fn default(path: &[&str], value: bool) -> Setting<bool> {
    Origin::new(path, value, Place::Default).gives(value)
}

pub(super) fn place<S: AsRef<str>>(layer: &Layer, path: &[S]) -> Place {
    Place::Layer {
        kind: layer.kind,
        file: layer.file.clone(),
        line: layer.table().and_then(|table| table.line(path)),
    }
}

/// Tables merge key by key at every depth; anything else is replaced.
fn merge_into(base: &mut Map<String, Value>, over: &Map<String, Value>) {
    for (key, value) in over {
        match (base.get_mut(key), value) {
            (Some(Value::Object(base)), Value::Object(over)) => merge_into(base, over),
            _ => drop(base.insert(key.clone(), value.clone())),
        }
    }
}
