//! Carries the edits of live servers into their source code.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::step::Step;
use crate::analysis::tune::edit::{Edits, Target};
use crate::engine::input::{Problem, ServerSource, Setup};
use crate::io::reload::{Command, Scene};
use crate::io::write::code::{Codebase, Proposal, TrialResult};
use crate::ui::report::{self, Page, Role};
use crate::ui::tui::dialog::{Choice, Dialog, Purpose};
use crate::ui::tui::event::{Effect, Event};

impl Step<'_> {
    /// Looks for the edits' texts in the source code, and asks whether to write the diff.
    pub(super) fn propose_code_change(&mut self, edits: Edits) {
        if self.state.is_proving {
            self.decline("Wait for the restart that proves the last save.");
            return;
        }
        let scene = self.state.world.scene.clone();
        self.effects.push(Effect::job(move || {
            let dialog = match codebase(&scene) {
                Ok(codebase) => proposal_dialog(codebase.propose(&edits)),
                Err(problem) => with_export(Dialog::failure(problem)),
            };
            Some(Event::Asked(dialog))
        }));
    }

    pub(super) fn write_code_change(&mut self, proposal: Arc<Proposal>) {
        self.state.is_proving = true;
        self.say(Role::Dim, "Writing, and restarting the server as proof…");
        self.effects.push(Effect::Workspace(Command::Apply(proposal)));
    }

    pub(super) fn handle_applied(&mut self, result: Result<TrialResult, Problem>) {
        self.state.is_proving = false;
        self.state.world.message = None;
        let page = match result {
            Ok(TrialResult { proposal, disproof: None, .. }) => {
                self.handle_proved(proposal);
                return;
            }
            Ok(result) => report::apply::result(&result),
            Err(problem) => Page::of(problem.to_string()),
        };
        self.state.quits_when_saved = false;
        self.open_dialog(with_export(Dialog::new("Not saved", page)));
    }

    fn handle_proved(&mut self, proposal: Proposal) {
        self.say(Role::Good, report::apply::written(&proposal));
        let tuning = &mut self.state.world.tuning;
        tuning.mark_written(proposal.edits);
        if tuning.has_unsaved_pins() {
            self.save_pins();
        }
        if !proposal.unplaced.is_empty() {
            self.state.quits_when_saved = false;
        }
    }
}

/// Whether a text belongs to a server that toolscope can restart.
pub(super) fn is_of_live_server(target: &Target, setup: &Setup) -> bool {
    let server = target.owner.server().and_then(|name| setup.servers.get(name));
    server.is_some_and(|server| matches!(server.source, ServerSource::Live(_)))
}

/// The project's files, or else those of the current folder without the saved lists that are open.
fn codebase(scene: &Scene) -> Result<Codebase, Problem> {
    if let Some(project) = &scene.project {
        return Codebase::of_project(project);
    }
    let mut saved_lists: Vec<PathBuf> = Vec::new();
    for server in scene.plan.setup.servers.values() {
        if let ServerSource::Saved(Some(location)) = &server.source {
            saved_lists.push(location.file.clone());
        }
    }
    Codebase::read(Path::new("."), &saved_lists)
}

fn proposal_dialog(proposal: Proposal) -> Dialog {
    let proposal = Arc::new(proposal);
    let page = report::apply::proposal(&proposal);
    let mut dialog = if proposal.changes.is_empty() {
        Dialog::new("Where does this go?", page)
    } else {
        Dialog::new("Write this into the source?", page).answer('y', "write", Choice::Apply(proposal.clone()))
    };
    for (digit, place) in ('1'..='9').zip(report::apply::candidates(&proposal)) {
        let choice = Choice::EditLine(proposal.root.join(&place.file), place.line);
        dialog = dialog.answer(digit, &format!("open {place}"), choice);
    }
    with_export(dialog)
}

fn with_export(dialog: Dialog) -> Dialog {
    dialog
        .answer('e', "export the edits", Choice::Prompt(Purpose::Export))
        .answer('n', "leave it", Choice::Close)
}
