//! Says how a measured profile differs from the shipped one that it started from.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use crate::engine::input::SettingsTable;
use crate::engine::release::{Model, Release};
use crate::engine::text::some_of;
use crate::engine::wire::WireName;

const MAX_NAMES: usize = 6;

#[derive(Debug, PartialEq, Serialize)]
pub struct ProfileChange {
    /// A dotted key of the profile.
    pub key: String,
    pub change: String,
}

pub fn changes(base: &Release, measured: &Release) -> Vec<ProfileChange> {
    let mut changes = Vec::new();
    let (old, new) = (stated_keys(base), stated_keys(measured));
    for table in ["behaviour", "history", "defaults"] {
        let old_values = members(old.get(&[table]));
        let new_values = members(new.get(&[table]));
        let old_keys = old_values.keys().filter(|key| !new_values.contains_key(*key));
        for key in new_values.keys().chain(old_keys) {
            let (old, new) = (old_values.get(key), new_values.get(key));
            let change = match new {
                _ if old == new => continue,
                Some(Value::Array(_)) => compare(&members(old), &members(new)),
                Some(value) => value.to_string(),
                None => "none".to_owned(),
            };
            changes.push(ProfileChange { key: format!("{table}.{key}"), change });
        }
    }

    for (key, change) in [
        ("builtins", compare(&tools(base), &tools(measured))),
        ("models", compare(&models(base), &models(measured))),
        ("providers", compare(&providers(base), &providers(measured))),
        ("features", compare(&features(base), &features(measured))),
    ] {
        if !change.is_empty() {
            changes.push(ProfileChange { key: key.to_owned(), change });
        }
    }
    changes
}

/// The keys of a profile as they are written.
pub fn stated_keys(release: &Release) -> SettingsTable {
    SettingsTable::from_toml(&release.version, &release.text).unwrap_or_default()
}

type Named = BTreeMap<String, Value>;

/// Such as `new: a, b; gone: c`. It is empty if the two are the same.
fn compare(old: &Named, new: &Named) -> String {
    let added: Vec<&String> = new.keys().filter(|name| !old.contains_key(*name)).collect();
    let removed: Vec<&String> = old.keys().filter(|name| !new.contains_key(*name)).collect();
    let changed: Vec<&String> = new
        .keys()
        .filter(|name| old.get(*name).is_some_and(|old| *old != new[*name]))
        .collect();

    let mut parts = Vec::new();
    for (label, names) in [("new", added), ("gone", removed), ("changed", changed)] {
        if !names.is_empty() {
            parts.push(format!("{label}: {}", some_of(&names, MAX_NAMES)));
        }
    }
    parts.join("; ")
}

/// The entries of a table, or the strings of a list.
fn members(value: Option<&Value>) -> Named {
    match value {
        Some(Value::Object(table)) => table.clone().into_iter().collect(),
        Some(Value::Array(names)) => names
            .iter()
            .filter_map(Value::as_str)
            .map(|name| (name.into(), Value::Null))
            .collect(),
        _ => Named::new(),
    }
}

fn tools(release: &Release) -> Named {
    let mut tools = Named::new();
    for group in &release.builtins {
        for tool in &group.tools {
            tools.insert(
                WireName::new(group.namespace(), &tool.name).to_string(),
                json!([group.rules, tool]),
            );
        }
    }
    for (_, name, tool) in release.harness.tools() {
        tools.insert(name.to_string(), json!(tool));
    }
    tools
}

/// A new model moves all the others down the list, which is no change to them.
fn models(release: &Release) -> Named {
    let facts = |model: &Model| (model.slug.clone(), json!(Model { priority: 0, ..model.clone() }));
    release.models.iter().map(facts).collect()
}

fn providers(release: &Release) -> Named {
    release
        .providers
        .iter()
        .map(|provider| (provider.id.clone(), json!(provider)))
        .collect()
}

fn features(release: &Release) -> Named {
    let features = &release.features;
    let names = features.on.iter().chain(&features.off);
    names
        .map(|name| (name.clone(), features.on.contains(name).into()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_names_the_key_and_what_it_is_now() {
        let [oldest, next, ..] = Release::known() else {
            panic!("there are several profiles");
        };
        let found = changes(oldest, next);
        let of = |key| &found.iter().find(|change| change.key == key).unwrap().change;
        assert_eq!(of("behaviour.keeps_min_items"), "true");
        assert_eq!(of("behaviour.reserved_functions"), "new: exec_command");
        assert!(of("builtins").contains("functions.shell_command"), "{found:?}");
        assert_eq!(changes(next, next), []);
    }
}
