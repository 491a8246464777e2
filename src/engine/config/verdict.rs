//! Turns the message in which Codex refuses a config into a problem with a file and a line.
//!
//! Codex names a key, a path or a value, but seldom the file that holds it. The merged settings know that.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use super::origin::Origin;
use super::reader::problem_at;
use super::settings::Settings;
use crate::engine::input::Problem;

/// A value of the wrong type, which may be a secret. The first two groups say enough without it.
static QUOTED_VALUE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(invalid (?:type|value)): ([a-z ]+?) ("(?:[^"\\]|\\.)*"|`[^`]*`)"#));
static KEY_LINE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^in `(.+)`$"));
static IN_CATALOG: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"model_catalog_json path `(.+)` as JSON: (.+) at line (\d+) column \d+$"));

/// Keys that Codex's messages call by a newer name: the name in the message, and the one in the file.
const RENAMED_KEYS: [(&str, &str); 1] = [("agents.max_concurrent_threads_per_session", "agents.max_threads")];
/// A shorter value is too likely to stand in a message by chance.
const MIN_TELLING_VALUE_BYTES: usize = 2;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

pub(super) fn refusal(lines: &[String], settings: &Settings) -> Problem {
    let mut named_key = None;
    let mut sentences = Vec::new();
    for line in lines {
        match KEY_LINE.captures(line) {
            Some(groups) => named_key = Some(groups[1].to_owned()),
            None => sentences.push(QUOTED_VALUE.replace_all(line, "$1: $2")),
        }
    }
    let message = sentences.join(" ");

    if let Some(groups) = IN_CATALOG.captures(&message) {
        let line = groups[3].parse::<usize>().ok();
        return Problem::new(&groups[1], format!("Codex says: {}", &groups[2])).on_line(line);
    }
    match origin_of(named_key.as_deref(), &message, settings) {
        Some(origin) => problem_at(&origin, format!("Codex says of `{}`: {message}", origin.key())),
        None => Problem::new("the config", format!("Codex says: {message}")),
    }
}

/// The setting that a refusal is about: the deepest key that it names, or else the one whose value it repeats.
fn origin_of(named_key: Option<&str>, message: &str, settings: &Settings) -> Option<Origin> {
    let values = &settings.table().values;
    let mut keys: Vec<&str> = named_key.into_iter().collect();
    for word in message.split([' ', '`']) {
        let word = word.trim_end_matches([':', ',', '.']);
        // An ordinary word such as "model" is also a key, so only a word that cannot be prose counts.
        if word.contains(['.', '_']) {
            keys.push(word);
        }
    }
    for (in_message, in_file) in RENAMED_KEYS {
        if keys.contains(&in_message) {
            keys.push(in_file);
        }
    }

    let mut deepest = Vec::new();
    for key in keys {
        let path = path_of(key, values);
        if path.len() > deepest.len() {
            deepest = path;
        }
    }
    if deepest.is_empty() {
        deepest.push(key_of_repeated_value(message, values)?);
    }
    settings.origin(&deepest)
}

/// As much of a dotted key as the settings have. A part may itself hold dots, as the folder of a project does.
fn path_of<'a>(dotted_key: &str, table: &'a Map<String, Value>) -> Vec<&'a str> {
    let mut best = Vec::new();
    for (key, value) in table {
        let Some(rest) = dotted_key.strip_prefix(key.as_str()) else {
            continue;
        };
        let mut path = vec![key.as_str()];
        match (rest.strip_prefix('.'), value) {
            (Some(inner_key), Value::Object(inner)) => path.extend(path_of(inner_key, inner)),
            (None, _) if !rest.is_empty() && !rest.starts_with('[') => continue,
            _ => {}
        }
        if path.len() > best.len() {
            best = path;
        }
    }
    best
}

/// The top-level key with the longest text that the message repeats, such as the path of a missing file.
fn key_of_repeated_value<'a>(message: &str, table: &'a Map<String, Value>) -> Option<&'a str> {
    let mut repeated = Vec::new();
    for (key, value) in table {
        let text = value.as_str().unwrap_or_default().trim_start_matches(['~', '.', '/']);
        if text.len() >= MIN_TELLING_VALUE_BYTES && message.contains(text) {
            repeated.push((text.len(), key.as_str()));
        }
    }
    repeated.into_iter().max().map(|(_, key)| key)
}
