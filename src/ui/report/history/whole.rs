//! The whole report on a history. It may have millions of rows, so it is made one page at a time.

use std::ops::Range;

use super::findings::{group, status};
use super::rerun::rerun;
use super::rows::row;
use super::words::{loaded_tools, location, view_title};
use crate::engine::history::{Fate, FindingGroup, History, HistoryFormat, View};
use crate::engine::text::{counted, grouped, some_of};
use crate::io::rollout::SearchRerun;
use crate::ui::report::{Line, Page, Role, mark};

/// The number of rows on one page.
const PAGE_LENGTH: usize = 512;
const MAX_LISTED_LINES: usize = 10;

/// The fates that the summary counts, in its order.
const COUNTED_FATES: [Fate; 6] = [
    Fate::Inserted,
    Fate::Orphan,
    Fate::Compacted,
    Fate::RolledBack,
    Fate::Superseded,
    Fate::Removed,
];

/// What one page of the report shows.
enum Part<'a> {
    Headline,
    Title(&'static str),
    Rows(Range<usize>),
    LoadedTools,
    Rerun(&'a SearchRerun),
    Findings(FindingGroup),
    Summary,
}

/// The pages of the report, with rows that are at most `width` wide.
pub fn report(history: &History, view: View, reruns: &[SearchRerun], width: usize) -> impl Iterator<Item = Page> {
    let title = match history.format() {
        HistoryFormat::Request => "As it was sent",
        HistoryFormat::Rollout | HistoryFormat::Items => view_title(view),
    };
    let mut parts = vec![Part::Headline, Part::Title(title)];
    parts.extend(page_ranges(history.len(view)).map(Part::Rows));
    parts.push(Part::LoadedTools);
    parts.extend(reruns.iter().map(Part::Rerun));
    if history.finding_count() > 0 {
        parts.push(Part::Title("Findings"));
        parts.extend(history.finding_groups().into_iter().map(Part::Findings));
    }
    parts.push(Part::Summary);

    parts.into_iter().map(move |part| match part {
        Part::Headline => Page::of(headline(history)),
        Part::Title(title) => section(title, Page::new()),
        Part::Rows(places) => rows(history, view, places, width),
        Part::LoadedTools => section("Loaded by searches", Page::of(loaded_tools(history, usize::MAX))),
        Part::Rerun(search) => rerun_section(history, search),
        Part::Findings(same_cause) => group(history, &same_cause),
        Part::Summary => summary(history),
    })
}

fn page_ranges(count: usize) -> impl Iterator<Item = Range<usize>> {
    (0..count)
        .step_by(PAGE_LENGTH)
        .map(move |first| first..count.min(first + PAGE_LENGTH))
}

/// A page that follows another, and so starts with an empty line, which `Page::heading` would leave out.
fn section(title: &str, body: Page) -> Page {
    let mut page = Page::of("");
    page.line(Line::of(Role::Heading, title)).append_indented(body);
    page
}

fn headline(history: &History) -> Line {
    let format = match history.format() {
        HistoryFormat::Rollout => "Rollout",
        HistoryFormat::Items => "List of items",
        HistoryFormat::Request => "Request",
    };
    let session = history.session();

    let mut line = Line::of(Role::Heading, format);
    for fact in [&session.id, &session.model, &session.cwd].into_iter().flatten() {
        line = line.dim(" · ").text(fact);
    }
    line.dim(" · ")
        .text(format!("read as Codex {}", history.release().version))
}

fn rows(history: &History, view: View, places: Range<usize>, width: usize) -> Page {
    let mut page = Page::new();
    for place in places {
        page.code_line(row(history, view, place, width));

        // Codex inserts an output after a call that has none. It is not in the file, but is shown where it goes.
        let shown = history.row(view, place);
        if view == View::Written && shown.fate == Fate::Unanswered {
            let inserted_place = history.place_of(View::Sent, shown.index) + 1;
            page.code_line(row(history, View::Sent, inserted_place, width));
        }
    }
    page
}

fn rerun_section(history: &History, search: &SearchRerun) -> Page {
    let call = history.row(View::Written, search.row);
    let title = format!("The search on {}, run today", location(call.file, call.line));
    section(&title, rerun(search))
}

/// What Codex sends, drops and inserts, in numbers.
fn summary(history: &History) -> Page {
    let items = counted(history.len(View::Sent), "item");
    let mut line = if history.is_refused() {
        Line::from(format!("Codex refuses this file. Repaired, it sends {items}"))
    } else if history.has_other_provider() {
        Line::from(format!(
            "Codex refuses this thread. Under its own provider, it sends {items}"
        ))
    } else if history.session().continues {
        Line::from(format!("The request adds {items} to an earlier response"))
    } else if history.format() == HistoryFormat::Request {
        Line::from(format!("The request holds {items}"))
    } else {
        Line::from(format!("Codex sends {items}"))
    };
    for fate in COUNTED_FATES {
        let words = match history.count(fate) {
            0 => continue,
            count if fate == Fate::Orphan => counted(count, "orphan"),
            count => format!("{} {}", grouped(count), fate.name()),
        };
        line = line.dim(" · ").text(words);
    }

    let mut page = Page::of("");
    page.line(line.dim(" · ").then(status(history.tally())));
    if let Some(other) = history.differing_alternatives().next() {
        let items = counted(other.len(View::Sent), "item");
        let note = format!("How this Codex reads a history was not measured. It may instead send {items}, with ");
        page.item(mark(Role::Warning), Line::from(note).then(status(other.tally())));
    }
    if let Some(trace) = &history.session().trace
        && trace.requests > 1
    {
        let mut note = format!(
            "This is the request on line {} of a trace that has {}",
            trace.line,
            grouped(trace.requests)
        );
        if trace.other_failing_lines.is_empty() {
            note += ". No other has an error";
        } else {
            let lines: Vec<_> = trace.other_failing_lines.iter().map(usize::to_string).collect();
            note += &format!(
                ". Those on these lines have errors too: {}. `sed -n LINEp FILE | toolscope history -` shows one",
                some_of(&lines, MAX_LISTED_LINES)
            );
        }
        page.item(mark(Role::Dim), note);
    }
    if history.unlisted_lines() > 0 {
        let lines = counted(history.unlisted_lines(), "line");
        page.item(mark(Role::Warning), format!("Codex skips {lines} besides those listed"));
    }
    if let Some(number) = history.unfinished_line() {
        let note = format!("Line {number} is only half written, so it is left out");
        page.item(mark(Role::Dim), Line::of(Role::Dim, note));
    }
    page
}
