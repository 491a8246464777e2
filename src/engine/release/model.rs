//! Models, as a Codex catalog describes them.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::Mode;

/// The fields of a catalog entry that bear on tools.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub slug: String,
    /// Codex prefers the model with the lowest number.
    #[serde(default)]
    pub priority: i64,
    /// This is `list` for a model that Codex shows in its picker.
    #[serde(default)]
    pub visibility: String,
    #[serde(default)]
    pub supports_search_tool: bool,
    #[serde(default)]
    pub use_responses_lite: bool,
    pub tool_mode: Option<Mode>,
    pub web_search_tool_type: Option<String>,
    pub apply_patch_tool_type: Option<String>,
    pub multi_agent_version: Option<AgentsVersion>,
    pub shell_type: Option<String>,
    #[serde(default)]
    pub experimental_supported_tools: Vec<String>,
    #[serde(default)]
    pub truncation_policy: Truncation,
    #[serde(default, skip_serializing_if = "Modalities::has_images")]
    pub input_modalities: Modalities,
}

/// What a model can read. Of a catalog's list, only the images bear on tools.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub enum Modalities {
    #[default]
    TextAndImages,
    TextOnly,
}

impl Modalities {
    pub fn has_images(&self) -> bool {
        *self == Self::TextAndImages
    }
}

impl From<Vec<String>> for Modalities {
    fn from(names: Vec<String>) -> Self {
        if names.iter().any(|name| name == "image") {
            Self::TextAndImages
        } else {
            Self::TextOnly
        }
    }
}

impl From<Modalities> for Vec<String> {
    fn from(modalities: Modalities) -> Self {
        match modalities {
            Modalities::TextAndImages => vec!["text".into(), "image".into()],
            Modalities::TextOnly => vec!["text".into()],
        }
    }
}

/// Which generation of Codex's tools for sub-agents a model gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AgentsVersion {
    Disabled,
    V1,
    V2,
}

/// How much of a tool's output the model gets to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Truncation {
    pub mode: TruncationUnit,
    pub limit: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TruncationUnit {
    Tokens,
    Bytes,
}

impl Default for Truncation {
    fn default() -> Self {
        Self { mode: TruncationUnit::Tokens, limit: 10_000 }
    }
}

impl Model {
    /// What Codex assumes of a model that is not in its catalog.
    pub fn fallback(name: &str) -> Self {
        let truncation_policy = Truncation {
            mode: TruncationUnit::Bytes,
            ..Truncation::default()
        };
        Self {
            slug: name.to_owned(),
            truncation_policy,
            ..Self::default()
        }
    }

    /// Whether Codex shows the model in its picker.
    pub fn is_listed(&self) -> bool {
        self.visibility == "list"
    }

    pub fn has_shell(&self) -> bool {
        self.shell_type.as_deref() != Some("disabled")
    }

    pub fn searches_images(&self) -> bool {
        self.web_search_tool_type.as_deref() == Some("text_and_image")
    }
}

/// The models that Codex knows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Catalog {
    pub models: Vec<Model>,
}

impl Catalog {
    /// The model that Codex uses if the user has not chosen one.
    pub fn default_model(&self) -> Option<&Model> {
        self.offered().first().copied()
    }

    /// The models that a user can pick, best first. If the catalog marks none as listed, these are all of them.
    pub fn offered(&self) -> Vec<&Model> {
        let mut offered: Vec<&Model> = self.models.iter().filter(|model| model.is_listed()).collect();
        if offered.is_empty() {
            offered = self.models.iter().collect();
        }
        offered.sort_by_key(|model| model.priority);
        offered
    }

    /// The entry that Codex uses for a model's name. A name of the form `vendor/model` is also tried without its vendor.
    pub fn find(&self, name: &str) -> Option<&Model> {
        if let Some(model) = self.longest_prefix_of(name) {
            return Some(model);
        }

        let (vendor, rest) = name.split_once('/')?;
        let is_vendor = !vendor.is_empty() && vendor.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        if !is_vendor || rest.contains('/') {
            return None;
        }
        self.longest_prefix_of(rest)
    }

    /// The entry whose slug is the longest prefix of `name`. Of two with the same slug, the first wins.
    fn longest_prefix_of(&self, name: &str) -> Option<&Model> {
        self.models
            .iter()
            .filter(|model| name.starts_with(&model.slug))
            .min_by_key(|model| Reverse(model.slug.len()))
    }
}
