//! A list to choose from, narrowed by typing.

use std::sync::Arc;

use super::{Choice, MenuKind};
use crate::ui::report::{Line, Role};
use crate::ui::tui::derived::{Derived, Memo, Same, same};
use crate::ui::tui::event::Effects;
use crate::ui::tui::widgets::{List, Motion, Sheet, Size, TextField};
use crate::ui::tui::world::World;

pub struct Menu {
    offer: MenuKind,
    pub field: TextField,
    pub list: List,
    items: Option<Arc<Vec<Item>>>,
    coming: Derived<(MenuKind, Same<crate::analysis::tune::edit::Draft>), Vec<Item>>,
    /// The positions of the items that have every typed word.
    passing: Memo<(Same<Vec<Item>>, String), Vec<usize>>,
}

pub struct Item {
    pub label: Line,
    /// At the right.
    pub remark: Line,
    pub choice: Choice,
}

impl Menu {
    pub fn new(offer: MenuKind, world: &World) -> Self {
        let (field, list, coming, passing) = Default::default();
        Self {
            items: offer.at_once(world).map(Arc::new),
            offer,
            field,
            list,
            coming,
            passing,
        }
    }

    pub fn choice(&self) -> Option<Choice> {
        Some(
            self.items.as_ref()?[*self.passing.get(self.list.cursor()?)?]
                .choice
                .clone(),
        )
    }

    /// By all of its items, so that it keeps still while the list is narrowed.
    pub(super) fn height(&self) -> usize {
        2 + self.items.as_ref().map_or(0, |items| items.len()).clamp(3, 18)
    }

    pub(super) fn refresh(&mut self, world: &World, size: Size, effects: &mut Effects) {
        if self.offer.takes_time() {
            let key = (self.offer.clone(), same(&world.tuning.draft));
            self.coming
                .refresh(key, effects, |(offer, draft), _| Some(offer.in_time(&draft)));
            self.items = self.coming.fresh().cloned();
        }
        let Some(items) = &self.items else { return };
        let is_new = self
            .passing
            .refresh((same(items), self.field.text().to_lowercase()), |(items, typed)| {
                let texts = items
                    .iter()
                    .map(|item| format!("{} {}", item.label, item.remark).to_lowercase())
                    .enumerate();
                let mut passing: Vec<_> = texts
                    .filter(|(_, text)| typed.split(' ').all(|word| text.contains(word)))
                    .collect();
                passing.sort_by_key(|(_, text)| !text.starts_with(typed.as_str()));
                passing.into_iter().map(|(at, _)| at).collect()
            });
        self.list.fit(self.passing.len(), size.height.saturating_sub(2));
        if is_new {
            self.list.go(Motion::To(0));
        }
    }

    pub(super) fn sheet(&self, size: Size) -> Sheet {
        let title = Line::of(Role::Heading, self.offer.title());
        let (mut sheet, nothing) = match &self.items {
            None => (Sheet::new(title, List::default(), |_| Line::new()), "Working…"),
            Some(items) => {
                let row = |at: usize| {
                    let item = &items[self.passing[at]];
                    item.label
                        .clone()
                        .beside(item.remark.clone(), size.width, size.width / 2)
                };
                (
                    Sheet::new(title, self.list, row),
                    if items.is_empty() {
                        self.offer.when_empty()
                    } else {
                        "Nothing matches."
                    },
                )
            }
        };
        let (text, column) = self.field.line(size.width.saturating_sub(2));
        let text = if text.is_empty() {
            Line::of(Role::Dim, "type to narrow the list")
        } else {
            text
        };
        sheet.above = vec![
            Line::of(Role::Accent, "> ").then(text),
            Line::of(Role::Border, "─".repeat(size.width)),
        ];
        sheet.caret = Some((2 + column, 0));
        sheet.or_say(nothing, size)
    }
}
