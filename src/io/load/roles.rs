//! Finds the roles for sub-agents whose files define servers.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::WalkBuilder;
use serde_json::Value;

use super::codex_home::read_layer;
use super::loaded::Loaded;
use crate::engine::input::{AgentRole, Layer, LayerKind};

pub(super) fn read(loaded: &mut Loaded) {
    let mut files = BTreeMap::new();
    for layer in &loaded.setup.layers {
        add_role_files(layer, &mut files);
    }

    for (file, declared_name) in files {
        let layer = read_layer(LayerKind::Role, &file);
        if let Some(table) = layer.table()
            && table.get(&["mcp_servers"]).is_some()
        {
            let own_name = table.get(&["name"]).and_then(Value::as_str).map(str::to_owned);
            let file_name = || file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            let name = own_name.or(declared_name).unwrap_or_else(file_name);
            loaded
                .setup
                .roles
                .push(Arc::new(AgentRole { name, layer: Arc::new(layer) }));
        }
        loaded.watched.push(file);
    }
}

/// Adds the files in `agents/` beside a config, and those that it names under `[agents]`, each with the name it has there.
fn add_role_files(config: &Layer, files: &mut BTreeMap<PathBuf, Option<String>>) {
    let Some(folder) = config.file.as_deref().and_then(Path::parent) else {
        return;
    };
    for entry in WalkBuilder::new(folder.join("agents"))
        .standard_filters(false)
        .build()
        .flatten()
    {
        if entry.path().extension().is_some_and(|extension| extension == "toml") {
            files.entry(entry.into_path()).or_default();
        }
    }

    let roles = config
        .table()
        .and_then(|table| table.descend("agents"))
        .unwrap_or_default();
    for (name, role) in roles.values {
        if let Some(path) = role["config_file"].as_str() {
            files.insert(folder.join(path).components().collect(), Some(name));
        }
    }
}
