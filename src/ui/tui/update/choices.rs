//! What the items of menus and the answers of dialogs do.

use std::sync::Arc;

use super::Step;
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::plan::WhatIf;
use crate::engine::text::some_of;
use crate::io::reload::Command;
use crate::io::write::config::ConfigEdit;
use crate::io::write::output::{Output, Overwrite};
use crate::ui::report::{Page, Role, Syntax};
use crate::ui::tui::event::{Effect, Event};
use crate::ui::tui::keys::Action;
use crate::ui::tui::overlays::{Choice, Dialog, MenuKind, Overlay};
use crate::ui::tui::panes::PaneId;
use crate::ui::tui::world::Selected;

/// More pinned tools than this would no longer be a few hot ones.
const MAX_HOT_TOOLS: usize = 8;

impl Step<'_> {
    pub(super) fn choose(&mut self, choice: Choice) {
        // These lead on from what is open, which closing them goes back to.
        let stays_open = matches!(
            choice,
            Choice::Ask(_) | Choice::Copy(_) | Choice::Propose(_) | Choice::AddWord(..)
        );
        let closed = if stays_open { None } else { self.state.overlays.pop() };
        match choice {
            Choice::Close => {}
            Choice::Do(action) => self.act(action),
            Choice::Try(change) => self.try_also(&change),
            Choice::Preview(change) => self.preview(&change, closed),
            Choice::Copy(text) => self.copy_text(text),
            Choice::Ask(dialog) => self.open(Overlay::Dialog(*dialog)),
            Choice::Prompt(purpose) => self.prompt(purpose),
            Choice::Overwrite(purpose, file) => self.write_output(purpose, Output::new(file, Overwrite::Anything)),
            Choice::Send(command) => {
                matches!(command, Command::OpenHistory(_)).then(|| self.focus(PaneId::History));
                self.effects.push(Effect::Workspace(command));
            }
            Choice::Propose(patch) => self.propose(patch),
            Choice::Write(edit) => self.write(edit),
            Choice::AddWord(id, word) => {
                self.world().tuning.edit(|draft| draft.append(&id, &word));
                self.world().say(Role::Good, format!("Added \"{word}\" to {id}"));
            }
            Choice::SaveAnyway => self.save_anyway(),
            Choice::SaveAndQuit => {
                self.state.quits_when_saved = true;
                self.save();
            }
            Choice::Quit => self.effects.push(Effect::Quit(Vec::new())),
        }
    }

    pub(super) fn offer_fixes(&mut self) {
        let selection = &self.state.world.selection;
        match (self.state.previewed.clone(), &selection.subject, selection.tool_id()) {
            (Some(previewed), ..) => self.open(Overlay::Dialog(previewed)),
            (_, Selected::Server(name), _) => self.offer(MenuKind::Fixes(name.as_str().into())),
            (_, _, Some(id)) => self.offer(MenuKind::Fixes(id.clone())),
            (_, _, None) => self.decline("Select a tool or a server first."),
        }
    }

    /// The tools that pinned queries expect are the hot ones, or else the selected tool is.
    pub(super) fn offer_remedies(&mut self) {
        let world = &self.state.world;
        let expected = world
            .tuning
            .pins
            .iter()
            .flat_map(|pin| &pin.expect)
            .chain(world.selection.tool_id());
        let hot: indexmap::IndexSet<_> = expected
            .filter(|id| {
                world
                    .plan
                    .tool(id)
                    .is_some_and(|it| it.server().is_some() && it.is_registered())
            })
            .collect();
        self.offer(MenuKind::Remedies(
            hot.into_iter().take(MAX_HOT_TOOLS).cloned().collect(),
        ));
    }

    pub(super) fn reset(&mut self) {
        self.state.previewed = None;
        self.world().try_out(WhatIf::default());
    }

    fn try_also(&mut self, change: &WhatIf) {
        let both = self.state.world.applied.clone().and(change);
        self.state.previewed = None;
        self.world().try_out(both);
    }

    fn preview(&mut self, change: &WhatIf, proposal: Option<Overlay>) {
        self.try_also(change);
        self.state.overlays.clear();
        self.state.previewed = if let Some(Overlay::Dialog(dialog)) = proposal {
            Some(dialog)
        } else {
            None
        };
        let keys = &self.state.world.preferences.keys;
        let text = format!(
            "A preview: {} copies or writes it, {} resets.",
            keys.key(Action::Fixes),
            keys.key(Action::Reset)
        );
        self.world().say(Role::WhatIf, text);
    }

    fn propose(&mut self, patch: SettingsChange) {
        let plan = self.state.world.scene.plan.clone();
        self.effects.push(Effect::file_job(move || {
            let edit = ConfigEdit::prepare(&plan, &patch)?;
            let dialog = Dialog::new("Write this?", Page::new().code(Syntax::Diff, &edit.diff()).clone());
            Ok(Event::Asked(
                dialog
                    .answer('y', "write", Choice::Write(edit.into()))
                    .answer('n', "leave it", Choice::Close),
            ))
        }));
    }

    fn write(&mut self, edit: Arc<ConfigEdit>) {
        self.state.overlays.clear();
        self.reset();
        self.effects.push(Effect::file_job(move || {
            let files: Vec<_> = edit.files().map(|file| file.display().to_string()).collect();
            edit.write()
                .map(|()| Event::Said(Role::Good, format!("Wrote {}", some_of(&files, 2))))
        }));
    }
}
