//! The state that all panes show: the plan, the selection, the query, the edits and the history.

mod changes;
mod health;
mod playback;
pub mod recovery;
mod selection;
mod servers;
mod tuning;
mod verification;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use health::{Checkup, FINDING_ACTIONS, Lead};
pub use playback::Shown;
pub use selection::{Pick, Selected, Selection};
pub use verification::Verification;

use super::derived::{Derived, Same};
use super::event::Effects;
use super::keys::Action;
use super::preferences::Preferences;
use crate::analysis::diagnose::check::Harm;
use crate::analysis::tune::queries::Query;
use crate::engine::code_mode::pattern_from_typed;
use crate::engine::input::{Launch, Setup};
use crate::engine::plan::{Plan, Way, WhatIf};
use crate::engine::registry::{ServerPlan, Tool, ToolIndex};
use crate::engine::release::Release;
use crate::engine::release::limits::DEFAULT_SEARCH_LIMIT;
use crate::io::project::Project;
use crate::io::reload::Scene;
use crate::ui::report::{self, Role};
use changes::ChangeLog;
use health::Health;
use playback::Playback;
use servers::ServerStatus;
use tuning::EditSession;

pub struct World {
    pub preferences: Preferences,
    /// This is true until the first scene arrives. Until then, `scene` is an empty one.
    pub is_loading: bool,
    pub scene: Scene,
    pub servers: ServerStatus,
    /// The scene's plan with the what-if applied. The edits are not in it: see [`EditSession`].
    pub plan: Arc<Plan>,
    pub way: Way,
    /// The what-if that the user has asked for.
    what_if: WhatIf,
    /// The what-if that `plan` has. It includes any switch of model that the chosen way needs.
    pub applied: WhatIf,
    chosen_way: Option<Way>,
    what_if_plan: Derived<(Same<Plan>, WhatIf, Option<Way>), WhatIfPlan>,

    pub query: String,
    pub limit: usize,
    pub selection: Selection,
    pub tuning: EditSession,
    pub playback: Playback,
    pub verification: Verification,
    pub health: Health,
    pub changes: ChangeLog,

    /// The most serious notice comes first.
    pub notices: Vec<(Role, String)>,
    greeting: Option<String>,
    /// What the status line says about the last reload.
    pub last_change: String,
    /// What the status line says in answer to the last key.
    pub message: Option<(Role, String)>,
    /// A message stays until the next key, so a later reload is shown beside it.
    pub has_reloaded_since_message: bool,
    /// The servers whose start the user has been asked about.
    pub asked_about: Vec<(String, Launch)>,
    /// The project whose commands the user was last asked to agree to.
    pub asked_about_project: Option<Arc<Project>>,
}

struct WhatIfPlan {
    plan: Arc<Plan>,
    applied: WhatIf,
    way: Way,
}

impl World {
    pub fn new(preferences: Preferences, pins_file: Option<PathBuf>, greeting: Option<String>) -> Self {
        let plan = Arc::new(Plan::new(Setup::new(Release::newest())));
        Self {
            preferences,
            is_loading: true,
            scene: Scene {
                project: None,
                awaits_agreement: false,
                plan: plan.clone(),
                history: None,
                failures: Vec::new(),
                stale: Vec::new(),
                notices: Vec::new(),
            },
            servers: ServerStatus::default(),
            way: Way::Search,
            what_if: WhatIf::default(),
            applied: WhatIf::default(),
            chosen_way: None,
            what_if_plan: Derived::default(),
            query: String::new(),
            limit: DEFAULT_SEARCH_LIMIT,
            selection: Selection::default(),
            tuning: EditSession::new(&plan, pins_file),
            playback: Playback::new(plan.setup.release),
            verification: Verification::default(),
            health: Health::default(),
            changes: ChangeLog::default(),
            notices: Vec::new(),
            greeting,
            last_change: String::new(),
            message: None,
            has_reloaded_since_message: false,
            asked_about: Vec::new(),
            asked_about_project: None,
            plan,
        }
    }

