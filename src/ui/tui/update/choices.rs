//! Carries out the items of menus and the answers of dialogs.

use std::sync::Arc;

use super::step::Step;
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::plan::WhatIf;
use crate::engine::text::some_of;
use crate::io::reload::Command;
use crate::io::write::config::ConfigEdit;
use crate::io::write::output::{Output, Overwrite};
use crate::ui::report::{Page, Role, Syntax};
use crate::ui::tui::dialog::{Choice, Dialog};
use crate::ui::tui::event::{Effect, Event};
use crate::ui::tui::keys::Action;
use crate::ui::tui::overlays::{MenuKind, Overlay};
use crate::ui::tui::panes::PaneId;
use crate::ui::tui::world::Selected;

/// Promoting is for a few tools that are used often. With more, it would cost as much as listing everything.
const MAX_PROMOTED_TOOLS: usize = 8;

impl Step<'_> {
    pub(super) fn choose(&mut self, choice: Choice) {
        // After these choices, the user comes back to the menu or dialog that offered them.
        let stays_open = matches!(
            choice,
            Choice::Ask(_) | Choice::Copy(_) | Choice::Propose(_) | Choice::AddWord { .. }
        );
        let closed = if stays_open { None } else { self.state.overlays.pop() };

        match choice {
            Choice::Close => {}
            Choice::Do(action) => self.act(action),
            Choice::Try(change) => self.add_to_what_if(&change),
            Choice::Preview(change) => self.preview(&change, closed),
            Choice::Copy(text) => self.copy_text(text),
            Choice::Ask(dialog) => self.open_dialog(*dialog),
            Choice::Prompt(purpose) => self.prompt(purpose),
            Choice::Overwrite(purpose, file) => self.write_output(purpose, Output::new(file, Overwrite::Anything)),
            Choice::Send(command) => {
                if matches!(command, Command::OpenHistory(_)) {
                    self.focus(PaneId::History);
                }
                self.effects.push(Effect::Workspace(command));
            }
            Choice::Propose(change) => self.propose(change),
            Choice::Write(edit) => self.write_config(edit),
            Choice::Apply(proposal) => self.write_code_change(proposal),
            Choice::EditLine(file, line) => self.effects.push(Effect::EditLine(file, line)),
            Choice::AddWord { tool, word } => {
                self.state.world.tuning.edit(|draft| draft.append(&tool, &word));
                self.say(Role::Good, format!("Added \"{word}\" to {tool}"));
            }
            Choice::EditAgain(request) => self.effects.push(Effect::Edit(request)),
            Choice::UseText(edited) => self.use_edited_text(edited),
            Choice::Restore(file) => self.restore(file),
            Choice::Discard(file) => self.discard(file),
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
        if let Some(previewed) = self.state.previewed.clone() {
            self.open_dialog(previewed);
        } else if let Selected::Finding(finding) = selection.subject.clone() {
            self.offer_fix_for(&finding);
        } else if let Selected::Server(name) = &selection.subject {
            self.open_menu(MenuKind::Fixes(name.as_str().into()));
        } else if let Some(id) = selection.tool_id() {
            self.open_menu(MenuKind::Fixes(id.clone()));
        } else {
            self.decline("Select a tool or a server first.");
        }
    }

    /// The tools to promote are those that pinned queries expect, and the selected one.
    pub(super) fn offer_setup_fixes(&mut self) {
        let world = &self.state.world;
        let expected = world.tuning.pins.iter().flat_map(|pin| &pin.expect);

        let mut tools_to_promote = Vec::new();
        for id in expected.chain(world.selection.tool_id()) {
            let Some(tool) = world.plan.tool(id) else { continue };
            if tool.server().is_some() && tool.is_registered() && !tools_to_promote.contains(id) {
                tools_to_promote.push(id.clone());
            }
            if tools_to_promote.len() == MAX_PROMOTED_TOOLS {
                break;
            }
        }
        self.open_menu(MenuKind::SetupFixes { tools_to_promote });
    }

    pub(super) fn reset_what_if(&mut self) {
        self.state.previewed = None;
        self.state.world.try_out(WhatIf::default());
    }

    fn add_to_what_if(&mut self, change: &WhatIf) {
        let combined = self.state.world.applied.clone().and(change);
        self.state.previewed = None;
        self.state.world.try_out(combined);
    }

    fn preview(&mut self, change: &WhatIf, offered_by: Option<Overlay>) {
        self.add_to_what_if(change);
        self.state.overlays.clear();
        if let Some(Overlay::Dialog(view)) = offered_by {
            self.state.previewed = Some(view.dialog);
        }

        let keys = &self.state.world.preferences.keys;
        let fixes = keys.key(Action::Fixes);
        let reset = keys.key(Action::Reset);
        self.say(
            Role::WhatIf,
            format!("This is a preview: {fixes} copies or writes the fix, {reset} resets."),
        );
    }

    fn propose(&mut self, change: SettingsChange) {
        let plan = self.state.world.scene.plan.clone();
        self.effects.push(Effect::file_job(move || {
            let edit = ConfigEdit::prepare(&plan, &change)?;
            let mut page = Page::new();
            page.code(Syntax::Diff, &edit.diff());
            let dialog = Dialog::new("Write this?", page)
                .answer('y', "write", Choice::Write(edit.into()))
                .answer('n', "leave it", Choice::Close);
            Ok(Event::Asked(dialog))
        }));
    }

    fn write_config(&mut self, edit: Arc<ConfigEdit>) {
        self.state.overlays.clear();
        self.reset_what_if();
        self.effects.push(Effect::file_job(move || {
            edit.write()?;
            let files: Vec<String> = edit.files().map(|file| file.display().to_string()).collect();
            Ok(Event::Said(Role::Good, format!("Wrote {}", some_of(&files, 2))))
        }));
    }
}
