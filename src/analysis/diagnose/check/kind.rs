//! The kinds of finding. Their names are stable, and `docs/check.md` lists them.
//!
//! A kind's severity sets the exit status: an unintended loss is an error, a degradation is a warning, and what someone
//! chose is only information. Its harm sets where a reader meets it.

use serde::Serialize;

use crate::engine::history::Severity::{self, Error, Info, Warning};

/// How much a finding matters to the model's work. The most serious is the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Harm {
    /// The model goes without a tool, or Codex without a setting, that somebody meant it to have.
    Broken,
    /// The tool is there, but is hard to find or to call.
    Hinders,
    /// It is only worth knowing.
    Notable,
}

impl Harm {
    pub fn title(self) -> &'static str {
        match self {
            Self::Broken => "Broken",
            Self::Hinders => "Hard to find or to call",
            Self::Notable => "Worth knowing",
        }
    }
}

/// Who can act on a finding. An author cannot ship a Codex setting, and a user cannot edit a schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Actor {
    /// Whoever runs Codex.
    User,
    /// Whoever writes the server.
    Author,
    Either,
}

impl Actor {
    pub fn in_short(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Author => "author",
            Self::Either => "user or author",
        }
    }

    /// The words that follow "for".
    pub fn words(self) -> &'static str {
        match self {
            Self::User => "the user",
            Self::Author => "the server's author",
            Self::Either => "the user or the author",
        }
    }
}

#[derive(Debug)]
pub struct FindingKind {
    pub name: &'static str,
    pub severity: Severity,
    pub harm: Harm,
    pub actor: Actor,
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

    /// Whether it matters only if the provider refuses or drops something, which toolscope cannot see.
    pub fn depends_on_provider(&self) -> bool {
        self.name.starts_with("provider-")
    }

    /// The position of this kind in [`ALL`].
    pub fn rank(&self) -> usize {
        ALL.iter().position(|kind| *kind == self).unwrap_or(ALL.len())
    }
}

macro_rules! kinds {
    ($($constant:ident = $name:literal, $severity:ident, $harm:ident, $actor:ident, $title:literal, $advice:literal;)+) => {
        $(pub static $constant: &FindingKind = &FindingKind {
            name: $name,
            severity: $severity,
            harm: Harm::$harm,
            actor: Actor::$actor,
            title: $title,
            advice: $advice,
        };)+

        /// Every kind, with the most serious first.
        pub static ALL: &[&FindingKind] = &[$($constant),+];
    };
}

