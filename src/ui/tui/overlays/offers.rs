//! What each menu offers.

use std::sync::Arc;
use std::time::SystemTime;

use super::menu::Item;
use super::{Choice, Dialog};
use crate::analysis::diagnose::why::Subject;
use crate::analysis::fix::whole_setup::{SetupFix, setup_fixes};
use crate::analysis::fix::{Fix, Proof, fixes};
use crate::analysis::tune::edit::{self, Draft, Field};
use crate::analysis::tune::queries::Query;
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::analysis::what_if::switches::{Switch, switches};
use crate::engine::plan::WhatIf;
use crate::engine::registry::ToolIndex;
use crate::engine::search::index::matches;
use crate::engine::text::{counted, head, tail};
use crate::io::load::codex_home::codex_home;
use crate::io::reload::Command;
use crate::io::rollout;
use crate::ui::report::{self, Line, Page, Role};
use crate::ui::tui::derived::Same;
use crate::ui::tui::keys::{Action, BINDINGS, Binding, Scope};
use crate::ui::tui::world::World;

const MAX_WORDS: usize = 10;
const ROLLOUT_WIDTH: usize = 100;

#[derive(Clone, PartialEq)]
pub enum MenuKind {
    Commands,
    Switches,
    /// For a tool's id or a server's name.
    Fixes(Arc<str>),
    /// With the tools to pin.
    Remedies(Vec<Arc<str>>),
    Rollouts,
    /// For a tool, from these queries.
    Words(Arc<str>, Same<Vec<Query>>),
}

impl MenuKind {
    pub(super) fn title(&self) -> String {
        match self {
            Self::Commands => "Commands".into(),
            Self::Switches => "What if".into(),
            Self::Fixes(name) => format!("Fixes for {name}"),
            Self::Remedies(_) => "Remedies for the whole setup".into(),
            Self::Rollouts => "Rollouts, newest first".into(),
            Self::Words(id, _) => format!("Words to add to {id}"),
        }
    }

    pub(super) fn when_empty(&self) -> &'static str {
        match self {
            Self::Commands | Self::Switches => "",
            Self::Fixes(_) => "It needs none: the model has it whole, and up front.",
            Self::Remedies(_) => "There is nothing to remedy: no server's tools wait to be found.",
            Self::Rollouts => "The Codex home has no sessions. Any rollout can be opened as a source.",
            Self::Words(..) => {
                "No word would help. Words come from the query and from the queries pinned to this tool."
            }
        }
    }

    pub(super) fn takes_time(&self) -> bool {
        !matches!(self, Self::Commands | Self::Switches)
    }

    /// The items that are ready for a key that is typed ahead.
    pub(super) fn at_once(&self, world: &World) -> Option<Vec<Item>> {
        match self {
            Self::Commands => Some(
                BINDINGS
                    .iter()
                    .filter(|it| is_command(it))
                    .map(|it| command(it, world))
                    .collect(),
            ),
            Self::Switches => Some(
                switches(&world.plan, world.selection.position())
                    .into_iter()
                    .map(switch)
                    .collect(),
            ),
            _ => None,
        }
    }

    /// The items that take a job.
    pub(super) fn in_time(&self, draft: &Draft) -> Vec<Item> {
        let plan = draft.plan();
        match self {
            Self::Commands | Self::Switches => Vec::new(),
            Self::Fixes(name) => Subject::named(plan, name)
                .iter()
                .flat_map(|it| fixes(plan, it))
                .map(fix)
                .collect(),
            Self::Remedies(pins) => {
                let pins: Vec<ToolIndex> = pins.iter().filter_map(|id| plan.position(id)).collect();
                setup_fixes(plan, &pins).into_iter().map(remedy).collect()
            }
            Self::Rollouts => rollout::list(&codex_home()).into_iter().map(listed).collect(),
            Self::Words(id, queries) => {
                let item = |offer: edit::WordOffer| Item {
                    label: report::tuning::offer(&offer),
                    remark: Line::new(),
                    choice: Choice::AddWord(id.clone(), offer.word),
                };
                let text = plan
                    .tool(id)
                    .map(|tool| draft.text(id, Field::for_words(tool)))
                    .unwrap_or_default();
                let is_new = |offer: &edit::WordOffer| matches(&text, &offer.word).is_empty();
                draft
                    .offers(id, queries, MAX_WORDS)
                    .into_iter()
                    .filter(is_new)
                    .map(item)
                    .collect()
            }
        }
    }
}

