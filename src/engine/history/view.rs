//! A history at one moment: its rows as written and as sent, and its findings.

use std::sync::Arc;

use indexmap::IndexSet;
use serde_json::Value;

use super::judge::current_tools::CurrentTools;
use super::judge::finding::{HistoryFinding, Severity, SeverityCounts};
use super::judge::marks::{MarkCause, Marks};
use super::play::Play;
use super::read::kind::RowKind;
use super::read::log::{Log, Note};
use super::read::session::{HistoryFormat, Session};
use super::read::speaker::Speaker;
use super::rebuild::pairing::Fate;
use super::rebuild::replay::Rebuilt;
use crate::engine::plan::Plan;
use crate::engine::release::Release;
use crate::engine::wire::WireName;

/// Never changes, and is cheap to clone. A row's number is its place as written.
#[derive(Clone)]
pub struct History {
    /// The file alone, and the file with what was played.
    pub(super) written: Arc<Log>,
    pub(super) log: Arc<Log>,
    pub(super) play: Arc<Play>,
    pub(super) today: Arc<CurrentTools>,
    pub(super) outcome: Arc<Rebuilt>,
    pub(super) marks: Arc<Marks>,
}

/// The two ways to list a history.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    Written,
    Sent,
}

#[derive(Clone, Debug, PartialEq)]
pub struct HistoryRow<'a> {
    /// Its place as written. An inserted output has that of its call.
    pub index: usize,
    /// `None` if it was played or inserted.
    pub line: Option<usize>,
    /// The ancestor of a fork that the line is in.
    pub file: Option<&'a str>,
    pub kind: RowKind,
    /// Whether it is one of the items that the `compacted` line above keeps.
    pub is_kept_by_compaction: bool,
    pub voice: Option<Speaker>,
    pub call_id: Option<&'a str>,
    pub tool: Option<WireName>,
    /// Raw text from the file, on one line.
    pub preview: &'a str,
    pub fate: Fate,
    /// The row that it is paired with, or the compaction or rollback that drops it.
    pub related: Option<usize>,
    /// That of its worst finding.
    pub severity: Option<Severity>,
}

impl History {
    pub fn empty(release: &'static Release) -> Self {
        Self::new(Log::new(release, HistoryFormat::Items))
    }

    pub(super) fn new(written: Log) -> Self {
        let today = CurrentTools::assumed(&written).into();
        Self::build(written.into(), Arc::default(), today)
    }

    fn build(written: Arc<Log>, play: Arc<Play>, today: Arc<CurrentTools>) -> Self {
        let log = play.extend(&written);
        let outcome = Arc::new(Rebuilt::of(&log, &play.removed_rows(&written)));
        let marks = Marks::of(&log, &outcome, &today).into();
        Self { written, log, play, today, outcome, marks }
    }

    /// The file's history with `play` on top, in place of any earlier play. Takes time in proportion to the rows.
    pub fn with_play(&self, play: &Play) -> Self {
        if *self.play == *play {
            self.clone()
        } else {
            Self::build(self.written.clone(), play.clone().into(), self.today.clone())
        }
    }

    /// The same history, with its calls held against the plan's tools, and its outputs cut for the plan's model.
    /// Takes time in proportion to the rows.
    pub fn with_plan(&self, plan: &Plan) -> Self {
        let today = Arc::new(CurrentTools::of(plan));
        let marks = Marks::of(&self.log, &self.outcome, &today).into();
        Self { today, marks, ..self.clone() }
    }