kinds! {
    CONFIG_REFUSED = "config-refused", Error, Broken, User, "Codex sends no request",
        "Fix this first. The rest of the report shows what happens after that.";
    SCRIPT_HOST_MISSING = "script-host-missing", Error, Broken, User, "Codex cannot run the model's scripts",
        "Install Codex again with all its files, or put codex-code-mode-host of the same release beside it.";
    SERVER_LOST = "server-lost", Error, Broken, Either, "Servers that give no tools",
        "Codex goes on without them, and does not tell the model. `toolscope why SERVER` gives the fix.";
    PAGE_UNREAD = "page-unread", Error, Broken, Either, "Tools on pages that Codex does not read",
        "Upgrade Codex, or send all tools on one page.";
    SCHEMA_REJECTED = "schema-rejected", Error, Broken, Author, "Tools dropped for their schema",
        "`toolscope schema TOOL` shows the correction.";
    NAME_COLLISION = "name-collision", Error, Broken, Either, "Tools dropped because their name is taken",
        "Rename one of the two.";
    TOOL_UNREACHABLE = "tool-unreachable", Error, Broken, User, "Tools that the model cannot reach",
        "`toolscope why TOOL` gives the fix.";
    DYNAMIC_TOOL_REFUSED = "dynamic-tool-refused", Error, Broken, Author, "Dynamic tools that Codex would refuse",
        "Rename them. Codex's app-server starts no thread with them, so toolscope shows them only as a what-if.";
    SERVER_MISPLACED = "server-misplaced", Warning, Broken, User, "Servers in a table that Codex does not read",
        "Rename the table, and those under it. Until then Codex does not start the server.";
    SLOW_START = "slow-start", Warning, Broken, User, "Servers that miss the first request",
        "Their tools join a later request. Make Codex wait for them.";
    TOOL_ADDED_LATE = "tool-added-late", Warning, Broken, Author, "Tools that appear after the start",
        "List them in the first answer to tools/list.";
    LAYER_SKIPPED = "layer-skipped", Warning, Broken, User, "Settings that Codex skips",
        "Trust the project, move a key that a project may not set to your own config, or correct the plugin's file.";

    PROVIDER_NAMESPACES = "provider-namespaces", Warning, Hinders, User, "Namespace tools for another provider",
        "Many gateways and local servers refuse or drop the tool type `namespace`. If yours does, put a gateway that flattens namespaces in front of it, or send none.";
    PROVIDER_SEARCH_ITEMS = "provider-search-items", Warning, Hinders, User, "Tool search for another provider",
        "Many gateways and local servers refuse or drop `tool_search` and its items. If searches come back empty, list the tools instead.";
    PROVIDER_EMPTY_DESCRIPTION = "provider-empty-description", Warning, Hinders, User, "An empty namespace description",
        "Some providers refuse that. Save `codex debug models --bundled` as a file, set use_responses_lite to false in it and name it in model_catalog_json, or use another model.";
    PROVIDER_CUSTOM_TOOLS = "provider-custom-tools", Warning, Hinders, User, "Custom tools for another provider",
        "Many gateways and local servers skip the tool type `custom`. If yours does, use a model whose catalog entry has no code mode and no apply_patch_tool_type.";
    PROVIDER_SCHEMA_ROOT = "provider-schema-root", Warning, Hinders, Either, "Schemas whose root is not a plain object",
        "Some providers refuse the whole request for one such tool. Give the root the type object and move the union into a parameter, or turn the tool off.";
    PROVIDER_LONG_NAME = "provider-long-name", Warning, Hinders, Either, "Flat names over 64 characters",
        "A gateway that joins namespace and name often meets a limit of 64. Shorten the server's name in the config, or the tool's.";
    PROVIDER_HOSTED_SEARCH = "provider-hosted-search", Warning, Hinders, User, "Hosted search for another provider",
        "Many gateways and local servers refuse or ignore the tool type `web_search`. If yours does, turn it off, and use an MCP server that searches.";
    TYPE_WRONG = "type-wrong", Warning, Hinders, Author, "Arrays that the model takes for strings",
        "Give each array an `items` schema, or turn a tuple into an object with named fields.";
    PARAMETERS_LOST = "parameters-lost", Warning, Hinders, Author, "Parameters that scripts are not told of",
        "Codex declares only the members of a union. Remove it and state the rule in the description, or repeat the parameters in each member.";
    TYPE_UNKNOWN = "type-unknown", Warning, Hinders, Author, "Arguments that scripts see as `unknown`",
        "The TypeScript type is too long for Codex. Shorten the schema.";
    SCHEMA_COMPACTED = "schema-compacted", Warning, Hinders, Either, "Schemas that lose every parameter description",
        "Shorten them, or raise the server's budget. `toolscope schema TOOL` shows what the model gets.";
    PARAMETER_UNTYPED = "parameter-untyped", Warning, Hinders, Author, "Parameters without a type",
        "Codex sends {} for them, without their description. Give each a type.";
    DESCRIPTION_MISSING = "description-missing", Warning, Hinders, Author, "Tools without a description",
        "Write a sentence that says what each does, in the words that people would ask for it.";
    SIBLINGS_ALIKE = "siblings-alike", Warning, Hinders, Author, "Tools that a search may confuse with a sibling",
        "Say in each description what that tool does and the other does not, in the words that a user would.";
    NAME_NOT_FOUND = "name-not-found", Warning, Hinders, Author, "Tools that a search for their own name can miss",
        "Put the name's words in the description. `toolscope why TOOL --query NAME` shows the ranking.";
    SERVER_UNANNOUNCED = "server-unannounced", Warning, Hinders, User, "Servers that the model is not told of",
        "It finds their tools only if it thinks of filtering ALL_TOOLS. Have Codex announce them, or name them in AGENTS.md.";
    FILTER_CUT = "filter-cut", Warning, Hinders, Either, "Servers too large for a script to print",
        "A filter that matches many of them loses the middle of its output. Keep fewer with enabled_tools, or shorten them.";
    INSTRUCTIONS_MATCH_ALL = "instructions-match-all", Warning, Hinders, Author, "Instructions that make a word match every tool",
        "Codex repeats a server's instructions in each of its tools. Move such words to the tools that they are about.";
    SUMMARY_MISSING = "summary-missing", Warning, Hinders, Author, "Servers announced without a summary",
        "Open the server's instructions with one line that says what it is for.";

    SERVER_UNCHECKED = "server-unchecked", Warning, Notable, User, "Servers that were not checked",
        "Their tools are missing from this report. `toolscope why SERVER` says how to see them.";
    RELEASE_UNEXPLAINED = "release-unexplained", Warning, Notable, User, "What toolscope does not know of this Codex",
        "`toolscope verify` shows whether your setup is affected.";
    ANSWER_UNSURE = "answer-unsure", Warning, Notable, User, "Tools that this Codex may treat otherwise",
        "`toolscope calibrate` measures the installed Codex.";
    INVISIBLE_CHARACTERS = "invisible-characters", Warning, Notable, Author, "Invisible characters",
        "The model reads them and a person does not, so they can hide instructions. Remove them.";
    KEY_UNKNOWN = "key-unknown", Warning, Notable, User, "Config keys that do nothing",
        "Correct or remove them.";
    FILTER_UNMATCHED = "filter-unmatched", Warning, Notable, User, "Filters that match nothing",
        "Correct or remove them. Codex compares names exactly, without patterns.";
    WORDS_NOT_INDEXED = "words-not-indexed", Warning, Notable, Author, "Words that sit only where Codex does not index",
        "Put those that a user would search for in the tool's description.";
    CONSTRAINT_DROPPED = "constraint-dropped", Warning, Notable, Author, "Constraints that the model never sees",
        "Say those that matter in the parameter's description.";
    TOOL_RENAMED = "tool-renamed", Warning, Notable, Author, "Tools that the model knows by another name",
        "A description that mentions the server's name for them points at nothing. Use only letters, digits and _.";
    SERVER_OFF = "server-off", Info, Notable, User, "Servers that are off on purpose",
        "`toolscope why SERVER` shows how to turn one on.";
    TOOL_FILTERED = "tool-filtered", Info, Notable, User, "Tools that are hidden on purpose",
        "`toolscope why TOOL` shows how to bring one back.";
}
