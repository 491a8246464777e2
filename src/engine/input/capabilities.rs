//! Overrides for what a model and its provider can do.

use serde::{Deserialize, Serialize};

/// What a registry file or a what-if forces on or off. No Codex setting can do this.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Capabilities {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub supports_search_tool: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace_tools: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub use_responses_lite: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub web_search: Option<bool>,
}

impl Capabilities {
    /// Forces one capability, given by its name in a registry file, and leaves the others alone.
    pub fn only(name: &str, value: bool) -> Self {
        serde_json::from_value(serde_json::json!({name: value})).unwrap_or_default()
    }

    /// Combines two sets of overrides. Where both force a capability, `self` wins.
    pub fn over(self, lower: Self) -> Self {
        Self {
            supports_search_tool: self.supports_search_tool.or(lower.supports_search_tool),
            namespace_tools: self.namespace_tools.or(lower.namespace_tools),
            use_responses_lite: self.use_responses_lite.or(lower.use_responses_lite),
            web_search: self.web_search.or(lower.web_search),
        }
    }

    /// The name and value of each capability that is forced.
    pub fn stated(self) -> impl Iterator<Item = (&'static str, bool)> {
        let all = [
            ("supports_search_tool", self.supports_search_tool),
            ("namespace_tools", self.namespace_tools),
            ("use_responses_lite", self.use_responses_lite),
            ("web_search", self.web_search),
        ];
        all.into_iter().filter_map(|(name, value)| Some((name, value?)))
    }
}
