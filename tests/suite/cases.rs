//! The recordings of the real Codex in `tests/cases` and `tests/code-mode`. `tests/README.md` describes them.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rayon::prelude::*;
use serde_json::{Map, Value, json};
use toolscope::internals::engine::input::Setup;
use toolscope::internals::engine::plan::Plan;
use toolscope::internals::engine::release::Release;

use crate::support::{Sandbox, in_repository};

/// Every recording was made with a provider of its own, and without plugins.
const SETTINGS: [&str; 4] = [
    "model_provider='oracle'",
    "model_providers.oracle.name='oracle'",
    "model_providers.oracle.base_url='http://127.0.0.1:9/v1'",
    "features.plugins=false",
];
/// In `code-mode`, a longer text is stored as its size and hash.
const LONGEST_TEXT: usize = 50_000;

/// A recording has only the name and type of a tool that is called as one of Codex's own.
static BUILT_IN: LazyLock<HashSet<String>> = LazyLock::new(|| {
    let plans = Release::known().iter().map(|release| Plan::new(Setup::new(release)));
    plans
        .flat_map(|plan| plan.tools.iter().map(|tool| tool.id.to_string()).collect::<Vec<_>>())
        .collect()
});

#[test]
fn every_recorded_request_is_predicted() {
    check_folder("tests/cases");
}

#[test]
fn every_recorded_declaration_and_filter_is_predicted() {
    check_folder("tests/code-mode");
}

fn check_folder(folder: &str) {
    let is_recording = |file: &PathBuf| file.file_name().unwrap().to_string_lossy().starts_with("expected-");
    let recordings: Vec<_> = files_under(&in_repository(folder))
        .into_iter()
        .filter(is_recording)
        .collect();
    // These threads wait for processes, so they must not be those that other tests plan on.
    let pool = rayon::ThreadPoolBuilder::new().build().unwrap();
    let failures: Vec<_> = pool.install(|| {
        recordings
            .par_iter()
            .filter_map(|file| first_difference(file))
            .collect()
    });
    assert!(
        recordings.len() > 20 && failures.is_empty(),
        "of {}:\n{}",
        recordings.len(),
        failures.join("\n")
    );
}

fn first_difference(recording: &Path) -> Option<String> {
    let mut expected: Map<String, Value> = serde_json::from_slice(&fs::read(recording).unwrap()).unwrap();
    let release = expected.shift_remove("codex").unwrap();
    let sandbox = furnish(recording.parent().unwrap());
    let ask = |words: &[&str]| {
        let settings = SETTINGS.iter().flat_map(|setting| ["-c", setting]);
        let flags = ["--codex", "--release", release.as_str().unwrap()]
            .into_iter()
            .chain(settings);
        sandbox.json(&words.iter().copied().chain(flags).collect::<Vec<_>>())
    };
    let items = sandbox
        .path("script.json")
        .exists()
        .then(|| ask(&["replay", "script.json"])["items"].take());
    let filters = expected.get("filters").and_then(Value::as_object).map(|patterns| {
        let filter = |pattern: &String| {
            (
                pattern.clone(),
                only(&ask(&["filter", pattern]), &["matched", "shown", "output"]),
            )
        };
        patterns.keys().map(filter).collect()
    });
    let facts = facts(&ask(&["plan"]), &items.unwrap_or_default(), filters);
    let (key, value) = expected.iter().find(|(key, value)| facts[key] != **value)?;
    let start = |value: &Value| value.to_string().chars().take(600).collect::<String>();
    Some(format!(
        "{}: {key}\n  Codex:     {}\n  toolscope: {}",
        recording.display(),
        start(value),
        start(&facts[key])
    ))
}

