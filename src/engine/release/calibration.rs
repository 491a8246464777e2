//! What a profile says of itself if it was measured on the user's own Codex.

use serde::{Deserialize, Serialize};

/// The `[calibration]` table of a profile. A shipped profile has none.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Calibration {
    /// The shipped profile that gave the keys which were not measured.
    pub base: String,
    /// The dotted keys whose probe gave no clear answer. They have the base's value.
    pub unmeasured: Vec<String>,
    /// One line for each thing that Codex did and the profile does not predict.
    pub unexplained: Vec<String>,
}

impl Calibration {
    /// Whether every probe gave an answer, and the profile explains all that Codex did.
    pub fn is_complete(&self) -> bool {
        self.unmeasured.is_empty() && self.unexplained.is_empty()
    }
}
