//! Everything that the explorer knows, and what follows from it for the layout and the active keys.

use std::path::PathBuf;

use ratatui::layout::Rect;

use super::dialog::Dialog;
use super::event::Effects;
use super::keys::Scope;
use super::layout::{Areas, Arrangement, size_inside};
use super::overlays::Overlay;
use super::panes::{PaneId, Panes};
use super::preferences::{Places, Preferences};
use super::world::World;
use super::world::recovery::{self, PendingText};
use crate::engine::input::Problem;
use crate::io::recovery::{RecoveryFile, RecoveryFolder, UnsavedWork};

#[derive(Default)]
pub struct ExplorerOptions {
    pub places: Places,
    /// The file that `--queries` names.
    pub pins_file: Option<PathBuf>,
    /// A notice to show from the start.
    pub greeting: Option<String>,
}

pub struct State {
    /// The size that the panes were last fitted to. The terminal may have another one by the time of drawing.
    pub(super) screen: Rect,
    pub(super) world: World,
    pub(super) panes: Panes,
    pub(super) focus: PaneId,
    /// The last pane with the focus that was neither the inspector nor the editor.
    pub(super) main: PaneId,
    pub(super) is_zoomed: bool,
    /// The pane whose text box takes the keys.
    pub(super) typing: Option<PaneId>,
    /// The last one is on top.
    pub(super) overlays: Vec<Overlay>,
    /// The dialog of the fix that the what-if is a preview of.
    pub(super) previewed: Option<Dialog>,
    pub(super) quits_when_saved: bool,
    /// Whether edits have been written into source code, and wait for the restart that proves them.
    pub(super) is_proving: bool,
    pub(super) codex_home: Option<PathBuf>,
    /// The unsaved work of earlier runs that has not been offered yet. The newest comes last.
    pub(super) recovery_files: Vec<Result<RecoveryFile, Problem>>,
}

impl State {
    pub fn new(options: ExplorerOptions, (columns, rows): (u16, u16)) -> Self {
        let preferences = Preferences::read(&options.places);
        Self {
            screen: Rect::new(0, 0, columns, rows),
            panes: Panes::new(&preferences),
            world: World::new(preferences, options.pins_file, options.greeting),
            focus: PaneId::Registry,
            main: PaneId::Registry,
            is_zoomed: false,
            typing: None,
            overlays: Vec::new(),
            previewed: None,
            quits_when_saved: false,
            is_proving: false,
            codex_home: options.places.codex_home,
            recovery_files: Vec::new(),
        }
    }

    /// Reads the unsaved work of earlier runs, which is offered once the sources have loaded.
    pub fn load_recovery_files(&mut self, folder: &RecoveryFolder) {
        self.recovery_files = folder.read();
    }

    /// The work that would be lost if toolscope ended at this moment.
    pub fn unsaved_work(&self) -> UnsavedWork {
        let pending = match (self.world.editable(), self.panes.editor.pending_text()) {
            (Some(tool), Some((field, text))) => Some(PendingText { tool, field, text }),
            _ => None,
        };
        recovery::unsaved_work(&self.world.tuning, pending)
    }

    /// Whether Enter would write a file under the name that has been typed.
    #[cfg(feature = "internals")]
    pub fn is_asking_for_a_file(&self) -> bool {
        matches!(self.overlays.last(), Some(Overlay::Prompt(_)))
    }

    pub(super) fn areas(&self) -> Areas {
        let arrangement = Arrangement {
            focus: self.focus,
            main: self.main,
            is_zoomed: self.is_zoomed,
            has_notice: self.world.is_what_if()
                || !self.world.notices.is_empty()
                || self.world.most_serious_finding().is_some(),
            has_history: !self.world.playback.is_empty(),
        };
        Areas::of(self.screen, arrangement)
    }

    /// The pane that takes the keys, if no overlay is open.
    pub(super) fn active_pane(&self) -> PaneId {
        self.typing.unwrap_or(self.focus)
    }

    /// Whether a question would interrupt the user, and take a key that was meant for something else.
    pub(super) fn is_busy(&self) -> bool {
        !self.overlays.is_empty() || self.typing.is_some() || self.focus == PaneId::Editor
    }

    pub(super) fn focus_on(&mut self, pane: PaneId) {
        self.focus = pane;
        self.typing = None;
        if !matches!(pane, PaneId::Inspector | PaneId::Editor) {
            self.main = pane;
        }
    }

    /// Brings everything in view up to date with what has changed.
    pub(super) fn refresh(&mut self, effects: &mut Effects) {
        self.world.refresh(effects);
        if self.focus == PaneId::Editor && self.world.editable().is_none() {
            self.focus_on(self.main);
        }
        self.panes.search.is_typing = self.typing == Some(PaneId::Search);
        self.panes.registry.is_typing = self.typing == Some(PaneId::Registry);

        let areas = self.areas();
        // The editor can change what Search ranks, and Search can change the selection that the other panes show.
        let mut shown = areas.panes.clone();
        shown.sort_by_key(|(id, _)| match id {
            PaneId::Editor => 0,
            PaneId::Search => 1,
            _ => 2,
        });
        for (id, area) in shown {
            let pane = self.panes.get_mut(id);
            pane.refresh(&mut self.world, size_inside(area), effects);
        }
        if let Some(overlay) = self.overlays.last_mut() {
            overlay.refresh(&self.world, &areas, effects);
        }
    }

    /// The scopes whose keys are active.
    pub(super) fn scopes(&self) -> &'static [Scope] {
        match self.overlays.last() {
            Some(Overlay::Menu(_) | Overlay::Prompt(_)) => &[Scope::Always, Scope::Typing],
            Some(Overlay::Viewer(_) | Overlay::Dialog(_)) => &[Scope::Always, Scope::Moving],
            None if self.typing.is_some() => &[Scope::Always, Scope::Typing],
            None => match self.focus {
                PaneId::Editor => &[Scope::Always, Scope::Editor],
                PaneId::Registry => &[Scope::Always, Scope::Moving, Scope::Panes, Scope::Registry],
                PaneId::History => &[Scope::Always, Scope::Moving, Scope::Panes, Scope::History],
                _ => &[Scope::Always, Scope::Moving, Scope::Panes],
            },
        }
    }
}