/// The case is both the Codex home and the project. `toolscope serve` takes the place of the server that replayed.
fn furnish(case: &Path) -> Sandbox {
    let sandbox = Sandbox::new();
    for file in files_under(case) {
        let name = file.strip_prefix(case).unwrap().to_str().unwrap();
        let mut text = fs::read_to_string(&file).unwrap();
        if name.ends_with("config.toml") {
            let mut config: toml::Table = text.parse().unwrap();
            let servers = config.get_mut("mcp_servers").and_then(toml::Value::as_table_mut);
            for (_, server) in servers
                .into_iter()
                .flatten()
                .filter(|(_, server)| server.get("args").is_some())
            {
                let mut args = server["args"].as_array().unwrap().clone();
                (args.len() > 1).then(|| args.insert(1, "--page-size".into()));
                args.insert(0, "serve".into());
                (server["command"], server["args"]) = ("toolscope".into(), args.into());
            }
            text = config.to_string();
        }
        sandbox.write(name, &text).write(&format!("home/.codex/{name}"), &text);
    }
    sandbox
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries
        .flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] })
        .collect()
}

/// The commands' JSON in the form of a recording.
fn facts(plan: &Value, items: &Value, filters: Option<Map<String, Value>>) -> Value {
    let mut outliner = Outliner {
        definitions: Map::new(),
        keeps_declarations: filters.is_some(),
    };
    let mut facts = only(
        plan,
        &[
            "layout",
            "sources",
            "announcement",
            "tool_namespaces_info",
            "nested",
            "all_tools",
            "declared",
        ],
    );
    facts["nested"].as_array_mut().unwrap().sort_by_key(Value::to_string);
    facts["outputs"] = json!({});
    for item in items.as_array().into_iter().flatten() {
        let outcome = match (
            item["type"].as_str().unwrap(),
            item["output"].as_str().unwrap_or_default(),
        ) {
            ("tool_search_output", _) => outliner.outline(&item["tools"], "functions"),
            ("function_call_output", text) if text.starts_with("unsupported call") || text == "aborted" => text.into(),
            ("function_call_output", _) => "routed".into(),
            _ => continue,
        };
        facts["outputs"][item["call_id"].as_str().unwrap()] = outcome;
    }
    facts["tools"] = outliner.outline(&plan["tools"], "functions");
    facts["definitions"] = outliner.definitions.into();
    if let Some(filters) = filters {
        facts["filters"] = filters.into();
        hash_long_texts(&mut facts);
    }
    facts
}

struct Outliner {
    definitions: Map<String, Value>,
    keeps_declarations: bool,
}

impl Outliner {
    /// A label for each tool. The definitions of those that are not built in are kept apart.
    fn outline(&mut self, specs: &Value, namespace: &str) -> Value {
        specs
            .as_array()
            .unwrap()
            .iter()
            .map(|spec| self.outline_one(spec, namespace))
            .collect()
    }

    fn outline_one(&mut self, spec: &Value, namespace: &str) -> Value {
        let text = |key: &str| spec[key].as_str().unwrap_or_default();

        match text("type") {
            "web_search" => spec.clone(),
            "tool_search" => format!("tool_search {}", text("execution")).into(),
            "namespace" => {
                let is_codexs =
                    text("name") != "functions" && BUILT_IN.iter().any(|id| id.split('.').next() == Some(text("name")));
                let (description, tools) = (
                    (!is_codexs).then(|| text("description")),
                    self.outline(&spec["tools"], text("name")),
                );
                json!({"namespace": text("name"), "description": description, "tools": tools})
            }
            kind => {
                let (id, mut definition) = (
                    format!("{namespace}.{}", text("name")),
                    spec.as_object().unwrap().clone(),
                );
                let is_deferred = definition.shift_remove("defer_loading").is_some();
                if !self.keeps_declarations {
                    definition["description"] = text("description").split("\n\nexec tool declaration:").next().into();
                }
                self.definitions
                    .extend((!BUILT_IN.contains(&id)).then(|| (id.clone(), definition.into())));
                format!("{kind} {id}{}", if is_deferred { " deferred" } else { "" }).into()
            }
        }
    }
}

fn only(object: &Value, keys: &[&str]) -> Value {
    keys.iter().map(|&key| (key.to_owned(), object[key].clone())).collect()
}

fn hash_long_texts(value: &mut Value) {
    match value {
        Value::String(text) if text.len() > LONGEST_TEXT => {
            *text = format!("{} bytes, SHA-1 {}", text.len(), sha1_smol::Sha1::from(&text).digest());
        }
        Value::Array(items) => items.iter_mut().for_each(hash_long_texts),
        Value::Object(fields) => fields.values_mut().for_each(hash_long_texts),
        _ => {}
    }
}
