//! The types of settings that do not bear on tools. Codex refuses a whole config over a wrong type in any of them.
//!
//! These are the ones that people often type by hand. The installed Codex, if there is one, judges the rest.

use serde_json::Value;

use super::reader::SettingsReader;
use super::settings::Settings;

#[derive(Clone, Copy)]
enum Type {
    Switch,
    Text,
    Whole,
    Count,
    Number,
    Table,
    Texts,
}

/// Each type with its keys, separated by spaces. `*` stands for every key of a table.
const KEYS: [(Type, &str); 7] = [
    (
        Type::Table,
        "agents analytics apps apps.* features feedback history mcp_servers mcp_servers.*.tools mcp_servers.*.tools.* \
         model_providers model_providers.* model_providers.*.env_http_headers model_providers.*.http_headers \
         model_providers.*.query_params notice otel plugins plugins.* profiles profiles.* projects projects.* \
         sandbox_workspace_write shell_environment_policy shell_environment_policy.set skills tools tools.update_plan \
         tui",
    ),
    (
        Type::Switch,
        "allow_login_shell analytics.enabled apps.*.enabled check_for_update_on_startup disable_paste_burst \
         feedback.enabled hide_agent_reasoning model_providers.*.requires_openai_auth \
         model_providers.*.supports_websockets plugins.*.enabled sandbox_workspace_write.network_access \
         show_raw_agent_reasoning suppress_unstable_features_warning tui.animations \
         mcp_servers.*.supports_parallel_tool_calls",
    ),
    (
        Type::Text,
        "chatgpt_base_url compact_prompt developer_instructions instructions model_instructions_file \
         model_providers.*.base_url model_providers.*.env_http_headers.* model_providers.*.env_key \
         model_providers.*.experimental_bearer_token model_providers.*.http_headers.* model_providers.*.name \
         model_providers.*.query_params.* model_reasoning_effort openai_base_url review_model service_tier \
         shell_environment_policy.set.*",
    ),
    (Type::Whole, "model_auto_compact_token_limit model_context_window"),
    (
        Type::Count,
        "history.max_bytes mcp_oauth_callback_port model_providers.*.request_max_retries \
         model_providers.*.stream_idle_timeout_ms model_providers.*.stream_max_retries project_doc_max_bytes",
    ),
    (Type::Number, "mcp_servers.*.tool_timeout_sec"),
    (
        Type::Texts,
        "mcp_servers.*.scopes notify project_doc_fallback_filenames project_root_markers \
         sandbox_workspace_write.writable_roots shell_environment_policy.exclude",
    ),
];

impl Type {
    fn fits(self, value: &Value) -> bool {
        match self {
            Self::Switch => value.is_boolean(),
            Self::Text => value.is_string(),
            Self::Whole => value.is_i64(),
            Self::Count => value.is_u64(),
            Self::Number => value.is_number(),
            Self::Table => value.is_object(),
            Self::Texts => value.as_array().is_some_and(|items| items.iter().all(Value::is_string)),
        }
    }

    fn words(self) -> &'static str {
        match self {
            Self::Switch => "true or false",
            Self::Text => "a string",
            Self::Whole => "a whole number",
            Self::Count => "a whole number, 0 or more",
            Self::Number => "a number",
            Self::Table => "a table",
            Self::Texts => "an array of strings",
        }
    }
}

pub(super) fn check(reader: &mut SettingsReader) {
    for (expected, patterns) in KEYS {
        for pattern in patterns.split(' ') {
            for path in paths_matching(pattern, reader.settings) {
                if let Some(value) = reader.settings.table().get(&path)
                    && !expected.fits(value)
                {
                    reader.refuse(&path, &format!("must be {}", expected.words()));
                }
            }
        }
    }
}

/// The paths that a dotted pattern stands for. They need not be set.
pub(super) fn paths_matching(pattern: &str, settings: &Settings) -> Vec<Vec<String>> {
    let mut paths = vec![Vec::new()];
    for part in pattern.split('.') {
        let mut longer_paths = Vec::new();
        for path in paths {
            let keys = if part == "*" {
                settings.keys(&path)
            } else {
                vec![part.to_owned()]
            };
            for key in keys {
                longer_paths.push([path.clone(), vec![key]].concat());
            }
        }
        paths = longer_paths;
    }
    paths
}
