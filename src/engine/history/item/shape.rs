//! The fields that Codex reads in each kind of item, and the shape that each must have.

use serde_json::Value;

use super::kind::RowKind;
use crate::engine::release::HistoryBehaviour;

#[derive(Clone, Copy)]
pub struct ItemField {
    pub name: &'static str,
    pub shape: Shape,
    pub presence: Presence,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Required,
    /// The field may be absent or null, and then Codex leaves it out.
    Optional,
    /// The field may be absent or null, and then Codex sends it as null.
    Nullable,
}

#[derive(Clone, Copy)]
pub enum Shape {
    Any,
    Text,
    List,
    WebAction,
    ShellAction,
    Phase,
    OneOf(&'static [&'static str]),
    /// A list of parts that have these types.
    Parts(&'static [&'static str]),
    TextOrParts(&'static [&'static str]),
}

const fn required(name: &'static str, shape: Shape) -> ItemField {
    ItemField { name, shape, presence: Presence::Required }
}

const fn optional(name: &'static str, shape: Shape) -> ItemField {
    ItemField { name, shape, presence: Presence::Optional }
}

const fn nullable(name: &'static str, shape: Shape) -> ItemField {
    ItemField { name, shape, presence: Presence::Nullable }
}

/// Every kind of item may have an `id`.
pub const ID: ItemField = optional("id", Shape::Text);

const OUTPUT: ItemField = required(
    "output",
    Shape::TextOrParts(&["input_text", "input_image", "input_audio", "encrypted_content"]),
);

const MESSAGE: &[ItemField] = &[
    required("role", Shape::Text),
    required(
        "content",
        Shape::Parts(&["input_text", "output_text", "input_image", "input_audio"]),
    ),
    optional("phase", Shape::Phase),
];
const AGENT_MESSAGE: &[ItemField] = &[
    required("author", Shape::Text),
    required("recipient", Shape::Text),
    required("content", Shape::Parts(&["input_text", "encrypted_content"])),
];
const REASONING: &[ItemField] = &[
    required("summary", Shape::Parts(&["summary_text"])),
    nullable("content", Shape::Parts(&["reasoning_text", "text"])),
    nullable("encrypted_content", Shape::Text),
];
const FUNCTION_CALL: &[ItemField] = &[
    required("call_id", Shape::Text),
    required("name", Shape::Text),
    required("arguments", Shape::Text),
    optional("namespace", Shape::Text),
    optional("encrypted_function_args", Shape::List),
];
const LOCAL_SHELL_CALL: &[ItemField] = &[
    nullable("call_id", Shape::Text),
    required("status", Shape::OneOf(&["completed", "in_progress", "incomplete"])),
    required("action", Shape::ShellAction),
];
const FUNCTION_OUTPUT: &[ItemField] = &[required("call_id", Shape::Text), OUTPUT];
const FUNCTION_OUTPUT_WITH_OPTIONAL_CALL: &[ItemField] = &[
    optional("call_id", Shape::Text),
    OUTPUT,
    optional("name", Shape::Text),
    optional("namespace", Shape::Text),
];
const CUSTOM_CALL: &[ItemField] = &[
    required("call_id", Shape::Text),
    required("name", Shape::Text),
    required("input", Shape::Text),
    optional("namespace", Shape::Text),
    optional("status", Shape::Text),
];
const CUSTOM_OUTPUT: &[ItemField] = &[required("call_id", Shape::Text), OUTPUT, optional("name", Shape::Text)];
const SEARCH_CALL: &[ItemField] = &[
    nullable("call_id", Shape::Text),
    required("execution", Shape::Text),
    required("arguments", Shape::Any),
    optional("status", Shape::Text),
];
const SEARCH_OUTPUT: &[ItemField] = &[
    nullable("call_id", Shape::Text),
    required("execution", Shape::Text),
    required("status", Shape::Text),
    required("tools", Shape::List),
];
const WEB_SEARCH_CALL: &[ItemField] = &[optional("status", Shape::Text), optional("action", Shape::WebAction)];
const IMAGE_GENERATION_CALL: &[ItemField] = &[
    required("status", Shape::Text),
    required("result", Shape::Text),
    optional("revised_prompt", Shape::Text),
];
const ADDITIONAL_TOOLS: &[ItemField] = &[required("role", Shape::Text), required("tools", Shape::List)];
const COMPACTION: &[ItemField] = &[required("encrypted_content", Shape::Text)];
const CONTEXT_COMPACTION: &[ItemField] = &[optional("encrypted_content", Shape::Text)];
const CONFIGURATION_UPDATE: &[ItemField] = &[required("reasoning", Shape::Any)];

