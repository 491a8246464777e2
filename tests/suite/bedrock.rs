//! Amazon Bedrock, against what the real Codex of each known release gave offline.
//!
//! Each file in `tests/bedrock` has an entry for each provider. Its `models` are from `codex debug models`. Its `request`
//! names the tools that `toolscope verify --sent` saw Codex send, with one server `kiln` that has one tool `fire`.

use serde_json::{Value, json};
use toolscope::internals::engine::config::Config;
use toolscope::internals::engine::input::Setup;
use toolscope::internals::engine::release::{Catalog, Model, Release};

use crate::support::{Sandbox, in_repository};

const PROVIDERS: [&str; 2] = ["amazon-bedrock", "amazon-bedrock-runtime"];

fn recorded(release: &Release, provider: &str) -> Value {
    let file = in_repository(&format!("tests/bedrock/{}.json", release.version));
    let mut providers: Value = serde_json::from_str(&std::fs::read_to_string(file).unwrap()).unwrap();
    providers[provider].take()
}

/// The facts about a model that the recordings hold.
fn facts(model: &Model) -> Value {
    json!({
        "slug": model.slug,
        "priority": model.priority,
        "is_listed": model.is_listed(),
        "search": model.supports_search_tool,
        "lite": model.use_responses_lite,
        "mode": model.tool_mode,
        "agents": model.multi_agent_version,
        "searches_images": model.searches_images(),
    })
}

/// The name of each tool in a request, as `namespace.name` if it is in a namespace.
fn tool_names(specs: &Value) -> Vec<String> {
    let mut names = Vec::new();
    for spec in specs.as_array().unwrap() {
        let name = spec.get("name").unwrap_or(&spec["type"]).as_str().unwrap();
        if spec["type"] == "namespace" {
            names.extend(
                tool_names(&spec["tools"])
                    .iter()
                    .map(|member| format!("{name}.{member}")),
            );
        } else {
            names.push(name.to_owned());
        }
    }
    names
}

#[test]
fn the_catalog_is_the_one_that_codex_has() {
    for release in Release::known() {
        for provider in PROVIDERS {
            let expected: Catalog = serde_json::from_value(recorded(release, provider)).unwrap();
            let setup = Setup::new(release)
                .with_settings(&[format!("model_provider={provider}")])
                .unwrap();
            let chosen = Config::resolve(&setup).model;

            let actual_facts: Vec<_> = chosen.catalog.models.iter().map(facts).collect();
            let expected_facts: Vec<_> = expected.models.iter().map(facts).collect();
            assert_eq!(actual_facts, expected_facts, "{} on {provider}", release.version);
            assert_eq!(chosen.name.value, expected.models[0].slug);
        }
    }
}

#[test]
fn gcp_is_built_in_only_where_codex_has_it() {
    let config_of = |version| {
        let setup = Setup::new(Release::nearest(version).unwrap());
        Config::resolve(&setup.with_settings(&["model_provider=gcp"]).unwrap())
    };
    let newer = config_of("0.177.3");
    assert_eq!(newer.refusals, []);
    assert!(newer.model.catalog.find("gpt-6-luna").is_some() && newer.model.catalog.find("gpt-5.5").is_none());
    assert_eq!(config_of("0.149.1").refusals.len(), 1);
}

#[test]
fn the_request_has_the_tools_that_codex_sent() {
    let sandbox = Sandbox::new();
    let tools = json!([{"name": "fire", "description": "Heat the kiln", "inputSchema": {"type": "object"}}]);
    sandbox.write("kiln.json", tools.to_string());

    for release in Release::known() {
        for provider in PROVIDERS {
            let sent = recorded(release, provider)["request"].take();
            let model = sent["model"].as_str().unwrap();
            let setting = format!("model_provider={provider}");
            let plan = sandbox.json(&[
                "plan",
                "kiln.json",
                "--release",
                &release.version,
                "-c",
                &setting,
                "-m",
                model,
            ]);

            let planned =
                json!({"model": plan["model"], "layout": plan["layout"], "tools": tool_names(&plan["tools"])});
            assert_eq!(planned, sent, "{} on {provider}", release.version);
        }
    }
}
