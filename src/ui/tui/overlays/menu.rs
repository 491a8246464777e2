//! A list to choose from, which typing narrows.

use std::sync::Arc;

use super::menu_items::{MenuItem, MenuKind};
use crate::analysis::tune::edit::Draft;
use crate::ui::report::{Line, Role};
use crate::ui::tui::derived::{Derived, Memo, Same, same};
use crate::ui::tui::dialog::Choice;
use crate::ui::tui::event::Effects;
use crate::ui::tui::widgets::{List, Motion, Sheet, Size, TextField};
use crate::ui::tui::world::World;

const PROMPT: &str = "> ";
/// The text box and the rule under it.
const HEADER_ROWS: usize = 2;
const MIN_ITEM_ROWS: usize = 3;
const MAX_ITEM_ROWS: usize = 18;

pub struct Menu {
    kind: MenuKind,
    pub field: TextField,
    pub list: List,
    /// This is `None` while a job is finding the items.
    items: Option<Arc<Vec<MenuItem>>>,
    slow_items: Derived<Same<Draft>, Vec<MenuItem>>,
    /// The indices of the items that have every typed word.
    matching: Memo<(Same<Vec<MenuItem>>, String), Vec<usize>>,
}

impl Menu {
    pub fn new(kind: MenuKind, world: &World) -> Self {
        Self {
            items: kind.immediate_items(world).map(Arc::new),
            kind,
            field: TextField::default(),
            list: List::default(),
            slow_items: Derived::default(),
            matching: Memo::default(),
        }
    }

    /// What the item under the cursor does.
    pub fn choice(&self) -> Option<Choice> {
        let items = self.items.as_ref()?;
        let index = *self.matching.get(self.list.cursor()?)?;
        Some(items[index].choice.clone())
    }

    /// The height depends on all items, so that the menu keeps still while it is narrowed.
    pub(super) fn height(&self) -> usize {
        let item_count = self.items.as_ref().map_or(0, |items| items.len());
        HEADER_ROWS + item_count.clamp(MIN_ITEM_ROWS, MAX_ITEM_ROWS)
    }

    pub(super) fn refresh(&mut self, world: &World, size: Size, effects: &mut Effects) {
        if self.kind.needs_a_job() {
            let kind = self.kind.clone();
            self.slow_items
                .refresh(same(&world.tuning.draft), effects, move |draft, _| {
                    Some(kind.slow_items(&draft))
                });
            self.items = self.slow_items.fresh().cloned();
        }
        let Some(items) = &self.items else { return };

        let key = (same(items), self.field.text().to_lowercase());
        let has_changed = self
            .matching
            .refresh(key, |(items, typed)| matching_items(items, typed));
        self.list
            .fit(self.matching.len(), size.height.saturating_sub(HEADER_ROWS));
        if has_changed {
            self.list.go(Motion::To(0));
        }
    }

    pub(super) fn sheet(&self, size: Size) -> Sheet {
        let mut sheet = self.item_sheet(size);
        let (mut typed, column) = self.field.line(size.width.saturating_sub(PROMPT.len()));
        if typed.is_empty() {
            typed = Line::of(Role::Dim, "type to narrow the list");
        }
        sheet.above = vec![
            Line::of(Role::Accent, PROMPT).then(typed),
            Line::of(Role::Border, "─".repeat(size.width)),
        ];
        sheet.caret = Some((PROMPT.len() + column, 0));
        sheet
    }

    fn item_sheet(&self, size: Size) -> Sheet {
        let title = Line::of(Role::Heading, self.kind.title());
        let Some(items) = &self.items else {
            return Sheet { title, ..Sheet::default() }.or_say("Working…", size);
        };

        let sheet = Sheet::new(title, self.list, |row| {
            let MenuItem { label, remark, .. } = &items[self.matching[row]];
            label.clone().beside(remark.clone(), size.width, size.width / 2)
        });
        if items.is_empty() {
            sheet.or_say(self.kind.empty_message(), size)
        } else {
            sheet.or_say("Nothing matches.", size)
        }
    }
}

/// Returns the indices of the items that have every typed word. Those that start with the typed text come first.
fn matching_items(items: &[MenuItem], typed: &str) -> Vec<usize> {
    let mut best = Vec::new();
    let mut others = Vec::new();
    for (index, item) in items.iter().enumerate() {
        let text = format!("{} {}", item.label, item.remark).to_lowercase();
        if text.starts_with(typed) {
            best.push(index);
        } else if typed.split(' ').all(|word| text.contains(word)) {
            others.push(index);
        }
    }
    [best, others].concat()
}
