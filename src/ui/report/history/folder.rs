//! The rollouts of a folder, one to a row.

use std::path::Path;
use std::time::{Duration, SystemTime};

use super::findings::status;
use crate::engine::text::{counted, grouped};
use crate::io::rollout::{RolloutFile, RolloutSummary};
use crate::ui::report::{Line, Page, Role, Table};

const MAX_MESSAGE_WIDTH: usize = 60;
const MAX_FOLDER_WIDTH: usize = 24;

/// A row of the picker, at most `width` wide: the rollout's age, the folder that it ran in, and its first message.
pub fn listed(rollout: &RolloutFile, now: SystemTime, width: usize) -> Line {
    let age = short_age(now.duration_since(rollout.modified).unwrap_or_default());
    let folder_width = MAX_FOLDER_WIDTH.min(width / 4);
    let folder = Line::of(Role::Name, last_component(cwd(rollout)));
    Line::of(Role::Dim, format!("{age:>6}  "))
        .then(folder.clipped(folder_width).padded(folder_width))
        .text("  ")
        .then(first_message(rollout))
        .clipped(width)
}

pub fn folder(folder: &Path, summaries: &[RolloutSummary]) -> Page {
    let mut table = Table::new(&["rollout", "items", "findings", "folder", "first message"]).right_aligned(&[1]);
    for RolloutSummary { rollout, items, tally } in summaries {
        let relative_path = rollout.path.strip_prefix(folder).unwrap_or(&rollout.path);
        table.row([
            Line::of(Role::Name, relative_path.to_string_lossy()),
            grouped(*items).into(),
            status(*tally),
            Line::of(Role::Dim, cwd(rollout)),
            first_message(rollout).clipped(MAX_MESSAGE_WIDTH),
        ]);
    }

    let rollouts = counted(summaries.len(), "rollout");
    let mut page = Page::new();
    page.heading(format!("{rollouts} in {}, newest first", folder.display()));
    page.table(table);
    page
}

fn cwd(rollout: &RolloutFile) -> &str {
    rollout.session.cwd.as_deref().unwrap_or_default()
}

/// A rollout may come from another system, so both kinds of slash count.
fn last_component(path: &str) -> &str {
    let slashes = ['/', '\\'];
    path.trim_end_matches(slashes)
        .rsplit(slashes)
        .next()
        .unwrap_or_default()
}

fn first_message(rollout: &RolloutFile) -> Line {
    match &rollout.first_message {
        Some(message) => Line::from(message),
        None => Line::of(Role::Dim, "no message"),
    }
}

fn short_age(age: Duration) -> String {
    let minutes = age.as_secs() / 60;
    let hours = minutes / 60;
    let days = hours / 24;
    if days > 0 {
        format!("{days} d")
    } else if hours > 0 {
        format!("{hours} h")
    } else if minutes > 0 {
        format!("{minutes} min")
    } else {
        "now".into()
    }
}
