//! Models, as a Codex catalog describes them.

use serde::{Deserialize, Serialize};

use super::Mode;

/// The fields of a catalog entry that bear on tools.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub slug: String,
    #[serde(default)]
    pub priority: i64,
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
}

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

    pub fn has_shell(&self) -> bool {
        self.shell_type.as_deref() != Some("disabled")
    }

    pub fn searches_images(&self) -> bool {
        self.web_search_tool_type.as_deref() == Some("text_and_image")
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Catalog {
    pub models: Vec<Model>,
}

impl Catalog {
    /// The model of someone who has not chosen one.
    pub fn default_model(&self) -> Option<&Model> {
        self.models
            .iter()
            .min_by_key(|model| (model.visibility != "list", model.priority))
    }

    /// The models that a user can pick, best first: all of them if none is marked for that.
    pub fn offered(&self) -> Vec<&Model> {
        let marks_some = self.models.iter().any(|model| model.visibility == "list");
        let mut offered: Vec<_> = self
            .models
            .iter()
            .filter(|model| model.visibility == "list" || !marks_some)
            .collect();
        offered.sort_by_key(|model| model.priority);
        offered
    }

    /// The entry whose slug is the longest prefix of `name`, or of what follows `vendor/`.
    pub fn find(&self, name: &str) -> Option<&Model> {
        let by_prefix = |name: &str| {
            let matching = self.models.iter().filter(|model| name.starts_with(&model.slug));
            matching.min_by_key(|model| std::cmp::Reverse(model.slug.len()))
        };
        by_prefix(name).or_else(|| {
            let (vendor, rest) = name.split_once('/')?;
            let is_vendor = !vendor.is_empty() && vendor.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
            by_prefix(rest).filter(|_| is_vendor && !rest.contains('/'))
        })
    }
}