/// The fields of a kind of item, apart from its `type` and [`ID`].
pub fn fields(kind: RowKind, rules: &HistoryBehaviour) -> &'static [ItemField] {
    match kind {
        RowKind::Message => MESSAGE,
        RowKind::AgentMessage => AGENT_MESSAGE,
        RowKind::Reasoning => REASONING,
        RowKind::FunctionCall => FUNCTION_CALL,
        RowKind::LocalShellCall => LOCAL_SHELL_CALL,
        RowKind::FunctionOutput if rules.reads_outputs_without_call_id => FUNCTION_OUTPUT_WITH_OPTIONAL_CALL,
        RowKind::FunctionOutput => FUNCTION_OUTPUT,
        RowKind::CustomCall => CUSTOM_CALL,
        RowKind::CustomOutput => CUSTOM_OUTPUT,
        RowKind::SearchCall => SEARCH_CALL,
        RowKind::SearchOutput => SEARCH_OUTPUT,
        RowKind::WebSearchCall => WEB_SEARCH_CALL,
        RowKind::ImageGenerationCall => IMAGE_GENERATION_CALL,
        RowKind::AdditionalTools => ADDITIONAL_TOOLS,
        RowKind::Compaction => COMPACTION,
        RowKind::ContextCompaction => CONTEXT_COMPACTION,
        RowKind::ConfigurationUpdate => CONFIGURATION_UPDATE,
        RowKind::Other
        | RowKind::Header
        | RowKind::Tools
        | RowKind::Compacted
        | RowKind::RolledBack
        | RowKind::Snapshot
        | RowKind::Ordinal
        | RowKind::Unreadable => &[],
    }
}

impl Shape {
    pub fn fits(self, value: &Value, rules: &HistoryBehaviour) -> bool {
        match self {
            Self::Any => true,
            Self::Text => value.is_string(),
            Self::List => value.is_array(),
            Self::WebAction => value["type"].is_string(),
            Self::ShellAction => value["type"] == "exec" && is_list_of(&value["command"], Value::is_string),
            Self::Phase => rules.message_phases.iter().any(|phase| value == phase),
            Self::OneOf(words) => words.iter().any(|word| value == word),
            Self::Parts(types) => is_list_of(value, |part| is_part(part, types, rules)),
            Self::TextOrParts(types) => value.is_string() || Self::Parts(types).fits(value, rules),
        }
    }

    /// Words that complete the sentence "the field is not …".
    pub fn describe(self) -> &'static str {
        match self {
            Self::Any | Self::Text => "a string",
            Self::List => "an array",
            Self::WebAction => "an object with a type",
            Self::ShellAction => "an `exec` action with a command",
            Self::Phase | Self::OneOf(_) => "one of its known values",
            Self::Parts(_) => "an array of known parts",
            Self::TextOrParts(_) => "a string or an array of known parts",
        }
    }
}

fn is_list_of(value: &Value, fits: impl Fn(&Value) -> bool) -> bool {
    value.as_array().is_some_and(|elements| elements.iter().all(fits))
}

/// Whether a value is a part of one of these types, with the content that its type needs.
fn is_part(part: &Value, types: &[&str], rules: &HistoryBehaviour) -> bool {
    let Some(part_type) = part["type"].as_str() else {
        return false;
    };
    if !types.contains(&part_type) {
        return false;
    }
    let names_a_file = || rules.reads_file_ids && part["file_id"].is_string();
    match part_type {
        "input_image" => part["image_url"].is_string() || names_a_file(),
        "input_audio" => part["audio_url"].is_string() || names_a_file(),
        "encrypted_content" => part["encrypted_content"].is_string(),
        "output_text" if rules.keeps_text_annotations => {
            let is_optional_list = |key| matches!(part[key], Value::Null | Value::Array(_));
            part["text"].is_string() && is_optional_list("annotations") && is_optional_list("logprobs")
        }
        _ => part["text"].is_string(),
    }
}
