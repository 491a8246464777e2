//! The fold that turns lines and their offsets into a log.

use std::sync::Arc;

use super::chunks::Interner;
use super::entry::ItemSummary;
use super::kind::RowKind;
use super::line::{LineContent, ParsedLine, ToolUpdate};
use super::log::{File, Log, Note, Position, Record, Turn, call_text, name_text};
use super::session::{HistoryFormat, ResumeRefusal, Session};
use crate::engine::history::view::History;
use crate::engine::release::Release;
use crate::engine::text;

/// Past this many, lines that Codex skips are only counted.
const MAX_SKIPPED: usize = 10_000;
/// Previews take at most this much, and one byte for every [`BYTES_PER_PREVIEW_BYTE`] read. Only a huge file of
/// unusually short lines reaches that, and gets shorter previews.
const FREE_PREVIEW_BYTES: u64 = 2 << 20;
const BYTES_PER_PREVIEW_BYTE: u64 = 20;

pub struct LogBuilder {
    pub(crate) log: Log,
    /// One JSON text, which Codex would never be given.
    pub(crate) is_document: bool,
    calls: Interner,
    names: Interner,
    preview_bytes: u64,
    skipped: usize,
    /// Whether the current file has had a line that is not blank, and its `session_meta`.
    has_begun: bool,
    has_header: bool,
    /// The last line that Codex can read, if it has no ordinal.
    unnumbered: Option<Position>,
}

impl LogBuilder {
    pub fn new(release: &'static Release, format: HistoryFormat) -> Self {
        Self::resume(Log::new(release, format))
    }

    pub(crate) fn resume(log: Log) -> Self {
        let (calls, names) = (Interner::of(&log.calls), Interner::of(&log.names));
        Self {
            log,
            calls,
            names,
            preview_bytes: 0,
            skipped: 0,
            is_document: false,
            has_begun: true,
            has_header: false,
            unnumbered: None,
        }
    }

    /// Starts the lines of a file. A fork's ancestors come before it, oldest first.
    pub fn begin_file(&mut self, name: &str) {
        self.log.files.push(File {
            name: name.into(),
            first_row: self.log.records.len(),
            read_from: 0,
        });
        (self.has_begun, self.has_header) = (false, false);
    }

    pub fn push(&mut self, at: Position, line: ParsedLine) {
        let ParsedLine { content, ordinal, mut refusals } = line;
        let forgives =
            self.has_header && self.log.session.is_paginated && self.log.release.history.skips_invalid_paginated_lines;
        if forgives && refusals.contains(&ResumeRefusal::InvalidUtf8) {
            return self.skip(at, &ResumeRefusal::InvalidUtf8.to_string());
        }
        let is_header = matches!(content, LineContent::Header(_));
        let supersedes = is_header && self.has_header && self.log.session.is_paginated && refusals.is_empty();
        if is_header && self.has_header {
            refusals.retain(|refusal| *refusal == ResumeRefusal::InvalidUtf8);
        }
        let is_first = !matches!(content, LineContent::Blank) && !std::mem::replace(&mut self.has_begun, true);
        let lacks_header = match self.log.format {
            HistoryFormat::Rollout => is_first && !is_header,
            // Only a `session_meta` further down shows that these lines were meant for Codex.
            _ => is_header && !self.has_header && !is_first && !self.is_document,
        };
        refusals.extend(lacks_header.then_some(ResumeRefusal::NoHeader));
        // A header that comes late is judged as it would be once it is moved to the top.
        if let Some(ordinal) = ordinal.filter(|_| !is_header || self.has_header || is_first) {
            self.unnumbered = ordinal.is_none().then_some(at);
            self.log.next_ordinal = ordinal.map_or(self.log.next_ordinal, |ordinal| ordinal.saturating_add(1));
        }
        match content {
            LineContent::Header(session) if !self.has_header => self.begin_session(at, *session, &mut refusals),
            LineContent::Header(_) if supersedes => {
                let row = self.log.records.len();
                self.log
                    .files
                    .last_mut()
                    .into_iter()
                    .for_each(|file| file.read_from = row);
                self.add(
                    at,
                    ItemSummary::new(RowKind::Header, "Codex reads this file only from here on"),
                    false,
                );
            }
            LineContent::Blank | LineContent::Nothing | LineContent::Header(_) => {}
            LineContent::CutShort | LineContent::Skipped(_) if !refusals.is_empty() => {}
            LineContent::CutShort => self.skip(at, "its JSON is cut short"),
            LineContent::Skipped(reason) => self.skip(at, &reason),
            LineContent::Row(entry) => self.add(at, entry, false),
            LineContent::Compacted { entry, kept, tools } => {
                self.log.compactions.push(self.log.records.len() as u32);
                self.add(at, entry, false);
                kept.into_iter().for_each(|entry| self.add(at, entry, true));
                tools.into_iter().for_each(|update| self.update_tools(update));
            }
            LineContent::TurnStarted => {
                let next = Turn {
                    first_row: self.log.records.len() as u32,
                    has_user_event: false,
                };
                self.log.turns.push(std::mem::replace(&mut self.log.turn, next));
            }
            LineContent::UserSpoke => self.log.turn.has_user_event = true,
            LineContent::Model(model) if self.log.session.model.as_ref() == Some(&model) => {}
            LineContent::Model(model) => self.session().model = Some(model),
            LineContent::Tools(update) => self.update_tools(update),
        }
        refusals
            .into_iter()
            .for_each(|refusal| refuse(&mut self.log, at, refusal));
    }

