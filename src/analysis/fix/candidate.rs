//! One change that may help a tool. Only the next plan can tell whether it does.

use crate::analysis::diagnose::schema::SchemaFix;
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::plan::WhatIf;

#[derive(Clone, Default)]
pub struct Candidate {
    /// What it changes, such as `disabled_tools`. A fix has at most one candidate for each subject.
    pub subject: String,
    /// An instruction in lower case, without a full stop.
    pub text: String,
    pub change: SettingsChange,
    /// The part that no setting can express, such as another release or another list of tools.
    pub what_if: WhatIf,
    pub schema_fix: Option<SchemaFix>,
}

impl Candidate {
    /// A change to Codex's settings.
    pub fn setting(subject: &str, text: impl Into<String>, change: SettingsChange) -> Self {
        Self { change, ..Self::advice_on(subject, text) }
    }

    /// A change that a plan can try, but that no setting makes.
    pub fn what_if(subject: &str, text: impl Into<String>, what_if: WhatIf) -> Self {
        Self { what_if, ..Self::advice_on(subject, text) }
    }

    /// A change that no plan can try.
    pub fn advice(text: impl Into<String>) -> Self {
        Self::advice_on("advice", text)
    }

    pub fn advice_on(subject: &str, text: impl Into<String>) -> Self {
        Self {
            subject: subject.to_owned(),
            text: text.into(),
            ..Self::default()
        }
    }

    pub fn is_advice(&self) -> bool {
        self.change.is_empty() && self.what_if.is_empty()
    }
}
