//! The shape that an item must have for Codex to read it, and what of it Codex sends.

use serde_json::{Value, json};

use super::kind::RowKind;
use crate::engine::release::HistoryBehaviour;

/// Why Codex leaves an item out.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ItemRejection {
    #[error("the item's type is not one that this release knows")]
    UnknownType,
    #[error("a message with the role `system` is never sent")]
    SystemMessage,
    #[error("the item has no `{0}`")]
    Missing(&'static str),
    #[error("the item's `{0}` is not {1}")]
    Misshapen(&'static str, &'static str),
}

/// The kind of an item that the release reads and sends.
pub fn accept(item: &Value, rules: &HistoryBehaviour) -> Result<RowKind, ItemRejection> {
    if !item["type"].is_string() {
        return Err(ItemRejection::Missing("type"));
    }
    let known = |kind: &RowKind| !rules.unknown_items.iter().any(|name| name == kind.name());
    let kind = RowKind::of(item).filter(known).ok_or(ItemRejection::UnknownType)?;
    for &(name, shape) in fields(kind, rules).iter().chain(&[("id", MAYBE_TEXT)]) {
        match item.get(name) {
            None if !shape.is_optional() => return Err(ItemRejection::Missing(name)),
            Some(value) if !shape.fits(value, rules) => return Err(ItemRejection::Misshapen(name, shape.describe())),
            _ => {}
        }
    }
    if kind == RowKind::Message && item["role"] == "system" {
        Err(ItemRejection::SystemMessage)
    } else {
        Ok(kind)
    }
}

/// Codex sends an `id` only if it has the form `PREFIX_REST`.
pub fn is_sent_id(id: &str) -> bool {
    id.split_once('_')
        .is_some_and(|(prefix, rest)| !prefix.is_empty() && !rest.is_empty())
}

/// An accepted item without the fields that Codex does not send.
pub fn as_sent(kind: RowKind, mut item: Value, rules: &HistoryBehaviour) -> Value {
    if kind == RowKind::Other {
        return json!({ "type": kind.name() });
    }
    let has_status = rules.keeps_item_status && (kind == RowKind::Message || kind.is_call() || kind.is_hosted());
    let is_reasoning_text = |part: &Value| part["type"] == "reasoning_text";
    if let Value::Object(object) = &mut item {
        object.insert("type".into(), kind.name().into());
        object.retain(
            |name, value| match (name.as_str(), fields(kind, rules).iter().find(|field| field.0 == name)) {
                ("type", _) => true,
                ("id", _) => value.as_str().is_some_and(is_sent_id),
                ("content", _) if kind == RowKind::Reasoning => {
                    value.as_array().is_some_and(|all| all.iter().any(is_reasoning_text))
                }
                ("status" | "encrypted_content", None) => has_status && value.is_string(),
                (_, field) => field.is_some_and(|(_, shape)| !(shape.is_optional() && value.is_null())),
            },
        );
    }
    item
}

/// The texts of a message's `content` or a call's `output`, which is one string or a list of parts.
pub fn texts(content: &Value) -> impl Iterator<Item = &str> {
    let parts = content.as_array().into_iter().flatten();
    content
        .as_str()
        .into_iter()
        .chain(parts.filter_map(|part| part["text"].as_str()))
}

const MAYBE_TEXT: Shape = Shape::Optional(&Shape::Text);

