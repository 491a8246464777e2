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
    /// The history as it is in its file.
    pub source: Arc<LoadedHistory>,
    shown: Derived<ShownInputs, Shown>,
    /// The tools that searches have loaded up to the selected row.
    loaded: Derived<(Same<Shown>, Option<usize>), HashSet<WireName>>,
    played_calls: usize,
}

type ShownInputs = (Same<LoadedHistory>, Same<Play>, Same<Plan>);

/// The history with the played items in it.
pub struct Shown {
    pub snapshot: LoadedHistory,
    pub tally: SeverityCounts,
    pub orphans: usize,
    /// The current plan, if it has tools of its own to compare the history with.
    pub today: Option<Arc<Plan>>,
}

impl Playback {
    pub fn new(release: &'static Release) -> Self {
        Self {
            view: View::Written,
            play: Arc::default(),
            source: LoadedHistory::empty(release).into(),
            shown: Derived::default(),
            loaded: Derived::default(),
            played_calls: 0,
        }
    }

    /// Takes a history that was loaded again. What the user has played is dropped if this is another file.
    pub fn set_source(&mut self, history: Option<LoadedHistory>, release: &'static Release) {
        let history = history.unwrap_or_else(|| LoadedHistory::empty(release));
        if history.path() != self.source.path() {
            self.play = Arc::default();
        }
        self.source = Arc::new(history);
    }

    pub fn shown(&self) -> Option<&Arc<Shown>> {
        self.shown.latest()
    }

    /// Whether there is no history file, and nothing has been played.
    pub fn is_empty(&self) -> bool {
        let has_items = self
            .shown()
            .is_some_and(|shown| shown.snapshot.history.len(View::Written) > 0);
        !has_items && self.source.history.len(View::Written) == 0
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
        self.played_calls += 1;
        format!("play{}", self.played_calls)
    }

    pub(super) fn refresh(&mut self, plan: &Arc<Plan>, row: Option<usize>, effects: &mut Effects) {
        let key = (same(&self.source), same(&self.play), same(plan));
        self.shown.refresh(key, effects, |(source, play, plan), _| {
            Some(Shown::new(&source, &play, plan.0))
        });

        let Some(shown) = self.shown.latest() else { return };
        self.loaded.refresh((same(shown), row), effects, |(shown, row), _| {
            let loaded = shown.snapshot.history.loaded_at(row.unwrap_or(usize::MAX));
            Some(loaded.into_iter().collect())
        });
    }
}

impl Shown {
    fn new(source: &LoadedHistory, play: &Play, plan: Arc<Plan>) -> Self {
        let current_plan = if has_own_tools(&plan) { Some(plan) } else { None };
        let mut loaded = source.with_play(play);
        if let Some(plan) = &current_plan
            && loaded.history.len(View::Written) > 0
        {
            loaded = loaded.with_plan(plan);
        }
        Self {
            tally: loaded.history.tally(),
            orphans: loaded.history.count(Fate::Orphan),
            snapshot: loaded,
            today: current_plan,
        }
    }
}

/// Whether the user gave any source of tools. If not, the plan has only Codex's built-in ones.
fn has_own_tools(plan: &Plan) -> bool {
    let mut layers = plan.setup.layers.iter();
    !plan.servers.is_empty() || layers.any(|layer| matches!(layer.kind, LayerKind::User | LayerKind::Registry))
}
