//! Builds a log from parsed lines, in the order of the files. The rules here are those that depend on earlier lines.

use std::mem;
use std::sync::Arc;

use super::compaction::Compaction;
use super::line::{Ordinal, ParsedLine};
use super::line_content::LineContent;
use super::log::{Log, LogFile, Turn, encode_call, encode_wire_name};
use super::note::Note;
use super::record::{Position, Record};
use super::session::{HistoryFormat, ResumeRefusal, Session, ToolUpdate};
use super::summary::ItemSummary;
use super::symbol::Interner;
use super::trace::TracePlace;
use crate::engine::history::item::kind::RowKind;
use crate::engine::history::refused::RuleId;
use crate::engine::release::Release;
use crate::engine::text;

/// After this many, the lines that Codex skips get no row and are only counted.
const MAX_SKIPPED_ROWS: usize = 10_000;
/// All previews together may take this much memory, and one more byte for every [`BYTES_READ_PER_PREVIEW_BYTE`].
/// Only a huge file of unusually short lines reaches that, and it gets shorter previews.
const BASE_PREVIEW_BYTES: u64 = 2 << 20;
const BYTES_READ_PER_PREVIEW_BYTE: u64 = 20;

pub struct LogBuilder {
    log: Log,
    calls: Interner,
    names: Interner,
    preview_bytes: u64,
    skipped_rows: usize,
    /// Whether the history is one JSON text, which Codex would never be asked to resume.
    is_document: bool,
    /// Whether the current file has had a line that is not blank.
    file_has_content: bool,
    /// Whether the current file has had its `session_meta`.
    file_has_header: bool,
    /// The last line that Codex can parse, if it has no ordinal.
    last_line_without_ordinal: Option<Position>,
    /// The ordinal of the current file's last line that has one.
    last_ordinal: Option<u64>,
    /// Whether the current file has repeated an ordinal. Only the first time matters.
    file_has_repeated: bool,
}

/// Where in its line an item is written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Placement {
    OwnLine,
    InCompaction,
}

impl LogBuilder {
    pub fn new(release: &'static Release, format: HistoryFormat) -> Self {
        Self::continuing(Log::new(release, format))
    }

    pub(super) fn for_document(release: &'static Release, format: HistoryFormat) -> Self {
        Self { is_document: true, ..Self::new(release, format) }
    }

    /// A builder that adds rows to the end of a log.
    pub(crate) fn continuing(log: Log) -> Self {
        Self {
            calls: Interner::new(&log.calls),
            names: Interner::new(&log.names),
            log,
            preview_bytes: 0,
            skipped_rows: 0,
            is_document: false,
            file_has_content: true,
            file_has_header: false,
            last_line_without_ordinal: None,
            last_ordinal: None,
            file_has_repeated: false,
        }
    }

    pub fn format(&self) -> HistoryFormat {
        self.log.format
    }

    /// Whether any line so far was an item, rather than a header or damage.
    pub fn has_items(&self) -> bool {
        self.log.records.iter().any(|record| record.kind.is_item())
    }

    /// The log of the lines so far.
    pub(crate) fn log(&self) -> &Log {
        &self.log
    }

    /// The log of a file that ends here, perhaps in an unfinished line. More lines can still be pushed afterwards.
    pub(crate) fn finished_log(&self, unfinished: Option<(Position, &ParsedLine)>) -> Log {
        let mut log = self.log.clone();
        let is_paginated = log.session.is_paginated;
        if is_paginated && let Some(position) = self.last_line_without_ordinal {
            push_refusal(&mut log, position, ResumeRefusal::NoOrdinal);
        }

        let Some((position, line)) = unfinished else {
            return log;
        };
        // Only a legacy file is refused for ending in the middle of a character.
        if !is_paginated {
            for &refusal in &line.refusals {
                push_refusal(&mut log, position, refusal);
            }
        }
        if matches!(line.content, LineContent::CutShort) {
            log.unfinished_line = Some(position.line as usize);
        }
        log
    }

    pub(super) fn session_mut(&mut self) -> &mut Session {
        Arc::make_mut(&mut self.log.session)
    }

    /// Records that the history is one request of a trace.
    pub fn set_trace(&mut self, place: TracePlace) {
        self.session_mut().trace = Some(place);
    }

    /// Starts the lines of a file. A fork's ancestors come before it, oldest first.
    pub fn begin_file(&mut self, name: &str) {
        let first_row = self.log.records.len();
        self.log
            .files
            .push(LogFile { name: name.into(), first_row, read_from: 0 });
        self.file_has_content = false;
        self.file_has_header = false;
        self.last_ordinal = None;
        self.file_has_repeated = false;
    }

