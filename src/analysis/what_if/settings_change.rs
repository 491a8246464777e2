//! A change to Codex's settings, and its three spellings: TOML, `-c` flags and a what-if.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use crate::engine::config::{Config, ServerConfig, may_set};
use crate::engine::input::{LayerKind, SettingsTable};
use crate::engine::plan::WhatIf;
use crate::engine::release::Feature;
use crate::engine::text::is_invisible;

type Table = serde_json::Map<String, Value>;

/// New values for some of Codex's settings. It never holds a secret.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SettingsChange {
    values: Table,
    pub twin: Option<Twin>,
    /// Whether it has a key that Codex does not read from `-c`.
    needs_file: bool,
}

/// A second entry that starts the same server. How it is started may be a secret, so it is named and not copied.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Twin {
    pub name: String,
    pub of: String,
}

impl SettingsChange {
    /// Sets one value.
    ///
    /// A feature is either a boolean or a table of options, and in Codex one form wipes out the other in a lower layer.
    /// So a switch is written into an existing table, and an option carries an existing switch along.
    pub fn set<S: AsRef<str>>(config: &Config, path: &[S], value: impl Into<Value>) -> Self {
        let mut path: Vec<&str> = path.iter().map(AsRef::as_ref).collect();
        let mut table = SettingsTable::default();
        if let ["features", name, ref option @ ..] = path[..] {
            match config.settings.table().get(&["features", name]) {
                Some(Value::Object(_)) if option.is_empty() => path.push("enabled"),
                Some(switch @ Value::Bool(_)) if !option.is_empty() => {
                    table.set(&["features", name, "enabled"], switch.clone());
                }
                _ => {}
            }
        }
        table.set(&path, value.into());

        let needs_file = path
            .first()
            .is_some_and(|key| !may_set(LayerKind::CommandLine, key, config.behaviour));
        Self { values: table.values, twin: None, needs_file }
    }

    pub fn feature(config: &Config, feature: Feature, on: bool) -> Self {
        Self::set(config, &["features", feature.name()], on)
    }

    pub fn on_server(config: &Config, server: &ServerConfig, key: &str, value: impl Into<Value>) -> Self {
        Self::set(config, &server.path(&[key]), value)
    }

    /// Adds these tools to the server's deny list.
    pub fn disable_tools(config: &Config, server: &ServerConfig, names: &[&str]) -> Self {
        if server.app.is_some() {
            let turn_off = |name| Self::set(config, &server.path(&["tools", name, "enabled"]), false);
            return names
                .iter()
                .fold(Self::default(), |change, name| change.and(&turn_off(name)));
        }
        let mut denied: IndexSet<&str> = IndexSet::new();
        if let Some(list) = &server.disabled_tools {
            denied.extend(list.value.iter().map(String::as_str));
        }
        denied.extend(names);
        Self::on_server(config, server, "disabled_tools", Vec::from_iter(denied))
    }

    /// Makes Codex wait for a server that took this long to start. Returns `None` if no setting can.
    pub fn wait_for(config: &Config, server: &ServerConfig, took_ms: u32) -> Option<Self> {
        if server.takes("required") {
            return Some(Self::on_server(config, server, "required", true));
        }
        if !config.behaviour.reads_startup_grace {
            return None;
        }
        // The next start may be slower than this one.
        let grace_ms = (2 * u64::from(took_ms)).next_multiple_of(1000);
        Some(Self::set(config, &["mcp_optional_startup_grace_ms"], grace_ms))
    }

    /// Marks a project's folder as trusted.
    pub fn trust(config: &Config, folder: &Path) -> Self {
        Self::set(
            config,
            &["projects", &folder.to_string_lossy(), "trust_level"],
            "trusted",
        )
    }

    /// Lists every tool of these wire namespaces in the request.
    pub fn direct_only(config: &Config, namespaces: &[&str]) -> Self {
        let mut names: IndexSet<&str> = config
            .direct_only_namespaces
            .names()
            .iter()
            .map(String::as_str)
            .collect();
        names.extend(namespaces);
        Self::set(
            config,
            &["features", "code_mode", "direct_only_tool_namespaces"],
            Vec::from_iter(names),
        )
    }

