//! One source of Codex settings, with the line of each key.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Map, Value};
use toml::de::{DeTable, DeValue};

use super::Problem;
use crate::engine::text::slip;

/// In order of precedence: a later kind wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LayerKind {
    /// What toolscope assumes for tool lists that come without a config.
    Assumed,
    Plugin,
    System,
    User,
    Profile,
    Project,
    /// A config file that was named as a source.
    File,
    /// The `config` of a registry file.
    Registry,
    /// What a rollout or a captured request says of its session.
    Recorded,
    CommandLine,
    Managed,
    /// An administrator's `requirements.toml`, which restricts the other layers.
    Requirements,
    WhatIf,
}

impl LayerKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Assumed => "assumed",
            Self::Plugin => "plugin",
            Self::System => "system",
            Self::User => "user",
            Self::Profile => "profile",
            Self::Project => "project",
            Self::File => "file",
            Self::Registry => "registry file",
            Self::Recorded => "recorded session",
            Self::CommandLine => "command line",
            Self::Managed => "managed",
            Self::Requirements => "requirements",
            Self::WhatIf => "what-if",
        }
    }
}

#[derive(PartialEq)]
pub struct Layer {
    pub kind: LayerKind,
    pub file: Option<PathBuf>,
    pub content: LayerContent,
}

#[derive(PartialEq)]
pub enum LayerContent {
    /// The file does not exist. It is still watched.
    Missing,
    Broken(Problem),
    Read(SettingsTable),
}

/// Settings may be secrets, so this has no `Debug`.
#[derive(Clone, Default, PartialEq)]
pub struct SettingsTable {
    pub values: Map<String, Value>,
    pub lines: HashMap<Vec<String>, usize>,
}

/// An installed plugin.
#[derive(PartialEq)]
pub struct Plugin {
    /// `NAME@MARKET`.
    pub id: String,
    pub root: PathBuf,
    /// Its servers, under `mcp_servers` as in a config.
    pub layer: Arc<Layer>,
}

impl Layer {
    pub fn new(kind: LayerKind, file: Option<&Path>, table: SettingsTable) -> Self {
        Self {
            kind,
            file: file.map(Path::to_path_buf),
            content: LayerContent::Read(table),
        }
    }

    /// A layer of `KEY=VALUE` words. As in Codex, a value that is not TOML is a string.
    pub fn from_settings<S: AsRef<str>>(kind: LayerKind, settings: &[S]) -> Result<Self, Problem> {
        let mut table = SettingsTable::default();
        for setting in settings {
            let (key, text) = setting
                .as_ref()
                .split_once('=')
                .filter(|(key, _)| !key.trim().is_empty())
                .ok_or_else(|| Problem::new("-c", "expected KEY=VALUE, such as -c model=gpt-5.5"))?;
            let parsed = SettingsTable::from_toml("-c", &format!("value = {text}")).ok();
            let value = parsed.and_then(|mut table| table.values.shift_remove("value"));
            let value = value.unwrap_or_else(|| text.trim().trim_matches(['"', '\'']).into());
            table.set(&key.trim().split('.').collect::<Vec<_>>(), value);
        }
        Ok(Self::new(kind, None, table))
    }

    pub fn table(&self) -> Option<&SettingsTable> {
        match &self.content {
            LayerContent::Read(table) => Some(table),
            LayerContent::Missing | LayerContent::Broken(_) => None,
        }
    }

    /// The file's path, or else the layer's kind.
    pub fn label(&self) -> String {
        self.file
            .as_ref()
            .map_or_else(|| self.kind.name().to_owned(), |file| file.display().to_string())
    }
}

impl SettingsTable {
    pub fn from_toml(source: &str, text: &str) -> Result<Self, Problem> {
        let root = DeTable::parse(text).map_err(|error| {
            let offset = text.floor_char_boundary(error.span().map_or(0, |span| span.start));
            let line = &text[text[..offset].rfind('\n').map_or(0, |newline| newline + 1)..];
            let cause = slip(&text[offset..]).or(slip(line)).unwrap_or(error.message());
            Problem::new(source, format!("not valid TOML: {cause}")).at_offset(text, offset)
        })?;
        let newlines = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
        let mut reader = TomlReader { newlines, path: Vec::new(), lines: HashMap::new() };
        Ok(Self {
            values: reader.table(root.get_ref()),
            lines: reader.lines,
        })
    }

