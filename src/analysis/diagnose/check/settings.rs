//! Checks for settings that Codex refuses, skips or ignores.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value;

use super::finding::{Finding, did_you_mean};
use super::kind::{
    CONFIG_REFUSED, FILTER_UNMATCHED, KEY_UNKNOWN, LAYER_SKIPPED, SCRIPT_HOST_MISSING, SERVER_MISPLACED,
};
use super::misplaced::{MisplacedServer, misplaced_servers};
use crate::analysis::what_if::effects::replan;
use crate::analysis::what_if::settings_change::{SettingsChange, dotted};
use crate::engine::config::{LayerStatus, LayerUse, Place, Skip};
use crate::engine::input::{Layer, LayerKind, SettingsTable};
use crate::engine::plan::Plan;
use crate::engine::registry::namespace;
use crate::engine::release::{Release, WebMode, keys};
use crate::engine::text::nearest;
use crate::engine::wire::FUNCTIONS;

pub fn check(plan: &Plan) -> Vec<Finding> {
    let mut findings = Vec::new();
    for refusal in plan.refusals() {
        findings.push(Finding::new(CONFIG_REFUSED, refusal));
    }

    if let Some(failure) = plan.script_host_failure() {
        findings.push(Finding::new(SCRIPT_HOST_MISSING, failure));
    }

    for used in &plan.config.layers {
        findings.extend(skipped_settings(plan, used));

        let layer = &*used.layer;
        let is_user_config = !matches!(
            layer.kind,
            LayerKind::Plugin | LayerKind::Requirements | LayerKind::Recorded
        );
        if is_user_config
            && used.counts()
            && let Some(table) = layer.table()
        {
            let mut misplaced = misplaced_servers(table);
            misplaced.retain(|server| plan.server(server.name).is_none());
            let keys = LayerKeys { plan, layer, table, misplaced };
            findings.extend(keys.misplaced_servers());
            findings.extend(keys.unknown());
            findings.extend(keys.without_effect());
            findings.extend(keys.old_web_switches());
        }
    }

    findings.extend(unmatched_namespaces(plan));
    findings
}

/// Reports a layer that Codex skips as untrusted or cannot read, or else the keys that Codex does not read from it.
fn skipped_settings(plan: &Plan, used: &LayerUse) -> Vec<Finding> {
    let file = used.layer.label();
    if let LayerStatus::Skipped(Skip::Untrusted { folder, origin }) = &used.status {
        let mut finding = Finding::new(LAYER_SKIPPED, format!("{file} is {}", used.status));
        // Trust is offered only if no setting withholds it on purpose.
        if origin.is_none() {
            finding.change = Some(SettingsChange::trust(&plan.config, folder));
        }
        return vec![finding];
    }
    if let Some(loss) = used.plugin_loss() {
        return vec![Finding::new(LAYER_SKIPPED, loss)];
    }

    used.ignored_keys
        .iter()
        .map(|key| {
            let message = format!("{file}: Codex does not read `{key}` from there");
            Finding::new(LAYER_SKIPPED, message).bearing_on([key.as_str()])
        })
        .collect()
}

/// Checks the keys of one layer of settings.
struct LayerKeys<'a> {
    plan: &'a Plan,
    layer: &'a Layer,
    table: &'a SettingsTable,
    misplaced: Vec<MisplacedServer<'a>>,
}

impl<'a> LayerKeys<'a> {
    fn misplaced_servers(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for MisplacedServer { name, path } in &self.misplaced {
            let right_table = dotted(&["mcp_servers", name]);
            let message = format!("{}: [{}] must be [{right_table}]", self.place(path), dotted(path));
            let mut finding = Finding::new(SERVER_MISPLACED, message);
            finding.source = Some((*name).to_owned());
            findings.push(finding);
        }
        findings
    }

