//! The editor, which holds one text of the selected tool. Each keystroke goes into the draft that the other panes show.
//!
//! A server's instructions are the exception. They are part of the search text of each of its tools, which may be too
//! many to index between two frames, so a background job gives them to the draft.

use std::ops::Range;
use std::sync::Arc;

use crossterm::event::{KeyCode, KeyEvent};

use super::pane::Pane;
use super::tabs::{cycled, tab_line};
use crate::analysis::tune::edit::{Draft, Field};
use crate::engine::search::index::matches;
use crate::io::secrets::mask;
use crate::ui::report::{Line, Page, Role};
use crate::ui::tui::derived::{Derived, Memo, Same, same};
use crate::ui::tui::event::Effects;
use crate::ui::tui::widgets::{List, Motion, Sheet, Size, TextField};
use crate::ui::tui::world::World;

/// The tabs of the fields take one row above the text.
const ROWS_ABOVE: usize = 1;

pub struct EditorPane {
    field: Field,
    input: TextField,
    /// The byte range of each row on the screen, for a text and a width.
    rows: Memo<(String, usize), Vec<Range<usize>>>,
    /// Whether something was typed that the draft does not have yet.
    has_pending_text: bool,
    /// The draft with the pending text in it.
    next_draft: Derived<(Same<Draft>, String), Draft>,
    list: List,
    width: usize,
}

impl Default for EditorPane {
    fn default() -> Self {
        Self {
            field: Field::Description,
            input: TextField::default(),
            rows: Memo::default(),
            has_pending_text: false,
            next_draft: Derived::default(),
            list: List::default(),
            width: 1,
        }
    }
}

impl EditorPane {
    /// Starts editing a field. The next refresh takes its text from the draft.
    pub fn open(&mut self, field: Field) {
        self.field = field;
        self.input = TextField::default();
        self.has_pending_text = false;
    }

    pub fn next_field(&mut self, world: &World, steps: isize) {
        let field = match world.editable() {
            Some(tool) => cycled(Field::of(tool), self.field, steps),
            None => self.field,
        };
        self.open(field);
    }

    pub fn press(&mut self, key: KeyEvent, world: &mut World) {
        match key.code {
            KeyCode::Up => self.input.move_rows(-1, self.width),
            KeyCode::Down => self.input.move_rows(1, self.width),
            KeyCode::Enter if self.is_multiline() => self.input.insert("\n"),
            _ => self.input.press(key),
        }
        self.text_changed(world);
    }

    pub fn paste(&mut self, text: &str, world: &mut World) {
        if self.is_multiline() {
            self.input.insert(&text.replace("\r\n", "\n").replace('\r', "\n"));
        } else {
            self.input.paste(text);
        }
        self.text_changed(world);
    }

    /// Gives the draft any pending text at once. Call this before anything else acts on the draft.
    pub fn flush(&mut self, world: &mut World) {
        if self.has_pending_text {
            self.has_pending_text = false;
            self.update_draft(world);
        }
    }

    /// The field and its text, if something was typed that the draft does not have yet.
    pub fn pending_text(&self) -> Option<(Field, &str)> {
        if self.has_pending_text {
            Some((self.field, self.input.text()))
        } else {
            None
        }
    }

    fn is_multiline(&self) -> bool {
        !matches!(self.field, Field::Name | Field::Title)
    }

    fn text_changed(&mut self, world: &mut World) {
        self.has_pending_text = self.field == Field::Instructions;
        if !self.has_pending_text {
            self.update_draft(world);
        }
    }

    fn update_draft(&self, world: &mut World) {
        let Some(id) = edited_id(world) else {
            return;
        };
        let text = self.input.text();
        if world.tuning.draft.text(&id, self.field) != text {
            world.tuning.edit(|draft| draft.set(&id, self.field, text));
        }
    }

    fn update_draft_in_background(&mut self, id: Arc<str>, world: &mut World, effects: &mut Effects) {
        let field = self.field;
        let key = (same(&world.tuning.draft), self.input.text().to_owned());
        self.next_draft.refresh(key, effects, move |(draft, text), _| {
            let mut draft = Draft::clone(&draft);
            draft.set(&id, field, &text);
            Some(draft)
        });

        if let Some(draft) = self.next_draft.fresh() {
            world.tuning.draft = draft.clone();
            self.has_pending_text = false;
        }
    }

    /// Takes the draft's text if an undo, an accepted word or a reload has changed it.
    fn follow_draft(&mut self, id: &str, world: &World) {
        let text = world.tuning.draft.text(id, self.field);
        if text != self.input.text() {
            self.input = TextField::new(&text);
        }
    }

    /// One row of the text, with the words that match the query marked.
    fn row(&self, index: usize, query: &str) -> Line {
        let text = &mask::part(self.input.text(), self.rows[index].clone());
        Line::marked(Role::Text, text, matches(text, query))
    }
}

impl Pane for EditorPane {
    fn refresh(&mut self, world: &mut World, size: Size, effects: &mut Effects) {
        let Some(id) = edited_id(world) else {
            return;
        };
        if self.has_pending_text {
            self.update_draft_in_background(id, world, effects);
        } else {
            self.follow_draft(&id, world);
        }

        self.width = size.width;
        let key = (self.input.text().to_owned(), size.width);
        self.rows.refresh(key, |_| self.input.rows(size.width));

        let fixed_rows = ROWS_ABOVE + drop_warning(world, size.width).len();
        let (_, caret_row) = self.input.caret_in(&self.rows);
        self.list.fit(self.rows.len(), size.height.saturating_sub(fixed_rows));
        self.list.go(Motion::To(caret_row));
    }

    fn sheet(&self, world: &World, size: Size) -> Sheet {
        let Some(tool) = world.editable() else {
            return Sheet::default();
        };
        let title = Line::of(Role::Heading, "Edit ").with(Role::Name, &tool.id);
        let mut sheet = Sheet::new(title, self.list, |index| self.row(index, &world.query));
        sheet.above = vec![tab_line(Field::of(tool), &self.field)];
        sheet.below = drop_warning(world, size.width);
        if self.field == Field::Instructions {
            sheet.footer = Line::of(Role::Dim, "shared by all tools of the server");
        }

        // The caret shows the position, so the list draws no cursor of its own.
        sheet.list.make_page(true);
        let (column, row) = self.input.caret_in(&self.rows);
        sheet.caret = Some((column, ROWS_ABOVE + row.saturating_sub(self.list.window().start)));
        sheet
    }

    fn list(&mut self) -> &mut List {
        &mut self.list
    }
}

fn edited_id(world: &World) -> Option<Arc<str>> {
    world.editable().map(|tool| tool.id.clone())
}

/// The rows that warn of an edit for which Codex would drop the tool. Usually there are none.
fn drop_warning(world: &World, width: usize) -> Vec<Line> {
    let obstacle = world.editable().and_then(|tool| world.tuning.draft.obstacle(&tool.id));
    let Some(reason) = obstacle else {
        return Vec::new();
    };
    Page::of(Line::of(Role::Error, format!("✗ Codex would drop it: {reason}"))).layout(width)
}
