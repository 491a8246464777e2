//! Decides who gets each key, pasted text and mouse event.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::{Position, Rect};

use super::step::Step;
use crate::ui::tui::dialog::Choice;
use crate::ui::tui::draw::tab_at;
use crate::ui::tui::keys::{Action, Scope};
use crate::ui::tui::layout::{inside, size_inside};
use crate::ui::tui::overlays::Overlay;
use crate::ui::tui::panes::{PaneId, Tab};
use crate::ui::tui::widgets::{Motion, Sheet, TextField};
use crate::ui::tui::world::Selected;

const WHEEL_ROWS: isize = 3;
/// With Alt, these are readline's keys for a word back, a word forward, and deleting a word.
const READLINE_WORD_KEYS: [char; 3] = ['b', 'f', 'd'];

impl Step<'_> {
    pub(super) fn handle_input(&mut self, event: Event) {
        match event {
            Event::Key(key) => self.press(key),
            Event::Paste(text) => self.paste(&text),
            Event::Mouse(mouse) => self.handle_mouse(mouse),
            Event::Resize(columns, rows) => self.state.screen = Rect::new(0, 0, columns, rows),
            Event::FocusGained | Event::FocusLost => {}
        }
    }

    fn press(&mut self, key: KeyEvent) {
        self.state.world.message = None;
        if let Some(choice) = self.dialog_answer(key) {
            self.choose(choice);
        } else if let Some(action) = self.state.world.preferences.keys.action(self.state.scopes(), key) {
            self.act(action);
        } else if self.is_escape_and_key(key) {
            self.act(Action::Back);
            self.refresh();
            self.press(KeyEvent::new(key.code, key.modifiers - KeyModifiers::ALT));
        } else if self.is_editing() {
            self.state.panes.editor.press(key, &mut self.state.world);
        } else {
            self.change_text_box(|field| field.press(key));
        }
    }

    fn dialog_answer(&self, key: KeyEvent) -> Option<Choice> {
        let Some(Overlay::Dialog(view)) = self.state.overlays.last() else {
            return None;
        };
        if !(key.modifiers - KeyModifiers::SHIFT).is_empty() {
            return None;
        }
        view.dialog.choice(key.code.as_char()?)
    }

    /// A terminal sends Esc and a key that follows at once in the same way as it sends Alt with that key.
    fn is_escape_and_key(&self, key: KeyEvent) -> bool {
        let KeyCode::Char(typed) = key.code else {
            return false;
        };
        // AltGr arrives as Ctrl with Alt.
        let has_only_alt = key.modifiers.contains(KeyModifiers::ALT) && !key.modifiers.contains(KeyModifiers::CONTROL);
        let is_in_text = !self.state.scopes().contains(&Scope::Moving);
        let is_word_key = is_in_text && READLINE_WORD_KEYS.contains(&typed);
        has_only_alt && !is_word_key
    }

    fn paste(&mut self, text: &str) {
        if self.is_editing() {
            self.state.panes.editor.paste(text, &mut self.state.world);
            return;
        }
        if self.state.overlays.is_empty() && self.state.typing.is_none() {
            self.act(Action::Search);
        }
        self.change_text_box(|field| field.paste(text));
    }

    fn is_editing(&self) -> bool {
        self.state.overlays.is_empty() && self.state.active_pane() == PaneId::Editor
    }

    /// Changes the text of whichever box has the keys.
    pub(super) fn change_text_box(&mut self, change: impl FnOnce(&mut TextField)) {
        let state = &mut *self.state;
        match (state.overlays.last_mut(), state.typing) {
            (Some(Overlay::Menu(menu)), _) => change(&mut menu.field),
            (Some(Overlay::Prompt(prompt)), _) => change(&mut prompt.field),
            (None, Some(PaneId::Search)) => {
                change(&mut state.panes.search.field);
                state.world.query = state.panes.search.field.text().to_owned();
            }
            (None, Some(PaneId::Registry)) => self.change_find_box(change),
            _ => {}
        }
    }

    fn change_find_box(&mut self, change: impl FnOnce(&mut TextField)) {
        let find_box = &mut self.state.panes.registry.find_box;
        let before = find_box.text().to_owned();
        change(find_box);
        if find_box.text() == before || find_box.text().is_empty() {
            return;
        }
        self.refresh();
        self.state.panes.registry.go_to_best_match(&self.state.world.plan);
        self.select_in(PaneId::Registry);
    }

    fn handle_mouse(&mut self, mouse: MouseEvent) {
        let position = Position::new(mouse.column, mouse.row);
        match mouse.kind {
            MouseEventKind::ScrollUp => self.scroll(position, Motion::By(-WHEEL_ROWS)),
            MouseEventKind::ScrollDown => self.scroll(position, Motion::By(WHEEL_ROWS)),
            MouseEventKind::Down(MouseButton::Left) => self.click(position),
            _ => {}
        }
    }

    fn scroll(&mut self, position: Position, motion: Motion) {
        if !self.state.overlays.is_empty() {
            self.go(motion);
        } else if let Some((pane, _)) = self.state.areas().pane_at(position) {
            self.go_in(pane, motion);
        }
    }

    fn click(&mut self, position: Position) {
        let areas = self.state.areas();
        if let Some(overlay) = self.state.overlays.last() {
            let area = overlay.area(&areas);
            if !area.contains(position) {
                self.act(Action::Back);
            } else if let Some(row) = row_at(&overlay.sheet(size_inside(area)), area, position) {
                self.go(Motion::To(row));
            }
        } else if let Some((pane, area)) = areas.pane_at(position) {
            self.click_pane(pane, area, position);
        } else if areas.notice.contains(position) {
            let shows_finding = !self.state.world.is_what_if() && self.state.world.most_serious_finding().is_some();
            self.act(if shows_finding {
                Action::FirstFinding
            } else {
                Action::Notices
            });
        } else if areas.tabs.contains(position)
            && let Some(pane) = tab_at(self.state, position.x.into())
        {
            self.focus(pane);
        }
    }

    fn click_pane(&mut self, pane: PaneId, area: Rect, position: Position) {
        if self.state.focus == PaneId::Editor {
            return;
        }
        let sheet = self.state.panes.get(pane).sheet(&self.state.world, size_inside(area));
        let has_tabs = pane == PaneId::Inspector && self.state.world.selection.subject == Selected::Tool;
        self.stop_typing();
        self.state.focus_on(pane);

        if let Some(row) = row_at(&sheet, area, position) {
            self.go_in(pane, Motion::To(row));
            self.state.panes.get_mut(pane).toggle();
        } else if has_tabs && position.y == area.y {
            let column = position.x.saturating_sub(inside(area).x);
            if let Some(tab) = Tab::at(column.into()) {
                self.state.panes.inspector.tab = tab;
            }
        } else if pane == PaneId::Search && position.y == inside(area).y {
            self.act(Action::Search);
        }
    }
}

/// The row of the sheet's list at a position in its area, if that list has a cursor.
fn row_at(sheet: &Sheet, area: Rect, position: Position) -> Option<usize> {
    if sheet.list.is_page() {
        return None;
    }
    let first_row = usize::from(inside(area).y) + sheet.above.len();
    let offset = usize::from(position.y).checked_sub(first_row)?;
    sheet.list.window().nth(offset)
}
