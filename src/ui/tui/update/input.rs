//! Keys, pasted text and the mouse: who gets them.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::{Position, Rect};

use super::Step;
use crate::ui::tui::draw::tab_at;
use crate::ui::tui::keys::Action;
use crate::ui::tui::layout::{inside, size_inside};
use crate::ui::tui::overlays::Overlay;
use crate::ui::tui::panes::{PaneId, Tab};
use crate::ui::tui::widgets::{Motion, Sheet, TextField};
use crate::ui::tui::world::Selected;

const WHEEL_ROWS: isize = 3;

impl Step<'_> {
    pub(super) fn take_input(&mut self, event: Event) {
        match event {
            Event::Key(key) => self.press(key),
            Event::Paste(text) => self.paste(&text),
            Event::Mouse(mouse) => self.point(mouse),
            Event::Resize(columns, rows) => self.state.screen = Rect::new(0, 0, columns, rows),
            Event::FocusGained | Event::FocusLost => {}
        }
    }

    fn press(&mut self, key: KeyEvent) {
        self.world().message = None;
        let state = &mut *self.state;
        let action = state.world.preferences.keys.action(state.scopes(), key);
        if let (Some(Overlay::Dialog(dialog)), KeyCode::Char(answer)) = (state.overlays.last(), key.code)
            && let Some(choice) = dialog
                .choice(answer)
                .filter(|_| (key.modifiers - KeyModifiers::SHIFT).is_empty())
        {
            return self.choose(choice);
        }
        match (action, key.code) {
            (Some(action), _) => self.act(action),
            // A terminal sends Esc and a key that follows at once just as it sends Alt with that key.
            (None, KeyCode::Char(typed))
                if key.modifiers.contains(KeyModifiers::ALT) && !self.is_word_key(typed, key) =>
            {
                self.act(Action::Back);
                self.state.refresh(&mut self.effects);
                self.press(KeyEvent::new(key.code, key.modifiers - KeyModifiers::ALT));
            }
            _ if self.is_editing() => self.state.panes.editor.press(key, &mut self.state.world),
            _ => self.type_with(|field| field.press(key)),
        }
    }

    /// Whether it is one of readline's Alt keys in a text, or a character typed with AltGr.
    fn is_word_key(&self, typed: char, key: KeyEvent) -> bool {
        let is_in_text = !self.state.scopes().contains(&crate::ui::tui::keys::Scope::Moving);
        key.modifiers.contains(KeyModifiers::CONTROL) || (is_in_text && "bfd".contains(typed))
    }

    fn paste(&mut self, text: &str) {
        if self.is_editing() {
            return self.state.panes.editor.paste(text, &mut self.state.world);
        }
        if self.state.overlays.is_empty() && self.state.typing.is_none() {
            self.act(Action::Search);
        }
        self.type_with(|field| field.paste(text));
    }

    fn is_editing(&self) -> bool {
        self.state.overlays.is_empty() && self.state.active_pane() == PaneId::Editor
    }

    /// Changes the text of whichever box has the keys.
    pub(super) fn type_with(&mut self, change: impl FnOnce(&mut TextField)) {
        let state = &mut *self.state;
        match (state.overlays.last_mut(), state.typing) {
            (Some(Overlay::Menu(menu)), _) => change(&mut menu.field),
            (Some(Overlay::Prompt(prompt)), _) => change(&mut prompt.field),
            (None, Some(PaneId::Search)) => {
                change(&mut state.panes.search.field);
                state.world.query = state.panes.search.field.text().to_owned();
            }
            (None, Some(_)) => {
                let before = state.panes.registry.filter.text().to_owned();
                change(&mut state.panes.registry.filter);
                if state.panes.registry.filter.text() != before && !state.panes.registry.filter.text().is_empty() {
                    state.refresh(&mut self.effects);
                    state.panes.registry.go_to_best_match(&state.world.plan);
                    self.select_in(PaneId::Registry);
                }
            }
            _ => {}
        }
    }

    fn point(&mut self, mouse: MouseEvent) {
        let (place, areas) = (Position::new(mouse.column, mouse.row), self.state.areas());
        let wheel = match mouse.kind {
            MouseEventKind::ScrollUp => Some(Motion::By(-WHEEL_ROWS)),
            MouseEventKind::ScrollDown => Some(Motion::By(WHEEL_ROWS)),
            MouseEventKind::Down(MouseButton::Left) => None,
            _ => return,
        };
        if let Some(overlay) = self.state.overlays.last() {
            let area = overlay.area(&areas);
            return match wheel.or_else(|| row_at(&overlay.sheet(size_inside(area)), area, place)) {
                Some(motion) => self.go(motion),
                None if area.contains(place) => {}
                None => self.act(Action::Back),
            };
        }
        match (areas.panes.iter().find(|(_, area)| area.contains(place)), wheel) {
            (Some(&(pane, _)), Some(motion)) => self.go_in(pane, motion),
            (Some(&(pane, area)), None) if self.state.focus != PaneId::Editor => self.click(pane, area, place),
            (None, None) if areas.notice.contains(place) => self.act(Action::Notices),
            (None, None) if areas.tabs.contains(place) => {
                tab_at(self.state, place.x.into())
                    .into_iter()
                    .for_each(|pane| self.focus(pane));
            }
            _ => {}
        }
    }

    fn click(&mut self, pane: PaneId, area: Rect, place: Position) {
        let sheet = self.state.panes.get(pane).sheet(&self.state.world, size_inside(area));
        let is_on_a_tab =
            pane == PaneId::Inspector && place.y == area.y && self.state.world.selection.subject == Selected::Tool;
        self.stop_typing();
        self.state.focus_on(pane);
        if let Some(motion) = row_at(&sheet, area, place) {
            self.go_in(pane, motion);
            self.state.panes.get_mut(pane).toggle();
        } else if is_on_a_tab {
            let inspector = &mut self.state.panes.inspector;
            inspector.tab = Tab::at(place.x.saturating_sub(inside(area).x).into()).unwrap_or(inspector.tab);
        } else if pane == PaneId::Search && place.y == inside(area).y {
            self.act(Action::Search);
        }
    }
}

/// The motion to the row at a place of the screen, if the list there has a cursor.
fn row_at(sheet: &Sheet, area: Rect, place: Position) -> Option<Motion> {
    let row = usize::from(place.y.checked_sub(inside(area).y)?).checked_sub(sheet.above.len())?;
    sheet
        .list
        .window()
        .nth(row)
        .filter(|_| area.contains(place) && !sheet.list.is_page())
        .map(Motion::To)
}
