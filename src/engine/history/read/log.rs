//! A history as it was written: one small record for each row, and never the items themselves.
//!
//! A log only grows, and a copy of one is cheap.

use std::sync::Arc;

use super::chunks::{ChunkedList, TextList};
use super::note::{Checkpoint, Note};
use super::record::Record;
use super::session::{HistoryFormat, Session};
use super::symbol::Symbol;
use crate::engine::history::item::kind::{CallFamily, RowKind};
use crate::engine::release::Release;
use crate::engine::wire::WireName;

/// How many rows apart a call and its output may be for [`Log::nearby_partner`] to find them.
const MAX_PARTNER_DISTANCE: usize = 256;

#[derive(Clone)]
pub struct Log {
    pub release: &'static Release,
    pub format: HistoryFormat,
    pub session: Arc<Session>,
    /// A fork's ancestors, oldest first, and then the file itself.
    pub files: Vec<LogFile>,
    pub records: ChunkedList<Record>,
    /// The start of each row's text.
    pub previews: TextList,
    /// The notes are in the order of their rows.
    notes: ChunkedList<RowNote>,
    /// The rows of the `compacted` lines.
    pub compactions: ChunkedList<u32>,
    pub finished_turns: ChunkedList<Turn>,
    pub open_turn: Turn,
    /// Each distinct `call_id`, in the form that [`encode_call`] gives it.
    pub calls: TextList,
    /// The names of tools and namespaces, and the messages of breaches. A wire name has the form that [`encode_wire_name`] gives it.
    pub names: TextList,
    /// The number of unreadable lines that have no row, because there are too many.
    pub unlisted_lines: usize,
    /// The number of the last line, if it is still being written.
    pub unfinished_line: Option<usize>,
    /// The `ordinal` that another line would get.
    pub next_ordinal: u64,
}

#[derive(Clone)]
pub struct LogFile {
    pub name: Arc<str>,
    pub first_row: usize,
    /// The row of the file's last `session_meta` if it has several, or else 0. Codex reads a paginated file backwards,
    /// and stops there.
    pub read_from: usize,
}

/// The rows from one `task_started` event to the next.
#[derive(Clone, Copy, Default)]
pub struct Turn {
    pub first_row: u32,
    /// Whether the turn has a `user_message` event.
    pub has_user_event: bool,
}

#[derive(Clone, Copy)]
struct RowNote {
    row: u32,
    note: Note<Symbol>,
}

impl Log {
    pub fn new(release: &'static Release, format: HistoryFormat) -> Self {
        Self {
            release,
            format,
            session: Arc::default(),
            files: Vec::new(),
            records: ChunkedList::default(),
            previews: TextList::default(),
            notes: ChunkedList::default(),
            compactions: ChunkedList::default(),
            finished_turns: ChunkedList::default(),
            open_turn: Turn::default(),
            calls: TextList::default(),
            names: TextList::default(),
            unlisted_lines: 0,
            unfinished_line: None,
            next_ordinal: 0,
        }
    }

    pub fn push_row(&mut self, record: Record, preview: &str) {
        self.records.push(record);
        self.previews.push(preview);
    }

    /// Adds a note to the row that was pushed last.
    pub fn push_note(&mut self, note: Note<Symbol>) {
        let row = self.records.len() as u32 - 1;
        self.notes.push(RowNote { row, note });
    }

    pub fn notes_of(&self, row: usize) -> impl Iterator<Item = Note<Symbol>> {
        let first = self.notes.partition_point(|entry| (entry.row as usize) < row);
        (first..self.notes.len())
            .map(|index| self.notes[index])
            .take_while(move |entry| entry.row as usize == row)
            .map(|entry| entry.note)
    }

    /// Every note with its row, in the order of the rows.
    pub fn all_notes(&self) -> impl Iterator<Item = (usize, Note<Symbol>)> {
        self.notes.iter().map(|entry| (entry.row as usize, entry.note))
    }

    /// Every tool that a list of specs declares, with its row, in the order of the rows.
    pub fn declared_tools(&self) -> impl Iterator<Item = (usize, Symbol)> {
        self.all_notes()
            .filter_map(|(row, note)| Some((row, note.declared_tool()?)))
    }

    pub fn checkpoint(&self, row: usize) -> Option<Checkpoint> {
        self.notes_of(row).find_map(|note| match note {
            Note::Checkpoint(checkpoint) => Some(checkpoint),
            _ => None,
        })
    }

