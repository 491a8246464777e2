//! The servers of a plugin in the Agent Plugins format, which Codex reads strictly.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use reqwest::Url;
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::manifest::{inside, read_table};
use crate::engine::input::{DroppedServer, Layer, LayerContent, LayerKind, Problem};
use crate::io::load::codex_home::read_layer_with;
use crate::io::load::formats::server_file::under_mcp_servers;

const SCHEMA: &str = "https://agent-plugins.org/schemas/1.0.0/mcp.schema.json";
const ROOT_VARIABLE: &str = "PLUGIN_ROOT";
const DATA_VARIABLE: &str = "PLUGIN_DATA";

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case", deny_unknown_fields)]
enum ServerEntry {
    Stdio {
        command: String,
        #[serde(default)]
        args: Vec<String>,
        #[serde(default)]
        env: BTreeMap<String, String>,
        cwd: Option<String>,
    },
    StreamableHttp {
        url: String,
        #[serde(default)]
        headers: BTreeMap<String, String>,
    },
}

/// The two folders that a server's entry can name, and that its process gets as variables.
struct PluginFolders<'a> {
    root: &'a Path,
    data: &'a Path,
}

/// The folder in which Codex lets a plugin keep its data.
pub(super) fn data_folder(home: &Path, market: &str, name: &str) -> PathBuf {
    let digest = Sha256::digest(format!("{market}\0{name}"));
    home.join("plugins/data/agent-plugins").join(format!("{digest:x}"))
}

pub(super) fn servers(root: &Path, data: &Path) -> (Layer, Vec<DroppedServer>) {
    let file = root.join("mcp.json");
    let mut layer = read_layer_with(LayerKind::Plugin, &file, read_table);
    let mut dropped = Vec::new();
    let LayerContent::Read(table) = &mut layer.content else {
        return (layer, dropped);
    };

    let folders = PluginFolders { root, data };
    let has_schema = table.get(&["$schema"]).is_some_and(|schema| schema == SCHEMA);
    let mut entries = table.descend("mcpServers").unwrap_or_default();
    for (name, entry) in std::mem::take(&mut entries.values) {
        let translated = if has_schema {
            folders.translate(&entry)
        } else {
            Err("the file needs the `$schema` of Agent Plugins 1.0.0")
        };
        match translated {
            Ok(server) => {
                entries.values.insert(name, server);
            }
            Err(fault) => {
                let problem = Problem::in_file(&file, fault).on_line(entries.line(&[&name]));
                dropped.push(DroppedServer { name, problem });
            }
        }
    }
    *table = under_mcp_servers(entries);
    (layer, dropped)
}

impl PluginFolders<'_> {
    /// The entry as a table of a Codex config, or why Codex drops it.
    fn translate(&self, entry: &Value) -> Result<Value, &'static str> {
        match ServerEntry::deserialize(entry) {
            Ok(ServerEntry::Stdio { command, args, mut env, cwd }) => {
                let args: Vec<String> = args.iter().map(|argument| self.expand(argument)).collect();
                for value in env.values_mut() {
                    *value = self.expand(value);
                }
                env.extend(self.variables().map(|(name, value)| (name.to_owned(), value)));
                let command = self.command(&command)?;
                let cwd = self.working_folder(cwd.as_deref().unwrap_or("./"))?;
                Ok(
                    json!({"command": command.to_string_lossy(), "args": args, "env": env, "cwd": cwd.to_string_lossy()}),
                )
            }
            Ok(ServerEntry::StreamableHttp { url, headers }) if is_secure(&url) => {
                Ok(json!({"url": url, "http_headers": headers}))
            }
            Ok(ServerEntry::StreamableHttp { .. }) => Err("`url` must use HTTPS, unless it is on this machine"),
            Err(_) => {
                Err("an entry needs the `type` \"stdio\" or \"streamable-http\", and only valid keys of that type")
            }
        }
    }

    fn variables(&self) -> [(&'static str, String); 2] {
        [(ROOT_VARIABLE, self.root), (DATA_VARIABLE, self.data)].map(|(name, path)| (name, path.display().to_string()))
    }

    fn expand(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (name, value) in self.variables() {
            text = text.replace(&format!("${{{name}}}"), &value);
        }
        text
    }

    fn command(&self, command: &str) -> Result<PathBuf, &'static str> {
        if !command.is_empty() && !command.contains(['/', '\\']) {
            return Ok(command.into());
        }
        inside(self.root, command).ok_or("`command` must be a bare name, or a path that starts with ./")
    }

    fn working_folder(&self, cwd: &str) -> Result<PathBuf, &'static str> {
        let fault = "`cwd` must start with ./, ${PLUGIN_ROOT} or ${PLUGIN_DATA}, and stay in that folder";
        for (name, folder) in [(ROOT_VARIABLE, self.root), (DATA_VARIABLE, self.data)] {
            if let Some(rest) = cwd.strip_prefix(&format!("${{{name}}}")) {
                return inside(folder, &format!("./{}", rest.trim_start_matches('/'))).ok_or(fault);
            }
        }
        inside(self.root, cwd).ok_or(fault)
    }
}

fn is_secure(url: &str) -> bool {
    let Ok(url) = Url::parse(url) else {
        return false;
    };
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let is_local = host == "localhost"
        || host
            .parse::<std::net::IpAddr>()
            .is_ok_and(|address| address.is_loopback());
    url.scheme() == "https" || (url.scheme() == "http" && is_local)
}
