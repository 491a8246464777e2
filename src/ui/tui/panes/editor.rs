//! The editor: one text of the selected tool. Each keystroke goes into the draft, which the other panes show.

use std::ops::Range;
use std::sync::Arc;

use crossterm::event::{KeyCode, KeyEvent};

use super::{Pane, cycled, tab_line};
use crate::analysis::tune::edit::{Draft, Field};
use crate::engine::search::index::matches;
use crate::io::secrets::mask;
use crate::ui::report::{Line, Page, Role};
use crate::ui::tui::derived::{Derived, Memo, Same, same};
use crate::ui::tui::event::Effects;
use crate::ui::tui::widgets::{List, Motion, Sheet, Size, TextField};
use crate::ui::tui::world::World;

pub struct EditorPane {
    field: Field,
    text: TextField,
    rows: Memo<(String, usize), Vec<Range<usize>>>,
    /// Whether the draft has yet to get what was typed. A server's instructions are part of the search text of each of
    /// its tools, which may be too many to index between two frames, so a job does that.
    is_ahead: bool,
    catching_up: Derived<(Same<Draft>, String), Draft>,
    list: List,
    width: usize,
}

impl Default for EditorPane {
    fn default() -> Self {
        let (text, rows, catching_up, list) = Default::default();
        Self {
            field: Field::Description,
            text,
            rows,
            is_ahead: false,
            catching_up,
            list,
            width: 1,
        }
    }
}

impl EditorPane {
    pub fn open(&mut self, field: Field) {
        (self.field, self.text, self.is_ahead) = (field, TextField::default(), false);
    }

    pub fn next_field(&mut self, world: &World, by: isize) {
        self.open(
            world
                .editable()
                .map_or(self.field, |tool| cycled(Field::of(tool), self.field, by)),
        );
    }

    pub fn press(&mut self, key: KeyEvent, world: &mut World) {
        match key.code {
            KeyCode::Up => self.text.move_rows(-1, self.width),
            KeyCode::Down => self.text.move_rows(1, self.width),
            KeyCode::Enter if self.has_lines() => self.text.insert("\n"),
            _ => self.text.press(key),
        }
        self.commit(world);
    }

    pub fn paste(&mut self, text: &str, world: &mut World) {
        if self.has_lines() {
            self.text.insert(&text.replace("\r\n", "\n").replace('\r', "\n"));
        } else {
            self.text.paste(text);
        }
        self.commit(world);
    }

    /// The field and its text, while the draft has yet to get what was typed.
    pub fn pending_text(&self) -> Option<(Field, &str)> {
        if self.is_ahead {
            Some((self.field, self.text.text()))
        } else {
            None
        }
    }

    fn has_lines(&self) -> bool {
        !matches!(self.field, Field::Name | Field::Title)
    }

    /// Gives the draft all that was typed, before anything else acts on it.
    pub fn flush(&mut self, world: &mut World) {
        if std::mem::take(&mut self.is_ahead) {
            self.set(world);
        }
    }

    fn commit(&mut self, world: &mut World) {
        self.is_ahead = self.field == Field::Instructions;
        if !self.is_ahead {
            self.set(world);
        }
    }

    fn catch_up(&mut self, id: Arc<str>, world: &mut World, effects: &mut Effects) {
        let (key, field) = ((same(&world.tuning.draft), self.text.text().to_owned()), self.field);
        self.catching_up.refresh(key, effects, move |(draft, text), _| {
            let mut draft = Draft::clone(&draft);
            draft.set(&id, field, &text);
            Some(draft)
        });
        if let Some(draft) = self.catching_up.fresh() {
            (world.tuning.draft, self.is_ahead) = (draft.clone(), false);
        }
    }

    fn set(&self, world: &mut World) {
        if let Some(id) = edited(world).filter(|id| world.tuning.draft.text(id, self.field) != self.text.text()) {
            world.tuning.edit(|draft| draft.set(&id, self.field, self.text.text()));
        }
    }
}

impl Pane for EditorPane {
    fn refresh(&mut self, world: &mut World, size: Size, effects: &mut Effects) {
        let Some(id) = edited(world) else { return };
        if self.is_ahead {
            self.catch_up(id, world, effects);
        } else if let Some(current) = Some(world.tuning.draft.text(&id, self.field)).filter(|it| it != self.text.text())
        {
            // An undo, an accepted word or a reload has changed it from outside.
            self.text = TextField::new(&current);
        }
        self.width = size.width;
        self.rows
            .refresh((self.text.text().to_owned(), size.width), |&(_, width)| {
                self.text.rows(width)
            });
        self.list.fit(
            self.rows.len(),
            size.height.saturating_sub(1 + warning(world, size).len()),
        );
        self.list.go(Motion::To(self.text.caret_in(&self.rows).1));
    }

    fn sheet(&self, world: &World, size: Size) -> Sheet {
        let Some(tool) = world.editable() else {
            return Sheet::default();
        };
        let names: Vec<_> = Field::of(tool)
            .iter()
            .map(|field| (field.to_string(), *field == self.field))
            .collect();
        let row = |at: usize| {
            let text = &mask::part(self.text.text(), self.rows[at].clone());
            Line::marked(Role::Text, text, matches(text, &world.query))
        };
        let mut sheet = Sheet::new(
            Line::of(Role::Heading, "Edit ").with(Role::Name, &tool.id),
            self.list,
            row,
        );
        let (column, row) = self.text.caret_in(&self.rows);
        sheet.caret = Some((column, 1 + row.saturating_sub(self.list.window().start)));
        sheet.above = vec![tab_line(names.iter().map(|(name, is_open)| (name.as_str(), *is_open)))];
        sheet.below = warning(world, size);
        sheet.list.make_page(true);
        sheet.footer = Line::of(
            Role::Dim,
            if self.field == Field::Instructions {
                "shared by all tools of the server"
            } else {
                ""
            },
        );
        sheet
    }

    fn list(&mut self) -> &mut List {
        &mut self.list
    }
}

fn edited(world: &World) -> Option<Arc<str>> {
    world.editable().map(|tool| tool.id.clone())
}

fn warning(world: &World, size: Size) -> Vec<Line> {
    let obstacle = world.editable().and_then(|tool| world.tuning.draft.obstacle(&tool.id));
    let line = |reason| Line::of(Role::Error, format!("✗ Codex would drop it: {reason}"));
    obstacle.map_or_else(Vec::new, |reason| Page::new().line(line(reason)).layout(size.width))
}
