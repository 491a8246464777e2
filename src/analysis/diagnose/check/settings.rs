//! Settings that Codex refuses, skips or ignores.

use serde_json::{Map, Value};

use super::Finding;
use super::kind::{CONFIG_REFUSED, FILTER_UNMATCHED, KEY_UNKNOWN, LAYER_SKIPPED};
use crate::analysis::what_if::settings_change::{SettingsChange, dotted};
use crate::engine::config::{LayerStatus, LayerUse, Place, Skip};
use crate::engine::input::{LayerKind, SettingsTable};
use crate::engine::plan::Plan;
use crate::engine::release::{Release, keys};
use crate::engine::text::nearest;
use crate::engine::wire::FUNCTIONS;

pub fn check(plan: &Plan) -> Vec<Finding> {
    let mut findings: Vec<_> = plan
        .refusals()
        .iter()
        .map(|text| Finding::new(CONFIG_REFUSED, text))
        .collect();
    for used in &plan.config.layers {
        findings.extend(skipped(plan, used));
        let is_written = !matches!(
            used.layer.kind,
            LayerKind::Plugin | LayerKind::Requirements | LayerKind::Recorded
        );
        if let Some(table) = used.layer.table().filter(|_| is_written && used.counts()) {
            findings.extend(Keys { plan, used, table }.faults());
        }
    }
    findings.extend(unmatched_namespaces(plan));
    findings
}

fn skipped(plan: &Plan, used: &LayerUse) -> Vec<Finding> {
    let file = used.layer.label();
    match &used.status {
        LayerStatus::Skipped(Skip::Untrusted { folder, origin }) => {
            let trust = SettingsChange::set(
                &plan.config,
                &["projects", &folder.to_string_lossy(), "trust_level"],
                "trusted",
            );
            let finding = Finding::new(LAYER_SKIPPED, format!("{file} is {}", used.status));
            vec![finding.avoided_by(origin.is_none().then_some(trust))]
        }
        _ => {
            let ignored = |key| Finding::new(LAYER_SKIPPED, format!("{file}: Codex does not read `{key}` from there"));
            used.ignored_keys.iter().map(ignored).collect()
        }
    }
}

struct Keys<'a> {
    plan: &'a Plan,
    used: &'a LayerUse,
    table: &'a SettingsTable,
}

impl<'a> Keys<'a> {
    fn faults(&self) -> Vec<Finding> {
        let features = self.plan.setup.features();
        let flags = features
            .on
            .iter()
            .chain(&features.off)
            .chain(&features.removed)
            .map(String::as_str);
        let flags: Vec<&str> = flags.chain(words(keys::OTHER_FEATURES)).collect();
        let mut findings = self.unknown(&[], &words(keys::TOP_LEVEL));
        findings.extend(self.unknown(&["features"], &flags));
        findings.extend(self.unknown(&["features", "code_mode"], &words(keys::CODE_MODE)));
        for server in self.keys(&["mcp_servers"]) {
            findings.extend(self.unknown(&["mcp_servers", server], &words(keys::SERVER)));
        }
        findings.extend(self.idle());
        findings
    }

    fn keys(&self, path: &[&str]) -> impl Iterator<Item = &'a str> + use<'a> {
        let table = if path.is_empty() {
            Some(&self.table.values)
        } else {
            self.table.get(path).and_then(Value::as_object)
        };
        table.into_iter().flat_map(Map::keys).map(String::as_str)
    }

    fn unknown(&self, table: &[&str], known: &[&str]) -> Vec<Finding> {
        let layer = &self.used.layer;
        let is_fatal =
            layer.kind == LayerKind::CommandLine && self.plan.setup.release.behaviour.refuses_unknown_overrides;
        // A JSON file is some other client's, and has that client's keys.
        let is_foreign = layer.kind == LayerKind::File
            && layer
                .file
                .as_ref()
                .is_some_and(|file| file.extension() != Some("toml".as_ref()));
        let unknown = self.keys(table).filter(|key| !known.contains(key));
        let findings = unknown.filter_map(|key| {
            let hint = self.hint(table, key, known);
            let (kind, verb) = if is_fatal {
                (CONFIG_REFUSED, "refuses the unknown key")
            } else {
                (KEY_UNKNOWN, "ignores")
            };
            let path = [table, &[key]].concat();
            let message = format!(
                "{}: Codex {verb} `{}`{}",
                self.place(&path),
                dotted(&path),
                hint.as_deref().unwrap_or_default()
            );
            (!is_foreign || hint.is_some()).then(|| Finding::new(kind, message))
        });
        findings.collect()
    }

