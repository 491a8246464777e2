//! The switches by which one release of Codex behaves differently from another.

use serde::Deserialize;

/// The `[behaviour]` table of a profile.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Behaviour {
    /// Codex reads the pages of `tools/list` after the first.
    pub follows_pagination: bool,
    /// The characters that a server's name may hold besides ASCII letters and digits.
    pub server_name_punctuation: String,
    /// Codex drops a tool whose schema marks a parameter as `encrypted`.
    pub drops_encrypted_schemas: bool,
    /// Codex sends a schema's `minItems` to the model.
    pub keeps_min_items: bool,
    /// Codex knows `tool_input_schema_max_bytes`.
    pub reads_schema_budget: bool,
    /// Codex refuses to start if `-c` names a key that it does not know.
    pub refuses_unknown_overrides: bool,
    /// Codex reads `[plugins]` from a project's config and from `-c`, and not only from the user's own files.
    pub layers_plugin_settings: bool,
    /// Codex knows `mcp_optional_startup_grace_ms`.
    pub reads_startup_grace: bool,
    /// Codex knows `capabilities.external_web_access` on a provider.
    pub reads_provider_capabilities: bool,
    /// Codex sends a stdio server `server/discover` before `initialize`, and waits for its answer.
    pub probes_with_discover: bool,
    /// Codex knows `http_headers_helper_env_vars`.
    pub passes_helper_variables: bool,
    /// The longest message that Codex reads from a server, if it has a limit.
    pub max_message_bytes: Option<usize>,
    /// `codex exec` trusts an unlisted project when its sandbox may write.
    pub trusts_writable_projects: bool,
    /// `codex exec` runs with `approval_policy = "never"`, whatever the config says.
    pub exec_never_asks: bool,
    /// A tool that claims to be both read-only and destructive needs no approval.
    pub read_only_outranks_destructive: bool,
    /// The names in `functions` that only Codex's own tools may have.
    pub reserved_functions: Vec<String>,
    /// How Codex fits the `<tools>` text to its budget.
    pub announcement: AnnouncementStyle,
    /// Plain code mode declares CodeModeOnly tools in the description of `exec`.
    pub declares_code_mode_only_tools: bool,
    /// In an entry of `ALL_TOOLS`, the tool's description comes before its server's instructions.
    pub description_before_instructions: bool,
    /// Codex keeps only one mebibyte of what a script prints.
    pub caps_script_output: bool,
    /// Codex turns a model's output budget in bytes into one in tokens.
    pub budgets_output_in_tokens: bool,
    /// The features that change the built-in tools in ways that the profile does not describe.
    pub unmodelled_features: Vec<String>,
}

/// How the rows of the `<tools>` text are fitted to their budget.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AnnouncementStyle {
    /// Codex adds whole rows, XML-escaped, for as long as they fit.
    Greedy,
    /// Codex lists every name, and the summaries share the space that is left.
    Shared,
}
