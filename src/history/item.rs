//! The kinds of history item, and the shape that each must have for Codex to read it.

use serde_json::Value;

use crate::codex::Release;

/// What a row of a history is: an item, or a line that changes or fails to add to the items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Message,
    AgentMessage,
    Reasoning,
    FunctionCall,
    LocalShellCall,
    FunctionOutput,
    CustomCall,
    CustomOutput,
    SearchCall,
    SearchOutput,
    WebSearchCall,
    ImageGenerationCall,
    AdditionalTools,
    Compaction,
    ContextCompaction,
    ConfigurationUpdate,
    /// A `compacted` line. The items that it keeps follow it as rows of their own.
    Compacted,
    RolledBack,
    Unreadable,
}

/// A call and an output pair only within one family.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    Function,
    Custom,
    Search,
}

const ITEM_TYPES: &[(&str, Kind)] = &[
    ("message", Kind::Message),
    ("function_call", Kind::FunctionCall),
    ("function_call_output", Kind::FunctionOutput),
    ("reasoning", Kind::Reasoning),
    ("custom_tool_call", Kind::CustomCall),
    ("custom_tool_call_output", Kind::CustomOutput),
    ("tool_search_call", Kind::SearchCall),
    ("tool_search_output", Kind::SearchOutput),
    ("local_shell_call", Kind::LocalShellCall),
    ("web_search_call", Kind::WebSearchCall),
    ("image_generation_call", Kind::ImageGenerationCall),
    ("agent_message", Kind::AgentMessage),
    ("additional_tools", Kind::AdditionalTools),
    ("compaction", Kind::Compaction),
    ("compaction_summary", Kind::Compaction),
    ("context_compaction", Kind::ContextCompaction),
    ("configuration_update", Kind::ConfigurationUpdate),
];

impl Kind {
    /// The kind of item that a `type` names.
    pub fn of(item: &Value) -> Option<Self> {
        let name = item["type"].as_str()?;
        ITEM_TYPES.iter().find(|(known, _)| *known == name).map(|&(_, kind)| kind)
    }

    /// Its `type` on the wire or in a rollout.
    pub fn name(self) -> &'static str {
        match self {
            Self::Compacted => "compacted",
            Self::RolledBack => "thread_rolled_back",
            _ => ITEM_TYPES.iter().find(|(_, kind)| *kind == self).map_or("unreadable", |(name, _)| name),
        }
    }

    pub fn family(self) -> Option<Family> {
        match self {
            Self::FunctionCall | Self::LocalShellCall | Self::FunctionOutput => Some(Family::Function),
            Self::CustomCall | Self::CustomOutput => Some(Family::Custom),
            Self::SearchCall | Self::SearchOutput => Some(Family::Search),
            _ => None,
        }
    }

    pub fn is_output(self) -> bool {
        matches!(self, Self::FunctionOutput | Self::CustomOutput | Self::SearchOutput)
    }

    /// A call that takes an output, unlike a hosted one.
    pub fn is_call(self) -> bool {
        self.family().is_some() && !self.is_output()
    }

    pub fn is_hosted(self) -> bool {
        matches!(self, Self::WebSearchCall | Self::ImageGenerationCall)
    }

    /// The kind of the output that answers this kind of call.
    pub fn output(self) -> Self {
        match self.family() {
            Some(Family::Custom) => Self::CustomOutput,
            Some(Family::Search) => Self::SearchOutput,
            _ => Self::FunctionOutput,
        }
    }

    /// What the `id` of such an item starts with, before an underscore.
    pub fn id_prefix(self) -> Option<&'static str> {
        Some(match self {
            Self::Message => "msg",
            Self::Reasoning => "rs",
            Self::FunctionCall => "fc",
            Self::FunctionOutput => "fco",
            Self::CustomCall => "ctc",
            Self::CustomOutput => "ctco",
            Self::SearchCall => "tsc",
            Self::SearchOutput => "tso",
            _ => return None,
        })
    }

    fn fields(self, release: &Release) -> &'static [(&'static str, Shape)] {
        use Shape::{Any, List, Optional, Parts, Text};
        const MAYBE: Shape = Optional(&Text);
        const OUTPUT: Shape = Shape::TextOrParts(&["input_text", "input_image", "input_audio", "encrypted_content"]);
        match self {
            Self::Message => {
                &[("role", Text), ("content", Parts(&["input_text", "output_text", "input_image", "input_audio"]))]
            }
            Self::AgentMessage => {
                &[("author", Text), ("recipient", Text), ("content", Parts(&["input_text", "encrypted_content"]))]
            }
            Self::Reasoning => &[
                ("summary", Parts(&["summary_text"])),
                ("content", Optional(&Parts(&["reasoning_text", "text"]))),
                ("encrypted_content", MAYBE),
            ],
            Self::FunctionCall => &[("call_id", Text), ("name", Text), ("arguments", Text), ("namespace", MAYBE)],
            Self::LocalShellCall => &[
                ("call_id", MAYBE),
                ("status", Shape::OneOf(&["completed", "in_progress", "incomplete"])),
                ("action", Shape::Command),
            ],
            Self::FunctionOutput if release.history.reads_outputs_without_call_id => {
                &[("call_id", MAYBE), ("output", OUTPUT), ("name", MAYBE), ("namespace", MAYBE)]
            }
            Self::FunctionOutput => &[("call_id", Text), ("output", OUTPUT)],
            Self::CustomCall => {
                &[("call_id", Text), ("name", Text), ("input", Text), ("namespace", MAYBE), ("status", MAYBE)]
            }
            Self::CustomOutput => &[("call_id", Text), ("output", OUTPUT), ("name", MAYBE)],
            Self::SearchCall => &[("call_id", MAYBE), ("execution", Text), ("arguments", Any), ("status", MAYBE)],
            Self::SearchOutput => &[("call_id", MAYBE), ("execution", Text), ("status", Text), ("tools", List)],
            Self::WebSearchCall => &[("status", MAYBE), ("action", Optional(&Shape::Tagged))],
            Self::ImageGenerationCall => &[("status", Text), ("result", Text), ("revised_prompt", MAYBE)],
            Self::AdditionalTools => &[("role", Text), ("tools", List)],
            Self::Compaction => &[("encrypted_content", Text)],
            Self::ContextCompaction => &[("encrypted_content", MAYBE)],
            Self::ConfigurationUpdate => &[("reasoning", Any)],
            Self::Compacted | Self::RolledBack | Self::Unreadable => &[],
        }
    }
}