fn fields(kind: RowKind, rules: &HistoryBehaviour) -> &'static [(&'static str, Shape)] {
    use Shape::{Any, List, Optional, Parts, Text};
    const OUTPUT: Shape = Shape::TextOrParts(&["input_text", "input_image", "input_audio", "encrypted_content"]);
    match kind {
        RowKind::Message => &[
            ("role", Text),
            (
                "content",
                Parts(&["input_text", "output_text", "input_image", "input_audio"]),
            ),
            ("phase", Optional(&Shape::Phase)),
        ],
        RowKind::AgentMessage => &[
            ("author", Text),
            ("recipient", Text),
            ("content", Parts(&["input_text", "encrypted_content"])),
        ],
        RowKind::Reasoning => &[
            ("summary", Parts(&["summary_text"])),
            ("content", Optional(&Parts(&["reasoning_text", "text"]))),
            ("encrypted_content", MAYBE_TEXT),
        ],
        RowKind::FunctionCall => &[
            ("call_id", Text),
            ("name", Text),
            ("arguments", Text),
            ("namespace", MAYBE_TEXT),
            ("encrypted_function_args", Optional(&List)),
        ],
        RowKind::LocalShellCall => &[
            ("call_id", MAYBE_TEXT),
            ("status", Shape::OneOf(&["completed", "in_progress", "incomplete"])),
            ("action", Shape::Command),
        ],
        RowKind::FunctionOutput if rules.reads_outputs_without_call_id => &[
            ("call_id", MAYBE_TEXT),
            ("output", OUTPUT),
            ("name", MAYBE_TEXT),
            ("namespace", MAYBE_TEXT),
        ],
        RowKind::FunctionOutput => &[("call_id", Text), ("output", OUTPUT)],
        RowKind::CustomCall => &[
            ("call_id", Text),
            ("name", Text),
            ("input", Text),
            ("namespace", MAYBE_TEXT),
            ("status", MAYBE_TEXT),
        ],
        RowKind::CustomOutput => &[("call_id", Text), ("output", OUTPUT), ("name", MAYBE_TEXT)],
        RowKind::SearchCall => &[
            ("call_id", MAYBE_TEXT),
            ("execution", Text),
            ("arguments", Any),
            ("status", MAYBE_TEXT),
        ],
        RowKind::SearchOutput => &[
            ("call_id", MAYBE_TEXT),
            ("execution", Text),
            ("status", Text),
            ("tools", List),
        ],
        RowKind::WebSearchCall => &[("status", MAYBE_TEXT), ("action", Optional(&Shape::Tagged))],
        RowKind::ImageGenerationCall => &[("status", Text), ("result", Text), ("revised_prompt", MAYBE_TEXT)],
        RowKind::AdditionalTools => &[("role", Text), ("tools", List)],
        RowKind::Compaction => &[("encrypted_content", Text)],
        RowKind::ContextCompaction => &[("encrypted_content", MAYBE_TEXT)],
        RowKind::ConfigurationUpdate => &[("reasoning", Any)],
        RowKind::Other
        | RowKind::Header
        | RowKind::Tools
        | RowKind::Compacted
        | RowKind::RolledBack
        | RowKind::Unreadable => &[],
    }
}

#[derive(Clone, Copy)]
enum Shape {
    Any,
    Text,
    List,
    /// An object with a `type`.
    Tagged,
    Command,
    Phase,
    OneOf(&'static [&'static str]),
    /// A list of parts of these types.
    Parts(&'static [&'static str]),
    TextOrParts(&'static [&'static str]),
    Optional(&'static Shape),
}

impl Shape {
    fn is_optional(self) -> bool {
        matches!(self, Self::Optional(_))
    }

    fn fits(self, value: &Value, rules: &HistoryBehaviour) -> bool {
        let all = |list: &Value, fits: &dyn Fn(&Value) -> bool| list.as_array().is_some_and(|all| all.iter().all(fits));
        match self {
            Self::Any => true,
            Self::Text => value.is_string(),
            Self::List => value.is_array(),
            Self::Tagged => value["type"].is_string(),
            Self::Command => value["type"] == "exec" && all(&value["command"], &Value::is_string),
            Self::Phase => rules.message_phases.iter().any(|phase| value == phase),
            Self::OneOf(words) => words.iter().any(|word| value == word),
            Self::Parts(types) => all(value, &|part| {
                Self::OneOf(types).fits(&part["type"], rules) && has_content(part, rules)
            }),
            Self::TextOrParts(types) => value.is_string() || Self::Parts(types).fits(value, rules),
            Self::Optional(shape) => value.is_null() || shape.fits(value, rules),
        }
    }

    fn describe(self) -> &'static str {
        match self {
            Self::Any | Self::Text => "a string",
            Self::List => "an array",
            Self::Tagged => "an object with a type",
            Self::Command => "an `exec` action with a command",
            Self::Phase | Self::OneOf(_) => "one of its known values",
            Self::Parts(_) => "an array of known parts",
            Self::TextOrParts(_) => "a string or an array of known parts",
            Self::Optional(shape) => shape.describe(),
        }
    }
}

fn has_content(part: &Value, rules: &HistoryBehaviour) -> bool {
    let is_file = || rules.reads_file_ids && part["file_id"].is_string();
    match part["type"].as_str() {
        Some("input_image") => part["image_url"].is_string() || is_file(),
        Some("input_audio") => part["audio_url"].is_string() || is_file(),
        Some("encrypted_content") => part["encrypted_content"].is_string(),
        _ => part["text"].is_string(),
    }
}