    /// This change with `later` on top.
    pub fn and(self, later: &Self) -> Self {
        let mut table = SettingsTable::from(self.values);
        for (path, value) in later.settings() {
            table.set(&path, value.clone());
        }
        Self {
            values: table.values,
            twin: later.twin.clone().or(self.twin),
            needs_file: self.needs_file || later.needs_file,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// Each value that it sets, with its path.
    pub fn settings(&self) -> Vec<(Vec<&str>, &Value)> {
        flatten(&[], &self.values, |_| true)
    }

    /// Whether an administrator's layer would override it.
    pub fn is_overruled(&self, config: &Config) -> bool {
        let overruled_keys = self.keys_set_by(config, &[LayerKind::Managed, LayerKind::Requirements]);
        !overruled_keys.is_empty()
    }

    /// Those of its keys that a layer of one of these kinds sets too.
    pub fn keys_set_by(&self, config: &Config, kinds: &[LayerKind]) -> Vec<String> {
        let mut keys = Vec::new();
        for (path, _) in self.settings() {
            if config.settings.set_by(&path).any(|kind| kinds.contains(&kind)) {
                keys.push(dotted(&path));
            }
        }
        keys
    }

    pub fn what_if(&self) -> WhatIf {
        WhatIf::default().with(&self.assignments())
    }

    /// The change as `KEY=VALUE` words for Codex's `-c`. A change that works only in a file has none.
    pub fn words(&self) -> Vec<String> {
        if self.twin.is_some() || self.needs_file {
            Vec::new()
        } else {
            self.assignments()
        }
    }

    /// The change as `-c` flags for a POSIX shell.
    pub fn flags(&self) -> String {
        let flags: Vec<String> = self
            .words()
            .iter()
            .map(|word| format!("-c {}", shell_quoted(word)))
            .collect();
        flags.join(" ")
    }

    /// The change as text for `config.toml`.
    pub fn toml(&self) -> String {
        // The top level goes in first, because in TOML its keys must come before any table.
        let mut lines_by_table = IndexMap::<Vec<&str>, String>::new();
        lines_by_table.insert(Vec::new(), String::new());
        if let Some(Twin { name, of }) = &self.twin {
            let note = format!("# Copy the other keys of [{}] here.\n", dotted(&["mcp_servers", of]));
            lines_by_table.insert(vec!["mcp_servers", name], note);
        }
        for (mut path, value) in self.settings() {
            let key = path.pop().unwrap_or_default();
            let line = format!("{} = {}\n", toml_key(key), literal(value));
            lines_by_table.entry(path).or_default().push_str(&line);
        }

        let mut sections = Vec::new();
        for (path, lines) in lines_by_table {
            if !path.is_empty() {
                sections.push(format!("[{}]\n{lines}", dotted(&path)));
            } else if !lines.is_empty() {
                sections.push(lines);
            }
        }
        sections.join("\n")
    }

    /// Codex's `-c` splits a key at every dot and knows no quotes, so a table with an awkward key is given whole.
    fn assignments(&self) -> Vec<String> {
        flatten(&[], &self.values, |table| table.keys().all(|key| fits_a_flag(key)))
            .into_iter()
            .map(|(path, value)| format!("{}={}", path.join("."), literal(value)))
            .collect()
    }
}

/// Lists the values in a table with their paths. An inner table stays one value unless `should_open` accepts it.
fn flatten<'a>(
    prefix: &[&'a str],
    table: &'a Table,
    should_open: fn(&Table) -> bool,
) -> Vec<(Vec<&'a str>, &'a Value)> {
    let mut values = Vec::new();
    for (key, value) in table {
        let mut path = prefix.to_vec();
        path.push(key);
        match value {
            Value::Object(inner) if should_open(inner) => values.extend(flatten(&path, inner, should_open)),
            _ => values.push((path, value)),
        }
    }
    values
}

/// Whether TOML allows this character in a key without quotes.
fn is_bare(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

fn fits_a_flag(key: &str) -> bool {
    !key.is_empty() && key.chars().all(|c| is_bare(c) || "@:/".contains(c))
}

fn shell_quoted(word: &str) -> String {
    if word.chars().all(|c| is_bare(c) || ".=".contains(c)) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

fn toml_key(key: &str) -> String {
    if !key.is_empty() && key.chars().all(is_bare) {
        key.to_owned()
    } else {
        literal(&key.into())
    }
}

/// Writes a path as a dotted TOML key.
pub fn dotted<S: AsRef<str>>(path: &[S]) -> String {
    let keys: Vec<String> = path.iter().map(|key| toml_key(key.as_ref())).collect();
    keys.join(".")
}

/// Writes a value as TOML on one line, with invisible characters escaped.
pub fn literal(value: &Value) -> String {
    match value {
        Value::Array(items) => {
            let items: Vec<String> = items.iter().map(literal).collect();
            format!("[{}]", items.join(", "))
        }
        Value::Object(table) => {
            let pairs: Vec<String> = table
                .iter()
                .map(|(key, value)| format!("{} = {}", toml_key(key), literal(value)))
                .collect();
            format!("{{ {} }}", pairs.join(", "))
        }
        _ => escape_invisible(&value.to_string()),
    }
}

fn escape_invisible(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if is_invisible(character) {
            escaped.push_str(&format!("\\U{:08X}", u32::from(character)));
        } else {
            escaped.push(character);
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::engine::input::Setup;
    use crate::engine::release::Release;

    fn config(settings: &[&str]) -> Config {
        Config::resolve(&Setup::new(Release::newest()).with_settings(settings).unwrap())
    }

    #[test]
    fn an_option_keeps_its_feature_on_and_a_switch_keeps_the_options() {
        let listed = SettingsChange::direct_only(&config(&["features.code_mode=true"]), &["mcp__a"]);
        let expected = [
            "features.code_mode.enabled=true",
            r#"features.code_mode.direct_only_tool_namespaces=["mcp__a"]"#,
        ];
        assert_eq!(listed.words(), expected);
        let with_options = config(&["features.code_mode.excluded_tool_namespaces=[]"]);
        assert_eq!(
            SettingsChange::feature(&with_options, Feature::CodeMode, true).words(),
            ["features.code_mode.enabled=true"]
        );
    }

    #[test]
    fn awkward_keys_and_values_survive_every_spelling() {
        let path = ["mcp_servers", "docs.rs", "enabled_tools"];
        let value = json!(["it's", "a\"b\u{7f}\u{202e}\n"]);
        let awkward = SettingsChange::set(&config(&[]), &path, value.clone());
        let change = awkward.and(&SettingsChange::set(&config(&[]), &["model"], "m"));

        let from_toml = SettingsTable::from_toml("change", &change.toml()).unwrap();
        assert_eq!(from_toml.values, change.values);

        let arguments = shlex::split(&change.flags()).unwrap();
        let words: Vec<&str> = arguments
            .iter()
            .map(String::as_str)
            .filter(|&word| word != "-c")
            .collect();
        assert_eq!(config(&words).settings.table().get(&path), Some(&value));
    }
}
