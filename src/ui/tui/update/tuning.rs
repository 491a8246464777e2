//! Editing the selected tool, and pinning queries to it.

use std::sync::Arc;

use super::Step;
use crate::analysis::tune::edit::{Field, Form};
use crate::engine::code_mode::Pattern;
use crate::engine::text::counted;
use crate::ui::report::Role;
use crate::ui::tui::event::Effect;
use crate::ui::tui::overlays::{Dialog, MenuKind, Overlay};
use crate::ui::tui::panes::PaneId;
use crate::ui::tui::world::Selected;

impl Step<'_> {
    pub(super) fn edit(&mut self) {
        let Some((_, field)) = self.tool_to_edit() else { return };
        self.state.panes.editor.open(field);
        self.focus(PaneId::Editor);
    }

    pub(super) fn edit_outside(&mut self) {
        let Some((id, _)) = self.tool_to_edit() else { return };
        let form = self.state.world.tuning.draft.form(&id);
        self.effects.push(Effect::Edit(form));
    }

    pub(super) fn take_form(&mut self, form: &Form, text: &str) {
        match self.world().tuning.edit(|draft| draft.fill(form, text)) {
            Ok(fields) => self.world().say(
                Role::Good,
                format!("{} of {} changed", counted(fields.len(), "text"), form.id),
            ),
            // The text is shown so that it can be copied, and no work is lost.
            Err(why) => {
                let mut page = crate::ui::report::Page::new();
                page.text(Role::Error, &why).gap().text(Role::Text, text);
                self.open(Overlay::Dialog(Dialog::new("The edit was not taken", page)));
            }
        }
    }

    pub(super) fn undo(&mut self) {
        match self.world().tuning.edit(|draft| draft.undo()) {
            Some(target) => self.world().say(Role::Dim, format!("Undid a change to {target}")),
            None => self.decline("There is nothing to undo."),
        }
    }

    pub(super) fn pin(&mut self) {
        let world = &mut self.state.world;
        let Some(pin) = world.selected().and_then(|tool| world.query_for(&tool.id)) else {
            return self.decline("Type a query, and select the tool that it should find.");
        };
        if let Some(Err(fault)) = pin.pattern.as_deref().map(Pattern::new) {
            return self.decline(format!("Not pinned: {fault}"));
        }
        let what = format!("\"{}\" for {}", pin.text, pin.expect[0]);
        let verb = if world.tuning.toggle_pin(pin) {
            "Pinned"
        } else {
            "Unpinned"
        };
        world.say(Role::Good, format!("{verb} {what}"));
    }

    pub(super) fn suggest(&mut self) {
        let Some((id, _)) = self.tool_to_edit() else { return };
        let queries = Arc::new(self.state.world.queries_for(&id).collect());
        self.offer(MenuKind::Words(id, crate::ui::tui::derived::Same(queries)));
    }

    /// The selected tool and the field in which words count, or else a message.
    fn tool_to_edit(&mut self) -> Option<(Arc<str>, Field)> {
        let world = &mut self.state.world;
        let found = world.editable().map(|tool| (tool.id.clone(), Field::for_words(tool)));
        match (&found, world.selected()) {
            (Some(_), _) => (world.selection.subject, world.selection.is_held) = (Selected::Tool, true),
            (None, Some(tool)) => world.say(
                Role::Warning,
                format!("{} is Codex's own, so it cannot be edited.", tool.id),
            ),
            (None, None) => world.say(Role::Warning, "Select the tool to edit first."),
        }
        found
    }
}
