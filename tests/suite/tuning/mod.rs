//! Explaining scores, editing tools, and measuring the result on queries.

mod commands;
mod draft;
mod eval;
mod explain;
mod queries;
mod reports;
mod rewrite;
mod save;
mod suggest;

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};
use toolscope::internals::analysis::tune::queries::Query;
use toolscope::internals::engine::input::{ExtraTool, Listing, Server, ServerSource, ServerState, Setup, ToolEntry};
use toolscope::internals::engine::plan::Plan;
use toolscope::internals::engine::release::{Exposure, Release};
use toolscope::internals::engine::wire::WireName;
use toolscope::internals::io::load::cache::Cache;
use toolscope::internals::io::load::inputs::{Inputs, Source};
use toolscope::internals::io::load::loader::load;

use crate::support::Sandbox;

fn tool(name: &str, description: &str) -> Value {
    json!({"name": name, "description": description, "inputSchema": {"type": "object"}})
}

/// These servers alone, for a model that has `tool_search`.
fn setup(servers: &[(&str, Vec<Value>)]) -> Setup {
    let mut setup = Setup::new(Release::newest()).with_settings(&["model=gpt-5.5"]).unwrap();
    setup.builtins = false;
    for (name, tools) in servers {
        let pages = vec![tools.iter().map(|tool| Arc::new(ToolEntry::from_value(tool))).collect()];
        let listing = Arc::new(Listing { pages, ..Listing::default() });
        setup.add_server(Server::new(
            name,
            ServerSource::Saved(None),
            ServerState::Ready(listing),
        ));
    }
    setup
}

fn plan(tools: Vec<Value>) -> Arc<Plan> {
    Arc::new(Plan::new(setup(&[("garden", tools)])))
}

fn open(file: &Path) -> Arc<Plan> {
    let inputs = Inputs {
        sources: vec![Source::Path(file.into())],
        ..Inputs::default()
    };
    let loaded = load(&inputs, &Setup::new(Release::newest()), &mut Cache::default());
    assert_eq!(loaded.failures, []);
    Arc::new(Plan::new(loaded.setup))
}

fn dynamic(name: &str, description: &str) -> ExtraTool {
    let tool = ExtraTool::new(WireName::new("shed", name));
    ExtraTool {
        exposure: Exposure::Deferred,
        description: description.into(),
        ..tool
    }
}

fn query(text: &str, expect: &[&str]) -> Query {
    Query {
        text: text.into(),
        expect: expect.iter().map(|&id| id.into()).collect(),
        ..Query::default()
    }
}
