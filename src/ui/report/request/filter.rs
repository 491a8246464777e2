//! What a script's filter of `ALL_TOOLS` prints, and how much of it is left after Codex cuts the output.

use crate::engine::code_mode::{Filtered, Match, filter_script, pattern_from_typed};
use crate::engine::plan::{Plan, cost};
use crate::engine::text::{counted, grouped};
use crate::ui::report::page::{Line, Page, Role, Syntax, Table};

/// Goes under the script, wherever that is shown.
pub const SCRIPT_CAVEAT: &str = "The model writes its own script, and this is the typical one. \
    Matches in Codex's built-in tools are approximate.";

/// The script, its matches in the order printed, and the size of the cut.
pub fn filter(plan: &Plan, pattern: &str, filtered: &Filtered) -> Page {
    let mut page = Page::new();
    page.code(Syntax::Plain, &filter_script(pattern));
    page.note(SCRIPT_CAVEAT);

    let tokens = counted(cost::tokens(&filtered.output), "token");
    page.heading(format!("{}, about {tokens}", tally(filtered)));
    if filtered.matches.is_empty() && has_slashes(pattern) {
        page.line("Give the pattern without its slashes and flags.");
    } else if filtered.matches.is_empty() && pattern.trim().contains(' ') && pattern_from_typed(pattern) != pattern {
        let words = pattern_from_typed(pattern);
        page.line(format!(
            "A pattern is a regular expression. For any of these words, a model would write {words}"
        ));
    }
    page.append_indented(matches(plan, &filtered.matches).into());

    if filtered.is_cut {
        let printed = counted(filtered.printed_bytes, "byte");
        let kept = grouped(filtered.output.len());
        page.gap();
        page.line(format!(
            "The script prints {printed}. Codex cuts out the middle and keeps {kept}."
        ));
    }
    page
}

/// What the pattern for a query gives: the closest matches, and whether each survives the cut.
pub fn closest(plan: &Plan, pattern: &str, filtered: &Filtered, closest: &[Match]) -> Page {
    let model = &plan.config.model.name.value;
    let opening = Line::from(format!(
        "{model} looks for tools with a script, and would filter by about "
    ));
    let mut page = Page::of(opening.with(Role::Accent, format!("/{pattern}/i")));

    let tokens = counted(cost::tokens(&filtered.output), "token");
    let order = if closest.len() > 1 { ", the closest first" } else { "" };
    page.heading(format!("{}, about {tokens}{order}", tally(filtered)));
    page.append_indented(matches(plan, closest).into());
    if closest.len() < filtered.matches.len() {
        page.note("`toolscope filter` with that pattern lists them all, in Codex's order.");
    }
    page
}

/// The number of matches, such as `80 matches: 38 shown, 42 cut off`.
pub fn tally(filtered: &Filtered) -> String {
    let matches = counted(filtered.matches.len(), "match");
    let shown = filtered.shown().count();
    let cut_off = filtered.matches.len() - shown;
    if cut_off == 0 {
        return matches;
    }
    format!("{matches}: {} shown, {} cut off", grouped(shown), grouped(cut_off))
}

/// The part of a tool's entry in which the pattern matched.
pub fn matched_part(plan: &Plan, found: &Match) -> String {
    let part = found.part.word();
    if plan.tools[found.tool].is_builtin() {
        format!("{part} (approx.)")
    } else {
        part.to_owned()
    }
}

fn matches(plan: &Plan, matches: &[Match]) -> Table {
    let mut table = Table::new(&[]);
    for found in matches {
        let name = plan.tools[found.tool].name.nested();
        let part = Line::of(Role::Dim, format!("in {}", matched_part(plan, found)));
        if found.shown {
            table.row([Line::of(Role::Good, "shown"), Line::of(Role::Name, name), part]);
        } else {
            table.row([Line::of(Role::Error, "cut"), Line::of(Role::Dim, name), part]);
        }
    }
    table
}

/// Whether the user typed a whole JavaScript literal, such as `/issue/i`.
fn has_slashes(pattern: &str) -> bool {
    pattern.starts_with('/') && pattern.trim_end_matches(['g', 'i']).ends_with('/')
}