    pub fn get<S: AsRef<str>>(&self, path: &[S]) -> Option<&Value> {
        let (first, rest) = path.split_first()?;
        rest.iter()
            .try_fold(self.values.get(first.as_ref())?, |value, key| value.get(key.as_ref()))
    }

    /// Sets a value, turning whatever is on the way to it into tables.
    pub fn set<S: AsRef<str>>(&mut self, path: &[S], value: Value) {
        let Some((first, rest)) = path.split_first() else {
            return;
        };
        let mut slot = self.values.entry(first.as_ref()).or_insert(Value::Null);
        for key in rest {
            if !slot.is_object() {
                *slot = Value::Null;
            }
            slot = &mut slot[key.as_ref()];
        }
        *slot = value;
    }

    /// The line of a key, or of the nearest table around it.
    pub fn line<S: AsRef<str>>(&self, path: &[S]) -> Option<usize> {
        let path: Vec<String> = path.iter().map(|key| key.as_ref().to_owned()).collect();
        (1..=path.len())
            .rev()
            .find_map(|length| self.lines.get(&path[..length]).copied())
    }

    /// The table under `key`, with its lines.
    pub fn descend(&self, key: &str) -> Option<Self> {
        let inside = self.lines.iter().filter(|(path, _)| path.len() > 1 && path[0] == key);
        let lines = inside.map(|(path, &line)| (path[1..].to_vec(), line)).collect();
        Some(Self {
            values: self.values.get(key)?.as_object()?.clone(),
            lines,
        })
    }
}

impl From<Map<String, Value>> for SettingsTable {
    fn from(values: Map<String, Value>) -> Self {
        Self { values, lines: HashMap::new() }
    }
}

/// Turns TOML into JSON values and notes where each key stands. An array's items are keyed by their index.
struct TomlReader {
    newlines: Vec<usize>,
    path: Vec<String>,
    lines: HashMap<Vec<String>, usize>,
}

impl TomlReader {
    fn table(&mut self, table: &DeTable) -> Map<String, Value> {
        let entries = table.iter().map(|(key, value)| {
            let name = key.get_ref().to_string();
            (name.clone(), self.entry(name, key.span().start, value.get_ref()))
        });
        entries.collect()
    }

    fn entry(&mut self, key: String, offset: usize, value: &DeValue) -> Value {
        self.path.push(key);
        self.lines.insert(
            self.path.clone(),
            self.newlines.partition_point(|&newline| newline < offset) + 1,
        );
        let value = match value {
            DeValue::String(text) => text.as_ref().into(),
            DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix()).ok().into(),
            DeValue::Float(number) => number.as_str().parse::<f64>().ok().into(),
            DeValue::Boolean(flag) => (*flag).into(),
            DeValue::Datetime(time) => time.to_string().into(),
            DeValue::Array(items) => {
                let items = items.iter().enumerate();
                items
                    .map(|(at, item)| self.entry(at.to_string(), item.span().start, item.get_ref()))
                    .collect()
            }
            DeValue::Table(table) => self.table(table).into(),
        };
        self.path.pop();
        value
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_key_keeps_its_line() {
        let table = SettingsTable::from_toml("c.toml", "model = 'm'\n\n[mcp_servers.git]\nenabled = false\n").unwrap();
        assert_eq!(table.line(&["mcp_servers", "git", "enabled"]), Some(4));
        assert_eq!(table.line(&["mcp_servers", "git", "command"]), Some(3));
    }

    #[test]
    fn a_syntax_error_has_a_place_and_no_quotation() {
        let problem = SettingsTable::from_toml("c.toml", "a = 1\ntoken = hunter2\n")
            .err()
            .unwrap()
            .to_string();
        assert!(
            problem.starts_with("c.toml:2:9: not valid TOML") && !problem.contains("hunter2"),
            "{problem}"
        );
    }

    #[test]
    fn a_setting_that_is_not_toml_is_a_string() {
        let layer = Layer::from_settings(LayerKind::CommandLine, &["model=gpt-5.5", "a.b=[1]"]).unwrap();
        assert_eq!(
            json!(layer.table().unwrap().values),
            json!({"model": "gpt-5.5", "a": {"b": [1]}})
        );
    }
}
