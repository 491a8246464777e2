//! Everything that is known about one tool or server: where it is, what is wrong with it, and what to do.

use super::goal::Goal;
use super::removal::{Removal, removal};
use super::search::fixes;
use super::tool_fix::Fix;
use crate::analysis::diagnose::bearing::findings_about;
use crate::analysis::diagnose::check::Finding;
use crate::analysis::diagnose::findability::{self, Attempt, Probe};
use crate::analysis::diagnose::why::{Subject, Why};
use crate::engine::plan::{Doubt, Plan};

pub struct Answer {
    pub why: Why,
    /// What a check finds that bears on it, and that the gates do not show.
    pub findings: Vec<Finding>,
    pub fixes: Vec<Fix>,
    pub removal: Option<Removal>,
    /// How a tool fares when the model looks for it by name.
    pub probes: Vec<Probe>,
    /// How a tool fares for the query, if there is one.
    pub attempt: Option<Attempt>,
    pub doubts: Vec<Doubt>,
}

impl Answer {
    /// This plans many times, so it belongs on a background thread.
    pub fn new(plan: &Plan, subject: &Subject, query: Option<&str>) -> Self {
        let why = Why::of(plan, subject);
        let mut answer = Self {
            doubts: plan.doubts_about(&why.id),
            why,
            findings: findings_about(plan, subject),
            fixes: fixes(plan, subject),
            removal: removal(plan, subject),
            probes: Vec::new(),
            attempt: None,
        };
        if let Some(server) = subject.server(plan)
            && plan.setup.is_project_server(server.name())
        {
            // An author cannot ship a setting, so only one that makes the server work at all is of use.
            answer
                .fixes
                .retain(|fix| !fix.is_settings || fix.goal == Goal::Reachable);
            answer.removal = None;
        }
        if let Subject::Tool(position) = *subject {
            answer.probes = findability::by_own_name(plan, position);
            answer.attempt = query.map(|query| findability::attempt(plan, position, query));
        }
        answer
    }
}
