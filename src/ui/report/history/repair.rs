//! What a repair changed, and how to resume from its copy.

use std::path::Path;

use super::words::location;
use crate::engine::history::RepairScope;
use crate::engine::text::counted;
use crate::io::rollout::{Repaired, Resume};
use crate::ui::report::{Line, Page, Role, Table, mark};

/// Names the flags that repair a history.
pub fn repair_hint(scope: RepairScope) -> Page {
    let mut hint = String::from("Add --repair OUT to write a repaired copy, or --repair-in-place.");
    let flags = scope.flags();
    if !flags.is_empty() {
        hint += &format!(" Add {} too for the findings that say so.", flags.join(" and "));
    }
    Page::of(hint)
}

pub fn repaired(repaired: &Repaired) -> Page {
    let copy = repaired.copy.display();
    let changes = counted(repaired.changes.len(), "change");
    let mut page = Page::new();
    page.heading(match (repaired.in_place, repaired.changes.is_empty()) {
        (true, true) => format!("Left {copy} as it is"),
        (true, false) => format!("Repaired {copy}, with {changes}"),
        (false, true) => format!("Wrote {copy}, with no change"),
        (false, false) => format!("Wrote {copy}, with {changes}"),
    });
    if !repaired.changes.is_empty() {
        page.indented(|page| page.table(table_of_changes(repaired)));
    } else if repaired.left_in.is_empty() {
        page.line("A repair finds nothing to remove.");
    }
    for left in &repaired.left_in {
        let findings = counted(left.count, &format!("{} finding", left.kind));
        page.item(
            mark(Role::Warning),
            format!("Still there: {findings}. Add {} to remove that too.", left.flag),
        );
    }

    if let Some(backup) = &repaired.backup {
        if let Some(resume) = &repaired.resume {
            page.section("To resume", code(&["codex", "resume", &resume.thread]));
        }
        let undo = code(&["mv", &backup.to_string_lossy(), &repaired.copy.to_string_lossy()]);
        page.section("To undo it, quit Codex and put the backup in its place", undo);
    } else if let Some(resume) = &repaired.resume
        && !repaired.changes.is_empty()
    {
        page.section("To resume from the copy", steps(&repaired.copy, resume));
    }
    page
}

fn table_of_changes(repaired: &Repaired) -> Table {
    let mut table = Table::new(&[]);
    for change in &repaired.changes {
        let role = if change.lossy { Role::Removed } else { Role::Text };
        table.row([
            Line::of(Role::Dim, location(change.file.as_deref(), change.line)),
            Line::of(Role::Accent, change.kind),
            Line::of(role, &change.description),
        ]);
    }
    table
}

fn code(words: &[&str]) -> Page {
    let mut page = Page::new();
    page.code_line(command(words));
    page
}

fn steps(copy: &Path, resume: &Resume) -> Page {
    let mut page = Page::new();
    for fork in &resume.forks {
        let warning = format!(
            "First repair {}, a fork that counts bytes in the original.",
            fork.display()
        );
        page.item(mark(Role::Warning), warning);
    }

    let is_compressed = copy.extension().is_some_and(|extension| extension == "zst");
    let extension = if is_compressed { "jsonl.zst" } else { "jsonl" };
    let thread = &resume.thread;
    let mut commands = Page::new();
    if let Some(original) = &resume.replaces {
        let original = original.to_string_lossy();
        let stem = original.trim_end_matches(".zst").trim_end_matches(".jsonl");
        page.note(
            "--repair-in-place is safer: Codex may stop showing the new turns of a file that has become shorter.",
        );
        page.line("Quit Codex, set the original aside, and put the copy in its place:");
        commands.code_line(command(&["mv", &original, &format!("{original}.bak")]));
        commands.code_line(command(&[
            "cp",
            &copy.to_string_lossy(),
            &format!("{stem}.{extension}"),
        ]));
    } else {
        page.line(format!(
            "Quit Codex. Under sessions/ in its home, set aside the rollout-….{extension} with {thread} in its name, \
             and put the copy there under that name. Then:"
        ));
    }
    commands.code_line(command(&["codex", "resume", thread]));
    page.append_indented(commands);
    page
}

/// A shell command, with each word quoted so that no name from a file can run anything.
pub(super) fn command(words: &[&str]) -> Line {
    let quoted = shlex::try_join(words.iter().copied()).unwrap_or_default();
    Line::of(Role::Accent, quoted)
}