fn is_command(binding: &Binding) -> bool {
    match binding.scope {
        Scope::Panes | Scope::Registry | Scope::History => binding.action != Action::Palette,
        _ => matches!(
            binding.action,
            Action::Save | Action::Suspend | Action::Copy | Action::Quit
        ),
    }
}

fn command(&Binding { action, help, .. }: &Binding, world: &World) -> Item {
    Item {
        label: Line::of(Role::Name, action.name().replace('_', " "))
            .padded(18)
            .text(help),
        remark: Line::of(
            Role::Accent,
            world.preferences.keys.keys(action).next().unwrap_or_default(),
        ),
        choice: Choice::Do(action),
    }
}

fn switch(Switch { group, label, is_current, change }: Switch) -> Item {
    let remark = Line::of(Role::Good, if is_current { "✓ now" } else { "" });
    Item {
        label: Line::of(Role::Dim, group).padded(12).text(label),
        remark,
        choice: Choice::Try(change),
    }
}

fn fix(fix: Fix) -> Item {
    let outcome = Line::of(Role::Dim, "→ ").with(fix.reach.into(), fix.reach.word());
    let remark = match (fix.proof, fix.tokens) {
        (Proof::None, _) => Line::of(Role::Dim, "advice"),
        (_, Some(tokens)) => outcome.dim(format!(", {}", report::why::tokens(tokens))),
        (_, None) => outcome.dim(", unproved"),
    };
    let mut dialog = proposal("Fix", &fix.text, report::why::details(&fix), &fix.what_if, &fix.change);
    if let Some(correction) = &fix.schema_fix {
        dialog = dialog.answer(
            's',
            "copy the corrected schema",
            Choice::Copy(format!("{:#}", correction.after)),
        );
    }
    Item {
        label: fix.text.into(),
        remark,
        choice: Choice::Ask(dialog.into()),
    }
}

fn remedy(remedy: SetupFix) -> Item {
    let outcome = Line::of(Role::Dim, format!("{} ", counted(remedy.tools, "tool")))
        .with(remedy.reach.into(), remedy.reach.word());
    let remark = outcome.with(Role::Accent, format!("{:>18}", report::why::tokens(remedy.tokens)));
    let dialog = proposal(
        "Remedy",
        &remedy.title,
        report::remedies::details(&remedy),
        &remedy.what_if,
        &remedy.change,
    );
    Item {
        label: remedy.title.into(),
        remark,
        choice: Choice::Ask(dialog.into()),
    }
}

/// A change with each way to take it up that it has.
fn proposal(title: &str, text: &str, details: Page, what_if: &WhatIf, change: &SettingsChange) -> Dialog {
    let answers = [
        (!what_if.is_empty(), 'p', "preview", Choice::Preview(what_if.clone())),
        (!change.is_empty(), 'w', "write", Choice::Propose(change.clone())),
        (!change.is_empty(), 't', "copy the TOML", Choice::Copy(change.toml())),
        (
            !change.flags().is_empty(),
            'f',
            "copy the flags",
            Choice::Copy(change.flags()),
        ),
    ];
    let dialog = Dialog::new(title, Page::new().line(text).append(details).clone());
    let possible = answers.into_iter().filter(|&(is_possible, ..)| is_possible);
    possible.fold(dialog, |dialog, (_, key, label, choice)| {
        dialog.answer(key, label, choice)
    })
}

fn listed(rollout: rollout::RolloutFile) -> Item {
    let label = report::history::listed(&rollout, SystemTime::now(), ROLLOUT_WIDTH);
    let started = rollout
        .session
        .started
        .as_deref()
        .map_or(String::new(), |time| head(time, 16).replace('T', " "));
    let thread = tail(rollout.session.id.as_deref().unwrap_or_default(), 8);
    Item {
        label,
        remark: Line::of(Role::Dim, format!("{started}  {thread}")),
        choice: Choice::Send(Command::OpenHistory(Some(rollout.path))),
    }
}
