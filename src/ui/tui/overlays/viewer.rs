//! A page about the whole setup. It follows every change, as the panes do.

use std::sync::Arc;

use super::help::help;
use crate::analysis::compare::matrix::matrix;
use crate::analysis::fix::summary::check;
use crate::analysis::tune::edit::Draft;
use crate::analysis::tune::queries::Query;
use crate::ui::report::{self, Line, Page, Role};
use crate::ui::tui::derived::{Derived, Same, same};
use crate::ui::tui::event::Effects;
use crate::ui::tui::keys::{Action, Keymap};
use crate::ui::tui::widgets::{Pager, Sheet, Size};
use crate::ui::tui::world::{Verification, World};

/// Each takes a search, and a longer list is a job for `toolscope eval`.
const MAX_PINS: usize = 500;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Help,
    Notices,
    Servers,
    Layers,
    Cost,
    Matrix,
    Check,
    Diff,
    Pins,
    Verify,
}

pub struct Viewer {
    pub topic: Topic,
    page: Derived<Facts, Page>,
    pub pager: Pager,
}

/// All that any of the pages depends on.
#[derive(Clone, PartialEq)]
struct Facts {
    draft: Same<Draft>,
    pins: Same<Vec<Query>>,
    notices: Vec<(Role, String)>,
    verification: Verification,
    keys: Keymap,
}

impl Viewer {
    pub fn new(topic: Topic) -> Self {
        Self {
            topic,
            page: Derived::default(),
            pager: Pager::default(),
        }
    }

    pub(super) fn refresh(&mut self, world: &World, size: Size, effects: &mut Effects) {
        let facts = Facts {
            draft: same(&world.tuning.draft),
            pins: same(&world.tuning.pins),
            notices: world.notices.clone(),
            verification: world.verification.clone(),
            keys: world.preferences.keys.clone(),
        };
        let topic = self.topic;
        self.page
            .refresh(facts, effects, move |facts, _| Some(topic.page(&facts)));
        self.pager
            .show_with_links(&self.page.latest().cloned().unwrap_or_else(Arc::default), size);
    }

    pub(super) fn sheet(&self, size: Size) -> Sheet {
        self.pager
            .sheet(Line::of(Role::Heading, self.topic.title()))
            .or_say("Working…", size)
    }
}

impl Topic {
    fn title(self) -> &'static str {
        match self {
            Self::Help => "Help",
            Self::Notices => "Notices",
            Self::Servers => "Servers",
            Self::Layers => "Config layers",
            Self::Cost => "Token cost",
            Self::Matrix => "Reach across the models",
            Self::Check => "Findings",
            Self::Diff => "Edits against their source",
            Self::Pins => "Pinned queries",
            Self::Verify => "Verify against Codex",
        }
    }

    fn page(self, facts: &Facts) -> Page {
        let plan = facts.draft.plan();
        match self {
            Self::Help => help(&facts.keys),
            Self::Notices => notices(&facts.notices),
            Self::Servers => report::setup::servers(plan),
            Self::Layers => report::setup::layers(plan),
            Self::Cost => report::cost::servers(plan),
            Self::Matrix => report::matrix::matrix(&matrix(plan)),
            Self::Check => report::check::check(plan, &check(plan, &[]), report::check::Detail::Grouped),
            Self::Diff => report::tuning::diff(facts.draft.edits()),
            Self::Pins => pins(facts),
            Self::Verify => verification(&facts.verification),
        }
    }
}

fn notices(notices: &[(Role, String)]) -> Page {
    let mut page = Page::new();
    for (role, text) in notices {
        page.item(report::plan::mark(*role), text);
    }
    if notices.is_empty() {
        page.line(Line::of(Role::Dim, "There are none."));
    }
    page
}

fn pins(Facts { draft, pins, keys, .. }: &Facts) -> Page {
    let mut page = report::tuning::pins(draft, pins.iter().take(MAX_PINS));
    match pins.len() {
        0 => page.line(format!(
            "Type a query, select the tool that it should find, and press {}.",
            keys.key(Action::Pin)
        )),
        1..=MAX_PINS => &mut page,
        _ => page.gap().line(Line::of(
            Role::Dim,
            "There are more: `toolscope eval` measures them all.",
        )),
    };
    page
}

fn verification(verification: &Verification) -> Page {
    let mut page = Page::new();
    match verification {
        Verification::None => page.line("The setup has changed since Codex was asked. Close this, and verify again."),
        Verification::Running(stage) => page
            .line(format!("{stage}…"))
            .line(Line::of(Role::Dim, "It goes on if you close this.")),
        Verification::Failed(why) => page.text(Role::Error, why),
        Verification::Done(verdict) => page
            .append(report::verify::page(verdict))
            .gap()
            .append(report::verify::side_by_side(verdict)),
    };
    page
}
