//! A fix for one tool or server: what to change, and what the change does.

use super::candidate::Candidate;
use super::goal::Goal;
use crate::analysis::diagnose::schema::SchemaFix;
use crate::analysis::what_if::effects::Changed;
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::plan::WhatIf;
use crate::engine::release::Reach;

/// How toolscope knows that a fix works.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proof {
    /// A new plan gives the tool its reach.
    Planned,
    /// A new plan gives the reach, provided that a server which has not answered lists the tool.
    Assumed,
    /// The fix is advice that no plan can try, and it promises no reach.
    None,
}

#[derive(Clone)]
pub struct Fix {
    pub goal: Goal,
    pub text: String,
    /// What each of its steps is about, such as `disabled_tools`.
    pub subjects: Vec<String>,
    /// The settings that it changes.
    pub change: SettingsChange,
    /// Whether those settings are the whole fix.
    pub is_settings: bool,
    /// The keys of `change` that a flag already sets. A flag outranks a file, and `-m` outranks even `-c`.
    pub flagged: Vec<String>,
    /// Previews the fix, on top of the what-if in force.
    pub what_if: WhatIf,
    pub reach: Reach,
    pub proof: Proof,
    /// The other tools that it changes.
    pub others: Vec<Changed>,
    /// How many tokens it adds to every request. This is known only for a planned fix.
    pub tokens: Option<isize>,
    /// What else the user should know before choosing it.
    pub catch: Option<String>,
    pub schema_fix: Option<SchemaFix>,
}

impl Fix {
    /// The fix as `KEY=VALUE` words for Codex's `-c`. There are none if flags alone cannot make it.
    pub fn set(&self) -> Vec<String> {
        if self.is_settings {
            self.change.words()
        } else {
            Vec::new()
        }
    }

    /// Joins a chain of candidates into one fix, which no plan has tried yet.
    pub(super) fn unproved(goal: Goal, chain: &[Candidate]) -> Self {
        let mut change = SettingsChange::default();
        for candidate in chain {
            change = change.and(&candidate.change);
        }
        let mut what_if = change.what_if();
        for candidate in chain {
            what_if = what_if.and(&candidate.what_if);
        }

        Self {
            goal,
            text: sentence(chain),
            subjects: chain.iter().map(|candidate| candidate.subject.clone()).collect(),
            change,
            is_settings: chain.iter().all(|candidate| !candidate.change.is_empty()),
            flagged: Vec::new(),
            what_if,
            reach: Reach::Unreachable,
            proof: Proof::None,
            others: Vec::new(),
            tokens: None,
            catch: None,
            schema_fix: chain.iter().find_map(|candidate| candidate.schema_fix.clone()),
        }
    }

    /// Whether this fix changes everything that `other` does.
    pub(super) fn includes(&self, other: &Self) -> bool {
        other.subjects.iter().all(|subject| self.subjects.contains(subject))
    }
}

fn sentence(chain: &[Candidate]) -> String {
    let steps: Vec<&str> = chain.iter().map(|candidate| candidate.text.as_str()).collect();
    let mut text = steps.join(", and ");
    if let Some(first_letter) = text.get_mut(..1) {
        first_letter.make_ascii_uppercase();
    }
    text.push('.');
    text
}
