//! The kinds of row in a history.

use serde_json::Value;

/// What a row of a history is. Most rows are items. The rest are lines that change the items, or that Codex cannot read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowKind {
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
    /// An item of unknown type that a compaction keeps, or that a captured request holds.
    Other,
    /// The `session_meta` line.
    Header,
    /// The `tools` of a captured request.
    Tools,
    /// A `compacted` line. The items that it keeps follow it as rows of their own.
    Compacted,
    RolledBack,
    /// A `ghost_snapshot`, which older releases wrote for undoing changes. No release sends it.
    Snapshot,
    /// The first line of a file that repeats an ordinal.
    Ordinal,
    Unreadable,
}

/// A kind of call together with its kind of output. A call and an output pair only within one family.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CallFamily {
    Function,
    Custom,
    Search,
}

/// The `type` of each kind of item. Where a kind has two, Codex reads both and sends the first.
const ITEM_TYPES: &[(&str, RowKind)] = &[
    ("message", RowKind::Message),
    ("function_call", RowKind::FunctionCall),
    ("function_call_output", RowKind::FunctionOutput),
    ("reasoning", RowKind::Reasoning),
    ("custom_tool_call", RowKind::CustomCall),
    ("custom_tool_call_output", RowKind::CustomOutput),
    ("tool_search_call", RowKind::SearchCall),
    ("tool_search_output", RowKind::SearchOutput),
    ("local_shell_call", RowKind::LocalShellCall),
    ("web_search_call", RowKind::WebSearchCall),
    ("image_generation_call", RowKind::ImageGenerationCall),
    ("agent_message", RowKind::AgentMessage),
    ("additional_tools", RowKind::AdditionalTools),
    ("compaction", RowKind::Compaction),
    ("compaction_summary", RowKind::Compaction),
    ("context_compaction", RowKind::ContextCompaction),
    ("configuration_update", RowKind::ConfigurationUpdate),
];

impl RowKind {
    /// The kind that an item's `type` names.
    pub fn of(item: &Value) -> Option<Self> {
        let name = item["type"].as_str()?;
        ITEM_TYPES
            .iter()
            .find(|(known, _)| *known == name)
            .map(|&(_, kind)| kind)
    }

    /// The `type` that a row of this kind has in a request or a rollout.
    pub fn name(self) -> &'static str {
        match self {
            Self::Other => "other",
            Self::Header => "session_meta",
            Self::Tools => "tools",
            Self::Compacted => "compacted",
            Self::RolledBack => "thread_rolled_back",
            Self::Snapshot => "ghost_snapshot",
            Self::Ordinal => "ordinal",
            Self::Unreadable => "unreadable",
            _ => {
                let entry = ITEM_TYPES.iter().find(|(_, kind)| *kind == self);
                let (name, _) = entry.expect("every other kind is in the table of item types");
                name
            }
        }
    }

    pub fn family(self) -> Option<CallFamily> {
        match self {
            Self::FunctionCall | Self::LocalShellCall | Self::FunctionOutput => Some(CallFamily::Function),
            Self::CustomCall | Self::CustomOutput => Some(CallFamily::Custom),
            Self::SearchCall | Self::SearchOutput => Some(CallFamily::Search),
            _ => None,
        }
    }

    pub fn is_item(self) -> bool {
        !matches!(
            self,
            Self::Header
                | Self::Tools
                | Self::Compacted
                | Self::RolledBack
                | Self::Snapshot
                | Self::Ordinal
                | Self::Unreadable
        )
    }

    pub fn is_output(self) -> bool {
        matches!(self, Self::FunctionOutput | Self::CustomOutput | Self::SearchOutput)
    }

    /// Whether this is a call that needs an output, which a hosted call does not.
    pub fn is_call(self) -> bool {
        self.family().is_some() && !self.is_output()
    }

    /// Whether this is a call that names the tool it calls.
    pub fn is_named_call(self) -> bool {
        matches!(self, Self::FunctionCall | Self::CustomCall)
    }

    /// Whether this is a call that the provider runs itself.
    pub fn is_hosted(self) -> bool {
        matches!(self, Self::WebSearchCall | Self::ImageGenerationCall)
    }

    /// Whether this can hold a list of parts, such as texts and images.
    pub fn has_parts(self) -> bool {
        matches!(self, Self::Message | Self::FunctionOutput | Self::CustomOutput)
    }

    pub fn declares_tools(self) -> bool {
        matches!(self, Self::SearchOutput | Self::AdditionalTools | Self::Tools)
    }

    /// The field in which a call holds what it passes to its tool.
    pub fn input_key(self) -> &'static str {
        if self == Self::CustomCall { "input" } else { "arguments" }
    }

    /// The kind of the output that answers this kind of call.
    pub fn output(self) -> Self {
        match self.family() {
            Some(CallFamily::Custom) => Self::CustomOutput,
            Some(CallFamily::Search) => Self::SearchOutput,
            Some(CallFamily::Function) | None => Self::FunctionOutput,
        }
    }

    /// The text before the first underscore in the `id` of such an item.
    pub fn id_prefix(self) -> Option<&'static str> {
        let prefix = match self {
            Self::Message => "msg",
            Self::Reasoning => "rs",
            Self::FunctionCall => "fc",
            Self::FunctionOutput => "fco",
            Self::CustomCall => "ctc",
            Self::CustomOutput => "ctco",
            Self::SearchCall => "tsc",
            Self::SearchOutput => "tso",
            _ => return None,
        };
        Some(prefix)
    }
}
