//! The kinds of menu, and the items that each one offers.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use crate::analysis::diagnose::why::Subject;
use crate::analysis::fix::whole_setup::{SetupFix, setup_fixes};
use crate::analysis::fix::{Fix, Proof, fixes};
use crate::analysis::tune::edit::{Draft, Field};
use crate::analysis::tune::queries::Query;
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::analysis::what_if::switches::{Switch, switches};
use crate::engine::plan::WhatIf;
use crate::engine::registry::ToolIndex;
use crate::engine::search::index::matches;
use crate::engine::text::{counted, head, tail};
use crate::io::reload::Command;
use crate::io::rollout::{self, RolloutFile};
use crate::ui::report::{self, Line, Page, Role};
use crate::ui::tui::dialog::{Choice, Dialog};
use crate::ui::tui::keys::{Action, BINDINGS, Binding, Keymap, Scope};
use crate::ui::tui::world::World;

const MAX_WORDS: usize = 10;
const ROLLOUT_WIDTH: usize = 100;

#[derive(Clone)]
pub enum MenuKind {
    Commands,
    WhatIfs,
    /// The fixes for the tool with this id, or the server with this name.
    Fixes(Arc<str>),
    SetupFixes {
        tools_to_promote: Vec<Arc<str>>,
    },
    Rollouts {
        codex_home: PathBuf,
    },
    /// Words from the queries that could be added to the tool.
    Words {
        tool: Arc<str>,
        queries: Arc<[Query]>,
    },
}

pub struct MenuItem {
    pub label: Line,
    /// The text at the right edge.
    pub remark: Line,
    pub choice: Choice,
}

impl MenuKind {
    pub(super) fn title(&self) -> String {
        match self {
            Self::Commands => "Commands".into(),
            Self::WhatIfs => "What if".into(),
            Self::Fixes(name) => format!("Fixes for {name}"),
            Self::SetupFixes { .. } => "Fixes for the whole setup".into(),
            Self::Rollouts { .. } => "Rollouts, newest first".into(),
            Self::Words { tool, .. } => format!("Words to add to {tool}"),
        }
    }

    pub(super) fn empty_message(&self) -> &'static str {
        match self {
            Self::Commands | Self::WhatIfs => "",
            Self::Fixes(_) => "It needs no fix: the model gets all of it up front.",
            Self::SetupFixes { .. } => {
                "There is nothing to fix: the model does not have to look for any server's tools."
            }
            Self::Rollouts { .. } => "The Codex home has no sessions. Any rollout can be opened as a source.",
            Self::Words { .. } => {
                "No word would help. Words come from the query and from the queries pinned to this tool."
            }
        }
    }

    pub(super) fn needs_a_job(&self) -> bool {
        !matches!(self, Self::Commands | Self::WhatIfs)
    }

    /// The items of a menu that needs no job. They are there in time for keys that are typed ahead.
    pub(super) fn immediate_items(&self, world: &World) -> Option<Vec<MenuItem>> {
        match self {
            Self::Commands => {
                let commands = BINDINGS.iter().filter(|binding| is_command(binding));
                Some(
                    commands
                        .map(|binding| command_item(binding, &world.preferences.keys))
                        .collect(),
                )
            }
            Self::WhatIfs => {
                let switches = switches(&world.plan, world.selection.position());
                Some(switches.into_iter().map(what_if_item).collect())
            }
            _ => None,
        }
    }

    /// The items of a menu that needs a job.
    pub(super) fn slow_items(&self, draft: &Draft) -> Vec<MenuItem> {
        let plan = draft.plan();
        match self {
            Self::Commands | Self::WhatIfs => Vec::new(),
            Self::Fixes(name) => {
                let subjects = Subject::named(plan, name);
                subjects
                    .iter()
                    .flat_map(|subject| fixes(plan, subject))
                    .map(fix_item)
                    .collect()
            }
            Self::SetupFixes { tools_to_promote } => {
                let tools: Vec<ToolIndex> = tools_to_promote.iter().filter_map(|id| plan.position(id)).collect();
                setup_fixes(plan, &tools).into_iter().map(setup_fix_item).collect()
            }
            Self::Rollouts { codex_home } => rollout::list(codex_home).into_iter().map(rollout_item).collect(),
            Self::Words { tool, queries } => word_items(draft, tool, queries),
        }
    }
}

