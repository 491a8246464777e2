//! The cloud platforms that Codex has built in as providers, such as Amazon Bedrock.

use serde::{Deserialize, Serialize};

use super::model::Model;

/// One of a profile's `[[providers]]`. A config may give it an address and credentials, but not change what it can do.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CloudProvider {
    pub id: String,
    /// The provider runs the hosted `web_search` tool.
    pub hosted_search: bool,
    /// Its web search may go beyond the cache.
    pub live_web: bool,
    /// Tools travel as under Responses Lite, whatever the model.
    pub lite_layout: bool,
    /// Its own catalog, which takes the place of the bundled one.
    pub models: Vec<Model>,
}
