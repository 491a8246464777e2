//! What a script's filter of `ALL_TOOLS` prints, and what the cut leaves of it.

use crate::engine::code_mode::{Filtered, Match};
use crate::engine::plan::{Plan, cost};
use crate::engine::text::{counted, grouped};
use crate::ui::report::page::{Line, Page, Role, Syntax, Table};

pub const TYPICAL: &str = "The model writes its own script, and this is the typical one. \
    Matches in Codex's built-in tools are approximate.";

pub fn script(pattern: &str) -> String {
    format!(r#"text(ALL_TOOLS.filter(t => /{pattern}/i.test(t.name + "\n" + t.description)))"#)
}

pub fn filter(plan: &Plan, pattern: &str, filtered: &Filtered) -> Page {
    let mut page = Page::new();
    page.code(Syntax::Plain, &script(pattern))
        .line(Line::of(Role::Dim, TYPICAL));
    page.heading(format!(
        "{}, about {}",
        tally(filtered),
        counted(cost::tokens(&filtered.output), "token")
    ));
    if filtered.matches.is_empty() && pattern.starts_with('/') && pattern.trim_end_matches(['g', 'i']).ends_with('/') {
        page.line("Give the pattern without its slashes and flags.");
    }
    let mut table = Table::new(&[]);
    for found in &filtered.matches {
        let name = Line::of(
            if found.shown { Role::Name } else { Role::Dim },
            plan.tools[found.tool].name.nested(),
        );
        table.row([
            fate(found),
            name,
            Line::of(Role::Dim, format!("in {}", place(plan, found))),
        ]);
    }
    page.indented(|page| page.table(table));
    if filtered.is_cut {
        let (printed, kept) = (grouped(filtered.printed_bytes), grouped(filtered.output.len()));
        page.gap().line(format!(
            "The script prints {printed} bytes. Codex cuts out the middle and keeps {kept}."
        ));
    }
    page
}

/// `80 matches: 38 shown, 42 cut off`.
pub fn tally(filtered: &Filtered) -> String {
    let (all, shown) = (filtered.matches.len(), filtered.shown().count());
    match all - shown {
        0 => counted(all, "match"),
        lost => format!(
            "{}: {} shown, {} cut off",
            counted(all, "match"),
            grouped(shown),
            grouped(lost)
        ),
    }
}

pub fn fate(found: &Match) -> Line {
    if found.shown {
        Line::of(Role::Good, "shown")
    } else {
        Line::of(Role::Error, "cut")
    }
}

/// Where a tool matched.
pub fn place(plan: &Plan, found: &Match) -> String {
    let approximate = if plan.tools[found.tool].is_builtin() {
        " (approx.)"
    } else {
        ""
    };
    format!("{}{approximate}", found.part.word())
}
