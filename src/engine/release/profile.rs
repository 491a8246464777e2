//! The known releases, read from the files in `releases/`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::{AgentsVersion, Builtin, BuiltinGroup, HistoryBehaviour, Model};

/// Oldest first.
const FILES: &[&str] = &[
    include_str!("profiles/0.149.1.toml"),
    include_str!("profiles/0.160.1.toml"),
    include_str!("profiles/0.177.3.toml"),
];

static KNOWN: LazyLock<Vec<Release>> = LazyLock::new(|| {
    FILES
        .iter()
        .map(|file| toml::from_str(file).unwrap_or_else(|fault| panic!("a release file is invalid: {fault}")))
        .collect()
});

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Release {
    pub version: String,
    pub behaviour: Behaviour,
    pub history: HistoryBehaviour,
    /// The defaults of switches that are not feature flags, by dotted key.
    pub defaults: BTreeMap<String, bool>,
    pub features: Features,
    pub harness: Harness,
    pub models: Vec<Model>,
    pub builtins: Vec<BuiltinGroup>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Behaviour {
    /// Reads the pages of `tools/list` after the first.
    pub follows_pagination: bool,
    /// What a server's name may hold besides ASCII letters and digits.
    pub server_name_punctuation: String,
    pub drops_encrypted_schemas: bool,
    pub keeps_min_items: bool,
    /// Knows `tool_input_schema_max_bytes`.
    pub reads_schema_budget: bool,
    /// Refuses to start if `-c` names a key that it does not know.
    pub refuses_unknown_overrides: bool,
    /// Reads `[plugins]` from a project's config and from `-c`, and not only from the user's own files.
    pub layers_plugin_settings: bool,
    /// Knows `mcp_optional_startup_grace_ms`.
    pub reads_startup_grace: bool,
    /// Knows `capabilities.external_web_access` on a provider.
    pub reads_provider_capabilities: bool,
    /// Sends a stdio server `server/discover` before `initialize`, and waits for its answer.
    pub probes_with_discover: bool,
    /// The longest message that it reads from a server, if it has a limit.
    pub max_message_bytes: Option<usize>,
    /// `codex exec` trusts an unlisted project when its sandbox may write.
    pub trusts_writable_projects: bool,
    /// `codex exec` runs with `approval_policy = "never"`, whatever the config says.
    pub exec_never_asks: bool,
    /// A tool that claims to be both read-only and destructive needs no approval.
    pub read_only_outranks_destructive: bool,
    /// Names in `functions` that only Codex's own tools may have.
    pub reserved_functions: Vec<String>,
    pub announcement: AnnouncementStyle,
    /// Plain code mode declares CodeModeOnly tools in the description of `exec`.
    pub declares_code_mode_only_tools: bool,
    /// The order of the two in an entry of `ALL_TOOLS`.
    pub description_before_instructions: bool,
    /// Keeps only one mebibyte of what a script prints.
    pub caps_script_output: bool,
    /// Turns a model's output budget in bytes into one in tokens.
    pub budgets_output_in_tokens: bool,
    pub bedrock_keeps_tool_mode: bool,
    pub bedrock_runtime_searches: bool,
    pub bedrock_uses_lite_layout: bool,
    /// The kind of agents that every model has on Bedrock, if not its own.
    pub bedrock_agents: Option<AgentsVersion>,
    /// Features that change the built-in tools in ways that this file does not describe.
    pub unmodelled_features: Vec<String>,
}

/// How the rows of the `<tools>` text are fitted to their budget.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AnnouncementStyle {
    /// Whole rows, XML-escaped, while they fit.
    Greedy,
    /// Every name first; the summaries share what is left.
    Shared,
}

/// Feature flags by their default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Features {
    pub on: BTreeSet<String>,
    pub off: BTreeSet<String>,
    /// Still accepted, without effect.
    pub removed: BTreeSet<String>,
}

/// The tools that the request's own machinery adds.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Harness {
    pub exec: Builtin,
    pub wait: Builtin,
    pub tool_search: Builtin,
    pub web_run: Builtin,
}

impl Release {
    pub fn known() -> &'static [Self] {
        &KNOWN
    }

    pub fn newest() -> &'static Self {
        KNOWN.last().expect("there is a release file")
    }

    /// The known release closest to `version`, or `None` if that is no version number.
    pub fn nearest(version: &str) -> Option<&'static Self> {
        let wanted = ordinal(version)?;
        KNOWN
            .iter()
            .rev()
            .min_by_key(|release| ordinal(&release.version).map(|known| known.abs_diff(wanted)))
    }
}

impl Features {
    /// The flag's default, or `None` if it does nothing in this release.
    pub fn default_of(&self, name: &str) -> Option<bool> {
        (self.on.contains(name) || self.off.contains(name)).then(|| self.on.contains(name))
    }
}

/// A version as one number, so that two can be subtracted.
fn ordinal(version: &str) -> Option<u64> {
    let numbers = version.trim_start_matches('v').split(['-', '+']).next()?.split('.');
    match numbers
        .map(|part| part.parse::<u16>().ok().map(u64::from))
        .collect::<Option<Vec<_>>>()?[..]
    {
        [major, minor] => Some(major << 32 | minor << 16),
        [major, minor, patch] => Some(major << 32 | minor << 16 | patch),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_version_gets_the_nearest_release() {
        let nearest = |version| Release::nearest(version).map(|release| release.version.as_str());
        assert_eq!(nearest("0.150.0-alpha.2"), Some("0.149.1"));
        assert_eq!(nearest("1.0.0"), Some(Release::newest().version.as_str()));
        assert_eq!(nearest("latest"), None);
    }

    #[test]
    fn releases_are_listed_oldest_first() {
        assert!(Release::known().is_sorted_by_key(|release| ordinal(&release.version)));
    }
}
