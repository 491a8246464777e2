//! The rollouts of a folder, one to a row.

use std::path::Path;
use std::time::{Duration, SystemTime};

use super::status;
use crate::engine::text::{counted, grouped};
use crate::io::rollout::{RolloutFile, RolloutSummary};
use crate::ui::report::{Line, Page, Role, Table};

const MESSAGE_WIDTH: usize = 60;

/// A row of a picker, at most `width` wide: how long ago, the folder that it ran in, and the first message.
pub fn listed(rollout: &RolloutFile, now: SystemTime, width: usize) -> Line {
    let age = age(now.duration_since(rollout.modified).unwrap_or_default());
    let cwd = rollout.session.cwd.as_deref().unwrap_or_default();
    let folder = cwd
        .trim_end_matches(['/', '\\'])
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or_default();
    let column = (width / 4).min(24);
    let folder = Line::of(Role::Name, folder).clipped(column).padded(column);
    Line::of(Role::Dim, format!("{age:>6}  "))
        .then(folder)
        .text("  ")
        .then(first_message(rollout))
        .clipped(width)
}

pub fn folder(folder: &Path, summaries: &[RolloutSummary]) -> Page {
    let mut table = Table::new(&["rollout", "items", "findings", "folder", "first message"]).right_aligned(&[1]);
    for RolloutSummary { rollout, items, tally } in summaries {
        table.row([
            Line::of(
                Role::Name,
                rollout
                    .path
                    .strip_prefix(folder)
                    .unwrap_or(&rollout.path)
                    .to_string_lossy(),
            ),
            grouped(*items).into(),
            status(*tally),
            Line::of(Role::Dim, rollout.session.cwd.as_deref().unwrap_or_default()),
            first_message(rollout).clipped(MESSAGE_WIDTH),
        ]);
    }
    let mut page = Page::new();
    page.heading(format!(
        "{} in {}, newest first",
        counted(summaries.len(), "rollout"),
        folder.display()
    ))
    .table(table);
    page
}

fn first_message(rollout: &RolloutFile) -> Line {
    rollout
        .first_message
        .as_ref()
        .map_or(Line::of(Role::Dim, "no message"), Line::from)
}

fn age(age: Duration) -> String {
    match age.as_secs() / 60 {
        0 => "now".into(),
        minutes @ ..60 => format!("{minutes} min"),
        minutes @ ..1440 => format!("{} h", minutes / 60),
        minutes => format!("{} d", minutes / 1440),
    }
}