    pub fn release(&self) -> &'static Release {
        self.log.release
    }

    pub fn format(&self) -> HistoryFormat {
        self.log.format
    }

    pub fn session(&self) -> &Session {
        &self.log.session
    }

    /// The last line of the file, if it is still being written.
    pub fn unfinished_line(&self) -> Option<usize> {
        self.log.unfinished_line
    }

    /// How many lines Codex skips beyond those that have a row and a finding.
    pub fn unlisted_lines(&self) -> usize {
        self.log.unlisted
    }

    pub fn len(&self, view: View) -> usize {
        match view {
            View::Written => self.log.records.len(),
            View::Sent => self.outcome.sent_count(),
        }
    }

    /// The row at a place below [`Self::len`].
    pub fn row(&self, view: View, place: usize) -> HistoryRow<'_> {
        let (index, is_inserted) = if view == View::Sent {
            self.outcome.sent(place)
        } else {
            (place, false)
        };
        let (log, record) = (&self.log, &self.log.records[index]);
        let row = HistoryRow {
            index,
            line: log.line_of(index),
            file: log.ancestor_of(index),
            kind: record.kind,
            is_kept_by_compaction: record.is_member,
            voice: record.voice,
            call_id: log.call_id(index),
            tool: record.tool().map(|tool| log.wire_name(tool)),
            preview: log.previews.get(index),
            fate: self.outcome.fates[index],
            related: self.outcome.related(index),
            severity: self.findings_at(index).map(|at| self.marks.list[at].1.severity()).max(),
        };
        if !is_inserted {
            return row;
        }
        let kind = record.kind.output();
        let preview = if kind == RowKind::SearchOutput {
            "0 tools"
        } else {
            "aborted"
        };
        HistoryRow {
            line: None,
            kind,
            tool: None,
            preview,
            fate: Fate::Inserted,
            related: Some(index),
            severity: None,
            ..row
        }
    }

    pub fn rows(&self, view: View) -> impl Iterator<Item = HistoryRow<'_>> {
        (0..self.len(view)).map(move |place| self.row(view, place))
    }

    /// Where a row is in a view, or would be if it were sent.
    pub fn place_of(&self, view: View, row: usize) -> usize {
        if view == View::Sent {
            self.outcome.sent_before(row)
        } else {
            row
        }
    }

    pub fn count(&self, fate: Fate) -> usize {
        let fate = if fate == Fate::Inserted { Fate::Unanswered } else { fate };
        self.outcome.fates.iter().filter(|&&other| other == fate).count()
    }

    pub fn finding_count(&self) -> usize {
        self.marks.list.len()
    }

    /// Findings are numbered in the order of their rows.
    pub fn finding(&self, number: usize) -> HistoryFinding {
        let (row, cause) = self.marks.list[number];
        HistoryFinding::new(&self.log, &self.marks, row as usize, cause)
    }

    pub fn findings(&self) -> impl Iterator<Item = HistoryFinding> {
        (0..self.finding_count()).map(|number| self.finding(number))
    }

    /// The numbers of a row's findings. The next finding is at the range's end, and the previous one before its start.
    pub fn findings_at(&self, row: usize) -> std::ops::Range<usize> {
        let before = |row: usize| self.marks.list.partition_point(|&(marked, _)| (marked as usize) < row);
        before(row)..before(row + 1)
    }

    pub fn tally(&self) -> SeverityCounts {
        let count = |severity| {
            self.marks
                .list
                .iter()
                .filter(|(_, cause)| cause.severity() == severity)
                .count()
        };
        SeverityCounts {
            errors: count(Severity::Error),
            warnings: count(Severity::Warning),
            notes: count(Severity::Info),
        }
    }

    /// Whether it has a fault that blocks a request and that a repair removes.
    pub fn is_repairable(&self) -> bool {
        self.marks
            .list
            .iter()
            .any(|&(_, cause)| cause.severity() == Severity::Error && cause != MarkCause::DefersWithoutSearch)
    }

    /// Whether Codex refuses to resume it at all.
    pub fn is_refused(&self) -> bool {
        self.marks
            .list
            .iter()
            .any(|(_, cause)| matches!(cause, MarkCause::Refusal(_)))
    }

    /// The tools that searches have loaded and that the model still knows, just after a row.
    pub fn loaded_at(&self, row: usize) -> Vec<WireName> {
        let is_there = |output: usize| match self.outcome.fates[output] {
            Fate::Compacted | Fate::RolledBack => self.outcome.related(output).is_some_and(|by| by > row),
            fate => fate.is_sent(),
        };
        let notes = self.log.all_notes().take_while(|&(output, _)| output <= row);
        let loads =
            notes.filter(|&(output, _)| self.log.records[output].kind == RowKind::SearchOutput && is_there(output));
        let tools: IndexSet<_> = loads.filter_map(|(_, note)| note.tool()).collect();
        tools.into_iter().map(|tool| self.log.wire_name(tool)).collect()
    }

    /// The tools that the model knows from searches in the next request.
    pub fn loaded(&self) -> Vec<WireName> {
        self.loaded_at(usize::MAX)
    }

    /// The tools that a search's output, or another list of specs, holds.
    pub fn tools_of(&self, row: usize) -> Vec<WireName> {
        self.log
            .notes_of(row)
            .filter_map(Note::tool)
            .map(|tool| self.log.wire_name(tool))
            .collect()
    }

    /// The rows of the call and the output of the search that a row is part of, even one that is no longer sent.
    pub fn search_at(&self, row: usize) -> Option<(usize, Option<usize>)> {
        let paired = self
            .outcome
            .related(row)
            .filter(|_| self.outcome.fates[row] == Fate::Paired);
        let other = paired.or_else(|| self.log.other_half(row));
        match self.log.records[row].kind {
            RowKind::SearchCall => Some((row, other)),
            RowKind::SearchOutput => Some((other?, Some(row))),
            _ => None,
        }
    }

    /// Where a row's line starts in the files, or the item itself if it was played.
    pub fn origin(&self, row: usize) -> ItemSource<'_> {
        match row.checked_sub(self.written.records.len()) {
            Some(played) => ItemSource::Played(&self.play.added[played]),
            None => ItemSource::Offset(self.log.records[row].offset),
        }
    }
}

pub enum ItemSource<'a> {
    Offset(u64),
    Played(&'a Value),
}
