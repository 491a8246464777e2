//! The kinds of finding. Their names are stable, and `docs/check.md` lists them.
//!
//! An unintended loss is an error, a degradation is a warning, and what someone chose is only information.

use crate::engine::history::Severity::{self, Error, Info, Warning};

#[derive(Debug)]
pub struct FindingKind {
    pub name: &'static str,
    pub severity: Severity,
    pub title: &'static str,
    /// What to do about it.
    pub advice: &'static str,
}

impl PartialEq for FindingKind {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl FindingKind {
    pub fn named(name: &str) -> Option<&'static Self> {
        ALL.iter().copied().find(|kind| kind.name == name)
    }

    /// The position of this kind in [`ALL`].
    pub fn rank(&self) -> usize {
        ALL.iter().position(|kind| *kind == self).unwrap_or(ALL.len())
    }
}

macro_rules! kinds {
    ($($constant:ident = $name:literal, $severity:ident, $title:literal, $advice:literal;)+) => {
        $(pub static $constant: &FindingKind = &FindingKind { name: $name, severity: $severity, title: $title, advice: $advice };)+

        /// Every kind, with the most serious first.
        pub static ALL: &[&FindingKind] = &[$($constant),+];
    };
}

kinds! {
    CONFIG_REFUSED = "config-refused", Error, "Codex sends no request",
        "Mend this first. The rest of the report shows what happens after that.";
    SERVER_LOST = "server-lost", Error, "Servers that give no tools",
        "Codex goes on without them, and does not tell the model.";
    PAGE_UNREAD = "page-unread", Error, "Tools on pages that Codex does not read",
        "Upgrade Codex, or send all tools on one page.";
    SCHEMA_REJECTED = "schema-rejected", Error, "Tools dropped for their schema",
        "`toolscope schema TOOL` shows the correction.";
    NAME_COLLISION = "name-collision", Error, "Tools dropped because their name is taken",
        "Rename one of the two.";
    TOOL_UNREACHABLE = "tool-unreachable", Error, "Tools that the model cannot reach",
        "`toolscope why TOOL` gives the fix.";
    DYNAMIC_TOOL_REFUSED = "dynamic-tool-refused", Error, "Dynamic tools that Codex would refuse",
        "Codex's app-server starts no thread with them, so toolscope shows them only as a what-if.";

    SERVER_UNCHECKED = "server-unchecked", Warning, "Servers that were not checked",
        "Their tools are missing from this report.";
    LAYER_SKIPPED = "layer-skipped", Warning, "Settings that Codex skips",
        "They have no effect where they are.";
    KEY_UNKNOWN = "key-unknown", Warning, "Config keys that do nothing",
        "Correct or remove them.";
    FILTER_UNMATCHED = "filter-unmatched", Warning, "Filters that match nothing",
        "Codex compares names exactly, without patterns.";
    SLOW_START = "slow-start", Warning, "Servers that miss the first request",
        "Their tools join a later request. Codex waits for a server that is required.";
    TOOL_ADDED_LATE = "tool-added-late", Warning, "Tools that appear after the start",
        "List them from the start.";
    INVISIBLE_CHARACTERS = "invisible-characters", Warning, "Invisible characters",
        "The model reads them and a person does not, so they can hide instructions.";
    SCHEMA_COMPACTED = "schema-compacted", Warning, "Schemas that lose every parameter description",
        "Shorten them, or raise the server's budget. `toolscope schema TOOL` shows what the model gets.";
    TYPE_UNKNOWN = "type-unknown", Warning, "Arguments that scripts see as `unknown`",
        "The TypeScript type is too long for Codex. Shorten the schema.";
    PARAMETER_UNTYPED = "parameter-untyped", Warning, "Parameters without a type",
        "Codex sends {} for them, without their description. Give each a type.";
    PROVIDER_NAMESPACES = "provider-namespaces", Warning, "Namespace tools for another provider",
        "Many gateways and local servers refuse or drop the tool type `namespace`.";
    PROVIDER_SEARCH_ITEMS = "provider-search-items", Warning, "Tool search for another provider",
        "Many gateways and local servers refuse or drop `tool_search` and its items.";
    PROVIDER_EMPTY_DESCRIPTION = "provider-empty-description", Warning, "An empty namespace description",
        "Some providers refuse a namespace whose description is empty.";
    PROVIDER_LONG_NAME = "provider-long-name", Warning, "Flat names over 64 characters",
        "A gateway that joins namespace and name often meets a limit of 64.";
    PROVIDER_HOSTED_SEARCH = "provider-hosted-search", Warning, "Hosted search for another provider",
        "Many gateways and local servers refuse or ignore the tool type `web_search`.";
    NAME_NOT_FOUND = "name-not-found", Warning, "Tools that a search for their own name can miss",
        "Codex does not put an exact name first. `toolscope why TOOL --query NAME` shows the ranking.";
    SERVER_UNANNOUNCED = "server-unannounced", Warning, "Servers that the model is not told of",
        "It finds their tools only if it thinks of filtering ALL_TOOLS.";
    SUMMARY_MISSING = "summary-missing", Warning, "Servers announced without a summary",
        "Open the server's instructions with one line that says what it is for.";
    FILTER_CUT = "filter-cut", Warning, "Servers too large for a script to print",
        "A model that filters ALL_TOOLS by the server's name loses the middle of the output.";
    INSTRUCTIONS_MATCH_ALL = "instructions-match-all", Warning, "Instructions that make a word match every tool",
        "Codex repeats a server's instructions in each of its tools. Move such words to the tools that they are about.";
    CONSTRAINT_DROPPED = "constraint-dropped", Warning, "Constraints that the model never sees",
        "Say those that matter in the parameter's description.";
    TOOL_RENAMED = "tool-renamed", Warning, "Tools that the model knows by another name",
        "A description that mentions the server's name for them points at nothing. Use only letters, digits and _.";

    SERVER_OFF = "server-off", Info, "Servers that are off on purpose", "";
    TOOL_FILTERED = "tool-filtered", Info, "Tools that are hidden on purpose", "";
}
