//! `toolscope history --error`: the search for the line behind an error.

use serde_json::{Value, json};

use crate::engine::history::refused::{Refuser, ReportedError};
use crate::engine::history::{Culprit, HistoryFormat};
use crate::io::rollout::LoadedHistory;

/// The histories that could give an error. Only the one that fits best is kept in memory.
pub struct Suspects<'a> {
    pub error: &'a ReportedError,
    pub best: Option<Suspect>,
    /// The files of the other histories that fit as well.
    pub rivals: Vec<String>,
}

pub struct Suspect {
    /// The history's file, as the user can name it in a command.
    pub file: String,
    pub loaded: LoadedHistory,
    pub culprit: Culprit,
}

impl<'a> Suspects<'a> {
    pub fn new(error: &'a ReportedError) -> Self {
        Self { error, best: None, rivals: Vec::new() }
    }

    /// Of two histories that fit equally, the one that comes first stays the best.
    pub fn examine(&mut self, file: String, loaded: &LoadedHistory) {
        let loaded = loaded.with_error(self.error);
        let Some(culprit) = Culprit::find(&loaded.history, self.error) else {
            return;
        };
        let best_fit = self.best.as_ref().map(|best| best.culprit.fit);
        if Some(culprit.fit) > best_fit {
            self.best = Some(Suspect { file, loaded, culprit });
            self.rivals.clear();
        } else if Some(culprit.fit) == best_fit {
            self.rivals.push(file);
        }
    }

    pub fn to_json(&self) -> Value {
        let cause = self.best.as_ref().map(|best| {
            json!({
                "path": best.file,
                "thread": best.loaded.history.session().id,
                "exact": best.culprit.fit.is_exact,
                "finding": best.culprit.finding,
                "command": best.repair_command(),
            })
        });
        json!({"rules": self.error.rules, "cause": cause, "other_sessions": self.rivals})
    }
}

impl Suspect {
    /// The words of the command that removes the culprit, if one does.
    pub fn repair_command(&self) -> Option<Vec<&str>> {
        let history = &self.loaded.history;
        if history.format() == HistoryFormat::Request || self.file == "-" {
            return None;
        }
        let finding = &self.culprit.finding;
        let mut words = vec!["toolscope", "history", &self.file, "--repair-in-place"];
        words.extend(history.repair_scope_for(finding)?.flags());

        // Without the error, a repair might not take this for a fault at all.
        if let Some(rule) = finding.rule
            && matches!(
                rule.refuser,
                Refuser::OnlyOpenAi | Refuser::AnotherProvider | Refuser::ShownByError
            )
        {
            words.extend(["--error", rule.row().name]);
        }
        Some(words)
    }
}