    /// `change` says what caused the reload, and how long it took.
    pub fn set_scene(&mut self, scene: Scene, change: Option<(String, Duration)>) {
        if let Some((cause, took)) = change {
            self.last_change = match scene.stale.first() {
                Some(problem) => format!("the last good view stays: {problem}"),
                // Every tool of a first list enters the index, so naming one of them would mislead.
                None if self.servers.awaits_a_first_list => format!("{cause} · {} ms", took.as_millis()),
                None => format!("{cause} · {} · {} ms", scene.plan.cache, took.as_millis()),
            };
            self.has_reloaded_since_message = true;
            self.verification.invalidate();
            if !self.is_loading {
                self.changes.note_reload(&self.scene.plan, &scene.plan);
            }
        }
        self.playback
            .set_source(scene.history.clone(), scene.plan.setup.release);
        self.tuning.mark_reloaded();
        self.servers = ServerStatus::of(&scene.plan);
        self.scene = scene;
        self.is_loading = false;
        self.gather_notices();
    }

    pub fn gather_notices(&mut self) {
        let Scene { plan, failures, stale, notices, .. } = &self.scene;
        self.notices.clear();
        for problems in [failures, stale, &self.preferences.problems, &self.tuning.problems] {
            for problem in problems {
                self.notices.push((Role::Error, problem.to_string()));
            }
        }
        for server in plan.setup.servers.values() {
            if let Some(notice) = report::setup::stale_notice(server) {
                self.notices.push((Role::Error, notice));
            }
        }
        if let Some(greeting) = &self.greeting {
            self.notices.push((Role::Warning, greeting.clone()));
        }
        for notice in notices {
            self.notices.push((Role::Warning, notice.clone()));
        }
        self.notices.extend(report::plan::caveats(plan));
        self.notices.sort_by_key(|(role, _)| *role != Role::Error);
    }

    pub fn refresh(&mut self, effects: &mut Effects) {
        if self.is_loading {
            return;
        }
        self.refresh_plan(effects);
        // The names in the query file can be resolved only once every server has answered.
        if self.servers.starting == 0 && !self.lacks_project_tools() {
            self.tuning.read_pins_once(&self.scene.plan, effects);
        }
        self.tuning.refresh_added_pins();
        self.changes.refresh(&self.tuning.pins, effects);
        self.health.refresh(&self.plan, effects);
        self.playback.refresh(&self.plan, self.selection.history_row(), effects);
    }

    fn refresh_plan(&mut self, effects: &mut Effects) {
        let base = self.scene.plan.clone();
        let has_chosen_way = self.chosen_way.is_none_or(|way| way == base.way() && base.has(way));
        if self.what_if.is_empty() && has_chosen_way {
            self.what_if_plan.clear();
            self.show(&WhatIfPlan {
                way: base.way(),
                plan: base,
                applied: WhatIf::default(),
            });
            return;
        }

        let key = (Same(base), self.what_if.clone(), self.chosen_way);
        let has_arrived = self.what_if_plan.refresh(key, effects, |(base, what_if, way), _| {
            Some(WhatIfPlan::new(&base.0, what_if, way))
        });
        if has_arrived && let Some(planned) = self.what_if_plan.fresh().cloned() {
            self.show(&planned);
        }
    }

    /// The first finding, if it is more serious than any notice.
    pub fn most_serious_finding(&self) -> Option<&Lead> {
        let lead = self.health.lead(0)?;
        let has_notice = |role| self.notices.iter().any(|(other, _)| *other == role);
        let outranks_notices = match lead.finding.kind.harm {
            Harm::Broken => !has_notice(Role::Error),
            Harm::Hinders => !has_notice(Role::Error) && !has_notice(Role::Warning),
            Harm::Notable => false,
        };
        if outranks_notices { Some(lead) } else { None }
    }

    pub fn is_what_if(&self) -> bool {
        !self.applied.is_empty()
    }

    pub fn is_planning(&self) -> bool {
        self.what_if_plan.is_working()
    }

    pub fn try_out(&mut self, what_if: WhatIf) {
        self.what_if = what_if;
        self.chosen_way = None;
    }

    /// Switches to the other way of finding tools. If the model lacks the current way, switches to a model with it.
    pub fn switch_way(&mut self) {
        let has_current_way = self.is_planning() || self.plan.has(self.way);
        let current = self.chosen_way.unwrap_or(self.way);
        self.chosen_way = Some(if has_current_way { current.other() } else { current });
    }

    pub fn say(&mut self, role: Role, text: impl Into<String>) {
        self.message = Some((role, text.into()));
        self.has_reloaded_since_message = false;
    }

    pub fn selected(&self) -> Option<&Tool> {
        self.selection.position().map(|index| &self.plan.tools[index])
    }

