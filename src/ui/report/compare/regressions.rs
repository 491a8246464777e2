//! The result of `toolscope test`: the verdict, the regressions with the worst first, and then what is harmless.

use std::fmt;
use std::path::PathBuf;

use super::change_text::{ChangeText, before_and_after, looks_table};
use crate::analysis::compare::diff::{ChangeKind, LookTotals, ToolChange};
use crate::analysis::compare::pairing::Pair;
use crate::analysis::compare::regressions::{Regression, RegressionKind, Verdict};
use crate::analysis::tune::look::{ExpectedTool, MissCause};
use crate::engine::input::Server;
use crate::engine::plan::Way;
use crate::engine::text::{counted, grouped};
use crate::ui::report::mark::mark;
use crate::ui::report::page::{Line, Page, Role};
use crate::ui::report::project::last_output;
use crate::ui::report::tune::eval::quoted;
use crate::ui::report::tune::explain::rank;

/// A list of one kind stops after this many, which keeps the Markdown within GitHub's limit for a comment.
const MAX_LISTED: usize = 20;
const MAX_ITEM_WIDTH: usize = 300;

/// A line of a file, with a path that starts from the current folder.
#[derive(Clone)]
pub struct FileLine {
    pub file: PathBuf,
    pub line: usize,
}

impl fmt::Display for FileLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.display(), self.line)
    }
}

pub struct TestReport<'a> {
    pub verdict: &'a Verdict,
    /// For each regression, where its tool is written in the source, if that is known.
    pub places: &'a [Option<FileLine>],
    pub looks: &'a [LookTotals],
    pub server: &'a Server,
    pub queries_file: String,
    /// Whether the baseline has just been moved, so that the changes no longer count against it.
    pub is_accepted: bool,
}

impl TestReport<'_> {
    pub fn page(&self) -> Page {
        let mut page = Page::of(self.headline());
        let placed: Vec<_> = self.verdict.regressions.iter().zip(self.places).collect();
        for of_a_kind in placed.chunk_by(|(a, _), (b, _)| a.kind == b.kind) {
            let items = of_a_kind
                .iter()
                .map(|(regression, place)| self.item(regression, place.as_ref()));
            page.section(of_a_kind[0].0.kind.title(), list(Role::Error, items));
        }
        if self.server.listing().is_none() {
            page.paragraph(last_output(self.server));
            return page;
        }

        if !self.verdict.new_warnings.is_empty() {
            let items = self.verdict.new_warnings.iter().map(|finding| {
                let subject = Line::of(Role::Name, finding.subject().unwrap_or_default());
                subject.text(format!(": {}", finding.message))
            });
            page.section("New warnings, which pass", list(Role::Warning, items));
        }
        if !self.verdict.harmless.is_empty() {
            page.section(
                "Harmless changes",
                list(Role::Dim, self.verdict.harmless.iter().map(harmless_item)),
            );
        }
        if !self.looks.is_empty() {
            page.section("Queries", looks_table(self.looks));
        }

        page.gap();
        page.note(format!(
            "The server's tools take {} tokens.",
            before_and_after(self.verdict.tokens)
        ));
        if self.looks.is_empty() {
            page.note("There are no queries, so a tool that gets hard to find would pass. See `toolscope queries`.");
        }
        page.paragraph(self.advice());
        page
    }

    pub fn headline(&self) -> Line {
        let Verdict { regressions, harmless, .. } = self.verdict;
        let name = &self.server.name;
        if self.is_accepted {
            let changes = counted(harmless.len(), "harmless change");
            let over_budget = regressions
                .iter()
                .filter(|regression| regression.kind == RegressionKind::OverBudget);
            let accepted = counted(regressions.len() - over_budget.count(), "regression");
            return Line::of(Role::Good, format!("✓ Moved the baseline of {name}"))
                .text(format!(", accepting {accepted} and {changes}."));
        }
        if !regressions.is_empty() {
            return Line::of(
                Role::Error,
                format!("✗ {} in {name}.", counted(regressions.len(), "regression")),
            );
        }
        let changes = match harmless.len() {
            0 => "Nothing has changed for the model.".to_owned(),
            count => format!("It has {}.", counted(count, "harmless change")),
        };
        Line::of(Role::Good, format!("✓ No regressions in {name}. ")).text(changes)
    }

    fn model_for(&self, way: Way) -> &str {
        let totals = self.looks.iter().find(|totals| totals.way == way.word());
        totals.map_or("", |totals| &totals.model)
    }

    fn advice(&self) -> Page {
        let is_over_budget = |regression: &Regression| regression.kind == RegressionKind::OverBudget;
        let regressions = &self.verdict.regressions;
        let mut page = Page::new();
        if !self.is_accepted && !regressions.iter().all(is_over_budget) {
            page.line("If this is meant, run `toolscope test --accept` and commit the baseline.");
        }
        if regressions.iter().any(is_over_budget) {
            page.line(
                "A new baseline does not move a budget: shorten the text, or raise the budget in toolscope.toml.",
            );
        }
        page
    }

    fn item(&self, regression: &Regression, place: Option<&FileLine>) -> Line {
        let mut line = Line::new();
        if let Some(place) = place {
            line = line.dim(format!("{place}: "));
        }
        line.with(Role::Name, &regression.subject)
            .text(": ")
            .text(self.message(regression))
    }

    /// What happened, in words that follow the name of the tool or the server.
    pub fn message(&self, regression: &Regression) -> String {
        let Some(lost) = &regression.lost_query else {
            return regression.message.clone();
        };
        let ways: Vec<String> = lost
            .ways
            .iter()
            .map(|(way, tool)| loss(*way, tool, self.model_for(*way)))
            .collect();
        let place = match lost.query.line {
            0 => String::new(),
            line => format!(" ({}:{line})", self.queries_file),
        };
        format!(
            "{} {}{place}: {}",
            regression.message,
            quoted(&lost.query),
            ways.join(", and ")
        )
    }
}

fn loss(way: Way, tool: &Pair<ExpectedTool>, model: &str) -> String {
    match (way, tool.new.miss) {
        (_, Some(MissCause::Elsewhere(reach))) => format!("for a {} it is now {reach}", way.word()),
        (Way::Search, Some(MissCause::NoSharedWord)) => "a search shares no word with it".to_owned(),
        (Way::Search, _) => format!(
            "its rank in a search on {model} goes from {} to {}",
            rank(tool.old.standing),
            rank(tool.new.standing)
        ),
        (Way::Filter, Some(MissCause::Cut)) => "it is cut from a filter's output".to_owned(),
        (Way::Filter, _) => "a filter does not match it".to_owned(),
    }
}

fn harmless_item(change: &ToolChange) -> Line {
    let what = match change.kind {
        ChangeKind::Added => "added".to_owned(),
        kind => {
            let detail = ChangeText::of(change).detail;
            let detail = if detail.is_empty() { "changed" } else { &detail };
            format!("{} {detail}", kind.subject())
        }
    };
    Line::of(Role::Name, &change.tool).text(format!(": {what}"))
}

fn list(role: Role, items: impl ExactSizeIterator<Item = Line>) -> Page {
    let left_out = items.len().saturating_sub(MAX_LISTED);
    let mut page = Page::new();
    for item in items.take(MAX_LISTED) {
        page.item(mark(role), item.clipped(MAX_ITEM_WIDTH));
    }
    if left_out > 0 {
        page.note(format!("and {} more, which --json lists", grouped(left_out)));
    }
    page
}
