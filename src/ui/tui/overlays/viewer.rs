//! Shows a page about the whole setup. The page follows every change, as the panes do.

use std::sync::Arc;

use super::help::help;
use crate::analysis::compare::matrix::matrix;
use crate::analysis::costs::Costs;
use crate::analysis::fix::summary::check;
use crate::analysis::tune::edit::{Draft, PlanChange};
use crate::analysis::tune::queries::Query;
use crate::engine::plan::{Plan, WhatIf};
use crate::ui::report::{self, Line, Page, Role};
use crate::ui::tui::derived::{Derived, Same, Wanted, same};
use crate::ui::tui::event::Effects;
use crate::ui::tui::keys::{Action, Keymap};
use crate::ui::tui::widgets::{Pager, Sheet, Size};
use crate::ui::tui::world::{Verification, World};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ViewerTopic {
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
    topic: ViewerTopic,
    page: Derived<PageInputs, Page>,
    pub pager: Pager,
}

/// Everything that any of the pages depends on.
#[derive(Clone, PartialEq)]
struct PageInputs {
    draft: Same<Draft>,
    pins: Same<Vec<Query>>,
    last_change: Option<Same<PlanChange>>,
    what_if: WhatIf,
    notices: Vec<(Role, String)>,
    verification: Verification,
    keys: Keymap,
}

impl Viewer {
    pub fn new(topic: ViewerTopic) -> Self {
        Self {
            topic,
            page: Derived::default(),
            pager: Pager::default(),
        }
    }

    pub(super) fn refresh(&mut self, world: &World, size: Size, effects: &mut Effects) {
        let inputs = PageInputs {
            draft: same(&world.tuning.draft),
            pins: same(&world.tuning.pins),
            last_change: world.changes.last.as_ref().map(same),
            what_if: world.applied.clone(),
            notices: world.notices.clone(),
            verification: world.verification.clone(),
            keys: world.preferences.keys.clone(),
        };
        let topic = self.topic;
        self.page
            .refresh(inputs, effects, move |inputs, wanted| topic.page(&inputs, wanted));

        let page = self.page.latest().cloned().unwrap_or_default();
        self.pager.show_with_links(&page, size);
    }

    pub(super) fn sheet(&self, size: Size) -> Sheet {
        self.pager
            .sheet(Line::of(Role::Heading, self.topic.title()))
            .or_say("Working…", size)
    }
}

impl ViewerTopic {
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

    fn page(self, inputs: &PageInputs, wanted: Wanted) -> Option<Page> {
        let plan = inputs.draft.plan();
        Some(match self {
            Self::Help => help(&inputs.keys),
            Self::Notices => notices(&inputs.notices),
            Self::Servers => report::setup::servers(plan),
            Self::Layers => report::setup::layers(plan),
            Self::Cost => report::cost::costs(plan, &Costs::of(plan)),
            Self::Matrix => report::matrix::matrix(&matrix(plan)),
            Self::Check => report::check::check(plan, &check(plan, &[]), report::check::Detail::Grouped),
            Self::Diff => report::tuning::diff(inputs.draft.edits()),
            Self::Pins => pins(inputs, wanted)?,
            Self::Verify => verification(&inputs.verification),
        })
    }
}

fn notices(notices: &[(Role, String)]) -> Page {
    let mut page = Page::new();
    for (role, text) in notices {
        page.item(report::mark(*role), text);
    }
    if notices.is_empty() {
        page.note("There are no notices.");
    }
    page
}

/// Returns `None` if the page is no longer wanted before it is ready.
fn pins(inputs: &PageInputs, wanted: Wanted) -> Option<Page> {
    if inputs.pins.is_empty() {
        let key = inputs.keys.key(Action::Pin);
        return Some(Page::of(format!(
            "Type a query, select the tool that it should find, and press {key}."
        )));
    }

    let (mut change, pins) = PlanChange::of_edits(inputs.draft.plan(), inputs.draft.edits(), &inputs.pins);
    let mut compared_with = None;
    if !inputs.draft.edits().is_empty() {
        compared_with = Some("the tools without your edits");
    } else if let Some(last) = &inputs.last_change {
        change.before = Arc::new(Plan::following(
            inputs.what_if.apply(&last.before.setup),
            Some(&last.before),
        ));
        change.old_ids.clone_from(&last.old_ids);
        compared_with = Some("the tools before their last change");
    }
    Some(report::pins::pins(&pins, &change.score(&pins, wanted)?, compared_with))
}

fn verification(verification: &Verification) -> Page {
    let mut page = Page::new();
    match verification {
        Verification::None => {
            page.line("The setup has changed since Codex was asked. Close this, and verify again.");
        }
        Verification::Running(stage) => {
            page.line(format!("{stage}…"));
            page.note("This continues if you close the view.");
        }
        Verification::Failed(error) => {
            page.text(Role::Error, error);
        }
        Verification::Done(verdict) => {
            page.append(report::verify::page(verdict));
            page.gap().append(report::verify::side_by_side(verdict));
        }
    }
    page
}