    /// Reports switches that look as if they turned web search off, while it is on.
    fn old_web_switches(&self) -> Option<Finding> {
        let config = &self.plan.config;
        let switches = [
            ["features", "web_search_request"],
            ["features", "web_search_cached"],
            ["features", "web_search"],
            ["tools", "web_search"],
        ];
        let is_off = |path: &&[&str; 2]| self.table.get(*path) == Some(&Value::Bool(false));
        let off: Vec<_> = switches.iter().filter(is_off).collect();
        let is_chosen = config.settings.origin(&["web_search"]).is_some();
        let has_switch_on = config.web.mode.origin.value == true;
        if off.is_empty() || is_chosen || has_switch_on || config.web.mode.value == WebMode::Disabled {
            return None;
        }

        let names: Vec<String> = off.iter().map(|path| format!("`{}`", dotted(*path))).collect();
        let message = format!(
            "{}: web search stays on, whatever is false in {}",
            self.place(off[0]),
            names.join(", ")
        );
        let mut finding = Finding::new(KEY_UNKNOWN, message).bearing_on(["web_search", "web.run"]);
        finding.change = Some(SettingsChange::set(config, &["web_search"], WebMode::Disabled.word()));
        Some(finding)
    }

    /// Reports the keys that Codex does not know.
    fn unknown(&self) -> Vec<Finding> {
        let features = self.plan.setup.features();
        let mut feature_keys: Vec<&str> = Vec::new();
        for names in [&features.on, &features.off, &features.removed] {
            feature_keys.extend(names.iter().map(String::as_str));
        }
        feature_keys.extend(words(keys::OTHER_FEATURES));

        let mut findings = self.unknown_in(&[], &words(keys::TOP_LEVEL));
        findings.extend(self.unknown_in(&["features"], &feature_keys));
        findings.extend(self.unknown_in(&["features", "code_mode"], &words(keys::CODE_MODE)));
        for server in self.keys_in(&["mcp_servers"]) {
            findings.extend(self.unknown_in(&["mcp_servers", server], &words(keys::SERVER)));
        }
        findings
    }

    fn unknown_in(&self, table_path: &[&str], known: &[&str]) -> Vec<Finding> {
        let behaviour = &self.plan.setup.release.behaviour;
        let is_refused = self.layer.kind == LayerKind::CommandLine && behaviour.refuses_unknown_overrides;

        let mut findings = Vec::new();
        for key in self.keys_in(table_path) {
            let path = [table_path, &[key]].concat();
            let holds_a_server = self.misplaced.iter().any(|server| server.path.starts_with(&path));
            if known.contains(&key) || (holds_a_server && !is_refused) {
                continue;
            }
            let similar = nearest(key, known.iter().copied()).first().copied();
            let hint = self.hint_for(table_path, key).unwrap_or_else(|| did_you_mean(similar));
            if hint.is_empty() && self.is_of_another_client() {
                continue;
            }

            let place = self.place(&path);
            let name = dotted(&path);
            let finding = if is_refused {
                Finding::new(
                    CONFIG_REFUSED,
                    format!("{place}: Codex refuses the unknown key `{name}`{hint}"),
                )
            } else {
                Finding::new(KEY_UNKNOWN, format!("{place}: Codex ignores `{name}`{hint}"))
            };
            let server = table_path.strip_prefix(&["mcp_servers"]).unwrap_or_default();
            findings.push(
                finding
                    .bearing_on([key])
                    .bearing_on(similar)
                    .bearing_on(server.iter().copied()),
            );
        }
        findings
    }

    /// The end of the message about an unknown key that Codex has in another release, or in another table.
    fn hint_for(&self, table_path: &[&str], key: &str) -> Option<String> {
        let release_with_feature = Release::known()
            .iter()
            .find(|release| release.features.default_of(key).is_some());
        if table_path == ["features"]
            && let Some(release) = release_with_feature
        {
            return Some(format!(", which Codex {} has", release.version));
        }

        let value = self.table.get(&[table_path, &[key]].concat())?;
        let is_top_level = !table_path.is_empty() && words(keys::TOP_LEVEL).contains(&key);
        let right_place = if is_top_level && self.fits_top_level(key, value) {
            "above the first [table]"
        } else if words(keys::CODE_MODE).contains(&key) && key.ends_with("namespaces") {
            "in [features.code_mode]"
        } else if words(keys::SERVER).contains(&key) && !is_top_level {
            "in a server's [mcp_servers.NAME]"
        } else if release_with_feature.is_some() && value.is_boolean() {
            "in [features]"
        } else if is_top_level {
            return Some(format!(
                "; remove it, since the top-level `{key}` takes another kind of value"
            ));
        } else {
            return None;
        };
        Some(format!("; it belongs {right_place}"))
    }

