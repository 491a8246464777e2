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
const MAX_TEXT_BYTES: usize = 50_000;

/// The ids of Codex's own tools in any release. A recording has only the name and type of these.
static BUILT_IN: LazyLock<HashSet<String>> = LazyLock::new(|| {
    let mut ids = HashSet::new();
    for release in Release::known() {
        let plan = Plan::new(Setup::new(release));
        ids.extend(plan.tools.iter().map(|tool| tool.id.to_string()));
    }
    ids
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
    assert!(recordings.len() > 20, "only {} recordings were found", recordings.len());
    assert!(failures.is_empty(), "of {}:\n{}", recordings.len(), failures.join("\n"));
}

fn first_difference(recording: &Path) -> Option<String> {
    let mut expected: Map<String, Value> = serde_json::from_slice(&fs::read(recording).unwrap()).unwrap();
    let release = expected.shift_remove("codex").unwrap();
    let case = Case::new(recording.parent().unwrap(), release.as_str().unwrap());
    let facts = case.facts(expected.get("filters").and_then(Value::as_object));

    let (key, value) = expected.iter().find(|(key, value)| facts[key] != **value)?;
    let excerpt = |value: &Value| value.to_string().chars().take(600).collect::<String>();
    Some(format!(
        "{}: {key}\n  Codex:     {}\n  toolscope: {}",
        recording.display(),
        excerpt(value),
        excerpt(&facts[key])
    ))
}

/// A copy of a recording's folder, which serves as both the Codex home and the project.
struct Case<'a> {
    sandbox: Sandbox,
    release: &'a str,
}

impl<'a> Case<'a> {
    fn new(folder: &Path, release: &'a str) -> Self {
        let sandbox = Sandbox::new();
        for file in files_under(folder) {
            let name = file.strip_prefix(folder).unwrap().to_str().unwrap();
            let mut text = fs::read_to_string(&file).unwrap();
            if name.ends_with("config.toml") {
                text = served_by_toolscope(&text);
            }
            sandbox.write(name, &text);
            sandbox.write(&format!("home/.codex/{name}"), &text);
        }
        Self { sandbox, release }
    }

    fn run(&self, command: &[&str]) -> Value {
        let mut arguments = command.to_vec();
        arguments.extend(["--codex", "--release", self.release]);
        for setting in SETTINGS {
            arguments.extend(["-c", setting]);
        }
        self.sandbox.json(&arguments)
    }

    /// The commands' JSON in the form of a recording. `filters` has the recorded patterns as its keys.
    fn facts(&self, filters: Option<&Map<String, Value>>) -> Value {
        let plan = self.run(&["plan"]);
        let copied = [
            "layout",
            "sources",
            "announcement",
            "tool_namespaces_info",
            "nested",
            "all_tools",
            "declared",
        ];
        let mut facts = only(&plan, &copied);
        facts["nested"].as_array_mut().unwrap().sort_by_key(Value::to_string);

        let mut outliner = Outliner {
            definitions: Map::new(),
            keeps_declarations: filters.is_some(),
        };
        facts["outputs"] = self.outputs(&mut outliner).into();
        facts["tools"] = outliner.outline(&plan["tools"], "functions");
        facts["definitions"] = outliner.definitions.into();

        if let Some(filters) = filters {
            facts["filters"] = json!({});
            for pattern in filters.keys() {
                facts["filters"][pattern] = only(&self.run(&["filter", pattern]), &["matched", "shown", "output"]);
            }
            hash_long_texts(&mut facts);
        }
        facts
    }

    /// What each call of the case's script gets back, by call id.
    fn outputs(&self, outliner: &mut Outliner) -> Map<String, Value> {
        let mut outputs = Map::new();
        if !self.sandbox.path("script.json").exists() {
            return outputs;
        }
        for item in self.run(&["replay", "script.json"])["items"].as_array().unwrap() {
            let text = item["output"].as_str().unwrap_or_default();
            let outcome = match item["type"].as_str().unwrap() {
                "tool_search_output" => outliner.outline(&item["tools"], "functions"),
                "function_call_output" if text.starts_with("unsupported call") || text == "aborted" => text.into(),
                "function_call_output" => "routed".into(),
                _ => continue,
            };
            outputs.insert(item["call_id"].as_str().unwrap().to_owned(), outcome);
        }
        outputs
    }
}

