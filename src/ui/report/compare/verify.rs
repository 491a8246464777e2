//! What the installed Codex sent, compared with toolscope's prediction.

use std::collections::HashSet;

use crate::engine::text::{counted, grouped};
use crate::io::codex::verify::{Difference, Verified};
use crate::ui::report::mark::mark;
use crate::ui::report::page::{Line, Page, Role, Table};
use crate::ui::report::plan::unseen_places;

const MAX_DIFFERENCES: usize = 200;

/// The result in a few words, such as `verified against Codex 0.177.3`.
pub fn headline(verified: &Verified) -> Line {
    let version = &verified.version;
    if verified.differences.is_empty() && !verified.unseen().is_empty() {
        return Line::of(Role::Warning, format!("partly verified against Codex {version}"));
    }
    if verified.differences.is_empty() {
        return Line::of(Role::Good, format!("verified against Codex {version}"));
    }
    let differences = counted(verified.differences.len(), "difference");
    Line::of(Role::Error, format!("{differences} from Codex {version}"))
}

/// The result, the differences by tool, and what was not checked.
pub fn page(verified: &Verified) -> Page {
    let mut page = Page::new();

    let role = if verified.agrees() { Role::Good } else { Role::Error };
    let tools = counted(verified.tools, "tool");
    let queries = counted(verified.queries, "query");
    page.item(
        mark(role),
        headline(verified).dim(format!(" · {tools} and {queries} compared")),
    );

    let release = &verified.plan().setup.release.version;
    if *release != verified.version {
        let warning = format!("The prediction follows the rules of Codex {release}.");
        page.line(Line::of(Role::Warning, warning));
    }

    let shown_count = verified.differences.len().min(MAX_DIFFERENCES);
    let (shown, left_out) = verified.differences.split_at(shown_count);
    for differences in shown.chunk_by(|a, b| a.tool == b.tool) {
        page.gap().line(tool_name(verified, &differences[0].tool));
        for difference in differences {
            page.append_indented(difference_page(difference));
        }
    }
    if !left_out.is_empty() {
        let count = grouped(left_out.len());
        page.gap()
            .note(format!("And {count} more, which `toolscope verify --json` lists."));
    }

    page.paragraph(unseen_places("Unseen", verified.unseen()));
    page.heading("Not checked");
    for note in &verified.unchecked {
        page.item(Line::of(Role::Dim, "-"), note);
    }
    page
}

/// Where the model meets each tool, both in the prediction and in what Codex sent. Tools that differ come first.
pub fn side_by_side(verified: &Verified) -> Page {
    let mut page = Page::new();
    page.heading(format!("What Codex {} sent", verified.version));
    page.table(places_table(verified));

    if let Some(sources) = &verified.sent.sources {
        page.heading("Its source list").text(Role::Text, sources);
    }
    if let Some(announcement) = &verified.sent.announcement {
        page.heading("Its announcement").text(Role::Text, announcement);
    }
    page
}

fn places_table(verified: &Verified) -> Table {
    let differing: HashSet<&str> = verified
        .differences
        .iter()
        .map(|difference| difference.tool.as_str())
        .collect();
    let agrees = |id: &str| !differing.contains(id);

    let mut rows = verified.sides();
    rows.sort_by_key(|sides| agrees(&sides.tool));

    let mut table = Table::new(&["", "tool", "predicted", "sent"]);
    for sides in &rows {
        let name = tool_name(verified, &sides.tool);
        let predicted = places(&sides.predicted);
        let sent = places(&sides.sent);
        if agrees(&sides.tool) {
            table.row([mark(Role::Good), name, predicted.into(), sent.into()]);
        } else {
            table.row([
                mark(Role::Error),
                name,
                Line::of(Role::Removed, predicted),
                Line::of(Role::Added, sent),
            ]);
        }
    }
    table
}

fn places(places: &[String]) -> String {
    if places.is_empty() {
        return "absent".into();
    }
    places.join(", ")
}

/// The id, which the explorer can follow if the plan has such a tool.
fn tool_name(verified: &Verified, id: &str) -> Line {
    let line = Line::of(Role::Name, id);
    match verified.plan().tool(id) {
        Some(tool) => line.about(&tool.id),
        None => line,
    }
}

fn difference_page(difference: &Difference) -> Page {
    let [predicted, sent] = difference.excerpts();
    let mut excerpts = Page::new();
    excerpts.item(Line::of(Role::Dim, "predicted"), Line::of(Role::Removed, predicted));
    excerpts.item(Line::of(Role::Dim, "sent     "), Line::of(Role::Added, sent));

    let mut page = Page::of(&difference.field);
    page.append_indented(excerpts);
    page
}
