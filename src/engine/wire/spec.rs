//! Tool definitions, with their fields in the order of the wire.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::name::FUNCTIONS;
use super::schema::Schema;

/// One entry of a request's `tools`.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Spec {
    Function(Function),
    Custom(Custom),
    Namespace(Namespace),
    ToolSearch(ToolSearch),
    WebSearch(WebSearch),
}

/// A tool whose input is JSON.
#[derive(Clone, Debug, Serialize)]
pub struct Function {
    pub name: String,
    pub description: String,
    pub strict: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub defer_loading: bool,
    pub parameters: Schema,
}

/// A tool whose input is text in a grammar, not JSON.
#[derive(Clone, Debug, Serialize)]
pub struct Custom {
    pub name: String,
    pub description: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub defer_loading: bool,
    pub format: Grammar,
}

/// The grammar that the input of a [`Custom`] tool must follow.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "grammar")]
pub struct Grammar {
    pub syntax: String,
    pub definition: String,
}

/// A group of tools, such as those of one MCP server.
#[derive(Clone, Debug, Serialize)]
pub struct Namespace {
    pub name: String,
    pub description: String,
    pub tools: Vec<Spec>,
}

/// The tool with which the model searches for deferred tools.
#[derive(Clone, Debug, Serialize)]
pub struct ToolSearch {
    pub execution: &'static str,
    pub description: String,
    pub parameters: Schema,
}

/// The hosted web search, which the provider runs and not Codex.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct WebSearch {
    pub external_web_access: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub indexed_web_access: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub filters: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user_location: Option<Map<String, Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub search_context_size: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub search_content_types: Option<[&'static str; 2]>,
}

impl Spec {
    /// The value of the spec's `type` field.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Function(_) => "function",
            Self::Custom(_) => "custom",
            Self::Namespace(_) => "namespace",
            Self::ToolSearch(_) => "tool_search",
            Self::WebSearch(_) => "web_search",
        }
    }

    /// The spec's name. One that has no name field goes by its type.
    pub fn name(&self) -> &str {
        match self {
            Self::Function(Function { name, .. }) | Self::Custom(Custom { name, .. }) => name,
            Self::Namespace(namespace) => &namespace.name,
            Self::ToolSearch(_) | Self::WebSearch(_) => self.kind(),
        }
    }

    /// The spec as a search returns it.
    pub fn deferred(mut self) -> Self {
        if let Self::Function(Function { defer_loading, .. }) | Self::Custom(Custom { defer_loading, .. }) = &mut self {
            *defer_loading = true;
        }
        self
    }

    /// Extends the description of a function or a custom tool. Other specs stay as they are.
    pub fn append_to_description(&mut self, text: &str) {
        if let Self::Function(Function { description, .. }) | Self::Custom(Custom { description, .. }) = self {
            description.push_str(text);
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a spec has only string keys")
    }
}

impl Namespace {
    /// The description on the wire, given what the namespace's owner wrote.
    pub fn describe(name: &str, given: &str) -> String {
        if !given.trim().is_empty() {
            given.to_owned()
        } else if name == FUNCTIONS {
            String::new()
        } else {
            format!("Tools in the {name} namespace.")
        }
    }
}
