//! The keys of a profile: which are measured, which are not, and what the probes found.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use serde_json::{Value, json};

use crate::analysis::learn::stated_keys;
use crate::engine::release::Release;

/// The keys that no run shows, each with the reason. They keep the value of the shipped profile that behaves most like
/// the binary.
pub const INHERITED: &[(&str, &str)] = &[
    (
        "history.stops_showing_at_repeated_ordinal",
        "it changes what a person is shown, and not what is sent",
    ),
    (
        "history.line_types",
        "a rollout's line sends nothing whether Codex reads or skips it",
    ),
    (
        "builtins.server",
        "only the terminal UI has a server of its own, and it needs a terminal",
    ),
    (
        "builtins.source",
        "tools with a line in the source list are indexed by keywords that no request shows",
    ),
];

/// The switches that have a probe. One that gets no reading is reported as unmeasured.
const PROBED: &[&str] = &[
    "behaviour.follows_pagination",
    "behaviour.server_name_punctuation",
    "behaviour.drops_encrypted_schemas",
    "behaviour.keeps_min_items",
    "behaviour.reads_schema_budget",
    "behaviour.refuses_unknown_overrides",
    "behaviour.layers_plugin_settings",
    "behaviour.reads_startup_grace",
    "behaviour.reads_provider_capabilities",
    "behaviour.probes_with_discover",
    "behaviour.passes_helper_variables",
    "behaviour.max_message_bytes",
    "behaviour.trusts_writable_projects",
    "behaviour.exec_never_asks",
    "behaviour.read_only_outranks_destructive",
    "behaviour.reserved_functions",
    "behaviour.announcement",
    "behaviour.declares_code_mode_only_tools",
    "behaviour.description_before_instructions",
    "behaviour.caps_script_output",
    "behaviour.budgets_output_in_tokens",
    "behaviour.unmodelled_features",
    "history.unknown_items",
    "history.message_phases",
    "history.user_context_tags",
    "history.developer_context_tags",
    "history.reads_file_ids",
    "history.keeps_item_status",
    "history.keeps_text_annotations",
    "history.checks_metadata",
    "history.reads_outputs_without_call_id",
    "history.passes_over_undone_checkpoints",
    "history.rolls_back_by_input_order",
    "history.reads_output_limit_override",
    "history.drops_empty_output_texts",
    "history.summary_keeps_parts",
    "history.skips_invalid_paginated_lines",
    "history.reads_compressed_parents",
    "history.resumes_only_own_provider",
];

/// The value of each switch whose probe got a clear answer.
#[derive(Default)]
pub struct Readings(pub BTreeMap<&'static str, Value>);

impl Readings {
    pub fn add(&mut self, key: &'static str, value: Option<impl Into<Value>>) {
        if let Some(value) = value {
            self.0.insert(key, value.into());
        }
    }

    pub fn unmeasured(&self) -> Vec<String> {
        let unclear = PROBED.iter().filter(|key| !self.0.contains_key(*key));
        unclear.map(|key| (*key).to_owned()).collect()
    }

    /// How many of the measured keys have another value in this release.
    pub fn distance_from(&self, release: &Release) -> usize {
        let stated = stated_keys(release);
        let differs = |(key, value): &(&&str, &Value)| {
            let path: Vec<&str> = key.split('.').collect();
            stated.get(&path).unwrap_or(&Value::Null) != *value
        };
        self.0.iter().filter(differs).count()
    }
}

/// Every member that a list has in some shipped profile. Only these can be probed for.
pub fn known_members(list: fn(&Release) -> &Vec<String>) -> Vec<&'static str> {
    let members: IndexSet<&str> = Release::known().iter().flat_map(list).map(String::as_str).collect();
    members.into_iter().collect()
}

/// A saved list of tools that take no arguments.
pub fn list_of(names: &[&str]) -> String {
    let tools: Vec<Value> = names
        .iter()
        .map(|name| json!({"name": name, "inputSchema": {}}))
        .collect();
    json!({"tools": tools}).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The parts of a profile that calibration writes whole.
    const REWRITTEN: [&str; 8] = [
        "version",
        "assumed_model",
        "defaults",
        "features",
        "harness",
        "models",
        "providers",
        "builtins",
    ];

    #[test]
    fn every_key_is_probed_or_inherited() {
        for release in Release::known() {
            for (name, value) in stated_keys(release).values {
                let keys = match value.as_object() {
                    _ if REWRITTEN.contains(&name.as_str()) => continue,
                    Some(table) => table.keys().map(|key| format!("{name}.{key}")).collect(),
                    None => vec![name],
                };
                for key in keys {
                    let is_inherited = INHERITED.iter().any(|(inherited, _)| *inherited == key);
                    let is_probed = PROBED.contains(&key.as_str());
                    assert!(
                        is_probed != is_inherited,
                        "{key} needs either a probe or a line in INHERITED"
                    );
                }
            }
        }
    }

    #[test]
    fn a_switch_without_a_clear_answer_is_unmeasured() {
        let mut readings = Readings::default();
        readings.add("behaviour.follows_pagination", Some(false));
        readings.add("behaviour.keeps_min_items", None::<bool>);
        assert!(readings.unmeasured().contains(&"behaviour.keeps_min_items".to_owned()));
        assert!(
            !readings
                .unmeasured()
                .contains(&"behaviour.follows_pagination".to_owned())
        );
        assert_eq!(readings.distance_from(Release::newest()), 1);
        assert_eq!(readings.distance_from(&Release::known()[0]), 0);
    }
}
