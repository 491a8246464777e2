//! Chooses the config file that a setting belongs in.

use std::path::Path;

use serde_json::{Map, Value};

use super::assignment::Assignment;
use crate::analysis::what_if::settings_change::{Twin, dotted};
use crate::engine::config::{HTTP_KEYS, STDIO_KEYS, may_set};
use crate::engine::input::{Layer, LayerKind, Problem};
use crate::engine::plan::Plan;

/// A twin gets all the keys of its original, approvals included, apart from these.
const NOT_FOR_TWINS: [&str; 4] = [
    "enabled_tools",
    "disabled_tools",
    "omit_tools_from",
    "tool_input_schema_max_bytes",
];

/// A layer whose file toolscope may edit.
#[derive(Clone, Copy)]
pub struct WritableLayer<'a> {
    pub layer: &'a Layer,
    pub file: &'a Path,
}

impl<'a> WritableLayer<'a> {
    fn new(layer: &'a Layer) -> Option<Self> {
        let file = layer.file.as_deref()?;
        let is_writable = match layer.kind {
            // The user's own config is made if it does not exist.
            LayerKind::User => true,
            LayerKind::Profile | LayerKind::Project | LayerKind::File | LayerKind::Registry => file.is_file(),
            _ => false,
        };
        if !is_writable || file.extension()? != "toml" {
            return None;
        }
        Some(Self { layer, file })
    }
}

/// The layer for a setting. That is the highest one that sets it already, or else the one that defines its server, or
/// else the user's own.
pub fn for_setting<'a>(plan: &'a Plan, path: &[&str]) -> Result<WritableLayer<'a>, Problem> {
    let key = dotted(path);
    let mut layers = real_layers(plan);
    layers.retain(|layer| may_hold(plan, layer, path[0]));

    // A feature's boolean and its table replace each other, so a layer that has either one decides.
    let deciding_path = match path {
        ["features", _, ..] => &path[..2],
        _ => path,
    };
    if let Some(deciding) = highest_with(&layers, deciding_path)
        && deciding.kind > LayerKind::System
    {
        let refusal = format!("has the last word on `{key}`, and toolscope cannot change it there");
        return WritableLayer::new(deciding).ok_or_else(|| Problem::new(deciding.label(), refusal));
    }

    let refusal = "belongs in a config file that is not open here: copy the TOML into yours";
    for_new_setting(plan, &layers, path).ok_or_else(|| Problem::new(key, refusal))
}

/// The layer for a setting that no layer above the system's has.
fn for_new_setting<'a>(plan: &Plan, layers: &[&'a Layer], path: &[&str]) -> Option<WritableLayer<'a>> {
    let users_own = lowest_writable(layers, &[LayerKind::User]);
    let server = match path {
        ["mcp_servers", name, ..] => plan.server(name),
        _ => None,
    };
    let Some(server) = server else {
        return users_own.or_else(|| lowest_writable(layers, &[LayerKind::Registry, LayerKind::File]));
    };

    match highest_with(layers, &path[..2]) {
        Some(defining) if server.config.launch.is_some() => match defining.kind {
            LayerKind::System => users_own,
            _ => WritableLayer::new(defining),
        },
        // Codex refuses a table for a server that no config defines, so only a registry file can have settings for
        // a saved list.
        _ => lowest_writable(layers, &[LayerKind::Registry]),
    }
}

/// The layer for a twin. It goes beside its original, so that the original's secrets get into no other file.
pub fn for_twin<'a>(plan: &'a Plan, twin: &Twin) -> Result<WritableLayer<'a>, Problem> {
    let mut defining = real_layers(plan);
    defining.retain(|layer| says_how_to_start(layer, &twin.of));
    if let [only] = defining[..]
        && let Some(writable) = WritableLayer::new(only)
    {
        return Ok(writable);
    }
    Err(Problem::new(
        &twin.of,
        "is not defined in one config file that is open here: copy the TOML into yours",
    ))
}

/// The settings that a twin takes over from its original, from the lowest layer to the highest.
pub fn copied_settings<'a>(plan: &'a Plan, twin: &'a Twin) -> Vec<Assignment<'a>> {
    let mut assignments = Vec::new();
    for layer in real_layers(plan) {
        let Some(original) = server_table(layer, &twin.of) else {
            continue;
        };
        for (key, value) in original {
            if !NOT_FOR_TWINS.contains(&key.as_str()) {
                let path = vec!["mcp_servers", &twin.name, key];
                assignments.push(Assignment { path, value, may_be_secret: true });
            }
        }
    }
    assignments
}

/// The layers that count and that toolscope did not make up, lowest first. The user's own is always among them.
fn real_layers(plan: &Plan) -> Vec<&Layer> {
    let mut layers = Vec::new();
    for used in &plan.config.layers {
        let is_real = match used.layer.kind {
            LayerKind::User => true,
            LayerKind::Assumed | LayerKind::Plugin | LayerKind::WhatIf => false,
            _ => used.counts(),
        };
        if is_real {
            layers.push(&*used.layer);
        }
    }
    layers
}

/// Whether Codex would take a top-level key from this layer.
fn may_hold(plan: &Plan, layer: &Layer, top_key: &str) -> bool {
    // A project cannot declare itself trusted.
    let is_own_trust = layer.kind == LayerKind::Project && top_key == "projects";
    !is_own_trust && may_set(layer.kind, top_key, plan.config.behaviour)
}

fn highest_with<'a>(layers: &[&'a Layer], path: &[&str]) -> Option<&'a Layer> {
    layers
        .iter()
        .copied()
        .rfind(|layer| layer.table().is_some_and(|table| table.get(path).is_some()))
}

fn lowest_writable<'a>(layers: &[&'a Layer], kinds: &[LayerKind]) -> Option<WritableLayer<'a>> {
    layers
        .iter()
        .copied()
        .filter(|layer| kinds.contains(&layer.kind))
        .find_map(WritableLayer::new)
}

fn says_how_to_start(layer: &Layer, server: &str) -> bool {
    let Some(table) = server_table(layer, server) else {
        return false;
    };
    table
        .keys()
        .any(|key| STDIO_KEYS.contains(&key.as_str()) || HTTP_KEYS.contains(&key.as_str()))
}

fn server_table<'a>(layer: &'a Layer, server: &str) -> Option<&'a Map<String, Value>> {
    layer.table()?.get(&["mcp_servers", server])?.as_object()
}