    pub fn push(&mut self, position: Position, line: ParsedLine) {
        let ParsedLine { content, ordinal, mut refusals } = line;
        if refusals.contains(&ResumeRefusal::InvalidUtf8) && self.skips_invalid_utf8() {
            self.push_skipped(position, &ResumeRefusal::InvalidUtf8.to_string());
            return;
        }

        let is_blank = matches!(content, LineContent::Blank);
        let is_header = matches!(content, LineContent::Header(_));
        let is_first_line = !is_blank && !self.file_has_content;
        let is_late_header = is_header && !self.file_has_header && !is_first_line;
        if !is_blank {
            self.file_has_content = true;
        }

        let lacks_header = match self.log.format {
            HistoryFormat::Rollout => is_first_line && !is_header,
            // Only a `session_meta` further down shows that these lines were meant for Codex.
            HistoryFormat::Items | HistoryFormat::Request => is_late_header && !self.is_document,
        };
        if lacks_header {
            refusals.push(ResumeRefusal::NoHeader);
        }
        // A repair moves a late header to the top, where it is not the last line.
        if !is_late_header {
            // A header starts the count again.
            if is_header {
                self.last_ordinal = None;
            }
            self.track_ordinal(position, ordinal);
        }

        self.push_content(position, content, &mut refusals);
        for refusal in refusals {
            push_refusal(&mut self.log, position, refusal);
        }
    }

    fn skips_invalid_utf8(&self) -> bool {
        self.file_has_header && self.log.session.is_paginated && self.log.release.history.skips_invalid_paginated_lines
    }

    fn track_ordinal(&mut self, position: Position, ordinal: Ordinal) {
        match ordinal {
            Ordinal::Present(ordinal) => {
                self.last_line_without_ordinal = None;
                self.log.next_ordinal = ordinal.saturating_add(1);
                if let Some(last) = self.last_ordinal.replace(ordinal)
                    && ordinal <= last
                {
                    self.push_repeated_ordinal(position, ordinal, last);
                }
            }
            Ordinal::Missing => self.last_line_without_ordinal = Some(position),
            Ordinal::Unparsed => {}
        }
    }

    /// Gives the fault a row of its own, since its line may have none.
    fn push_repeated_ordinal(&mut self, position: Position, ordinal: u64, last: u64) {
        if self.file_has_repeated || !self.file_has_header || !self.log.session.is_paginated {
            return;
        }
        self.file_has_repeated = true;
        let mut summary = ItemSummary::new(RowKind::Ordinal, &format!("{ordinal} after {last}"));
        let message = format!("this line has the `ordinal` {ordinal}, and the one above it already has {last}");
        summary.notes.push(Note::Breaks(RuleId::REPEATED_ORDINAL, message));
        self.push_row(position, summary, Placement::OwnLine);
    }

    /// Adds what a line holds. The refusals that are left afterwards still need rows of their own.
    fn push_content(&mut self, position: Position, content: LineContent, refusals: &mut Vec<ResumeRefusal>) {
        match content {
            LineContent::Blank | LineContent::Irrelevant => {}
            LineContent::Header(_) if self.file_has_header => self.push_later_header(position, refusals),
            LineContent::Header(session) => self.push_first_header(position, *session, mem::take(refusals)),
            // The row of the refusal stands for the line.
            LineContent::CutShort | LineContent::Skipped(_) if !refusals.is_empty() => {}
            LineContent::CutShort => self.push_skipped(position, "its JSON is cut short"),
            LineContent::Skipped(reason) => self.push_skipped(position, &reason),
            LineContent::Row(summary) => self.push_row(position, summary, Placement::OwnLine),
            LineContent::Compaction(compaction) => self.push_compaction(position, compaction),
            LineContent::TurnStarted => self.start_turn(),
            LineContent::UserEvent => self.log.open_turn.has_user_event = true,
            LineContent::Model(model) => self.set_model(model),
            LineContent::Provider(id) => self.set_provider(id),
            LineContent::ToolUpdate(update) => self.update_tools(update),
        }
    }