/// Whether the palette lists the action. It leaves out those that only move or type.
fn is_command(binding: &Binding) -> bool {
    match binding.scope {
        Scope::Panes | Scope::Registry | Scope::History => binding.action != Action::Palette,
        Scope::Always | Scope::Moving | Scope::Typing | Scope::Editor => {
            matches!(
                binding.action,
                Action::Save | Action::Suspend | Action::Copy | Action::Quit
            )
        }
    }
}

fn command_item(binding: &Binding, keys: &Keymap) -> MenuItem {
    let name = binding.action.name().replace('_', " ");
    let key = keys.keys(binding.action).next().unwrap_or_default();
    MenuItem {
        label: Line::of(Role::Name, name).padded(18).text(binding.help),
        remark: Line::of(Role::Accent, key),
        choice: Choice::Do(binding.action),
    }
}

fn what_if_item(switch: Switch) -> MenuItem {
    let remark = if switch.is_current { "✓ now" } else { "" };
    MenuItem {
        label: Line::of(Role::Dim, switch.group).padded(12).text(switch.label),
        remark: Line::of(Role::Good, remark),
        choice: Choice::Try(switch.change),
    }
}

fn fix_item(fix: Fix) -> MenuItem {
    let outcome = Line::of(Role::Dim, "→ ").with(fix.reach.into(), fix.reach.word());
    let remark = match (fix.proof, fix.tokens) {
        (Proof::None, _) => Line::of(Role::Dim, "advice"),
        (_, Some(tokens)) => outcome.dim(format!(", {}", report::fix::added_tokens(tokens))),
        (_, None) => outcome.dim(", unproved"),
    };

    let mut dialog = fix_dialog(&fix.text, report::fix::details(&fix), &fix.what_if, &fix.change);
    if let Some(schema_fix) = &fix.schema_fix {
        let schema = format!("{:#}", schema_fix.after);
        dialog = dialog.answer('s', "copy the fixed schema", Choice::Copy(schema));
    }
    MenuItem {
        label: fix.text.into(),
        remark,
        choice: Choice::Ask(dialog.into()),
    }
}

fn setup_fix_item(fix: SetupFix) -> MenuItem {
    let remark = Line::of(Role::Dim, format!("{} ", counted(fix.tools, "tool")))
        .with(fix.reach.into(), fix.reach.word())
        .with(Role::Accent, format!("{:>18}", report::fix::added_tokens(fix.tokens)));
    let dialog = fix_dialog(&fix.title, report::remedies::details(&fix), &fix.what_if, &fix.change);
    MenuItem {
        label: fix.title.into(),
        remark,
        choice: Choice::Ask(dialog.into()),
    }
}

/// Describes a fix, with an answer for each way in which it can be used.
pub fn fix_dialog(summary: &str, details: Page, what_if: &WhatIf, change: &SettingsChange) -> Dialog {
    let mut page = Page::of(summary);
    page.append(details);

    let mut dialog = Dialog::new("Fix", page);
    if !what_if.is_empty() {
        dialog = dialog.answer('p', "preview", Choice::Preview(what_if.clone()));
    }
    if !change.is_empty() {
        dialog = dialog.answer('w', "write", Choice::Propose(change.clone())).answer(
            't',
            "copy the TOML",
            Choice::Copy(change.toml()),
        );
    }
    let flags = change.flags();
    if !flags.is_empty() {
        dialog = dialog.answer('f', "copy the flags", Choice::Copy(flags));
    }
    dialog
}

fn rollout_item(rollout: RolloutFile) -> MenuItem {
    let timestamp = rollout.session.started.as_deref().unwrap_or_default();
    let date_and_minute = head(timestamp, "2026-01-01T00:00".len()).replace('T', " ");
    let end_of_id = tail(rollout.session.id.as_deref().unwrap_or_default(), 8);
    MenuItem {
        label: report::history::listed(&rollout, SystemTime::now(), ROLLOUT_WIDTH),
        remark: Line::of(Role::Dim, format!("{date_and_minute}  {end_of_id}")),
        choice: Choice::Send(Command::OpenHistory(Some(rollout.path))),
    }
}

fn word_items(draft: &Draft, id: &Arc<str>, queries: &[Query]) -> Vec<MenuItem> {
    let Some(tool) = draft.plan().tool(id) else {
        return Vec::new();
    };
    let text = draft.text(id, Field::for_words(tool));

    let mut items = Vec::new();
    for offer in draft.offers(id, queries, MAX_WORDS) {
        let is_new = matches(&text, &offer.word).is_empty();
        if is_new {
            items.push(MenuItem {
                label: report::tuning::offer(&offer),
                remark: Line::new(),
                choice: Choice::AddWord { tool: id.clone(), word: offer.word },
            });
        }
    }
    items
}