    /// The selected tool, if its author can change it.
    pub fn editable(&self) -> Option<&Tool> {
        self.selected().filter(|tool| !tool.is_builtin())
    }

    /// The pattern by which a model that filters would look for what is in the search box.
    pub fn pattern(&self) -> String {
        pattern_from_typed(&self.query)
    }

    /// The query in the search box, with this tool as the one to find.
    pub fn query_for(&self, tool: &Arc<str>) -> Option<Query> {
        let mut query = Query::new(&self.query, tool.clone());
        if query.text.is_empty() {
            return None;
        }
        query.pattern = match self.way {
            Way::Filter => Some(self.pattern()),
            Way::Search => None,
        };
        Some(query)
    }

    /// The query in the search box, then the pins that expect this tool, then the other pins.
    pub fn queries_for(&self, tool: &Arc<str>) -> impl Iterator<Item = Query> {
        let pins = &self.tuning.pins;
        let own_pins = pins.iter().filter(|pin| pin.expect.contains(tool));
        let other_pins = pins.iter().filter(|pin| !pin.expect.contains(tool));
        let typed = self.query_for(tool);
        let unpinned = typed.filter(|query| own_pins.clone().all(|pin| pin.text != query.text));
        unpinned.into_iter().chain(own_pins.chain(other_pins).cloned())
    }

    /// Whether the what-if has changed this tool's exposure or reach.
    pub fn has_moved(&self, index: ToolIndex) -> bool {
        if !self.is_what_if() {
            return false;
        }
        let tool = &self.plan.tools[index];
        let before = self.scene.plan.tool(&tool.id);
        let is_unchanged = before.is_some_and(|old| old.exposure() == tool.exposure() && old.reach() == tool.reach());
        // Of the tools that share an id, only the one that the id stands for can be compared.
        !is_unchanged && self.plan.position(&tool.id) == Some(index)
    }

    /// The selected server, or that of the selected tool, as it is outside any what-if.
    pub fn selected_server(&self) -> Option<&Arc<ServerPlan>> {
        match &self.selection.subject {
            Selected::Server(name) => self.scene.plan.server(name),
            Selected::Tool => self.scene.plan.server(self.selected()?.server()?.name()),
            Selected::Finding(finding) => self.scene.plan.server(finding.source.as_deref()?),
            _ => None,
        }
    }

    /// The selected server, if it was never started and could be.
    pub fn idle_server(&self) -> Option<(String, Launch)> {
        let server = self.selected_server().filter(|planned| planned.server.is_none())?;
        Some((server.name().to_owned(), server.config.launch.clone()?))
    }

    /// Whether a project is open whose server has given no list, as before the user agrees or while it is broken.
    fn lacks_project_tools(&self) -> bool {
        let setup = &self.scene.plan.setup;
        let Some(name) = &setup.project_server else {
            return false;
        };
        setup.servers.get(name).is_none_or(|server| server.listing().is_none())
    }

    fn show(&mut self, planned: &WhatIfPlan) {
        if self.applied != planned.applied {
            self.verification.invalidate();
        }
        self.applied = planned.applied.clone();
        self.way = planned.way;
        if Arc::ptr_eq(&self.plan, &planned.plan) {
            return;
        }

        let new_id = self.selected().map(|tool| self.tuning.id_once_saved(tool));
        self.plan = planned.plan.clone();
        self.selection.find_again(&self.plan, new_id);
        if let Some(target) = self.tuning.move_to(&self.plan) {
            let undo = self.preferences.keys.key(Action::Undo);
            let warning = format!("Your edit hides a change to {target} in its source: {undo} undoes it.");
            self.say(Role::Warning, warning);
        }
    }
}

impl WhatIfPlan {
    fn new(base: &Arc<Plan>, what_if: WhatIf, chosen_way: Option<Way>) -> Self {
        let mut applied = what_if;
        let mut plan = plan_with(base, &applied);
        if let Some(way) = chosen_way
            && !plan.has(way)
        {
            applied = plan.switch_to(way, &applied);
            plan = plan_with(base, &applied);
        }

        let way = chosen_way.unwrap_or(plan.way());
        plan.prepare(way);
        Self { plan, applied, way }
    }
}

fn plan_with(base: &Arc<Plan>, what_if: &WhatIf) -> Arc<Plan> {
    if what_if.is_empty() {
        return base.clone();
    }
    Arc::new(Plan::following(what_if.apply(&base.setup), Some(base)))
}
