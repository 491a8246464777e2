//! A history at one moment: its rows as written and as sent, and its findings.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexSet;
use serde_json::Value;

use super::item::kind::RowKind;
use super::judge::cause::MarkCause;
use super::judge::current_tools::CurrentTools;
use super::judge::destination::ConfiguredProvider;
use super::judge::finding::{FindingGroup, HistoryFinding};
use super::judge::marks::Marks;
use super::judge::severity::{Severity, SeverityCounts};
use super::play::{Play, RowId};
use super::read::line::ParsedLine;
use super::read::log::Log;
use super::read::log_builder::LogBuilder;
use super::read::note::Note;
use super::read::record::Position;
use super::read::session::{HistoryFormat, Session};
use super::read::written::item_of;
use super::rebuild::fate::Fate;
use super::rebuild::pairing::inserted_output;
use super::rebuild::rebuilt::Rebuilt;
use super::rebuild::sent::sent_item;
use super::refused::ReportedError;
use super::repair::{ReadLine, Repair, RepairScope};
use super::row::{HistoryRow, ItemSource, View};
use crate::engine::plan::Plan;
use crate::engine::release::Release;
use crate::engine::wire::WireName;

/// A history never changes, and is cheap to clone.
///
/// A `row` is a position in the history as written. A `place` is a position in one of its two views.
#[derive(Clone)]
pub struct History {
    /// The log of the file alone.
    written: Arc<Log>,
    /// The log of the file, followed by the items that were played.
    log: Arc<Log>,
    play: Arc<Play>,
    current: Arc<CurrentTools>,
    rebuilt: Arc<Rebuilt>,
    marks: Arc<Marks>,
    /// The same file as Codex may read it instead, if some of its switches were not measured.
    alternatives: Arc<[History]>,
}

impl History {
    pub fn empty(release: &'static Release) -> Self {
        Self::of_log(Log::new(release, HistoryFormat::Items))
    }

    /// The history of the lines so far, in a file that has more.
    pub fn so_far(builder: &LogBuilder) -> Self {
        Self::of_log(builder.log().clone())
    }

    /// The history of a file that ends after the lines so far, or in one more line that is unfinished.
    pub fn finished(builder: &LogBuilder, unfinished: Option<(Position, &ParsedLine)>) -> Self {
        Self::of_log(builder.finished_log(unfinished))
    }

    fn of_log(written: Log) -> Self {
        let current = Arc::new(CurrentTools::assumed(&written));
        Self::build(Arc::new(written), Arc::default(), current)
    }

    fn build(written: Arc<Log>, play: Arc<Play>, current: Arc<CurrentTools>) -> Self {
        let log = play.append_to(&written);
        let rebuilt = Arc::new(Rebuilt::of(&log, &play.removed_rows(&written)));
        let marks = Arc::new(Marks::of(&log, &rebuilt, &current));
        let alternatives = Arc::default();
        Self {
            written,
            log,
            play,
            current,
            rebuilt,
            marks,
            alternatives,
        }
    }

    pub fn with_alternatives(self, alternatives: Vec<Self>) -> Self {
        Self { alternatives: alternatives.into(), ..self }
    }

    /// The file's history with `play` on top, in place of any earlier play. This takes time in proportion to the rows.
    pub fn with_play(&self, play: &Play) -> Self {
        if *self.play == *play {
            return self.clone();
        }
        Self::build(self.written.clone(), Arc::new(play.clone()), self.current.clone())
    }

    /// The same history, with its calls checked against the plan's tools and its outputs cut for the plan's model.
    /// This takes time in proportion to the rows.
    pub fn with_plan(&self, plan: &Plan) -> Self {
        self.judged_against(CurrentTools::of(plan))
    }

    /// The same history, judged for a provider that has given this error. It comes after [`Self::with_plan`].
    pub fn with_error(&self, error: &ReportedError) -> Self {
        let mut current = CurrentTools::clone(&self.current);
        let destination = &mut current.destination;
        destination.enforced.clone_from(&error.rules);
        if destination.configured.is_none() {
            destination.configured = ConfiguredProvider::named_in(error, &self.log);
        }
        self.judged_against(current)
    }

    fn judged_against(&self, current: CurrentTools) -> Self {
        let marks = Arc::new(Marks::of(&self.log, &self.rebuilt, &current));
        let alternatives = self
            .alternatives
            .iter()
            .map(|other| other.judged_against(current.clone()))
            .collect();
        Self {
            current: current.into(),
            marks,
            alternatives,
            ..self.clone()
        }
    }

    /// Plans the repair of a history that has no play on it.
    pub fn plan_repair<E>(&self, scope: RepairScope, read_line: ReadLine<E>) -> Result<Repair<'_>, E> {
        Repair::plan(&self.log, &self.rebuilt, &self.marks, &self.current, scope, read_line)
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

