//! Reads the error with which a provider, or Codex itself, turned down a session.

use std::sync::LazyLock;

use regex::Regex;

use super::rule::ProviderRule;
use super::table::RuleId;

/// Matches the place of a fault, such as `input[3].action.type` or `tools.0.parameters`.
static PLACE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(input|tools)(?:\[(\d+)\]|\.(\d+))((?:\.\w+|\[\d+\])*)"));
static ACTUAL_LENGTH: LazyLock<Regex> = LazyLock::new(|| pattern(r"got a string with length (\d+)"));
/// Matches the id of a call that lacks its partner, or the value that follows a quoted field. Either is its one group.
static VALUE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"found for (?:[a-z]+ )+(?:call_id )?['"`]?([\w-]*[\d_][\w-]*)|\.id': '([^']{1,64})'"#));
static CHANGED_PROVIDER: LazyLock<Regex> = LazyLock::new(|| pattern("model provider from `[^`]*` to `([^`]+)`"));

/// Words of the errors that are not in the table, and the kind of the finding behind each.
const OTHER_ERRORS: &[(&str, &str)] = &[
    ("session metadata", "unreadable-line"),
    ("valid utf-8", "unreadable-line"),
    ("missing an ordinal", "unreadable-line"),
    ("source rollout", "unreadable-line"),
    ("model provider", "provider-mismatch"),
    ("unsupported call", "unsupported-call"),
    ("unsupported custom tool call", "unsupported-call"),
    ("is not a function", "unsupported-call"),
    ("ids must be unique", "duplicate-call-id"),
    ("duplicate value for 'tool_call_id'", "duplicate-call-id"),
];

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// An error as someone pasted it: the bare message, the JSON around it, or a line of a log.
#[derive(Clone, Debug)]
pub struct ReportedError {
    /// The text on one line.
    text: String,
    /// The rules that it may be about.
    pub rules: Vec<RuleId>,
    /// The kind of finding behind it, if it is an error that no rule describes.
    pub other_kind: Option<&'static str>,
    /// The number of the item in the request's `input`.
    pub index: Option<usize>,
    /// The length of what was too long.
    pub length: Option<usize>,
    /// The id that it complains of.
    pub value: Option<String>,
    /// Whether it is about the request's `tools`, which a rollout does not hold.
    pub is_about_tools: bool,
}

impl ReportedError {
    pub fn parse(text: &str) -> Self {
        // A terminal wraps the message, and JSON inside JSON escapes its quotes.
        let text = text.replace("\\n", " ").replace('\\', "");
        let text = Vec::from_iter(text.split_whitespace()).join(" ");
        let lower = text.to_lowercase();

        let mut index = None;
        let mut is_about_tools = false;
        let mut fields = Vec::new();
        if let Some(place) = PLACE.captures(&lower) {
            is_about_tools = &place[1] == "tools";
            if !is_about_tools && let Some(number) = place.get(2).or(place.get(3)) {
                index = number.as_str().parse().ok();
            }
            let path = place.get(4).map_or("", |path| path.as_str());
            fields.extend(
                path.split(['.', '['])
                    .filter(|key| key.starts_with(char::is_alphabetic)),
            );
        }

        let other_error = OTHER_ERRORS.iter().find(|(phrase, _)| lower.contains(phrase));
        Self {
            rules: matching_rules(&lower, &fields),
            other_kind: other_error.map(|&(_, kind)| kind),
            index,
            length: ACTUAL_LENGTH.captures(&lower).and_then(|found| found[1].parse().ok()),
            value: VALUE.captures(&text).map(|found| found.extract::<1>().1[0].to_owned()),
            is_about_tools,
            text,
        }
    }

    pub fn is_known(&self) -> bool {
        !self.rules.is_empty() || self.other_kind.is_some()
    }

    /// Whether the error holds this id or name, and not just as a part of a longer one.
    pub fn mentions(&self, value: &str) -> bool {
        let is_word_character = |character: char| character.is_alphanumeric() || character == '_';
        // A value that is a plain word may be one of the error's own words, unless the error sets it apart.
        let is_plain_word = value.chars().all(char::is_alphabetic);
        !value.is_empty()
            && self.text.match_indices(value).any(|(start, _)| {
                let (before, after) = (&self.text[..start], &self.text[start + value.len()..]);
                let is_set_apart = before.ends_with(['\'', '"', '`', '“']) || before.ends_with(": ");
                let is_whole = !before.ends_with(is_word_character) && !after.starts_with(is_word_character);
                is_whole && (is_set_apart || !is_plain_word)
            })
    }

    /// The provider under which Codex refused to resume a thread, if the error says so.
    pub fn refused_provider(&self) -> Option<&str> {
        let (_, [provider]) = CHANGED_PROVIDER.captures(&self.text)?.extract();
        Some(provider)
    }
}

/// The rules that an error fits best. Its words say more than its code, and its code more than its field alone.
fn matching_rules(text: &str, fields: &[&str]) -> Vec<RuleId> {
    let has_field = |rule: &ProviderRule| rule.fields.iter().any(|field| fields.contains(field));
    let allows_field = |rule: &ProviderRule| fields.is_empty() || has_field(rule);
    let tests: [&dyn Fn(&ProviderRule) -> bool; 4] = [
        &|rule| rule.name == text,
        &|rule| allows_field(rule) && rule.phrases.iter().any(|phrase| text.contains(phrase)),
        &|rule| allows_field(rule) && rule.code.is_some_and(|code| text.contains(code)),
        &|rule| fields.first().is_some_and(|field| rule.fields.contains(field)),
    ];
    for test in tests {
        let rules: Vec<RuleId> = RuleId::all().filter(|rule| test(rule)).collect();
        if !rules.is_empty() {
            return rules;
        }
    }
    Vec::new()
}
