//! Why, fixes, checks and remedies.

mod bearing;
mod check;
mod commands;
mod config_edit;
mod losses;
mod properties;
mod what_ifs;
mod why;

use std::sync::Arc;

use serde_json::{Value, json};
use toolscope::internals::analysis::diagnose::why::Subject;
use toolscope::internals::engine::input::{
    Layer, LayerKind, Listing, Server, ServerSource, ServerState, SettingsTable, Setup, ToolEntry,
};
use toolscope::internals::engine::plan::Plan;
use toolscope::internals::engine::release::Release;

const OLD: &str = "0.149.1";
const NEW: &str = "0.177.3";

fn tool(name: &str) -> Value {
    json!({"name": name, "description": format!("Does {name}."), "inputSchema": {"type": "object"}})
}

fn with(mut tool: Value, key: &str, value: Value) -> Value {
    tool[key] = value;
    tool
}

fn with_parameter(name: &str, parameter: Value) -> Value {
    with(
        tool(name),
        "inputSchema",
        json!({"type": "object", "properties": {"p": parameter}}),
    )
}

fn server(name: &str, pages: &[&[Value]]) -> Server {
    let page = |tools: &&[Value]| tools.iter().map(|tool| Arc::new(ToolEntry::from_value(tool))).collect();
    let instructions = Some("Fires pots.".to_owned());
    let listing = Listing {
        instructions,
        pages: pages.iter().map(page).collect(),
        ..Listing::default()
    };
    Server::new(name, ServerSource::Saved(None), ServerState::Ready(Arc::new(listing)))
}

fn layer(kind: LayerKind, file: &str, toml: &str) -> Arc<Layer> {
    Arc::new(Layer::new(
        kind,
        Some(file.as_ref()),
        SettingsTable::from_toml(file, toml).unwrap(),
    ))
}

/// A user's config, and a server `kiln` with these tools.
fn setup(release: &str, config: &str, tools: &[Value]) -> Setup {
    let mut setup = Setup::new(Release::nearest(release).unwrap());
    setup.layers.push(layer(LayerKind::User, "config.toml", config));
    setup.add_server(server("kiln", &[tools]));
    setup
}

/// The same with the tools `fire` and `glaze`, for the newer release.
fn kiln(config: &str) -> Plan {
    Plan::new(setup(NEW, config, &[tool("fire"), tool("glaze")]))
}

fn subject(plan: &Plan, name: &str) -> Subject {
    Subject::named(plan, name).unwrap()
}
