//! Codex's built-in tools as a profile describes them: their names, sizes and indexed words, and when Codex has them.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{AgentsVersion, Exposure, Frontend, Mode};
use crate::engine::wire::FUNCTIONS;

/// Built-in tools that Codex registers under the same conditions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BuiltinGroup {
    pub namespace: Option<String>,
    /// The MCP server through which a front end offers these. They are named, placed and exposed as its tools.
    pub server: Option<String>,
    #[serde(default)]
    pub description: String,
    pub source: Option<SearchSource>,
    /// Codex registers these after the MCP tools, so an MCP tool of the same name wins.
    #[serde(default)]
    pub after_mcp: bool,
    /// Codex registers these after `web.run` as well.
    #[serde(default)]
    pub after_web_run: bool,
    /// The first rule whose needs are all met gives the exposure. If no rule applies, Codex lacks the tools.
    pub rules: Vec<Rule>,
    pub tools: Vec<Builtin>,
}

/// The exposure that a group gets when all of some conditions hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub exposure: Exposure,
    pub needs: Vec<Need>,
}

/// One condition of a [`Rule`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    /// The boolean setting with this dotted key is on.
    On(String),
    /// The boolean setting with this dotted key is off.
    Off(String),
    /// The model lists one of these among its experimental tools.
    Extra(Vec<String>),
    Agents(AgentsVersion),
    Mode(Mode),
    /// The model can use tool search.
    Search,
    /// The model's catalog entry gives it a shell.
    Shell,
    /// The model's catalog entry gives it `apply_patch`.
    ApplyPatch,
    /// At least one MCP server is on.
    AnyServer,
    /// Scripts run, and the tool's namespace is not kept out of them.
    Nestable,
    Frontend(Frontend),
    /// The provider lets this user make images.
    ImageAccess,
    /// The model's catalog entry lets it read images.
    ImageInput,
}

/// One built-in tool. toolscope keeps its size and its indexed words, but not Codex's text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Builtin {
    pub name: String,
    /// The size of its spec.
    pub tokens: usize,
    /// The tool takes free text instead of JSON arguments.
    #[serde(default)]
    pub custom: bool,
    /// The size of its entry in `ALL_TOOLS`, which is about that of its declaration.
    #[serde(default)]
    pub entry_bytes: usize,
    #[serde(default)]
    pub entry_tokens: usize,
    /// The words that Codex indexes when the tool is deferred, sorted.
    #[serde(default)]
    pub words: String,
}

/// A line of the source list in the description of `tool_search`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SearchSource {
    pub name: String,
    pub description: String,
}

impl BuiltinGroup {
    pub fn namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or(FUNCTIONS)
    }
}

/// The text completes the sentence "Codex has this tool only …".
impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::On(key) => write!(f, "with {key} on"),
            Self::Off(key) => write!(f, "with {key} off"),
            Self::ApplyPatch => {
                f.write_str(r#"for models whose catalog entry has "apply_patch_tool_type": "freeform""#)
            }
            Self::Extra(_) | Self::Shell => f.write_str("for models whose catalog entry asks for it"),
            Self::Agents(AgentsVersion::V1) => f.write_str("with version 1 agents"),
            Self::Agents(AgentsVersion::V2) => f.write_str("with version 2 agents"),
            Self::Agents(AgentsVersion::Disabled) => f.write_str("without agents"),
            Self::Mode(mode) => write!(f, "in the mode {mode}"),
            Self::Search => f.write_str("with tool search"),
            Self::AnyServer => f.write_str("if some MCP server is on"),
            Self::Frontend(frontend) => write!(
                f,
                "in its {}. The desktop app and the IDE have dynamic tools of their own, which their rollouts show",
                frontend.phrase()
            ),
            Self::ImageAccess => f.write_str(
                "if you are signed in with ChatGPT and the provider uses that account, or if the provider sends the \
                 header x-openai-actor-authorization",
            ),
            Self::ImageInput => f.write_str("for models that read images"),
            Self::Nestable => f.write_str("if scripts can call it"),
        }
    }
}
