//! A schema as the server sent it and as the model gets it, with each loss marked where it happens.

use std::collections::HashMap;
use std::ops::Range;

use indexmap::{IndexMap, IndexSet};
use similar::TextDiff;

use super::marked_json::{LossMark, marked_json};
use crate::analysis::diagnose::schema::{SchemaComparison, SchemaFix, matters};
use crate::engine::text::{counted, grouped};
use crate::engine::wire::schema::{Loss, LossKind};
use crate::ui::report::mark::mark;
use crate::ui::report::page::{Line, Page, Role, Syntax, side_by_side};

/// At these widths the two schemas stand side by side. A greater width means that the text goes to a file or a pipe.
const SIDE_BY_SIDE_WIDTHS: Range<usize> = 90..1000;
const CONTEXT_LINES: usize = 2;

/// The verdict, the losses and both schemas.
pub fn schema(comparison: &SchemaComparison, width: usize) -> Page {
    let mut page = verdict(comparison);
    page.gap();

    let sent = sent(comparison);
    let received = received(comparison);
    if SIDE_BY_SIDE_WIDTHS.contains(&width) && comparison.conversion.is_ok() {
        for row in side_by_side(&sent, &received, width) {
            page.code_line(row);
        }
    } else {
        page.append(received).gap().append(sent);
    }
    page
}

/// The page for a tool that has no schema to compare.
pub fn none() -> Page {
    let text = "There is no schema to compare: the tool is built into Codex, or takes text.";
    Page::of(Line::of(Role::Dim, text))
}

/// The lines of a schema that a fix changes, as an indented diff.
pub(super) fn fix_diff(fix: &SchemaFix) -> Page {
    let before = format!("{:#}\n", fix.before);
    let after = format!("{:#}\n", fix.after);
    let diff = TextDiff::from_lines(&before, &after)
        .unified_diff()
        .context_radius(CONTEXT_LINES)
        .to_string();

    let mut page = Page::new();
    page.indented(|page| page.code(Syntax::Diff, &diff));
    page
}

/// Whether Codex accepts the schema, how large it is, and what is lost from it.
fn verdict(comparison: &SchemaComparison) -> Page {
    let mut page = Page::new();
    let converted = match &comparison.conversion {
        Ok(converted) => converted,
        Err(rejection) => {
            let line = Line::of(Role::Error, format!("Codex drops the tool: {rejection}."));
            page.item(mark(Role::Error), line);
            if let Some(fix) = &comparison.schema_fix {
                page.heading("To fix it").append(fix_diff(fix));
            }
            return page;
        }
    };

    let full_size = counted(converted.full_size, "byte");
    let size = format!("It takes {full_size} of a budget of {}", grouped(comparison.budget));
    if converted.compaction.is_some() {
        let compacted_size = grouped(converted.schema.json().len());
        page.item(
            mark(Role::Warning),
            format!("{size}, and is compacted to {compacted_size}."),
        );
    } else {
        page.item(mark(Role::Good), format!("{size}."));
    }

    page.append(loss_summary(&comparison.losses));
    page
}

/// A line for each kind of loss that matters, then one line for all the harmless ones.
fn loss_summary(losses: &[Loss]) -> Page {
    let mut harmful = IndexMap::<String, usize>::new();
    let mut harmless = IndexSet::<&str>::new();
    for loss in losses {
        if matters(&loss.kind) {
            *harmful.entry(loss.kind.to_string()).or_default() += 1;
        } else if let LossKind::Keyword(keyword) = &loss.kind {
            harmless.insert(keyword);
        } else {
            harmless.insert("unused definitions");
        }
    }

    let mut page = Page::new();
    for (text, count) in harmful {
        let line = Line::from(text).dim(format!(" ({})", counted(count, "place")));
        page.item(mark(Role::Warning), line);
    }
    if !harmless.is_empty() {
        let names = Vec::from_iter(harmless).join(", ");
        page.item(
            mark(Role::Dim),
            Line::of(Role::Dim, format!("Dropped without harm: {names}")),
        );
    }
    page
}

fn received(comparison: &SchemaComparison) -> Page {
    let mut page = Page::new();
    if let Ok(converted) = &comparison.conversion
        && comparison.gets_json
    {
        page.heading("The model gets").json(&converted.schema.parse());
    }
    if let Some(declaration) = &comparison.typescript {
        page.heading("In scripts, the model gets")
            .code(Syntax::TypeScript, declaration);
    }
    page
}

fn sent(comparison: &SchemaComparison) -> Page {
    let mut marks = HashMap::new();
    if let Err(rejection) = &comparison.conversion {
        marks.insert(
            rejection.pointer.as_str(),
            LossMark { role: Role::Error, note: "rejected" },
        );
    } else {
        for loss in &comparison.losses {
            marks.entry(loss.pointer.as_str()).or_insert(loss_mark(&loss.kind));
        }
    }

    let mut page = Page::new();
    page.heading("The server sent")
        .append(marked_json(&comparison.sent, &marks));
    page
}

fn loss_mark(kind: &LossKind) -> LossMark {
    let role = if matters(kind) { Role::Removed } else { Role::Dim };
    let note = match kind {
        LossKind::Keyword(_) => "not sent",
        LossKind::Untyped => "no type: becomes {}",
        LossKind::Boolean => "becomes a string",
        LossKind::StringItems => "becomes an array of strings",
        LossKind::UnusedDefinition => "unused",
        LossKind::Compacted(_) => "over budget",
    };
    LossMark { role, note }
}
