//! What the installed Codex sent, against the prediction.

use std::collections::HashSet;

use crate::engine::text::counted;
use crate::io::codex::verify::{Difference, Sides, Verified};
use crate::ui::report::page::{Line, Page, Role, Table};

const MAX_DIFFERENCES: usize = 200;

/// For a header: `verified against Codex 0.177.3`.
pub fn headline(verdict: &Verified) -> Line {
    match verdict.differences.len() {
        0 => Line::of(Role::Good, format!("verified against Codex {}", verdict.version)),
        count => Line::of(
            Role::Error,
            format!("{} from Codex {}", counted(count, "difference"), verdict.version),
        ),
    }
}

pub fn page(verdict: &Verified) -> Page {
    let mut page = Page::new();
    let compared = format!(
        "{} and {}",
        counted(verdict.tools, "tool"),
        counted(verdict.queries, "query")
    );
    page.item(
        mark(verdict.agrees()),
        headline(verdict).dim(format!(" · {compared} compared")),
    );
    let rules = &verdict.plan().setup.release.version;
    if *rules != verdict.version {
        page.line(Line::of(
            Role::Warning,
            format!("The prediction follows the rules of Codex {rules}."),
        ));
    }
    let shown = &verdict.differences[..verdict.differences.len().min(MAX_DIFFERENCES)];
    for group in shown.chunk_by(|a, b| a.tool == b.tool) {
        page.gap().line(tool(verdict, &group[0].tool));
        page.indented(|page| group.iter().fold(page, write_difference));
    }
    if let rest @ 1.. = verdict.differences.len() - shown.len() {
        page.gap().line(Line::of(
            Role::Dim,
            format!("And {rest} more, which `toolscope verify --json` lists."),
        ));
    }
    page.heading("Not checked");
    for note in &verdict.unchecked {
        page.item(Line::of(Role::Dim, "-"), note);
    }
    page
}

/// Where the model meets each tool, by the prediction and in what Codex sent. Tools that differ come first.
pub fn side_by_side(verdict: &Verified) -> Page {
    let mut table = Table::new(&["", "tool", "predicted", "sent"]);
    let mut sides = verdict.sides();
    let differing: HashSet<&str> = verdict
        .differences
        .iter()
        .map(|difference| difference.tool.as_str())
        .collect();
    sides.sort_by_key(|sides| !differing.contains(sides.tool.as_str()));
    for Sides { tool: id, predicted, sent } in &sides {
        let agrees = !differing.contains(id.as_str());
        let places = |places: &[String], role| {
            let text = if places.is_empty() {
                "absent".into()
            } else {
                places.join(", ")
            };
            Line::of(if agrees { Role::Text } else { role }, text)
        };
        table.row([
            mark(agrees),
            tool(verdict, id),
            places(predicted, Role::Removed),
            places(sent, Role::Added),
        ]);
    }
    let mut page = Page::new();
    page.heading(format!("What Codex {} sent", verdict.version))
        .table(table);
    let texts = [
        ("Its source list", &verdict.sent.sources),
        ("Its announcement", &verdict.sent.announcement),
    ];
    for (title, text) in texts
        .into_iter()
        .filter_map(|(title, text)| Some((title, text.as_deref()?)))
    {
        page.heading(title).text(Role::Text, text);
    }
    page
}

fn mark(agrees: bool) -> Line {
    crate::ui::report::plan::mark(if agrees { Role::Good } else { Role::Error })
}

fn tool(verdict: &Verified, id: &str) -> Line {
    let line = Line::of(Role::Name, id);
    verdict
        .plan()
        .tool(id)
        .map_or(line.clone(), |tool| line.about(&tool.id))
}

fn write_difference<'a>(page: &'a mut Page, difference: &Difference) -> &'a mut Page {
    let [predicted, actual] = difference.excerpts();
    page.line(&difference.field).indented(|page| {
        page.item(Line::of(Role::Dim, "predicted"), Line::of(Role::Removed, predicted));
        page.item(Line::of(Role::Dim, "sent     "), Line::of(Role::Added, actual))
    })
}
