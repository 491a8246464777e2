//! Edits the selected tool, and pins queries to it.

use std::sync::Arc;

use super::step::Step;
use crate::analysis::tune::edit::Field;
use crate::engine::code_mode::Pattern;
use crate::engine::text::counted;
use crate::ui::report::{Line, Page, Role};
use crate::ui::tui::dialog::{Choice, Dialog};
use crate::ui::tui::event::Effect;
use crate::ui::tui::external_editor::{EditedText, EditorRequest};
use crate::ui::tui::overlays::MenuKind;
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
        let form = Arc::new(self.state.world.tuning.draft.form(&id));
        self.effects
            .push(Effect::Edit(EditorRequest { form, earlier_file: None }));
    }

    pub(super) fn handle_edited(&mut self, edited: EditedText) {
        let Some(problem) = &edited.problem else {
            self.use_edited_text(edited);
            return;
        };
        let dialog = unused_text_dialog(&edited, problem);
        self.open_dialog(dialog.answer('u', "use it as shown", Choice::UseText(edited)));
    }

    pub(super) fn use_edited_text(&mut self, edited: EditedText) {
        let tuning = &mut self.state.world.tuning;
        let changed_fields = match tuning.edit(|draft| draft.fill(&edited.form, &edited.text)) {
            Ok(fields) => fields,
            Err(error) => {
                self.open_dialog(unused_text_dialog(&edited, &error));
                return;
            }
        };

        let count = counted(changed_fields.len(), "text");
        self.say(Role::Good, format!("{count} of {} changed", edited.form.id));
        // After a problem, the file may hold more than the draft has: bytes that could not be decoded.
        if edited.problem.is_none() {
            self.effects.push(Effect::FileJob(Box::new(move || {
                std::fs::remove_file(&edited.file).ok();
                None
            })));
        }
    }

    pub(super) fn undo(&mut self) {
        match self.state.world.tuning.edit(|draft| draft.undo()) {
            Some(target) => self.say(Role::Dim, format!("Undid a change to {target}")),
            None => self.decline("There is nothing to undo."),
        }
    }

    pub(super) fn pin(&mut self) {
        let world = &mut self.state.world;
        let Some(pin) = world.selected().and_then(|tool| world.query_for(&tool.id)) else {
            self.decline("Type a query, and select the tool that it should find.");
            return;
        };
        if let Some(pattern) = &pin.pattern
            && let Err(error) = Pattern::new(pattern)
        {
            self.decline(format!("Not pinned: {error}"));
            return;
        }

        let description = format!("\"{}\" for {}", pin.text, pin.expect[0]);
        let is_pinned = world.tuning.toggle_pin(pin);
        let verb = if is_pinned { "Pinned" } else { "Unpinned" };
        self.say(Role::Good, format!("{verb} {description}"));
    }

    pub(super) fn suggest_words(&mut self) {
        let Some((tool, _)) = self.tool_to_edit() else { return };
        let queries = self.state.world.queries_for(&tool).collect();
        self.open_menu(MenuKind::Words { tool, queries });
    }

    /// Returns the selected tool's id and the field in which words count, and keeps that tool selected. If there is
    /// no tool to edit, it says why.
    fn tool_to_edit(&mut self) -> Option<(Arc<str>, Field)> {
        let Some(tool) = self.state.world.selected() else {
            self.decline("Select the tool to edit first.");
            return None;
        };
        if tool.is_builtin() {
            self.decline(format!("{} is Codex's own, so it cannot be edited.", tool.id));
            return None;
        }

        let found = (tool.id.clone(), Field::for_words(tool));
        let selection = &mut self.state.world.selection;
        selection.subject = Selected::Tool;
        selection.is_held = true;
        Some(found)
    }
}

fn unused_text_dialog(edited: &EditedText, problem: &str) -> Dialog {
    let mut page = Page::new();
    page.text(Role::Error, problem);
    page.line(Line::from("Your text stays in ").with(Role::Name, edited.file.display().to_string()));
    page.gap().text(Role::Text, &edited.text);

    let request = EditorRequest {
        form: edited.form.clone(),
        earlier_file: Some(edited.file.clone()),
    };
    Dialog::new("The edit was not taken", page).answer('e', "edit it again", Choice::EditAgain(request))
}
