//! The real tool lists and queries that benchmarks run on, repeated to any size.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use toolscope::internals::engine::input::Setup;
use toolscope::internals::engine::plan::Plan;
use toolscope::internals::engine::release::Release;
use toolscope::internals::io::load::cache::Cache;
use toolscope::internals::io::load::inputs::{Inputs, Source};
use toolscope::internals::io::load::loader::load;

/// The setting for a model that filters `ALL_TOOLS`.
pub const DEFAULT_MODEL: &str = "model=gpt-6.3-astra";

pub struct Corpus {
    pub folder: PathBuf,
    servers: Vec<Server>,
    queries: Vec<String>,
}

/// A server's saved list.
#[derive(Clone)]
pub struct Server {
    pub name: String,
    pub initialize: Value,
    pub tools: Vec<Value>,
}

impl Corpus {
    /// Reads `servers/*.json`, `toucan/*.json` and `metatool/queries.jsonl`.
    pub fn read(data: &Path) -> Result<Corpus> {
        let mut files = Vec::new();
        for folder in ["servers", "toucan"].map(|name| data.join(name)) {
            for entry in fs::read_dir(&folder).with_context(|| folder.display().to_string())? {
                files.push(entry?.path());
            }
        }
        files.retain(|file| file.extension().is_some_and(|extension| extension == "json"));
        files.sort();
        let servers = files
            .iter()
            .map(|file| Server::read(file).with_context(|| file.display().to_string()));

        let file = data.join("metatool/queries.jsonl");
        let lines = fs::read_to_string(&file).with_context(|| file.display().to_string())?;
        let query = |line| {
            Ok(serde_json::from_str::<Value>(line)?["query"]
                .as_str()
                .context("no query")?
                .to_owned())
        };
        Ok(Corpus {
            folder: data.to_owned(),
            servers: servers.collect::<Result<_>>()?,
            queries: lines.lines().map(query).collect::<Result<_>>()?,
        })
    }

    /// How many tools the lists hold before any is repeated.
    pub fn real_tools(&self) -> usize {
        self.servers.iter().map(|server| server.tools.len()).sum()
    }

    pub fn largest_server(&self) -> &str {
        self.servers
            .iter()
            .max_by_key(|server| server.tools.len())
            .map_or("", |server| &server.name)
    }

    /// Servers with exactly `tools` tools between them: the real ones, then copies under new names.
    pub fn servers(&self, tools: usize) -> impl Iterator<Item = Server> {
        let copies = (0..).flat_map(|copy| self.servers.iter().map(move |server| (copy, server)));
        copies.scan(tools, |left, (copy, server)| {
            (*left > 0).then(|| {
                let mut server = server.clone();
                if copy > 0 {
                    server.name = format!("{}_{copy}", server.name);
                }
                server.tools.truncate(*left);
                *left -= server.tools.len();
                server
            })
        })
    }

    /// Writes a saved list for each server of that many tools, without spaces.
    pub fn write_folder(&self, tools: usize, folder: &Path) -> Result<()> {
        fs::create_dir_all(folder)?;
        for Server { name, initialize, tools } in self.servers(tools) {
            let list = json!({"initialize": initialize, "tools": tools});
            fs::write(folder.join(format!("{name}.json")), list.to_string())?;
        }
        Ok(())
    }

    /// `count` queries, at a fixed stride through the set.
    pub fn queries(&self, count: usize) -> Vec<&str> {
        self.queries
            .iter()
            .step_by((self.queries.len() / count).max(1))
            .take(count)
            .map(String::as_str)
            .collect()
    }
}

/// Loads and plans a source as the command does, with `KEY=VALUE` settings.
pub fn open(source: &Path, settings: &[String]) -> Result<Plan> {
    let inputs = Inputs {
        sources: vec![Source::Path(source.into())],
        settings: settings.into(),
        ..Inputs::default()
    };
    let loaded = load(&inputs, &Setup::new(Release::newest()), &mut Cache::default());
    loaded.failures.into_iter().next().map_or(Ok(()), Err)?;
    Ok(Plan::new(loaded.setup))
}

impl Server {
    fn read(file: &Path) -> Result<Server> {
        let mut list: Value = serde_json::from_str(&fs::read_to_string(file)?)?;
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let name = stem.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        Ok(Server {
            name,
            initialize: list["initialize"].take(),
            tools: serde_json::from_value(list["tools"].take())?,
        })
    }

    /// What Codex indexes for each tool.
    pub fn search_texts(&self) -> impl Iterator<Item = String> {
        self.tools.iter().map(|tool| {
            let text = |value: &'_ Value| value.as_str().unwrap_or_default().trim().to_owned();
            let wire = |name: &str| name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            let name = text(&tool["name"]);
            let mut parts = vec![
                format!("mcp__{}{}", wire(&self.name), wire(&name)),
                wire(&name),
                name,
                self.name.clone(),
            ];
            parts.extend([&tool["title"], &tool["description"], &self.initialize["instructions"]].map(text));
            parts.extend(
                tool["inputSchema"]["properties"]
                    .as_object()
                    .into_iter()
                    .flat_map(|all| all.keys().cloned()),
            );
            parts.retain(|part| !part.is_empty());
            parts.join(" ")
        })
    }
}
