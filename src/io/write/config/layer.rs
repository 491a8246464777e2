//! Which config file a setting belongs in.

use std::path::Path;

use serde_json::Value;

use super::Assignment;
use crate::analysis::what_if::settings_change::{Twin, dotted};
use crate::engine::config::{HTTP_KEYS, LayerUse, STDIO_KEYS, may_set};
use crate::engine::input::{Layer, LayerKind, Problem};
use crate::engine::plan::Plan;

/// A twin has the keys of its original, approvals included, apart from these.
const NOT_FOR_TWINS: [&str; 4] = [
    "enabled_tools",
    "disabled_tools",
    "omit_tools_from",
    "tool_input_schema_max_bytes",
];

/// The layer that has the last word on the setting; or else the one that defines its server; or else the user's own.
pub(super) fn home_of<'a>(plan: &'a Plan, path: &[&str]) -> Result<(&'a Layer, &'a Path), Problem> {
    let key = dotted(path);
    // A project cannot vouch for itself.
    let fits = |layer: &Layer| {
        may_set(layer.kind, path[0], plan.config.behaviour) && (layer.kind, path[0]) != (LayerKind::Project, "projects")
    };
    let layers = || real_layers(plan).filter(|layer| fits(layer));
    let having =
        |length: usize| layers().rfind(|layer| layer.table().is_some_and(|table| table.get(&path[..length]).is_some()));
    // A feature's boolean and its table replace each other, so the last word on either counts.
    if let Some(last) =
        having(if path[0] == "features" { 2 } else { path.len() }).filter(|layer| layer.kind > LayerKind::System)
    {
        let refusal = || {
            Problem::new(
                last.label(),
                format!("has the last word on `{key}`, and toolscope cannot change it there"),
            )
        };
        return writable(last).ok_or_else(refusal);
    }
    let first_of = |kinds: &[LayerKind]| layers().filter(|layer| kinds.contains(&layer.kind)).find_map(writable);
    let named = || first_of(&[LayerKind::Registry, LayerKind::File]);
    let server = plan
        .server(path.get(1).unwrap_or(&""))
        .filter(|_| path[0] == "mcp_servers");
    let home = match server.map(|server| having(2).filter(|_| server.config.launch.is_some())) {
        // Codex refuses a table for a server that no config defines, so a saved list takes settings only here.
        Some(None) => first_of(&[LayerKind::Registry]),
        Some(Some(defining)) if defining.kind == LayerKind::System => first_of(&[LayerKind::User]),
        Some(Some(defining)) => writable(defining),
        None => first_of(&[LayerKind::User]).or_else(named),
    };
    home.ok_or_else(|| {
        Problem::new(
            key,
            "belongs in a config file that is not open here: copy the TOML into yours",
        )
    })
}

/// Beside the original, so that its secrets go to no other file.
pub(super) fn home_of_twin<'a>(plan: &'a Plan, twin: &Twin) -> Result<(&'a Layer, &'a Path), Problem> {
    let starts = |key| STDIO_KEYS.contains(&key) || HTTP_KEYS.contains(&key);
    let starts_it = |layer: &&'a Layer| server_keys(layer, &twin.of).any(|(key, _)| starts(key));
    let mut layers = real_layers(plan).filter(starts_it);
    let only = layers.next().filter(|_| layers.next().is_none()).and_then(writable);
    only.ok_or_else(|| {
        Problem::new(
            &twin.of,
            "is not defined in one config file that is open here: copy the TOML into yours",
        )
    })
}

pub(super) fn copied_for<'a>(plan: &'a Plan, twin: &'a Twin) -> impl Iterator<Item = Assignment<'a>> {
    let keys = real_layers(plan).flat_map(|layer| server_keys(layer, &twin.of));
    keys.map(|(key, value)| Assignment {
        path: vec!["mcp_servers", &twin.name, key],
        value,
        is_secret: true,
    })
}

fn server_keys<'a>(layer: &'a Layer, server: &str) -> impl Iterator<Item = (&'a str, &'a Value)> + use<'a> {
    let table = layer
        .table()
        .and_then(|table| table.get(&["mcp_servers", server])?.as_object());
    table
        .into_iter()
        .flatten()
        .map(|(key, value)| (key.as_str(), value))
        .filter(|(key, _)| !NOT_FOR_TWINS.contains(key))
}

/// Lowest first. The user's own file counts even before it exists.
fn real_layers(plan: &Plan) -> impl DoubleEndedIterator<Item = &Layer> {
    let counts = |used: &&LayerUse| used.counts() || used.layer.kind == LayerKind::User;
    let layers = plan.config.layers.iter().filter(counts).map(|used| &*used.layer);
    layers.filter(|layer| !matches!(layer.kind, LayerKind::Assumed | LayerKind::Plugin | LayerKind::WhatIf))
}

fn writable(layer: &Layer) -> Option<(&Layer, &Path)> {
    use LayerKind::{File, Profile, Project, Registry, User};
    let file = layer
        .file
        .as_deref()
        .filter(|file| file.extension() == Some("toml".as_ref()))?;
    (layer.kind == User || (matches!(layer.kind, Profile | Project | File | Registry) && file.is_file()))
        .then_some((layer, file))
}
