//! The result of a verification.

use std::sync::Arc;

use serde_json::Value;

use super::compare::{RequestComparison, Sides};
use super::difference::Difference;
use super::given::Given;
use super::probes::Probes;
use super::trial::Trial;
use crate::engine::plan::{Plan, Unseen};

/// The two requests of Codex's that a verification reads.
pub struct SentRequests {
    pub first: Value,
    /// The later request that holds the answers to the probes.
    pub answers: Value,
}

pub struct Verified {
    /// The version of the Codex that ran.
    pub version: String,
    pub predicted: Given,
    pub sent: Given,
    /// How many tools were compared.
    pub tools: usize,
    /// How many rankings were compared.
    pub queries: usize,
    pub differences: Vec<Difference>,
    /// One sentence for each thing that could not be checked.
    pub unchecked: Vec<String>,
    pub(super) trial: Arc<Trial>,
    pub(super) probes: Arc<Probes>,
    /// The request that holds the answers to the probes.
    pub(super) answers: Value,
}

impl Verified {
    pub(super) fn new(version: String, trial: Arc<Trial>, probes: Arc<Probes>, requests: SentRequests) -> Self {
        let SentRequests { first, answers } = requests;
        let predicted = Given::predicted(&trial.plan);
        let sent = probes.complete(Given::requested(&first), &answers);

        let comparison = RequestComparison::new(&trial.plan);
        let (tools, mut differences) = comparison.compare(&predicted, &sent);
        for (index, query) in probes.queries.iter().enumerate() {
            if let Some(difference) = comparison.compare_ranking(query, Probes::found(&answers, index)) {
                differences.push(difference);
            }
        }

        let mut unchecked = vec!["The text of Codex's own tools, which count by name and type.".to_owned()];
        if sent.all_tools.is_none() {
            unchecked.push("ALL_TOOLS: no script can print it while features.code_mode_host is off.".into());
        }
        unchecked.extend_from_slice(&trial.left_out);

        Self {
            version,
            predicted,
            sent,
            tools,
            queries: probes.queries.len(),
            differences,
            unchecked,
            trial,
            probes,
            answers,
        }
    }

    pub fn agrees(&self) -> bool {
        self.differences.is_empty()
    }

    /// The places whose tools neither side had. While there are any, the setup is only partly verified.
    pub fn unseen(&self) -> &[Unseen] {
        &self.trial.unseen
    }

    /// The plan of what Codex was given, which is the setup without what `unchecked` names.
    pub fn plan(&self) -> &Plan {
        &self.trial.plan
    }

    /// Every tool of either side, with where the model meets it on each.
    pub fn sides(&self) -> Vec<Sides> {
        RequestComparison::new(self.plan()).sides(&self.predicted, &self.sent)
    }
}