    pub fn input_order(&self, row: usize) -> Option<u32> {
        self.notes_of(row).find_map(|note| match note {
            Note::InputOrder(order) => Some(order),
            _ => None,
        })
    }

    /// The number of a row's line. A row that was played has none.
    pub fn line_of(&self, row: usize) -> Option<usize> {
        match self.records[row].line {
            0 => None,
            line => Some(line as usize),
        }
    }

    pub fn call_id(&self, row: usize) -> Option<&str> {
        let call = self.records[row].call?;
        Some(decode_call_id(self.calls.get(call.index())))
    }

    pub fn name(&self, symbol: Symbol) -> &str {
        self.names.get(symbol.index())
    }

    pub fn wire_name(&self, symbol: Symbol) -> WireName {
        decode_wire_name(self.name(symbol))
    }

    /// The index in [`Self::files`] of the file that holds a row.
    fn file_index(&self, row: usize) -> Option<usize> {
        self.files.partition_point(|file| file.first_row <= row).checked_sub(1)
    }

    /// Whether a later `session_meta` of its file hides the row.
    pub fn is_superseded(&self, row: usize) -> bool {
        // Damage in the hidden part still makes Codex refuse the file.
        if matches!(self.records[row].kind, RowKind::Header | RowKind::Unreadable) {
            return false;
        }
        self.file_index(row)
            .is_some_and(|index| row < self.files[index].read_from)
    }

    /// The row of the first `session_meta` from the start of a file on.
    pub fn header_of(&self, file: &LogFile) -> Option<usize> {
        (file.first_row..self.records.len()).find(|&row| self.records[row].kind == RowKind::Header)
    }

    /// The row of the `session_meta` of the history's own file.
    pub fn own_header(&self) -> Option<usize> {
        self.header_of(self.files.last()?)
    }

    /// The number of a row's item in the `input` of a captured request.
    pub fn index_in_request(&self, row: usize) -> Option<usize> {
        if self.format != HistoryFormat::Request {
            return None;
        }
        row.checked_sub(usize::from(self.records[0].kind == RowKind::Tools))
    }

    /// The name of the ancestor that holds the row, or `None` if the file itself holds it.
    pub fn ancestor_of(&self, row: usize) -> Option<&str> {
        let index = self.file_index(row)?;
        let is_ancestor = index + 1 < self.files.len();
        if is_ancestor {
            Some(&self.files[index].name)
        } else {
            None
        }
    }

    /// The row's index in the `replacement_history` of its line, if it is one of those items.
    pub fn index_in_compaction(&self, row: usize) -> Option<usize> {
        if !self.records[row].is_kept_by_compaction {
            return None;
        }
        let compactions_above = self
            .compactions
            .partition_point(|&compaction| (compaction as usize) < row);
        let first_kept_row = self.compactions[compactions_above - 1] as usize + 1;
        Some(row - first_kept_row)
    }

    /// The output written soon after a call, or the call written shortly before an output, whether or not it is sent.
    /// Codex writes the two in one turn, so they are never far apart.
    pub fn nearby_partner(&self, row: usize) -> Option<usize> {
        let record = &self.records[row];
        let call = record.call?;
        let is_partner = |&other_row: &usize| {
            let other = &self.records[other_row];
            other.call == Some(call) && other.kind.is_call() != record.kind.is_call()
        };
        if record.kind.is_call() {
            (row + 1..self.records.len())
                .take(MAX_PARTNER_DISTANCE)
                .find(is_partner)
        } else {
            (0..row).rev().take(MAX_PARTNER_DISTANCE).find(is_partner)
        }
    }
}

/// A wire name as one text.
pub fn encode_wire_name(name: &WireName) -> String {
    format!("{}\0{}", name.namespace, name.name)
}

fn decode_wire_name(text: &str) -> WireName {
    let (namespace, name) = text.split_once('\0').unwrap_or((text, ""));
    WireName::new(namespace, name)
}

/// A `call_id` after a letter for its family. Two items can pair exactly if this text is the same for both.
pub fn encode_call(family: CallFamily, call_id: &str) -> String {
    let letter = match family {
        CallFamily::Function => "f",
        CallFamily::Custom => "c",
        CallFamily::Search => "s",
    };
    [letter, call_id].concat()
}

fn decode_call_id(text: &str) -> &str {
    &text[1..]
}