    /// The number of the file's last line, if that is still being written.
    pub fn unfinished_line(&self) -> Option<usize> {
        self.log.unfinished_line
    }

    /// How many lines Codex skips, apart from those that have a row and a finding.
    pub fn unlisted_lines(&self) -> usize {
        self.log.unlisted_lines
    }

    pub fn len(&self, view: View) -> usize {
        match view {
            View::Written => self.log.records.len(),
            View::Sent => self.rebuilt.sent().len(),
        }
    }

    /// The row at a place of a view. The place must be less than [`Self::len`].
    pub fn row(&self, view: View, place: usize) -> HistoryRow<'_> {
        if view == View::Written {
            return self.written_row(place);
        }
        let item = self.rebuilt.sent()[place];
        let row = self.written_row(item.row());
        if item.is_inserted() {
            row.into_inserted_output()
        } else {
            row
        }
    }

    fn written_row(&self, row: usize) -> HistoryRow<'_> {
        let log = &self.log;
        let record = &log.records[row];
        let marks = &self.marks.list[self.marks.indices_at(row)];
        HistoryRow {
            index: row,
            line: log.line_of(row),
            file: log.ancestor_of(row),
            kind: record.kind,
            is_kept_by_compaction: record.is_kept_by_compaction,
            speaker: record.speaker,
            call_id: log.call_id(row),
            tool: record.tool().map(|tool| log.wire_name(tool)),
            preview: log.previews.get(row),
            fate: self.rebuilt.fate(row),
            related: self.rebuilt.related(row),
            severity: marks.iter().map(|mark| mark.cause.severity()).max(),
        }
    }

    pub fn rows(&self, view: View) -> impl Iterator<Item = HistoryRow<'_>> {
        (0..self.len(view)).map(move |place| self.row(view, place))
    }

    /// The place that a row has in a view, or would have if it were sent.
    pub fn place_of(&self, view: View, row: usize) -> usize {
        match view {
            View::Written => row,
            View::Sent => self.rebuilt.sent_before(row),
        }
    }

    /// How many rows have this fate.
    pub fn count(&self, fate: Fate) -> usize {
        // An inserted output has no row, but there is one for each unanswered call.
        let counted = if fate == Fate::Inserted { Fate::Unanswered } else { fate };
        self.rebuilt.fates().iter().filter(|&&fate| fate == counted).count()
    }

    pub fn finding_count(&self) -> usize {
        self.marks.list.len()
    }

    /// The finding with this number. Findings are numbered from 0, in the order of their rows.
    pub fn finding(&self, number: usize) -> HistoryFinding {
        let mark = self.marks.list[number];
        let mut finding = HistoryFinding::new(&self.log, &self.marks, mark);
        let offset = self.log.records[mark.row()].offset;
        finding.unsure = self
            .alternatives
            .iter()
            .any(|other| !other.has_finding(offset, mark.cause));
        finding
    }

    /// Whether the line at this offset has a finding of the same kind and severity as `cause`.
    fn has_finding(&self, offset: u64, cause: MarkCause) -> bool {
        let records = &self.log.records;
        let first = self
            .marks
            .list
            .partition_point(|mark| records[mark.row()].offset < offset);
        self.marks.list[first..]
            .iter()
            .take_while(|mark| records[mark.row()].offset == offset)
            .any(|mark| mark.cause.kind() == cause.kind() && mark.cause.severity() == cause.severity())
    }

    /// The alternatives that have other findings, or send another number of items.
    pub fn differing_alternatives(&self) -> impl Iterator<Item = &Self> {
        self.alternatives
            .iter()
            .filter(|other| other.len(View::Sent) != self.len(View::Sent) || !other.verdicts().eq(self.verdicts()))
    }

    /// The line, kind and severity of each finding.
    fn verdicts(&self) -> impl Iterator<Item = (Option<usize>, &'static str, Severity)> {
        let marks = self.marks.list.iter();
        marks.map(|mark| (self.log.line_of(mark.row()), mark.cause.kind(), mark.cause.severity()))
    }

    pub fn findings(&self) -> impl Iterator<Item = HistoryFinding> {
        (0..self.finding_count()).map(|number| self.finding(number))
    }

    /// The numbers of a row's findings. Even if the range is empty, its end is the number of the next finding.
    pub fn findings_at(&self, row: usize) -> Range<usize> {
        self.marks.indices_at(row)
    }

    pub fn tally(&self) -> SeverityCounts {
        SeverityCounts {
            is_unsure: self.differing_alternatives().next().is_some(),
            ..self.causes().map(MarkCause::severity).collect()
        }
    }

    pub fn finding_groups(&self) -> Vec<FindingGroup> {
        FindingGroup::all(&self.marks)
    }

    /// The narrowest scope of a repair that removes every error and warning that any repair does. It is `None` if there is none.
    pub fn repair_scope(&self) -> Option<RepairScope> {
        let faults = self.causes().filter(|cause| cause.severity() > Severity::Info);
        faults.filter_map(RepairScope::needed_for).reduce(RepairScope::and)
    }

    /// The scope in which a repair removes a finding, even without the error that has shown it to be one.
    pub fn repair_scope_for(&self, finding: &HistoryFinding) -> Option<RepairScope> {
        match finding.rule {
            Some(rule) => RepairScope::of_remedy(rule.remedy),
            None => {
                let marks = &self.marks.list[self.marks.indices_at(finding.row)];
                let mark = marks.iter().find(|mark| mark.cause.kind() == finding.kind)?;
                RepairScope::needed_for(mark.cause)
            }
        }
    }

    /// Whether Codex refuses to resume the thread under the config's provider.
    pub fn has_other_provider(&self) -> bool {
        self.causes().any(|cause| cause == MarkCause::OtherProvider)
    }

    /// Whether Codex refuses to read the file at all.
    pub fn is_refused(&self) -> bool {
        self.causes().any(|cause| matches!(cause, MarkCause::Refusal(_)))
    }

    fn causes(&self) -> impl Iterator<Item = MarkCause> {
        self.marks.list.iter().map(|mark| mark.cause)
    }

    /// The tools that searches have loaded and that the model still knows, just after a row.
    pub fn loaded_at(&self, row: usize) -> Vec<WireName> {
        let mut tools = IndexSet::new();
        for (declaring_row, tool) in self.log.declared_tools() {
            if declaring_row > row {
                break;
            }
            let is_search_output = self.log.records[declaring_row].kind == RowKind::SearchOutput;
            if is_search_output && self.is_in_history_at(declaring_row, row) {
                tools.insert(tool);
            }
        }
        tools.into_iter().map(|tool| self.log.wire_name(tool)).collect()
    }

    /// Whether an earlier row is still part of the history just after `row`.
    fn is_in_history_at(&self, earlier_row: usize, row: usize) -> bool {
        match self.rebuilt.fate(earlier_row) {
            Fate::Compacted | Fate::RolledBack => self
                .rebuilt
                .related(earlier_row)
                .is_some_and(|dropped_by| dropped_by > row),
            fate => fate.is_sent(),
        }
    }

    /// The tools that the model knows from searches in the next request.
    pub fn loaded(&self) -> Vec<WireName> {
        self.loaded_at(usize::MAX)
    }

    /// The tools that a search's output, or another list of specs, holds.
    pub fn tools_of(&self, row: usize) -> Vec<WireName> {
        let tools = self.log.notes_of(row).filter_map(Note::declared_tool);
        tools.map(|tool| self.log.wire_name(tool)).collect()
    }

    /// The rows of the call and the output of the search that a row belongs to, even if it is no longer sent.
    pub fn search_at(&self, row: usize) -> Option<(usize, Option<usize>)> {
        let partner = match self.rebuilt.fate(row) {
            Fate::Paired => self.rebuilt.related(row),
            _ => self.log.nearby_partner(row),
        };
        match self.log.records[row].kind {
            RowKind::SearchCall => Some((row, partner)),
            RowKind::SearchOutput => Some((partner?, Some(row))),
            _ => None,
        }
    }

    /// The name by which a [`Play`] knows a row.
    pub fn row_id(&self, row: usize) -> RowId {
        let rows_in_file = self.written.records.len();
        if row < rows_in_file {
            RowId::Written { row, offset: self.written.records[row].offset }
        } else {
            RowId::Played(row - rows_in_file)
        }
    }

    /// Where a row's line starts in the files, or the item itself if it was played.
    pub fn origin(&self, row: usize) -> ItemSource<'_> {
        match self.row_id(row) {
            RowId::Written { offset, .. } => ItemSource::Offset(offset),
            RowId::Played(index) => ItemSource::Played(&self.play.added[index]),
        }
    }

    /// A row's item as it was written, given the JSON at its [`Self::origin`].
    pub fn written_item<'a>(&self, row: usize, line: &'a Value) -> Cow<'a, Value> {
        item_of(line, self.log.index_in_compaction(row))
    }

    /// A row's item as Codex sends it, given the JSON at its [`Self::origin`].
    pub fn sent_item(&self, row: &HistoryRow, line: &Value) -> Value {
        if row.fate == Fate::Inserted {
            let call = self.written_item(row.index, line);
            return inserted_output(self.log.records[row.index].kind, &call);
        }
        sent_item(&self.log, &self.rebuilt, row.index, line, self.current.output_limits)
    }
}
