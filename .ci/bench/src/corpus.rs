//! The tool lists and queries that benchmarks run on, repeated to any size.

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

/// A model that has `tool_search`.
pub const SEARCHING_MODEL: &str = "gpt-5.5";
/// A model that filters `ALL_TOOLS`.
pub const FILTERING_MODEL: &str = "gpt-6.3-astra";

pub struct Corpus {
    /// The folder of the popular servers' lists, which stands for one user's large setup.
    pub setup_folder: PathBuf,
    /// The number of tools in that folder.
    pub setup_tools: usize,
    servers: Vec<SavedServer>,
    queries: Vec<String>,
}

#[derive(Clone)]
pub struct SavedServer {
    pub name: String,
    pub initialize: Value,
    pub tools: Vec<Value>,
}

impl Corpus {
    /// Reads `servers/*.json`, `toucan/*.json` and `metatool/queries.jsonl`.
    pub fn read(data: &Path) -> Result<Self> {
        let setup_folder = data.join("servers");
        let mut servers = read_servers(&setup_folder)?;
        let setup_tools = count_tools(&servers);
        servers.extend(read_servers(&data.join("toucan"))?);

        let queries = read_queries(&data.join("metatool/queries.jsonl"))?;
        Ok(Self { setup_folder, setup_tools, servers, queries })
    }

    /// How many tools the lists hold before any is repeated.
    pub fn distinct_tools(&self) -> usize {
        count_tools(&self.servers)
    }

    pub fn largest_server(&self) -> Result<&str> {
        let largest = self.servers.iter().max_by_key(|server| server.tools.len());
        Ok(&largest.context("the data folder has no lists")?.name)
    }

    /// Servers with exactly this many tools between them: the corpus's own, and then copies under new names.
    pub fn servers(&self, tools: usize) -> Vec<SavedServer> {
        let mut servers = Vec::new();
        let mut tools_left = tools;
        for (position, original) in self.servers.iter().cycle().enumerate() {
            if tools_left == 0 {
                break;
            }
            let mut server = original.clone();
            let copy = position / self.servers.len();
            if copy > 0 {
                server.name = format!("{}_{copy}", server.name);
            }
            server.tools.truncate(tools_left);
            tools_left -= server.tools.len();
            servers.push(server);
        }
        servers
    }

    /// Writes this many tools into a folder, as one saved list without spaces for each server.
    pub fn write_folder(&self, tools: usize, folder: &Path) -> Result<()> {
        fs::create_dir_all(folder)?;
        for server in self.servers(tools) {
            let list = json!({"initialize": server.initialize, "tools": server.tools});
            fs::write(folder.join(format!("{}.json", server.name)), list.to_string())?;
        }
        Ok(())
    }

    /// Writes this many tools as one registry file.
    pub fn write_registry_file(&self, tools: usize, file: &Path) -> Result<()> {
        let mut servers = Vec::new();
        for server in self.servers(tools) {
            let instructions = &server.initialize["instructions"];
            servers.push(json!({"name": server.name, "instructions": instructions, "tools": server.tools}));
        }
        fs::write(file, json!({"version": 1, "servers": servers}).to_string())?;
        Ok(())
    }

    /// This many queries, evenly spread through the set.
    pub fn queries(&self, count: usize) -> Vec<&str> {
        let stride = (self.queries.len() / count).max(1);
        let spread = self.queries.iter().step_by(stride);
        spread.take(count).map(String::as_str).collect()
    }
}

/// What a user passes to open one source with one model.
pub fn inputs(source: &Path, model: &str) -> Inputs {
    Inputs {
        sources: vec![Source::Path(source.into())],
        settings: vec![format!("model={model}")],
        ..Inputs::default()
    }
}

/// Loads and plans a source as a command does.
pub fn open(source: &Path, model: &str) -> Result<Plan> {
    let loaded = load(
        &inputs(source, model),
        &Setup::new(Release::newest()),
        &mut Cache::default(),
    );
    if let Some(failure) = loaded.failures.into_iter().next() {
        return Err(failure.into());
    }
    Ok(Plan::new(loaded.setup))
}

fn count_tools(servers: &[SavedServer]) -> usize {
    servers.iter().map(|server| server.tools.len()).sum()
}

fn read_servers(folder: &Path) -> Result<Vec<SavedServer>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| folder.display().to_string())? {
        let file = entry?.path();
        if file.extension().is_some_and(|extension| extension == "json") {
            files.push(file);
        }
    }
    files.sort();

    let mut servers = Vec::new();
    for file in files {
        servers.push(SavedServer::read(&file).with_context(|| file.display().to_string())?);
    }
    Ok(servers)
}

fn read_queries(file: &Path) -> Result<Vec<String>> {
    let text = fs::read_to_string(file).with_context(|| file.display().to_string())?;
    let mut queries = Vec::new();
    for line in text.lines() {
        let row: Value = serde_json::from_str(line)?;
        let query = row["query"].as_str().context("a line has no query")?;
        queries.push(query.to_owned());
    }
    Ok(queries)
}

impl SavedServer {
    fn read(file: &Path) -> Result<Self> {
        let mut list: Value = serde_json::from_str(&fs::read_to_string(file)?)?;
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        Ok(Self {
            name: stem.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_"),
            initialize: list["initialize"].take(),
            tools: serde_json::from_value(list["tools"].take())?,
        })
    }

    /// The text that Codex indexes for one of this server's tools.
    pub fn search_text(&self, tool: &Value) -> String {
        let name = trimmed(&tool["name"]);
        let wire_name = sanitised(name);
        let flat_name = format!("mcp__{}{wire_name}", sanitised(&self.name));

        let mut parts = vec![
            &flat_name,
            &wire_name,
            name,
            &self.name,
            trimmed(&tool["title"]),
            trimmed(&tool["description"]),
            trimmed(&self.initialize["instructions"]),
        ];
        if let Some(properties) = tool["inputSchema"]["properties"].as_object() {
            parts.extend(properties.keys().map(String::as_str));
        }
        parts.retain(|part| !part.is_empty());
        parts.join(" ")
    }
}

fn trimmed(value: &Value) -> &str {
    value.as_str().unwrap_or_default().trim()
}

fn sanitised(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}
