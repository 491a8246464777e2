//! Who speaks in a message. That decides where a turn starts, and what a rollback or a compaction takes away.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::item::texts;
use crate::engine::release::HistoryBehaviour;

/// How the summary that a compaction writes begins.
const SUMMARY_START: &str = "Another language model started to solve this problem";

const WARNING_STARTS: &[&str] = &[
    "Warning: apply_patch was requested via",
    "Warning: The maximum number of unified exec processes",
    "Warning: Your account was flagged",
];

/// Openings of context whose end depends on how they open. The one group that matches names the closing tag.
static WRAPPED: LazyLock<Regex> = LazyLock::new(|| {
    let openings = r#"^<(?:(goal_context|external_[^>]+)>|(codex_internal_context) source="[^"]+">|(hook_prompt) hook_run_id="[^"]+">)"#;
    Regex::new(openings).expect("the pattern is valid")
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Speaker {
    User,
    Assistant,
    /// Another agent.
    Agent,
    Developer,
    /// Codex itself, describing the session in a user's or developer's message.
    Context,
    /// A compaction, in a user's message.
    Summary,
}

impl Speaker {
    pub(crate) fn of(message: &Value, rules: &HistoryBehaviour) -> Self {
        let any = |test: &dyn Fn(&str) -> bool| texts(&message["content"]).any(|text| test(text.trim()));
        match message["role"].as_str() {
            Some("user") if any(&|text| is_user_context(text, rules)) => Self::Context,
            Some("user") if any(&|text| text.starts_with(SUMMARY_START)) => Self::Summary,
            Some("user") => Self::User,
            Some("assistant") if any(&is_from_an_agent) => Self::Agent,
            Some("assistant") => Self::Assistant,
            Some("developer") if any(&|text| rules.developer_context_tags.iter().any(|tag| opens(text, tag))) => {
                Self::Context
            }
            _ => Self::Developer,
        }
    }

    /// Whether a rollback counts the message as the start of a turn.
    pub fn is_boundary(self) -> bool {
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
    let wrapped = || {
        WRAPPED
            .captures(text)?
            .iter()
            .skip(1)
            .flatten()
            .next()
            .map(|tag| tag.as_str())
    };
    rules
        .user_context_tags
        .iter()
        .any(|tag| opens(text, tag) && closes(text, tag))
        || WARNING_STARTS.iter().any(|start| text.starts_with(start))
        || (starts_like(text, "# AGENTS.md instructions") && closes(text, "INSTRUCTIONS"))
        || (text.starts_with('<') && wrapped().is_some_and(|tag| text.ends_with(&format!("</{tag}>"))))
}

fn starts_like(text: &str, start: &str) -> bool {
    text.get(..start.len())
        .is_some_and(|head| head.eq_ignore_ascii_case(start))
}

fn opens(text: &str, tag: &str) -> bool {
    text.strip_prefix('<')
        .is_some_and(|rest| starts_like(rest, tag) && rest[tag.len()..].starts_with('>'))
}

fn closes(text: &str, tag: &str) -> bool {
    let last = text.strip_suffix('>').and_then(|rest| rest.rsplit_once("</"));
    last.is_some_and(|(_, last)| last.eq_ignore_ascii_case(tag))
}

fn is_from_an_agent(text: &str) -> bool {
    text.starts_with('{') && serde_json::from_str(text).is_ok_and(|value| is_communication(&value))
}

/// Whether this is what one agent sends to another. Agents are named by absolute paths.
pub(crate) fn is_communication(value: &Value) -> bool {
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
