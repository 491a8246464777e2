//! What all panes are views of: the plan, the selection, the query, the edits and the history.

mod playback;
mod selection;
mod tuning;
mod verification;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use playback::Shown;
pub use selection::{Pick, Selected, Selection};
pub use verification::Verification;

use super::derived::{Derived, Same, same};
use super::event::Effects;
use super::keys::Action;
use super::preferences::Preferences;
use crate::analysis::tune::queries::Query;
use crate::engine::input::{Launch, Problem, ServerState, Setup};
use crate::engine::plan::{Plan, Way, WhatIf};
use crate::engine::registry::{ServerPlan, Tool, ToolIndex};
use crate::engine::release::Release;
use crate::engine::release::limits::DEFAULT_SEARCH_LIMIT;
use crate::io::reload::Scene;
use crate::ui::report::{self, Role};
use playback::Playback;
use tuning::EditSession;

pub struct World {
    pub preferences: Preferences,
    /// Until the first scene, `scene` is an empty one.
    pub is_loading: bool,
    pub scene: Scene,
    /// The scene's plan, or the what-if on it. Edits are not in it: see [`EditSession`].
    pub plan: Arc<Plan>,
    pub way: Way,
    /// What the user asks for, and what `plan` has: that, and any switch of model that opens the chosen way.
    what_if: WhatIf,
    pub applied: WhatIf,
    chosen_way: Option<Way>,
    tried: Derived<(Same<Plan>, WhatIf, Option<Way>), Tried>,

    pub query: String,
    pub limit: usize,
    pub selection: Selection,
    pub tuning: EditSession,
    pub playback: Playback,
    pub verification: Verification,

    /// The most serious first.
    pub notices: Vec<(Role, String)>,
    greeting: Option<String>,
    /// For the status line: the last reload, and the answer to the last key.
    pub last_change: String,
    pub message: Option<(Role, String)>,
    /// A message stays until the next key, so the news of a later reload stands beside it.
    pub has_reloaded_since_message: bool,
    /// The servers whose start the user has been asked about.
    pub asked_about: Vec<(String, Launch)>,
}

struct Tried {
    plan: Arc<Plan>,
    applied: WhatIf,
    way: Way,
}

impl World {
    pub fn new(preferences: Preferences, pins_file: Option<PathBuf>, greeting: Option<String>) -> Self {
        let plan = Arc::new(Plan::new(Setup::new(Release::newest())));
        let (history, failures, stale, notices) = Default::default();
        Self {
            preferences,
            is_loading: true,
            scene: Scene {
                plan: plan.clone(),
                history,
                failures,
                stale,
                notices,
            },
            way: Way::Search,
            what_if: WhatIf::default(),
            applied: WhatIf::default(),
            chosen_way: None,
            tried: Derived::default(),
            query: String::new(),
            limit: DEFAULT_SEARCH_LIMIT,
            selection: Selection::default(),
            tuning: EditSession::new(&plan, pins_file),
            playback: Playback::new(plan.setup.release),
            verification: Verification::default(),
            notices: Vec::new(),
            greeting,
            last_change: String::new(),
            message: None,
            has_reloaded_since_message: false,
            asked_about: Vec::new(),
            plan,
        }
    }

    pub fn take_scene(&mut self, scene: Scene, change: Option<(String, Duration)>) {
        if let Some((cause, took)) = change {
            self.last_change = match scene.stale.first() {
                Some(problem) => format!("the last good view stays: {problem}"),
                None => format!("{cause} · {} · {} ms", scene.plan.cache, took.as_millis()),
            };
            self.has_reloaded_since_message = true;
            self.verification.outdate();
        }
        self.playback.take(scene.history.clone(), scene.plan.setup.release);
        self.tuning.notice_reload();
        (self.scene, self.is_loading) = (scene, false);
        self.gather_notices();
    }

    pub fn gather_notices(&mut self) {
        let Scene { plan, failures, stale, notices, .. } = &self.scene;
        let faults = [failures, stale, &self.preferences.problems, &self.tuning.problems];
        let faults = faults
            .into_iter()
            .flatten()
            .map(|problem: &Problem| (Role::Error, problem.to_string()));
        let warnings = self
            .greeting
            .iter()
            .chain(notices)
            .map(|notice| (Role::Warning, notice.clone()));
        self.notices = faults.chain(warnings).chain(report::plan::caveats(plan)).collect();
        self.notices.sort_by_key(|(role, _)| *role != Role::Error);
    }

    pub fn refresh(&mut self, effects: &mut Effects) {
        if self.is_loading {
            return;
        }
        let base = &self.scene.plan;
        if self.what_if.is_empty() && self.chosen_way.is_none_or(|way| way == base.way() && base.has(way)) {
            self.tried.clear();
            self.show(&Tried {
                plan: base.clone(),
                applied: WhatIf::default(),
                way: base.way(),
            });
        } else {
            let key = (same(base), self.what_if.clone(), self.chosen_way);
            if self.tried.refresh(key, effects, |(base, what_if, way), _| {
                Some(Tried::of(&base.0, what_if, way))
            }) && let Some(tried) = self.tried.fresh().cloned()
            {
                self.show(&tried);
            }
        }
        self.tuning.refresh(&self.scene.plan, effects);
        self.playback.refresh(&self.plan, self.selection.history_row(), effects);
    }

