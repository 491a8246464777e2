//! History: a session's items as written or as sent, with what the user has played after them.

use super::{Pane, PaneId};
use crate::engine::history::View;
use crate::engine::text::{counted, grouped};
use crate::ui::report::{self, Line, Role};
use crate::ui::tui::event::Effects;
use crate::ui::tui::keys::Action;
use crate::ui::tui::widgets::{List, Motion, Sheet, Size};
use crate::ui::tui::world::{Pick, Selected, World};

#[derive(Default)]
pub struct HistoryPane {
    list: List,
    /// Goes to the end when more rows come, as after playing a call.
    pub wants_end: bool,
}

impl HistoryPane {
    /// Keeps the cursor on its row.
    pub fn switch_view(&mut self, world: &mut World) {
        let (row, view) = (
            self.row(world),
            if world.playback.view == View::Written {
                View::Sent
            } else {
                View::Written
            },
        );
        world.playback.view = view;
        if let Some(shown) = world.playback.shown() {
            self.go_to_row(&shown.snapshot.history, view, row.unwrap_or(0));
        }
    }

    /// Goes round at the ends, and returns false if there is no finding.
    pub fn go_to_finding(&mut self, world: &mut World, forwards: bool) -> bool {
        let Some(shown) = world.playback.shown().cloned() else {
            return false;
        };
        let history = &shown.snapshot.history;
        let (count, here) = (
            history.finding_count(),
            history.findings_at(self.row(world).unwrap_or(0)),
        );
        let Some(number) = (if forwards {
            here.end
        } else {
            (here.start + count).saturating_sub(1)
        })
        .checked_rem(count) else {
            return false;
        };
        let row = history.finding(number).row;
        if !history.row(View::Written, row).fate.is_sent() {
            world.playback.view = View::Written;
        }
        self.go_to_row(history, world.playback.view, row);
        true
    }

    /// The number of the row under the cursor.
    pub fn row(&self, world: &World) -> Option<usize> {
        let (history, view) = (&world.playback.shown()?.snapshot.history, world.playback.view);
        self.list
            .cursor()
            .filter(|&place| place < history.len(view))
            .map(|place| history.row(view, place).index)
    }

    fn go_to_row(&mut self, history: &crate::engine::history::History, view: View, row: usize) {
        self.list.resize(history.len(view));
        self.list.go(Motion::To(history.place_of(view, row)));
    }
}

impl Pane for HistoryPane {
    fn refresh(&mut self, world: &mut World, size: Size, _: &mut Effects) {
        let Some(shown) = world.playback.shown() else { return };
        let (before, now) = (self.list.len(), shown.snapshot.history.len(world.playback.view));
        let follows = self.wants_end || (before > 1 && self.list.cursor() == Some(before - 1));
        self.list.fit(now, size.height);
        if now > before && follows {
            self.list.go(Motion::To(usize::MAX));
            self.wants_end = false;
        }
        if world.selection.history_row().is_some() {
            world
                .selection
                .pick(self.pick(world).unwrap_or(Pick::Other(Selected::Overview)), &world.plan);
        }
    }

    fn sheet(&self, world: &World, size: Size) -> Sheet {
        let (keys, view) = (&world.preferences.keys, world.playback.view);
        let Some(shown) = world
            .playback
            .shown()
            .filter(|shown| shown.snapshot.history.len(View::Written) > 0)
        else {
            let (play, open) = (keys.key(Action::Accept), keys.key(Action::Rollouts));
            let invitation =
                format!("Nothing yet. In the search box, {play} plays the search here.\n{open} opens a rollout.");
            return Sheet::new(PaneId::History.title(), List::default(), |_| Line::new()).or_say(&invitation, size);
        };
        let history = &shown.snapshot.history;
        let mut title = PaneId::History.title().dim(if view == View::Written {
            " · as written"
        } else {
            " · as sent"
        });
        if shown.orphans > 0 {
            title = title.dim(" · ").with(Role::Warning, counted(shown.orphans, "orphan"));
        }
        let title = title.dim(" · ").then(report::history::status(shown.tally));
        let sheet = Sheet::new(title, self.list, |place| {
            report::history::row(history, view, place, size.width)
        });
        let footer = match shown.snapshot.progress {
            Some(progress) => Line::of(
                Role::Warning,
                format!("reading… {}%", 100 * progress.read / progress.total.max(1)),
            ),
            None => {
                let place = self.list.cursor().map_or(0, |place| place + 1);
                Line::of(Role::Dim, format!("{} of {}", grouped(place), grouped(self.list.len())))
            }
        };
        Sheet { footer, ..sheet }
    }

    fn list(&mut self) -> &mut List {
        &mut self.list
    }

    fn pick(&self, world: &World) -> Option<Pick> {
        Some(Pick::Other(Selected::Item {
            place: self.list.cursor()?,
            row: self.row(world)?,
        }))
    }
}