    fn push_first_header(&mut self, position: Position, session: Session, refusals: Vec<ResumeRefusal>) {
        let version = session.cli_version.as_deref().unwrap_or("?");
        let folder = session.cwd.as_deref().unwrap_or("?");
        let mut summary = ItemSummary::new(RowKind::Header, &format!("Codex {version} in {folder}"));
        summary.notes.extend(refusals.into_iter().map(Note::Refusal));
        self.push_row(position, summary, Placement::OwnLine);

        let model = self.log.session.model.clone();
        *self.session_mut() = Session { model, ..session };
        self.file_has_header = true;
    }

    /// Codex ignores a later `session_meta`, except that a valid one hides the lines above it in a paginated file.
    fn push_later_header(&mut self, position: Position, refusals: &mut Vec<ResumeRefusal>) {
        let hides_lines_above = self.log.session.is_paginated && refusals.is_empty();
        refusals.retain(|refusal| *refusal == ResumeRefusal::InvalidUtf8);
        if !hides_lines_above {
            return;
        }
        if let Some(file) = self.log.files.last_mut() {
            file.read_from = self.log.records.len();
        }
        let summary = ItemSummary::new(RowKind::Header, "Codex reads this file only from here on");
        self.push_row(position, summary, Placement::OwnLine);
    }

    fn push_compaction(&mut self, position: Position, compaction: Compaction) {
        self.log.compactions.push(self.log.records.len() as u32);
        self.push_row(position, compaction.row, Placement::OwnLine);
        for item in compaction.kept {
            self.push_row(position, item, Placement::InCompaction);
        }
        if let Some(update) = compaction.tool_update {
            self.update_tools(update);
        }
    }

    fn start_turn(&mut self) {
        self.log.finished_turns.push(self.log.open_turn);
        self.log.open_turn = Turn {
            first_row: self.log.records.len() as u32,
            has_user_event: false,
        };
    }

    fn set_model(&mut self, model: String) {
        // Every turn names its model, and changing a session that a history shares would copy it.
        if self.log.session.model.as_ref() != Some(&model) {
            self.session_mut().model = Some(model);
        }
    }

    fn set_provider(&mut self, id: String) {
        if self.log.session.last_provider.as_ref() != Some(&id) {
            self.session_mut().last_provider = Some(id);
        }
    }

    fn update_tools(&mut self, update: ToolUpdate) {
        if update.thread == self.log.session.id {
            let session = self.session_mut();
            session.dynamic_tools = update.tools;
            session.has_updated_tools = true;
        }
    }

    fn push_skipped(&mut self, position: Position, reason: &str) {
        if self.skipped_rows == MAX_SKIPPED_ROWS {
            self.log.unlisted_lines += 1;
            return;
        }
        self.skipped_rows += 1;
        self.log.push_row(Record::new(position, RowKind::Unreadable), reason);
    }

    fn push_row(&mut self, position: Position, summary: ItemSummary, placement: Placement) {
        let mut record = Record::new(position, summary.kind);
        record.speaker = summary.speaker;
        record.is_run_by_server = summary.is_run_by_server;
        record.is_kept_by_compaction = placement == Placement::InCompaction;
        if let Some(family) = summary.kind.family()
            && let Some(call_id) = &summary.call_id
        {
            record.call = Some(self.calls.intern(&mut self.log.calls, &encode_call(family, call_id)));
        }
        let tool_or_size = match &summary.tool {
            Some(tool) => self.names.intern(&mut self.log.names, &encode_wire_name(tool)).index(),
            None => summary.size,
        };
        record.tool_or_size = tool_or_size.try_into().unwrap_or(u32::MAX);

        let preview = self.fit_preview(position, &summary.preview);
        self.log.push_row(record, preview);

        for note in summary.notes {
            let note = note.map_name(|name| self.names.intern(&mut self.log.names, &name));
            self.log.push_note(note);
        }
    }

    /// Cuts a preview to the memory that is left for previews, and counts it against that.
    fn fit_preview<'a>(&mut self, position: Position, preview: &'a str) -> &'a str {
        let allowed_bytes = BASE_PREVIEW_BYTES + position.offset / BYTES_READ_PER_PREVIEW_BYTE;
        let free_bytes = allowed_bytes.saturating_sub(self.preview_bytes);
        let preview = text::head(preview, free_bytes as usize);
        self.preview_bytes += preview.len() as u64;
        preview
    }
}

/// Gives a refusal a row of its own, since its line may have none.
fn push_refusal(log: &mut Log, position: Position, refusal: ResumeRefusal) {
    log.push_row(Record::new(position, RowKind::Unreadable), &refusal.to_string());
    log.push_note(Note::Refusal(refusal));
}