    fn hint(&self, table: &[&str], key: &str, known: &[&str]) -> Option<String> {
        let has_flag = |release: &&Release| release.features.default_of(key).is_some();
        let flagged = Release::known().iter().find(has_flag).map(|release| &release.version);
        let home = match (table, flagged) {
            (["features"], Some(version)) => return Some(format!(", which Codex {version} has")),
            ([_, ..], _) if words(keys::TOP_LEVEL).contains(&key) => "above the first [table]",
            _ if words(keys::CODE_MODE).contains(&key) && key.ends_with("namespaces") => "in [features.code_mode]",
            _ if words(keys::SERVER).contains(&key) => "in a server's [mcp_servers.NAME]",
            (_, Some(_)) => "in [features]",
            _ => {
                return nearest(key, known.iter().copied())
                    .first()
                    .map(|near| format!("; did you mean `{near}`?"));
            }
        };
        Some(format!("; it belongs {home}"))
    }

    /// Keys that Codex knows, and that this release does not act on.
    fn idle(&self) -> Vec<Finding> {
        let (release, removed) = (self.plan.setup.release, &self.plan.setup.features().removed);
        let flags = self
            .keys(&["features"])
            .filter(|flag| removed.contains(*flag))
            .map(|flag| vec!["features", flag]);
        let budgets = self
            .keys(&["mcp_servers"])
            .map(|server| vec!["mcp_servers", server, "tool_input_schema_max_bytes"]);
        let paths = flags
            .chain(budgets.filter(|_| !release.behaviour.reads_schema_budget))
            .chain((!release.behaviour.reads_startup_grace).then(|| vec!["mcp_optional_startup_grace_ms"]))
            .chain([vec!["profiles"]]);
        let finding = |path: Vec<&str>| {
            let (place, key) = (self.place(&path), dotted(&path));
            Finding::new(
                KEY_UNKNOWN,
                format!("{place}: `{key}` has no effect in Codex {}", release.version),
            )
        };
        paths
            .filter(|path| self.table.get(path).is_some())
            .map(finding)
            .collect()
    }

    fn place(&self, path: &[&str]) -> Place {
        Place::Layer {
            kind: self.used.layer.kind,
            file: self.used.layer.file.clone(),
            line: self.table.line(path),
        }
    }
}

fn words(list: &str) -> Vec<&str> {
    list.split_whitespace().collect()
}

/// The two lists take wire namespaces, and a server's own name is the usual mistake.
fn unmatched_namespaces(plan: &Plan) -> Vec<Finding> {
    let config = &plan.config;
    let of_servers = plan
        .servers
        .iter()
        .map(|server| crate::engine::registry::namespace(server.name(), config.prefixes(server.name())));
    let of_tools = plan.tools.iter().map(|tool| tool.name.namespace.clone());
    let known: std::collections::BTreeSet<_> = of_servers.chain(of_tools).chain([FUNCTIONS.into()]).collect();
    let lists = [&config.direct_only_namespaces, &config.excluded_namespaces];
    let named = lists.into_iter().flat_map(|list| {
        list.names()
            .iter()
            .filter_map(move |name| Some((name, list.holding(name)?)))
    });
    let finding = |(name, origin): (&String, &crate::engine::config::Origin)| {
        let wire = crate::engine::registry::namespace(name, true);
        let near = known
            .get(&wire)
            .map(|wire| &**wire)
            .or(nearest(name, known.iter().map(|name| &**name)).first().copied());
        let hint = near.map_or(String::new(), |near| format!("; did you mean `{near}`?"));
        Finding::new(
            FILTER_UNMATCHED,
            format!("{}: `{name}` in {} is no namespace{hint}", origin.place, origin.key()),
        )
    };
    named
        .filter(|(name, _)| !known.contains(name.as_str()))
        .map(finding)
        .collect()
}
