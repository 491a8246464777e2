//! The inspector, which shows whatever is selected in full.
//!
//! The quick page of a topic shows at once. Its full page, with fixes and token counts, replaces that when it is ready.

mod finding;
mod overview;
mod tab;
mod topic;

use std::sync::Arc;

pub use tab::Tab;

use super::id::PaneId;
use super::pane::Pane;
use super::tabs::tab_line;
use crate::ui::report::why::Room;
use crate::ui::report::{Line, Page, Role};
use crate::ui::tui::derived::{Derived, Memo};
use crate::ui::tui::event::Effects;
use crate::ui::tui::widgets::{List, Motion, Pager, Sheet, Size};
use crate::ui::tui::world::{Selected, World};
use topic::Topic;

/// From this width on, the names of the gates get a column.
const MIN_WIDE_WIDTH: usize = 60;

#[derive(Default)]
pub struct InspectorPane {
    pub tab: Tab,
    /// Made for a topic and a width.
    quick_page: Memo<(Topic, usize), Option<Arc<Page>>>,
    full_page: Derived<Topic, Page>,
    scrolled: Option<ScrollKey>,
    pager: Pager,
}

/// What the user is reading. The page keeps its scroll position for as long as this stays the same.
#[derive(PartialEq)]
struct ScrollKey {
    selected: Selected,
    tool_id: Option<Arc<str>>,
    tab: Tab,
}

impl InspectorPane {
    fn refresh_full_page(&mut self, topic: Topic, effects: &mut Effects) {
        if !topic.has_full_page() {
            self.full_page.clear();
        } else if matches!(topic, Topic::HistoryItem { .. }) {
            // An item has no quick page to show in the meantime, so its job does not wait for a pause.
            self.full_page.refresh(topic, effects, Topic::full_page);
        } else {
            self.full_page.refresh_later(topic, effects, Topic::full_page);
        }
    }

    fn scroll_to_top_if_new(&mut self, world: &World) {
        let key = Some(ScrollKey {
            selected: world.selection.subject.clone(),
            tool_id: world.selection.tool_id().cloned(),
            tab: self.tab,
        });
        if self.scrolled != key {
            self.scrolled = key;
            self.pager.list.go(Motion::To(0));
        }
    }

    /// The full page if it is ready, or else the quick one, or else the last topic's page.
    fn best_page(&self) -> Arc<Page> {
        let page = self
            .full_page
            .fresh()
            .or(self.quick_page.as_ref())
            .or(self.full_page.latest());
        page.cloned().unwrap_or_default()
    }
}

impl Pane for InspectorPane {
    fn refresh(&mut self, world: &mut World, size: Size, effects: &mut Effects) {
        if world.is_loading {
            return;
        }
        let room = if size.width < MIN_WIDE_WIDTH {
            Room::Narrow
        } else {
            Room::Wide
        };
        let topic = Topic::of(world, self.tab, room);

        let key = (topic.clone(), size.width);
        self.quick_page
            .refresh(key, |(topic, width)| topic.quick_page(world, *width).map(Arc::new));
        self.refresh_full_page(topic, effects);

        self.scroll_to_top_if_new(world);
        self.pager.show(&self.best_page(), size);
    }

    fn sheet(&self, world: &World, size: Size) -> Sheet {
        let title = match world.selection.subject {
            Selected::Tool => tab_line(&Tab::ALL, &self.tab),
            Selected::Overview => PaneId::Inspector.title().dim(" · verdict"),
            Selected::Finding(_) => PaneId::Inspector.title().dim(" · finding"),
            _ => PaneId::Inspector.title(),
        };
        let mut sheet = self.pager.sheet(title);
        if self.full_page.is_working() {
            sheet.footer = Line::of(Role::Dim, "working…");
        }
        sheet.or_say("Loading…", size)
    }

    fn list(&mut self) -> &mut List {
        &mut self.pager.list
    }

    fn text(&self, _: &World) -> Option<String> {
        Some(self.pager.text())
    }
}