/// Puts `toolscope serve` in the place of each recorded server, whose arguments are a list and perhaps a page size.
fn served_by_toolscope(config: &str) -> String {
    let mut config: toml::Table = config.parse().unwrap();
    if let Some(toml::Value::Table(servers)) = config.get_mut("mcp_servers") {
        for (_, server) in servers.iter_mut() {
            let Some(toml::Value::Array(arguments)) = server.get_mut("args") else {
                continue;
            };
            if arguments.len() > 1 {
                arguments.insert(1, "--page-size".into());
            }
            arguments.insert(0, "serve".into());
            server["command"] = "toolscope".into();
        }
    }
    config.to_string()
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(files_under(&path));
        } else {
            files.push(path);
        }
    }
    files
}

/// Replaces each tool's spec with a label, and collects the definitions of the tools that are not built in.
struct Outliner {
    definitions: Map<String, Value>,
    keeps_declarations: bool,
}

impl Outliner {
    fn outline(&mut self, specs: &Value, namespace: &str) -> Value {
        let specs = specs.as_array().unwrap();
        specs.iter().map(|spec| self.outline_spec(spec, namespace)).collect()
    }

    fn outline_spec(&mut self, spec: &Value, namespace: &str) -> Value {
        match text(spec, "type") {
            "web_search" => spec.clone(),
            "tool_search" => format!("tool_search {}", text(spec, "execution")).into(),
            "namespace" => self.outline_namespace(spec),
            _ => self.label(spec, namespace).into(),
        }
    }

    fn outline_namespace(&mut self, spec: &Value) -> Value {
        let name = text(spec, "name");
        let is_built_in = name != "functions" && BUILT_IN.iter().any(|id| id.split('.').next() == Some(name));
        let description = if is_built_in {
            None
        } else {
            Some(text(spec, "description"))
        };
        json!({"namespace": name, "description": description, "tools": self.outline(&spec["tools"], name)})
    }

    fn label(&mut self, spec: &Value, namespace: &str) -> String {
        let id = format!("{namespace}.{}", text(spec, "name"));
        let deferred = if spec.get("defer_loading").is_some() {
            " deferred"
        } else {
            ""
        };
        let label = format!("{} {id}{deferred}", text(spec, "type"));
        if !BUILT_IN.contains(&id) {
            let mut definition = spec.as_object().unwrap().clone();
            definition.shift_remove("defer_loading");
            if !self.keeps_declarations {
                definition["description"] = text(spec, "description")
                    .split("\n\nexec tool declaration:")
                    .next()
                    .into();
            }
            self.definitions.insert(id, definition.into());
        }
        label
    }
}

fn text<'a>(spec: &'a Value, key: &str) -> &'a str {
    spec[key].as_str().unwrap_or_default()
}

fn only(object: &Value, keys: &[&str]) -> Value {
    keys.iter().map(|&key| (key.to_owned(), object[key].clone())).collect()
}

fn hash_long_texts(value: &mut Value) {
    match value {
        Value::String(text) if text.len() > MAX_TEXT_BYTES => {
            *text = format!("{} bytes, SHA-1 {}", text.len(), sha1_smol::Sha1::from(&text).digest());
        }
        Value::Array(items) => {
            for item in items {
                hash_long_texts(item);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                hash_long_texts(field);
            }
        }
        _ => {}
    }
}

/// The recorded case `functions-server-lite` holds no entries of `ALL_TOOLS`. Each known release was seen to do this.
#[test]
fn a_server_called_functions_has_its_instructions_in_all_tools() {
    let sandbox = Sandbox::new();
    let list =
        json!({"instructions": "Borrowed.", "tools": [{"name": "sweep", "description": "Sweep.", "inputSchema": {}}]});
    sandbox.write("functions.json", list.to_string());
    let plan = sandbox.json(&[
        "plan",
        "functions.json",
        "--enable=code_mode",
        "--enable=non_prefixed_mcp_tool_names",
    ]);
    let entry = plan["all_tools"]
        .as_array()
        .unwrap()
        .iter()
        .find(|entry| entry["name"] == "sweep")
        .unwrap();
    assert!(
        entry["description"]
            .as_str()
            .unwrap()
            .starts_with("Sweep.\n\nBorrowed."),
        "{entry}"
    );
}