    pub fn format(&self) -> HistoryFormat {
        self.log.format
    }

    /// Whether any line so far was more than a header or damage.
    pub fn has_items(&self) -> bool {
        self.log.records.iter().any(|record| record.kind.is_item())
    }

    /// The history of the lines so far, of a file that has more.
    pub fn so_far(&self) -> History {
        History::new(self.log.clone())
    }

    /// The history of a file that ends here, perhaps in an unfinished line.
    pub fn finish(&self, unfinished: Option<(Position, &ParsedLine)>) -> History {
        let mut log = self.log.clone();
        if let Some(at) = self.unnumbered.filter(|_| log.session.is_paginated) {
            refuse(&mut log, at, ResumeRefusal::NoOrdinal);
        }
        if let Some((at, line)) = unfinished {
            // Only a legacy file is refused for ending in the middle of a character.
            if !log.session.is_paginated {
                line.refusals.iter().for_each(|&refusal| refuse(&mut log, at, refusal));
            }
            log.unfinished_line = matches!(line.content, LineContent::CutShort).then_some(at.line as usize);
        }
        History::new(log)
    }

    pub(crate) fn session(&mut self) -> &mut Session {
        Arc::make_mut(&mut self.log.session)
    }

    fn begin_session(&mut self, at: Position, session: Session, refusals: &mut Vec<ResumeRefusal>) {
        let known = |text: &Option<String>| text.clone().unwrap_or_else(|| "?".into());
        let mut entry = ItemSummary::new(
            RowKind::Header,
            &format!("Codex {} in {}", known(&session.cli_version), known(&session.cwd)),
        );
        entry.notes.extend(refusals.drain(..).map(Note::Refusal));
        self.add(at, entry, false);
        *self.session() = Session { model: self.log.session.model.clone(), ..session };
        self.has_header = true;
    }

    fn update_tools(&mut self, update: ToolUpdate) {
        if update.thread == self.log.session.id {
            self.session().dynamic_tools = update.tools;
        }
    }

    fn skip(&mut self, at: Position, reason: &str) {
        self.skipped += 1;
        if self.skipped > MAX_SKIPPED {
            self.log.unlisted += 1;
        } else {
            self.log.records.push(Record::new(at, RowKind::Unreadable));
            self.log.previews.push(reason);
        }
    }

    fn add(&mut self, at: Position, entry: ItemSummary, is_member: bool) {
        let log = &mut self.log;
        let row = log.records.len() as u32;
        let call = entry
            .kind
            .family()
            .zip(entry.call_id)
            .map(|(family, id)| call_text(family, &id));
        let tool = entry
            .tool
            .map(|tool| self.names.intern(&mut log.names, &name_text(&tool)).index());
        log.records.push(Record {
            call: call.map(|call| self.calls.intern(&mut log.calls, &call)),
            detail: tool.unwrap_or(entry.size).try_into().unwrap_or(u32::MAX),
            voice: entry.voice,
            by_server: entry.by_server,
            is_member,
            ..Record::new(at, entry.kind)
        });
        let room = (FREE_PREVIEW_BYTES + at.offset / BYTES_PER_PREVIEW_BYTE).saturating_sub(self.preview_bytes);
        let preview = text::head(&entry.preview, room as usize);
        self.preview_bytes += preview.len() as u64;
        log.previews.push(preview);
        for note in entry.notes {
            log.notes
                .push((row, note.map(|name| self.names.intern(&mut log.names, &name))));
        }
    }
}

/// Gives a refusal a row of its own, since its line may have none.
fn refuse(log: &mut Log, at: Position, refusal: ResumeRefusal) {
    log.notes.push((log.records.len() as u32, Note::Refusal(refusal)));
    log.records.push(Record::new(at, RowKind::Unreadable));
    log.previews.push(&refusal.to_string());
}
