//! What a repair changed, and how to resume from its copy.

use std::path::Path;

use super::words::location;
use crate::engine::text::counted;
use crate::io::rollout::{Repaired, Resume};
use crate::ui::report::{Line, Page, Role, Table, mark};

pub fn repaired(repaired: &Repaired) -> Page {
    let copy = repaired.copy.display();
    let mut page = Page::new();
    if repaired.changes.is_empty() {
        page.heading(format!("Wrote {copy}, with no change"));
        page.line("A repair finds nothing to remove.");
        return page;
    }

    let mut table = Table::new(&[]);
    for change in &repaired.changes {
        table.row([
            Line::of(Role::Dim, location(change.file.as_deref(), change.line)),
            Line::of(Role::Accent, change.kind),
            change.description.as_str().into(),
        ]);
    }
    let changes = counted(repaired.changes.len(), "change");
    page.section(format!("Wrote {copy}, with {changes}"), table);

    if let Some(resume) = &repaired.resume {
        page.section("To resume from the copy", steps(&repaired.copy, resume));
    }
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
fn command(words: &[&str]) -> Line {
    let quoted = shlex::try_join(words.iter().copied()).unwrap_or_default();
    Line::of(Role::Accent, quoted)
}
