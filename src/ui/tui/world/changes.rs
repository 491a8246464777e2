//! Remembers the tools as they were before the last save that changed them, and works out what that did to the pins.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::analysis::compare::changed_tools::ChangedTools;
use crate::analysis::tune::edit::{PlanChange, Scoreboard};
use crate::analysis::tune::queries::Query;
use crate::engine::input::ServerState;
use crate::engine::plan::Plan;
use crate::ui::report::{self, Line};
use crate::ui::tui::derived::{Derived, Same, same};
use crate::ui::tui::event::Effects;

/// One save can cause two reloads. One that changes nothing this soon after a change is taken for the same save.
const ECHO_TIME: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct ChangeLog {
    /// The last change to any tool. A restart that changes none leaves it in place.
    pub last: Option<Arc<PlanChange>>,
    /// What the last reload changed, unless there is nothing to say of it.
    tools: Option<ChangedTools>,
    changed_at: Option<Instant>,
    scores: Derived<(Same<PlanChange>, Same<Vec<Query>>), Scoreboard>,
}

impl ChangeLog {
    pub(super) fn note_reload(&mut self, old: &Arc<Plan>, new: &Arc<Plan>) {
        let tools = ChangedTools::between(old, new);
        if !tools.is_empty() {
            self.last = Some(Arc::new(PlanChange {
                before: old.clone(),
                after: new.clone(),
                old_ids: tools.old_ids.clone(),
            }));
            self.changed_at = Some(Instant::now());
            self.tools = Some(tools);
        } else if self.changed_at.is_none_or(|time| time.elapsed() > ECHO_TIME) {
            self.tools = if has_restarted(old, new) { Some(tools) } else { None };
        }
    }

    pub(super) fn refresh(&mut self, pins: &Arc<Vec<Query>>, effects: &mut Effects) {
        let is_news = self.tools.as_ref().is_some_and(|tools| !tools.is_empty());
        match &self.last {
            Some(change) if is_news && !pins.is_empty() => {
                let key = (same(change), same(pins));
                self.scores
                    .refresh(key, effects, |(change, pins), wanted| change.score(&pins, wanted));
            }
            _ => self.scores.clear(),
        }
    }

    /// What the status line says about the last reload's effect on the tools and the pins.
    pub fn answer(&self) -> Option<Line> {
        let scores = self.scores.fresh().map(Arc::as_ref);
        Some(report::pins::answer(self.tools.as_ref()?, scores))
    }
}

/// Whether a server whose list was stale has given a new one.
fn has_restarted(old: &Plan, new: &Plan) -> bool {
    let mut stale = old
        .setup
        .servers
        .values()
        .filter(|server| server.stale_because.is_some());
    stale.any(|server| {
        let now = new.setup.servers.get(&server.name);
        now.is_some_and(|server| matches!(server.true_state(), ServerState::Ready(_)))
    })
}
