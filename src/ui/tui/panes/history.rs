//! The History pane: a session's items as written or as sent, followed by what the user has played.
//!
//! A row is an item's number in the whole history. A place is its position in the current view.

use super::id::PaneId;
use super::pane::Pane;
use crate::engine::history::{History, View};
use crate::engine::text::{counted, grouped};
use crate::ui::report::{self, Line, Role};
use crate::ui::tui::event::Effects;
use crate::ui::tui::keys::Action;
use crate::ui::tui::widgets::{List, Motion, Sheet, Size};
use crate::ui::tui::world::{Pick, Selected, Shown, World};

#[derive(Default)]
pub struct HistoryPane {
    list: List,
    /// Whether the cursor should go to the end when more rows arrive, as it does after playing a call.
    pub wants_end: bool,
}

impl HistoryPane {
    /// Switches between the items as written and as sent, and keeps the cursor on its row.
    pub fn switch_view(&mut self, world: &mut World) {
        let row = self.row(world).unwrap_or(0);
        world.playback.view = match world.playback.view {
            View::Written => View::Sent,
            View::Sent => View::Written,
        };
        if let Some(shown) = world.playback.shown() {
            self.go_to_row(&shown.snapshot.history, world.playback.view, row);
        }
    }

    /// Goes to the next or previous finding, wrapping around at the ends. Returns false if there is no finding.
    pub fn go_to_finding(&mut self, world: &mut World, forwards: bool) -> bool {
        let Some(shown) = world.playback.shown().cloned() else {
            return false;
        };
        let history = &shown.snapshot.history;
        let count = history.finding_count();
        if count == 0 {
            return false;
        }

        let on_this_row = history.findings_at(self.row(world).unwrap_or(0));
        let number = if forwards {
            on_this_row.end
        } else {
            on_this_row.start + count - 1
        };
        let row = history.finding(number % count).row;
        if !history.row(View::Written, row).fate.is_sent() {
            world.playback.view = View::Written;
        }
        self.go_to_row(history, world.playback.view, row);
        true
    }

    /// The number of the row under the cursor.
    pub fn row(&self, world: &World) -> Option<usize> {
        let history = &world.playback.shown()?.snapshot.history;
        let view = world.playback.view;
        let place = self.list.cursor()?;
        if place >= history.len(view) {
            return None;
        }
        Some(history.row(view, place).index)
    }

    fn go_to_row(&mut self, history: &History, view: View, row: usize) {
        self.list.resize(history.len(view));
        self.list.go(Motion::To(history.place_of(view, row)));
    }

    /// How much of the rollout has been read, or else where the cursor is.
    fn footer(&self, shown: &Shown) -> Line {
        if let Some(progress) = shown.snapshot.progress {
            let percent = 100 * progress.read / progress.total.max(1);
            return Line::of(Role::Warning, format!("reading… {percent}%"));
        }
        let number = self.list.cursor().map_or(0, |place| place + 1);
        Line::of(
            Role::Dim,
            format!("{} of {}", grouped(number), grouped(self.list.len())),
        )
    }
}

impl Pane for HistoryPane {
    fn refresh(&mut self, world: &mut World, size: Size, _: &mut Effects) {
        let Some(shown) = world.playback.shown() else {
            return;
        };
        let old_len = self.list.len();
        let new_len = shown.snapshot.history.len(world.playback.view);
        let was_at_end = old_len > 1 && self.list.cursor() == Some(old_len - 1);

        self.list.fit(new_len, size.height);
        if new_len > old_len && (self.wants_end || was_at_end) {
            self.list.go(Motion::To(new_len - 1));
            self.wants_end = false;
        }

        // The inspector follows the cursor for as long as it shows an item of the history.
        if world.selection.history_row().is_some() {
            let pick = self.pick(world).unwrap_or(Pick::Other(Selected::Overview));
            world.selection.pick(pick, &world.plan);
        }
    }

    fn sheet(&self, world: &World, size: Size) -> Sheet {
        let Some(shown) = world.playback.shown() else {
            return empty_sheet(world, size);
        };
        let history = &shown.snapshot.history;
        if history.len(View::Written) == 0 {
            return empty_sheet(world, size);
        }

        let view = world.playback.view;
        let row = |place| report::history::row(history, view, place, size.width);
        let mut sheet = Sheet::new(title(shown, view), self.list, row);
        sheet.footer = self.footer(shown);
        sheet
    }

    fn list(&mut self) -> &mut List {
        &mut self.list
    }

    fn pick(&self, world: &World) -> Option<Pick> {
        let place = self.list.cursor()?;
        let row = self.row(world)?;
        Some(Pick::Other(Selected::Item { place, row }))
    }
}

fn title(shown: &Shown, view: View) -> Line {
    let view_name = match view {
        View::Written => " · as written",
        View::Sent => " · as sent",
    };
    let mut title = PaneId::History.title().dim(view_name);
    if shown.orphans > 0 {
        title = title.dim(" · ").with(Role::Warning, counted(shown.orphans, "orphan"));
    }
    title.dim(" · ").then(report::history::status(shown.tally))
}

fn empty_sheet(world: &World, size: Size) -> Sheet {
    let play = world.preferences.keys.key(Action::Accept);
    let open = world.preferences.keys.key(Action::Rollouts);
    let hint = format!("Nothing yet. In the search box, {play} plays the search here.\n{open} opens a rollout.");
    Sheet::new(PaneId::History.title().dim(" · empty"), List::default(), |_| {
        Line::new()
    })
    .or_say(&hint, size)
}