/// Why Codex leaves an item out.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    #[error("the item's type is not one that this release knows")]
    UnknownType,
    #[error("a message with the role `system` is never sent")]
    SystemMessage,
    #[error("the item has no `{0}`")]
    Missing(&'static str),
    #[error("the item's `{0}` is not {1}")]
    Misshapen(&'static str, &'static str),
}

/// The kind of an item that `release` reads and sends.
pub fn accept(item: &Value, release: &Release) -> Result<Kind, Rejection> {
    if !item["type"].is_string() {
        return Err(Rejection::Missing("type"));
    }
    let known = |kind: &Kind| !release.history.unknown_items.iter().any(|name| name == kind.name());
    let kind = Kind::of(item).filter(known).ok_or(Rejection::UnknownType)?;
    for &(name, shape) in kind.fields(release).iter().chain(&[("id", Shape::Optional(&Shape::Text))]) {
        match item.get(name) {
            None if !matches!(shape, Shape::Optional(_)) => return Err(Rejection::Missing(name)),
            Some(value) if !shape.fits(value) => return Err(Rejection::Misshapen(name, shape.describe())),
            _ => {}
        }
    }
    if kind == Kind::Message && item["role"] == "system" { Err(Rejection::SystemMessage) } else { Ok(kind) }
}

#[derive(Clone, Copy)]
enum Shape {
    Any,
    Text,
    List,
    /// An object with a `type`.
    Tagged,
    Command,
    OneOf(&'static [&'static str]),
    /// A list of parts of these types.
    Parts(&'static [&'static str]),
    TextOrParts(&'static [&'static str]),
    Optional(&'static Shape),
}

impl Shape {
    fn fits(self, value: &Value) -> bool {
        let all = |list: &Value, fits: &dyn Fn(&Value) -> bool| list.as_array().is_some_and(|all| all.iter().all(fits));
        match self {
            Self::Any => true,
            Self::Text => value.is_string(),
            Self::List => value.is_array(),
            Self::Tagged => value["type"].is_string(),
            Self::Command => value["type"] == "exec" && all(&value["command"], &Value::is_string),
            Self::OneOf(words) => words.iter().any(|word| value == word),
            Self::Parts(types) => all(value, &|part| Self::OneOf(types).fits(&part["type"]) && has_content(part)),
            Self::TextOrParts(types) => value.is_string() || Self::Parts(types).fits(value),
            Self::Optional(shape) => value.is_null() || shape.fits(value),
        }
    }

    fn describe(self) -> &'static str {
        match self {
            Self::Any | Self::Text => "a string",
            Self::List => "an array",
            Self::Tagged => "an object with a type",
            Self::Command => "an `exec` action with a command",
            Self::OneOf(_) => "one of its known values",
            Self::Parts(_) => "an array of known parts",
            Self::TextOrParts(_) => "a string or an array of known parts",
            Self::Optional(shape) => shape.describe(),
        }
    }
}

fn has_content(part: &Value) -> bool {
    let holders: &[&str] = match part["type"].as_str() {
        Some("input_image") => &["image_url", "file_id"],
        Some("input_audio") => &["audio_url", "file_id"],
        Some("encrypted_content") => &["encrypted_content"],
        _ => &["text"],
    };
    holders.iter().any(|key| part[key].is_string())
}
