//! Edits on their way into source code: the diff, the edits that have no clear place, and what a restart showed.

use crate::analysis::tune::rewrite::{CodePlace, Surprise, Uncertainty, Unplaced};
use crate::engine::input::{Server, ServerState};
use crate::engine::text::{counted, head, some_of, tail};
use crate::io::secrets::mask;
use crate::io::write::code::{Disproof, Proposal, TrialResult};
use crate::ui::report::mark::mark;
use crate::ui::report::page::{Line, Page, Role, Syntax};

/// Each candidate has a digit for its key.
const MAX_CANDIDATES: usize = 9;
const MAX_SURPRISES: usize = 5;
const MAX_STDERR_LINES: usize = 8;
/// How much of two texts is shown on each side of their first difference.
const CONTEXT_BYTES: usize = 40;

/// Where each edit goes, the diff, and then the edits that are left.
pub fn proposal(proposal: &Proposal) -> Page {
    let mut page = Page::new();
    for (target, place) in &proposal.places {
        page.item(Line::of(Role::Name, place.to_string()), target.to_string());
    }
    for change in &proposal.changes {
        page.gap().code(Syntax::Diff, &change.diff());
    }
    page.paragraph(left_out(proposal));
    page
}

/// The verdict of the restart, then what was written or why it was undone.
pub fn result(result: &TrialResult) -> Page {
    let mut page = Page::new();
    let Some(disproof) = &result.disproof else {
        let verdict = format!(
            "{}, and the restarted server lists the new text.",
            written(&result.proposal)
        );
        page.item(mark(Role::Good), verdict)
            .paragraph(proposal(&result.proposal));
        return page;
    };

    let files = files(&result.proposal);
    let verdict = if result.not_undone.is_empty() {
        format!("The write to {files} was undone: {}.", cause(disproof))
    } else {
        format!("The write to {files} could not be undone, though {}.", cause(disproof))
    };
    page.item(mark(Role::Error), Line::of(Role::Error, verdict));
    for problem in &result.not_undone {
        page.item(mark(Role::Error), problem.to_string());
    }
    page.append_indented(evidence(disproof));
    page.section("What was tried", proposal(&result.proposal));
    page
}

/// Such as `Wrote 2 edits into server.py`.
pub fn written(proposal: &Proposal) -> String {
    format!(
        "Wrote {} into {}",
        counted(proposal.edits.len(), "edit"),
        files(proposal)
    )
}

/// The places to look at for the edits that are left, in the order in which the page numbers them.
pub fn candidates(proposal: &Proposal) -> Vec<&CodePlace> {
    let mut places = Vec::new();
    for place in proposal.unplaced.iter().flat_map(|unplaced| &unplaced.candidates) {
        if places.len() < MAX_CANDIDATES && !places.contains(&place) {
            places.push(place);
        }
    }
    places
}

pub fn doubt(unplaced: &Unplaced) -> &'static str {
    match unplaced.doubt {
        Uncertainty::NotFound => {
            "no string or doc comment has its text. The code may build it, or git may ignore the file"
        }
        Uncertainty::NoOldText => "it is empty, so there is no text to look for",
        Uncertainty::SeveralPlaces => "its text is in several places",
        Uncertainty::Computed => "the edit changes a part that the code computes",
        Uncertainty::Unspellable => "this kind of string cannot hold the new text",
        Uncertainty::OtherServer => "it does not belong to the server of this project",
        Uncertainty::NotListed => "the server lists no such tool",
        Uncertainty::Outdated => "the server lists another text than the one that was edited",
    }
}

pub fn cause(disproof: &Disproof) -> String {
    match disproof {
        Disproof::Failed(server) => match &server.state {
            ServerState::Failed(reason) => format!("with it, {} {reason}", server.name),
            _ => format!("with it, {} gave no list", server.name),
        },
        Disproof::Surprises(_) => "after a restart, the server did not list what was intended".to_owned(),
        Disproof::Interrupted => "the server was stopped before it answered".to_owned(),
        Disproof::NotWritten(problem) => problem.to_string(),
    }
}

fn files(proposal: &Proposal) -> String {
    let names: Vec<String> = proposal
        .changes
        .iter()
        .map(|change| change.path.display().to_string())
        .collect();
    some_of(&names, 2)
}

fn left_out(proposal: &Proposal) -> Page {
    let numbered = candidates(proposal);
    let mut page = Page::new();
    for target in &proposal.already_made {
        page.item(
            mark(Role::Good),
            format!("Nothing to do for {target}: it has the new text already."),
        );
    }
    for unplaced in &proposal.unplaced {
        let text = format!("Not written: {}, because {}.", unplaced.target, doubt(unplaced));
        page.item(mark(Role::Warning), text);

        let mut list = Page::new();
        for place in unplaced.candidates.iter().take(MAX_CANDIDATES) {
            let label = match numbered.iter().position(|other| *other == place) {
                Some(position) => format!("[{}]", position + 1),
                None => "[ ]".to_owned(),
            };
            list.item(Line::of(Role::Accent, label), Line::of(Role::Name, place.to_string()));
        }
        if unplaced.candidates.len() > MAX_CANDIDATES {
            list.note(format!("and {} more", unplaced.candidates.len() - MAX_CANDIDATES));
        }
        page.append_indented(list);
    }
    page
}

fn evidence(disproof: &Disproof) -> Page {
    match disproof {
        Disproof::Failed(server) => last_lines_of_stderr(server),
        Disproof::Surprises(surprises) => {
            let mut page = Page::new();
            for each in surprises.iter().take(MAX_SURPRISES) {
                page.append(surprise(each));
            }
            if surprises.len() > MAX_SURPRISES {
                page.note(format!("and {} more", surprises.len() - MAX_SURPRISES));
            }
            page
        }
        Disproof::Interrupted | Disproof::NotWritten(_) => Page::new(),
    }
}

fn last_lines_of_stderr(server: &Server) -> Page {
    let first = server.stderr.len().saturating_sub(MAX_STDERR_LINES);
    let mut page = Page::new();
    page.code(Syntax::Plain, &server.stderr[first..].join("\n"));
    page
}

fn surprise(surprise: &Surprise) -> Page {
    match surprise {
        Surprise::Unchanged(target) => Page::of(format!(
            "It still lists {target} as it was. If it runs from built files or an installed copy, set `build` in \
             toolscope.toml."
        )),
        Surprise::Text { target, intended, listed } => {
            let same = intended.bytes().zip(listed.bytes()).take_while(|(a, b)| a == b).count();
            let mut page = Page::of(format!("It lists another text for {target}:"));
            page.indented(|page| {
                page.item(Line::of(Role::Dim, "intended"), excerpt(intended, same))
                    .item(Line::of(Role::Dim, "listed  "), excerpt(listed, same))
            });
            page
        }
        Surprise::Parameters(tool) => Page::of(format!("The parameters of {tool} changed too.")),
        Surprise::Missing(tool) => Page::of(format!("It does not list {tool}.")),
        Surprise::Unexpected(tool) => Page::of(format!("It also lists {tool}.")),
    }
}

/// The text around an offset, in quotes, so that a difference in white space shows.
fn excerpt(text: &str, offset: usize) -> String {
    let text = mask::text(text);
    let (earlier, later) = text.split_at(text.floor_char_boundary(offset));
    let dots = |part: &str| if part.len() > CONTEXT_BYTES { "…" } else { "" };
    let (start, end) = (tail(earlier, CONTEXT_BYTES), head(later, CONTEXT_BYTES));
    format!("\"{}{start}{end}{}\"", dots(earlier), dots(later))
}
