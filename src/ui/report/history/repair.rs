//! What a repair changed, and how to resume from its copy.

use std::path::Path;

use super::place;
use crate::engine::text::counted;
use crate::io::rollout::{Repaired, Resume};
use crate::ui::report::plan::mark;
use crate::ui::report::{Line, Page, Role, Table};

pub fn repaired(repaired: &Repaired) -> Page {
    let (mut page, copy) = (Page::new(), repaired.copy.display());
    if repaired.changes.is_empty() {
        page.heading(format!("Wrote {copy}, with no change"))
            .line("A repair finds nothing to remove.");
        return page;
    }
    let mut table = Table::new(&[]);
    for change in &repaired.changes {
        let place = Line::of(Role::Dim, place(change.file.as_deref(), change.line));
        table.row([
            place,
            Line::of(Role::Accent, change.kind),
            change.description.as_str().into(),
        ]);
    }
    page.heading(format!(
        "Wrote {copy}, with {}",
        counted(repaired.changes.len(), "change")
    ));
    page.indented(|page| page.table(table));
    if let Some(resume) = &repaired.resume {
        page.heading("To resume from the copy")
            .indented(|page| page.append(steps(&repaired.copy, resume)));
    }
    page
}

fn steps(copy: &Path, Resume { thread, replaces, forks }: &Resume) -> Page {
    let mut page = Page::new();
    for fork in forks {
        page.item(
            mark(Role::Warning),
            format!(
                "First repair {}, a fork that counts bytes in the original.",
                fork.display()
            ),
        );
    }
    let extension = if copy.extension().is_some_and(|extension| extension == "zst") {
        "jsonl.zst"
    } else {
        "jsonl"
    };
    let mut commands = Vec::new();
    if let Some(original) = replaces.as_deref().map(Path::to_string_lossy) {
        let stem = original.trim_end_matches(".zst").trim_end_matches(".jsonl");
        page.line("Quit Codex, set the original aside, and put the copy in its place:");
        commands.push(["mv".into(), original.to_string(), format!("{original}.bak")]);
        commands.push(["cp".into(), copy.display().to_string(), format!("{stem}.{extension}")]);
    } else {
        page.line(format!(
            "Quit Codex. Under sessions/ in its home, set aside the rollout-….{extension} with {thread} in its name, \
             and put the copy there under that name. Then:"
        ));
    }
    commands.push(["codex".into(), "resume".into(), thread.clone()]);
    for words in commands {
        let command = shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
        page.indented(|page| page.code_line(Line::of(Role::Accent, command)));
    }
    page
}
