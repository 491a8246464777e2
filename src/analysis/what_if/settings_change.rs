//! A change to Codex's settings, and its three spellings: TOML, `-c` flags and a what-if.

use std::fmt::Write;

use indexmap::IndexMap;
use serde_json::Value;

use crate::engine::config::{Config, ServerConfig, may_set};
use crate::engine::input::{LayerKind, SettingsTable};
use crate::engine::plan::WhatIf;
use crate::engine::release::Feature;
use crate::engine::text::is_invisible;

/// Never holds a secret.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SettingsChange {
    values: serde_json::Map<String, Value>,
    pub twin: Option<Twin>,
    /// Codex would not read one of its keys from `-c`.
    needs_file: bool,
}

/// A second entry that starts the same server. How it is started may be a secret, so it is named and not copied.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Twin {
    pub name: String,
    pub of: String,
}

impl SettingsChange {
    /// Sets one value. A feature is a boolean or a table, and either form would wipe out the other in a lower layer.
    pub fn set<S: AsRef<str>>(config: &Config, path: &[S], value: impl Into<Value>) -> Self {
        let mut path: Vec<&str> = path.iter().map(AsRef::as_ref).collect();
        let mut table = SettingsTable::default();
        if let ["features", name, ref option @ ..] = path[..] {
            match config.settings.table().get(&["features", name]) {
                Some(Value::Object(_)) if option.is_empty() => path.push("enabled"),
                Some(on @ Value::Bool(_)) if !option.is_empty() => {
                    table.set(&["features", name, "enabled"], on.clone())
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

    /// Lists every tool of these wire namespaces in the request.
    pub fn direct_only(config: &Config, namespaces: &[&str]) -> Self {
        let names = config.direct_only_namespaces.names().iter().map(String::as_str);
        let names: indexmap::IndexSet<&str> = names.chain(namespaces.iter().copied()).collect();
        Self::set(
            config,
            &["features", "code_mode", "direct_only_tool_namespaces"],
            Vec::from_iter(names),
        )
    }

    /// This change with `later` on top.
    pub fn and(self, later: &Self) -> Self {
        let mut table = SettingsTable::from(self.values);
        later
            .settings()
            .into_iter()
            .for_each(|(path, value)| table.set(&path, value.clone()));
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
        walk(Vec::new(), &self.values, |_| true)
    }

    /// Whether an administrator's layer would override it.
    pub fn is_overruled(&self, config: &Config) -> bool {
        !self
            .keys_set_by(config, &[LayerKind::Managed, LayerKind::Requirements])
            .is_empty()
    }

    /// Those of its keys that a layer of one of these kinds sets too.
    pub fn keys_set_by(&self, config: &Config, kinds: &[LayerKind]) -> Vec<String> {
        let paths = self.settings().into_iter().map(|(path, _)| path);
        paths
            .filter(|path| config.settings.set_by(path).any(|kind| kinds.contains(&kind)))
            .map(|path| dotted(&path))
            .collect()
    }

    pub fn what_if(&self) -> WhatIf {
        WhatIf::default().with(&self.assignments())
    }

    /// `KEY=VALUE` as Codex's `-c` takes it. A change that works only in a file has none.
    pub fn words(&self) -> Vec<String> {
        if self.twin.is_some() || self.needs_file {
            Vec::new()
        } else {
            self.assignments()
        }
    }

    /// The words as flags for a POSIX shell.
    pub fn flags(&self) -> String {
        let quoted = |word: &String| match word.chars().all(|c| c.is_ascii_alphanumeric() || "_-.=".contains(c)) {
            true => format!("-c {word}"),
            false => format!("-c '{}'", word.replace('\'', r"'\''")),
        };
        self.words().iter().map(quoted).collect::<Vec<_>>().join(" ")
    }

    pub fn toml(&self) -> String {
        let mut tables = IndexMap::<Vec<&str>, String>::from([(Vec::new(), String::new())]);
        if let Some(Twin { name, of }) = &self.twin {
            let note = format!("# Copy the other keys of [{}] here.\n", dotted(&["mcp_servers", of]));
            tables.insert(vec!["mcp_servers", name], note);
        }
        for (mut path, value) in self.settings() {
            let key = path.pop().unwrap_or_default();
            *tables.entry(path).or_default() += &format!("{} = {}\n", dotted(&[key]), literal(value));
        }
        let sections = tables.iter().filter(|(_, lines)| !lines.is_empty());
        let section = |(path, lines): (&Vec<&str>, &String)| match path.is_empty() {
            true => lines.clone(),
            false => format!("[{}]\n{lines}", dotted(path)),
        };
        sections.map(section).collect::<Vec<_>>().join("\n")
    }

    /// `-c` splits a key at every dot and knows no quotes, so a table with such a key is given whole.
    fn assignments(&self) -> Vec<String> {
        let fits_a_key = |key: &String| !key.is_empty() && key.chars().all(|c| is_bare(c) || "@:/".contains(c));
        let settings = walk(Vec::new(), &self.values, |table| table.keys().all(fits_a_key));
        settings
            .into_iter()
            .map(|(path, value)| format!("{}={}", path.join("."), literal(value)))
            .collect()
    }
}

type Values = serde_json::Map<String, Value>;

fn walk<'a>(
    path: Vec<&'a str>,
    table: &'a Values,
    enters: impl Fn(&Values) -> bool + Copy,
) -> Vec<(Vec<&'a str>, &'a Value)> {
    let found = table.iter().flat_map(|(key, value)| {
        let path = [&path[..], &[key.as_str()]].concat();
        match value {
            Value::Object(inner) if enters(inner) => walk(path, inner, enters),
            _ => vec![(path, value)],
        }
    });
    found.collect()
}

fn is_bare(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

/// A path as a TOML key.
pub fn dotted<S: AsRef<str>>(path: &[S]) -> String {
    let key = |key: &str| {
        if !key.is_empty() && key.chars().all(is_bare) {
            key.into()
        } else {
            literal(&key.into())
        }
    };
    path.iter()
        .map(|part| key(part.as_ref()))
        .collect::<Vec<String>>()
        .join(".")
}

/// A value as TOML on one line, without invisible characters.
pub fn literal(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(literal).collect::<Vec<_>>().join(", ")),
        Value::Object(table) => {
            let pairs = table
                .iter()
                .map(|(key, value)| format!("{} = {}", dotted(&[key]), literal(value)));
            format!("{{ {} }}", pairs.collect::<Vec<_>>().join(", "))
        }
        _ => value.to_string().chars().fold(String::new(), |mut text, c| {
            match is_invisible(c) {
                true => write!(text, "\\U{:08X}", u32::from(c)).expect("a String takes any write"),
                false => text.push(c),
            }
            text
        }),
    }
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
        let change = SettingsChange::set(&config(&[]), &path, value.clone()).and(&SettingsChange::set(
            &config(&[]),
            &["model"],
            "m",
        ));
        assert_eq!(
            SettingsTable::from_toml("change", &change.toml()).unwrap().values,
            change.values
        );
        let words: Vec<_> = shlex::split(&change.flags())
            .unwrap()
            .into_iter()
            .filter(|word| word != "-c")
            .collect();
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        assert_eq!(config(&words).settings.table().get(&path), Some(&value));
    }
}
