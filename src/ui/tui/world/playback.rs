//! The history on the screen: the file, with what the user has played on top of it.

use std::collections::HashSet;
use std::sync::Arc;

use crate::engine::history::{Fate, Play, SeverityCounts, View};
use crate::engine::input::LayerKind;
use crate::engine::plan::Plan;
use crate::engine::release::Release;
use crate::engine::wire::WireName;
use crate::io::rollout::LoadedHistory;
use crate::ui::tui::derived::{Derived, Same, same};
use crate::ui::tui::event::Effects;

pub struct Playback {
    pub view: View,
    pub play: Arc<Play>,
    /// The file alone.
    pub source: Arc<LoadedHistory>,
    shown: Derived<Ingredients, Shown>,
    loaded: Derived<(Same<Shown>, Option<usize>), HashSet<WireName>>,
    calls: usize,
}

type Ingredients = (Same<LoadedHistory>, Same<Play>, Same<Plan>);

pub struct Shown {
    pub snapshot: LoadedHistory,
    pub tally: SeverityCounts,
    pub orphans: usize,
    /// The plan, if it has tools of its own to hold the history against.
    pub today: Option<Arc<Plan>>,
}

impl Playback {
    pub fn new(release: &'static Release) -> Self {
        let (play, shown, loaded) = Default::default();
        Self {
            view: View::Written,
            play,
            source: LoadedHistory::empty(release).into(),
            shown,
            loaded,
            calls: 0,
        }
    }

    pub fn take(&mut self, snapshot: Option<LoadedHistory>, release: &'static Release) {
        let snapshot = snapshot.unwrap_or_else(|| LoadedHistory::empty(release));
        if snapshot.path() != self.source.path() {
            self.play = Arc::default();
        }
        self.source = snapshot.into();
    }

    pub fn shown(&self) -> Option<&Arc<Shown>> {
        self.shown.latest()
    }

    /// Whether a search has loaded the tool, at the selected row or else at the end.
    pub fn has_loaded(&self, name: &WireName) -> bool {
        self.loaded.latest().is_some_and(|loaded| loaded.contains(name))
    }

    pub fn change(&mut self, change: impl FnOnce(&mut Play)) {
        let mut play = Play::clone(&self.play);
        change(&mut play);
        self.play = play.into();
    }

    pub fn next_call_id(&mut self) -> String {
        self.calls += 1;
        format!("play{}", self.calls)
    }

    pub(super) fn refresh(&mut self, plan: &Arc<Plan>, row: Option<usize>, effects: &mut Effects) {
        self.shown.refresh(
            (same(&self.source), same(&self.play), same(plan)),
            effects,
            |(source, play, plan), _| {
                let has_tools = !plan.servers.is_empty()
                    || plan
                        .setup
                        .layers
                        .iter()
                        .any(|layer| matches!(layer.kind, LayerKind::User | LayerKind::Registry));
                let snapshot = source.with_play(&play);
                let has_rows = snapshot.history.len(View::Written) > 0;
                let snapshot = if has_tools && has_rows {
                    snapshot.with_plan(&plan)
                } else {
                    snapshot
                };
                let (tally, orphans) = (snapshot.history.tally(), snapshot.history.count(Fate::Orphan));
                Some(Shown {
                    snapshot,
                    tally,
                    orphans,
                    today: has_tools.then_some(plan.0),
                })
            },
        );
        let Some(shown) = self.shown.latest() else { return };
        self.loaded.refresh((same(shown), row), effects, |(shown, row), _| {
            Some(
                shown
                    .snapshot
                    .history
                    .loaded_at(row.unwrap_or(usize::MAX))
                    .into_iter()
                    .collect(),
            )
        });
    }
}