    /// Whether Codex would still start with this value under this key at the top level.
    fn fits_top_level(&self, key: &str, value: &Value) -> bool {
        let wants_table = words(keys::TOP_LEVEL_TABLES).contains(&key);
        let wants_switch = words(keys::TOP_LEVEL_SWITCHES).contains(&key);
        if wants_table != value.is_object() || wants_switch != value.is_boolean() {
            return false;
        }
        let config = &self.plan.config;
        let moved = SettingsChange::set(config, &[key], value.clone());
        replan(self.plan, &moved.what_if()).config.refusals.len() <= config.refusals.len()
    }

    /// A config file that is not TOML belongs to some other MCP client, and has that client's keys.
    fn is_of_another_client(&self) -> bool {
        let Some(file) = &self.layer.file else {
            return false;
        };
        self.layer.kind == LayerKind::File && file.extension() != Some("toml".as_ref())
    }

    /// Reports the keys that Codex knows, but that this release does not act on.
    fn without_effect(&self) -> Vec<Finding> {
        let release = self.plan.setup.release;
        let mut paths = Vec::new();
        for feature in self.keys_in(&["features"]) {
            if self.plan.setup.features().removed.contains(feature) {
                paths.push(vec!["features", feature]);
            }
        }
        if !release.behaviour.reads_schema_budget {
            for server in self.keys_in(&["mcp_servers"]) {
                paths.push(vec!["mcp_servers", server, "tool_input_schema_max_bytes"]);
            }
        }
        if !release.behaviour.reads_startup_grace {
            paths.push(vec!["mcp_optional_startup_grace_ms"]);
        }
        paths.push(vec!["profiles"]);

        let mut findings = Vec::new();
        for path in paths.iter().filter(|path| self.table.get(path).is_some()) {
            let place = self.place(path);
            let message = format!("{place}: `{}` has no effect in Codex {}", dotted(path), release.version);
            findings.push(Finding::new(KEY_UNKNOWN, message).bearing_on(path[1..].iter().copied()));
        }
        findings
    }

    fn keys_in(&self, path: &[&str]) -> Vec<&'a str> {
        if path.is_empty() {
            return self.table.values.keys().map(String::as_str).collect();
        }
        match self.table.get(path) {
            Some(Value::Object(table)) => table.keys().map(String::as_str).collect(),
            _ => Vec::new(),
        }
    }

    fn place(&self, path: &[&str]) -> Place {
        Place::Layer {
            kind: self.layer.kind,
            file: self.layer.file.clone(),
            line: self.table.line(path),
        }
    }
}

fn words(list: &str) -> Vec<&str> {
    list.split_whitespace().collect()
}

/// Reports the names in `direct_only_tool_namespaces` and `excluded_tool_namespaces` that are not wire namespaces.
fn unmatched_namespaces(plan: &Plan) -> Vec<Finding> {
    let config = &plan.config;
    let mut known = BTreeSet::<Arc<str>>::from([FUNCTIONS.into()]);
    known.extend(
        plan.servers
            .iter()
            .map(|server| namespace(server.name(), config.prefixes(server.name()))),
    );
    known.extend(plan.tools.iter().map(|tool| tool.name.namespace.clone()));

    let mut findings = Vec::new();
    for list in [&config.direct_only_namespaces, &config.excluded_namespaces] {
        for name in list.names().iter().filter(|name| !known.contains(name.as_str())) {
            let Some(origin) = list.holding(name) else { continue };
            let similar = similar_namespace(name, &known);
            let hint = did_you_mean(similar);
            let message = format!("{}: `{name}` in {} is no namespace{hint}", origin.place, origin.key());
            findings.push(Finding::new(FILTER_UNMATCHED, message).bearing_on(similar));
        }
    }
    findings
}

fn similar_namespace<'a>(name: &str, known: &'a BTreeSet<Arc<str>>) -> Option<&'a str> {
    // The usual mistake is to give a server's name in place of its namespace.
    if let Some(of_server) = known.get(&namespace(name, true)) {
        return Some(of_server);
    }
    nearest(name, known.iter().map(|known| &**known)).first().copied()
}
