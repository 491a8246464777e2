//! Who speaks in a message. That decides where a turn starts, and what a rollback or a compaction takes away.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::content::texts;
use crate::engine::release::HistoryBehaviour;

/// The first words of the summary that a compaction writes.
const SUMMARY_START: &str = "Another language model started to solve this problem";

/// The first words of the warnings that Codex writes as user messages.
const WARNING_STARTS: &[&str] = &[
    "Warning: apply_patch was requested via",
    "Warning: The maximum number of unified exec processes",
    "Warning: Your account was flagged",
];

/// Matches the opening tags of context that have a variable name or an attribute. Its one group is the tag's name.
static VARIABLE_TAG: LazyLock<Regex> = LazyLock::new(|| {
    let tags = [
        "(goal_context|external_[^>]+)",
        r#"(codex_internal_context) source="[^"]+""#,
        r#"(hook_prompt) hook_run_id="[^"]+""#,
    ];
    Regex::new(&format!("^<(?:{})>", tags.join("|"))).expect("the pattern is valid")
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Speaker {
    User,
    Assistant,
    /// Another agent.
    Agent,
    Developer,
    /// Codex itself, which describes the session in a message with the role `user` or `developer`.
    Context,
    /// A compaction, which writes its summary in a message with the role `user`.
    Summary,
}

impl Speaker {
    pub(crate) fn of(message: &Value, rules: &HistoryBehaviour) -> Self {
        let parts = || texts(&message["content"]).map(str::trim);
        match message["role"].as_str() {
            Some("user") if parts().any(|text| is_user_context(text, rules)) => Self::Context,
            Some("user") if parts().any(|text| text.starts_with(SUMMARY_START)) => Self::Summary,
            Some("user") => Self::User,
            Some("assistant") if parts().any(is_from_an_agent) => Self::Agent,
            Some("assistant") => Self::Assistant,
            Some("developer") if parts().any(|text| is_developer_context(text, rules)) => Self::Context,
            _ => Self::Developer,
        }
    }

    /// Whether a rollback counts this speaker's message as the start of a turn.
    pub fn starts_turn(self) -> bool {
        matches!(self, Self::User | Self::Agent | Self::Summary)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Assistant => "assistant",
            Self::Agent => "agent",
            Self::Developer => "developer",
            Self::Context => "context",
            Self::Summary => "summary",
        }
    }
}

fn is_user_context(text: &str, rules: &HistoryBehaviour) -> bool {
    let is_wrapped_in = |tag: &String| opens_with_tag(text, tag) && closes_with_tag(text, tag);
    rules.user_context_tags.iter().any(is_wrapped_in)
        || WARNING_STARTS.iter().any(|start| text.starts_with(start))
        || is_agents_file(text)
        || is_wrapped_in_variable_tag(text)
}

fn is_developer_context(text: &str, rules: &HistoryBehaviour) -> bool {
    rules.developer_context_tags.iter().any(|tag| opens_with_tag(text, tag))
}

fn is_agents_file(text: &str) -> bool {
    starts_with_ignoring_case(text, "# AGENTS.md instructions") && closes_with_tag(text, "INSTRUCTIONS")
}

fn is_wrapped_in_variable_tag(text: &str) -> bool {
    // This spares most messages the regular expression.
    if !text.starts_with('<') {
        return false;
    }
    let Some(captures) = VARIABLE_TAG.captures(text) else {
        return false;
    };
    let (_, [tag]) = captures.extract();
    text.ends_with(&format!("</{tag}>"))
}

fn starts_with_ignoring_case(text: &str, start: &str) -> bool {
    text.get(..start.len())
        .is_some_and(|head| head.eq_ignore_ascii_case(start))
}

fn opens_with_tag(text: &str, tag: &str) -> bool {
    let Some(rest) = text.strip_prefix('<') else {
        return false;
    };
    starts_with_ignoring_case(rest, tag) && rest[tag.len()..].starts_with('>')
}

fn closes_with_tag(text: &str, tag: &str) -> bool {
    let Some(rest) = text.strip_suffix('>') else {
        return false;
    };
    rest.rsplit_once("</")
        .is_some_and(|(_, last_tag)| last_tag.eq_ignore_ascii_case(tag))
}

fn is_from_an_agent(text: &str) -> bool {
    text.starts_with('{') && serde_json::from_str(text).is_ok_and(|value| is_agent_communication(&value))
}

/// Whether a value is a message that one agent sends to another. Agents are named by absolute paths.
pub fn is_agent_communication(value: &Value) -> bool {
    let is_path = |key| value[key].as_str().is_some_and(|name| name.starts_with('/'));
    is_path("author") && is_path("recipient") && value["content"].is_string() && value["trigger_turn"].is_boolean()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::engine::release::Release;

    #[track_caller]
    fn check(role: &str, text: &str, expected: Speaker) {
        let message = json!({"role": role, "content": [{"type": "input_text", "text": text}]});
        assert_eq!(Speaker::of(&message, &Release::newest().history), expected);
    }

    #[test]
    fn context_is_told_from_what_the_user_typed() {
        check("user", " <SKILL>a</skill>\n", Speaker::Context);
        check("user", "<skill>a</skill> and mine", Speaker::User);
        check("user", "<external_ide>a</external_ide>", Speaker::Context);
        check("user", "<external_ide>a</external_mail>", Speaker::User);
        check(
            "user",
            "<hook_prompt hook_run_id=\"1\">a</hook_prompt>",
            Speaker::Context,
        );
        check(
            "user",
            "# AGENTS.md instructions for /\n<INSTRUCTIONS></INSTRUCTIONS>",
            Speaker::Context,
        );
        check("developer", "<tools>é", Speaker::Context);
        check("developer", "<toolsé", Speaker::Developer);
        check(
            "assistant",
            r#"{"author":"/root/a","recipient":"/root","content":"","trigger_turn":true}"#,
            Speaker::Agent,
        );
    }
}