    pub fn is_what_if(&self) -> bool {
        !self.applied.is_empty()
    }

    pub fn is_planning(&self) -> bool {
        self.tried.is_working()
    }

    pub fn try_out(&mut self, what_if: WhatIf) {
        (self.what_if, self.chosen_way) = (what_if, None);
    }

    /// To the other way of finding tools, or to this one if the model has it not.
    pub fn switch_way(&mut self) {
        let has_it = self.is_planning() || self.plan.has(self.way);
        let current = self.chosen_way.unwrap_or(self.way);
        self.chosen_way = Some(if has_it { current.other() } else { current });
    }

    pub fn say(&mut self, role: Role, text: impl Into<String>) {
        (self.message, self.has_reloaded_since_message) = (Some((role, text.into())), false);
    }

    pub fn selected(&self) -> Option<&Tool> {
        self.selection.position().map(|at| &self.plan.tools[at])
    }

    /// The selected tool, if its author can change it.
    pub fn editable(&self) -> Option<&Tool> {
        self.selected().filter(|tool| !tool.is_builtin())
    }

    /// What is in the search box, with this tool as the one to find.
    pub fn query_for(&self, tool: &Arc<str>) -> Option<Query> {
        let mut query = Query::new(&self.query, tool.clone());
        query.pattern = (self.way == Way::Filter).then(|| self.query.clone());
        Some(query).filter(|query| !query.text.is_empty())
    }

    /// That query and the pinned ones, first those that expect the tool.
    pub fn queries_for(&self, tool: &Arc<str>) -> impl Iterator<Item = Query> {
        let pins = &self.tuning.pins;
        let is_pinned = |query: &Query| {
            pins.iter()
                .any(|pin| pin.text == query.text && pin.expect.contains(tool))
        };
        let expecting = move |wanted| {
            pins.iter()
                .filter(move |pin| pin.expect.contains(tool) == wanted)
                .cloned()
        };
        self.query_for(tool)
            .filter(|query| !is_pinned(query))
            .into_iter()
            .chain(expecting(true))
            .chain(expecting(false))
    }

    /// Whether the what-if has moved this tool of the plan.
    pub fn has_moved(&self, at: ToolIndex) -> bool {
        let tool = &self.plan.tools[at];
        let place = |tool: &Tool| (tool.exposure(), tool.reach());
        let is_best_of_its_id = || self.plan.position(&tool.id) == Some(at);
        self.is_what_if() && self.scene.plan.tool(&tool.id).map(place) != Some(place(tool)) && is_best_of_its_id()
    }

    /// The selected server, or that of the selected tool, as it is outside any what-if.
    pub fn selected_server(&self) -> Option<&Arc<ServerPlan>> {
        match &self.selection.subject {
            Selected::Server(name) => self.scene.plan.server(name),
            Selected::Tool => self.scene.plan.server(self.selected()?.server()?.name()),
            _ => None,
        }
    }

    /// That server, if it was never started and could be.
    pub fn idle_server(&self) -> Option<(String, Launch)> {
        let server = self.selected_server().filter(|own| own.server.is_none())?;
        Some((server.name().to_owned(), server.config.launch.clone()?))
    }

    /// The servers that start only after a yes.
    pub fn waiting_servers(&self) -> Vec<(String, Launch)> {
        let waits = |state: &ServerState| matches!(state, ServerState::NeedsConsent);
        let servers = self
            .scene
            .plan
            .servers
            .iter()
            .filter(|own| own.server.as_ref().is_some_and(|it| waits(&it.state)));
        servers
            .filter_map(|own| Some((own.name().to_owned(), own.config.launch.clone()?)))
            .collect()
    }

    fn show(&mut self, tried: &Tried) {
        if self.applied != tried.applied {
            self.verification.outdate();
        }
        (self.applied, self.way) = (tried.applied.clone(), tried.way);
        if !Arc::ptr_eq(&self.plan, &tried.plan) {
            let renamed = self.selected().map(|tool| self.tuning.id_once_saved(tool));
            self.plan = tried.plan.clone();
            self.selection.find_again(&self.plan, renamed);
            if let Some(target) = self.tuning.move_to(&self.plan) {
                let undo = self.preferences.keys.key(Action::Undo);
                self.say(
                    Role::Warning,
                    format!("Your edit hides a change to {target} in its source: {undo} undoes it."),
                );
            }
        }
    }
}

impl Tried {
    fn of(base: &Arc<Plan>, what_if: WhatIf, way: Option<Way>) -> Self {
        let plan_for = |what_if: &WhatIf| {
            if what_if.is_empty() {
                base.clone()
            } else {
                Plan::following(what_if.apply(&base.setup), Some(base)).into()
            }
        };
        let (mut plan, mut applied) = (plan_for(&what_if), what_if);
        if let Some(way) = way.filter(|&way| !plan.has(way)) {
            applied = plan.switch_to(way, &applied);
            plan = plan_for(&applied);
        }
        let way = way.unwrap_or(plan.way());
        plan.prepare(way);
        Self { plan, applied, way }
    }
}
