//! What is wrong with the setup: the findings of a check, which runs in the background after each change.

use std::sync::{Arc, LazyLock};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::analysis::diagnose::check::{Finding, Harm, find_all};
use crate::engine::history::Severity;
use crate::engine::plan::Plan;
use crate::ui::tui::derived::{Derived, Same, same};
use crate::ui::tui::event::Effects;
use crate::ui::tui::keys::Action;

/// The keys that open the leading findings, in their order.
pub const FINDING_ACTIONS: [Action; 4] = [
    Action::FirstFinding,
    Action::SecondFinding,
    Action::ThirdFinding,
    Action::FourthFinding,
];

/// A check of more tools than this takes long enough to slow typing down, so it waits until it is asked for.
const MAX_CHECKED_TOOLS: usize = 10_000;

/// The check has one thread of its own, so that the work for a save or a key never queues behind it.
static POOL: LazyLock<ThreadPool> = LazyLock::new(|| {
    ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .expect("a thread can be started")
});

#[derive(Default)]
pub struct Health {
    checkup: Derived<Same<Plan>, Checkup>,
}

/// The result of one check.
pub struct Checkup {
    /// The most serious come first.
    pub findings: Vec<Finding>,
    /// The few that matter most. There is at most one for each of [`FINDING_ACTIONS`].
    pub leads: Vec<Lead>,
}

/// A finding, which may stand for others of its kind.
pub struct Lead {
    pub finding: Finding,
    pub others: usize,
}

impl Health {
    pub(super) fn refresh(&mut self, plan: &Arc<Plan>, effects: &mut Effects) {
        if plan.tools.len() > MAX_CHECKED_TOOLS {
            self.checkup.clear();
            return;
        }
        self.checkup.refresh_later(same(plan), effects, |plan, _| {
            Some(Checkup::new(POOL.install(|| find_all(&plan.0, &[])).all))
        });
    }

    /// The newest result, which stays while the next check runs.
    pub fn checkup(&self) -> Option<&Arc<Checkup>> {
        self.checkup.latest()
    }

    pub fn is_checking(&self) -> bool {
        self.checkup.is_working()
    }

    /// The leading finding at this position, counted from 0.
    pub fn lead(&self, position: usize) -> Option<&Lead> {
        self.checkup()?.leads.get(position)
    }
}

impl Checkup {
    fn new(findings: Vec<Finding>) -> Self {
        let is_broken = |finding: &&Finding| finding.kind.harm == Harm::Broken;
        let has_room_for_each = findings.iter().filter(is_broken).count() <= FINDING_ACTIONS.len();

        let mut leads = Vec::new();
        for of_a_kind in findings.chunk_by(|a, b| a.kind == b.kind) {
            let worst = &of_a_kind[0];
            if is_broken(&worst) && has_room_for_each {
                leads.extend(
                    of_a_kind
                        .iter()
                        .map(|finding| Lead { finding: finding.clone(), others: 0 }),
                );
            } else if worst.kind.severity != Severity::Info {
                leads.push(Lead {
                    finding: worst.clone(),
                    others: of_a_kind.len() - 1,
                });
            }
        }
        leads.truncate(FINDING_ACTIONS.len());
        Self { findings, leads }
    }

    /// The finding as this check has it, or `None` if it no longer holds. Its figures may have changed.
    pub fn current(&self, earlier: &Finding) -> Option<&Finding> {
        let is_alike = |finding: &&Finding| finding.kind == earlier.kind && finding.subject() == earlier.subject();
        let mut alike = self.findings.iter().filter(is_alike);
        let unchanged = alike.clone().find(|finding| finding.message == earlier.message);
        // Findings about the settings have no subject, so only their messages tell them apart.
        if unchanged.is_some() || earlier.subject().is_none() {
            return unchanged;
        }
        alike.next()
    }
}
