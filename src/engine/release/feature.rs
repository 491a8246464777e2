//! The feature flags that toolscope's own rules read.
//!
//! A release has many more. Those that only switch a built-in tool on or off are named in its profile.

use std::fmt;

/// Defines [`Feature`] from one list, so that a flag cannot be added without its name.
macro_rules! features {
    ($($variant:ident = $name:literal,)+) => {
        /// A feature flag of Codex's.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Feature {
            $($variant,)+
        }

        impl Feature {
            pub const ALL: &[Self] = &[$(Self::$variant,)+];

            /// The flag's key under `[features]`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }
        }
    };
}

features! {
    Apps = "apps",
    CodeMode = "code_mode",
    CodeModeAllToolsSchema = "code_mode_all_tools_schema",
    CodeModeHost = "code_mode_host",
    CodeModeOnly = "code_mode_only",
    CodeModeOnlyStrict3pTools = "code_mode_only_strict_3p_tools",
    CodeModeToolSearch = "code_mode_tool_search",
    DeferredToolWorldState = "deferred_tool_world_state",
    Mcp20260728 = "mcp_2026_07_28",
    MultiAgent = "multi_agent",
    MultiAgentV2 = "multi_agent_v2",
    NonPrefixedMcpToolNames = "non_prefixed_mcp_tool_names",
    OmitToolNamespaceDescriptions = "omit_tool_namespace_descriptions",
    Plugins = "plugins",
    StandaloneWebSearch = "standalone_web_search",
    WebSearchCached = "web_search_cached",
    WebSearchIndexedDefault = "web_search_indexed_default",
    WebSearchRequest = "web_search_request",
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::release::Release;

    #[test]
    fn every_feature_is_a_flag_of_some_release() {
        for feature in Feature::ALL {
            let is_known = Release::known()
                .iter()
                .any(|release| release.features.default_of(feature.name()).is_some());
            assert!(is_known, "no release has the flag {feature}");
        }
    }
}
