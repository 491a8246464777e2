//! A history as it was written: one small record for each row, and never the items themselves.
//!
//! A log only grows, and a copy of one is cheap.

use std::sync::Arc;

use super::chunks::{Shared, Symbol, Texts};
use super::fault::ItemFault;
use super::kind::{CallFamily, RowKind};
use super::session::{HistoryFormat, ResumeRefusal, Session};
use super::speaker::Speaker;
use crate::engine::history::rebuild::pairing::PairingKey;
use crate::engine::release::Release;
use crate::engine::wire::WireName;

#[derive(Clone)]
pub struct Log {
    pub release: &'static Release,
    pub format: HistoryFormat,
    pub session: Arc<Session>,
    /// A fork's ancestors, oldest first, and then the file itself.
    pub files: Vec<File>,
    pub records: Shared<Record>,
    pub previews: Texts,
    /// What few rows have, in the order of the rows.
    pub notes: Shared<(u32, Note<Symbol>)>,
    /// The rows of the `compacted` lines.
    pub compactions: Shared<u32>,
    pub turns: Shared<Turn>,
    /// The turn that is still open.
    pub turn: Turn,
    /// Each distinct `call_id`, after a letter for its family.
    pub calls: Texts,
    pub names: Texts,
    /// Unreadable lines that have no row, because there are too many.
    pub unlisted: usize,
    /// The last line, if it is still being written.
    pub unfinished_line: Option<usize>,
    pub next_ordinal: u64,
}

#[derive(Clone)]
pub struct File {
    pub name: Arc<str>,
    pub first_row: usize,
    /// Codex reads a paginated file backwards, up to a `session_meta`. This is the row of the last one.
    pub read_from: usize,
}

#[derive(Clone, Copy)]
pub struct Record {
    /// Where its line starts, counting through all of the files.
    pub offset: u64,
    pub line: u32,
    pub call: Option<Symbol>,
    /// [`Self::tool`] or [`Self::size`]. No kind has both, and sharing keeps a record at 24 bytes.
    pub detail: u32,
    pub kind: RowKind,
    pub voice: Option<Speaker>,
    pub by_server: bool,
    /// One of the items that a `compacted` line keeps.
    pub is_member: bool,
}

/// Where a line starts. The offset counts through a fork's ancestors too; the number starts again in each file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub offset: u64,
    pub line: u32,
}

#[derive(Clone, Copy, Default)]
pub struct Turn {
    pub first_row: u32,
    pub has_user_event: bool,
}

/// A fact about a row. `T` is a text, or the symbol of one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Note<T> {
    Fault(ItemFault),
    /// The line makes Codex refuse the whole file.
    Refusal(ResumeRefusal),
    /// A `compacted` line with a `replacement_history`.
    Checkpoint {
        records_window: bool,
        has_resume_metadata: bool,
    },
    InputOrder(u32),
    /// A list of specs declares this namespace, or this tool.
    Namespace(T),
    Tool(T),
    Defers,
    OffersSearch,
    /// A script calls `tools.NAME`.
    ScriptCalls(T),
    ReadsAllTools,
    /// A script's output names this tool, as an entry of `ALL_TOOLS` does.
    Printed(T),
    /// An output says that Codex has no such tool.
    Unsupported,
    /// A script's output says that `tools.NAME` is not a function.
    Undefined(T),
    /// A script's output has lost its middle.
    Cut,
}

impl Position {
    /// That of an item which is in no file.
    pub const PLAYED: Self = Self { offset: 0, line: 0 };
}

impl<T> Note<T> {
    pub fn tool(self) -> Option<T> {
        if let Self::Tool(tool) = self { Some(tool) } else { None }
    }

    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Note<U> {
        match self {
            Self::Fault(fault) => Note::Fault(fault),
            Self::Refusal(refusal) => Note::Refusal(refusal),
            Self::Checkpoint { records_window, has_resume_metadata } => {
                Note::Checkpoint { records_window, has_resume_metadata }
            }
            Self::InputOrder(order) => Note::InputOrder(order),
            Self::Namespace(name) => Note::Namespace(convert(name)),
            Self::Tool(name) => Note::Tool(convert(name)),
            Self::Defers => Note::Defers,
            Self::OffersSearch => Note::OffersSearch,
            Self::ScriptCalls(name) => Note::ScriptCalls(convert(name)),
            Self::ReadsAllTools => Note::ReadsAllTools,
            Self::Printed(name) => Note::Printed(convert(name)),
            Self::Unsupported => Note::Unsupported,
            Self::Undefined(name) => Note::Undefined(convert(name)),
            Self::Cut => Note::Cut,
        }
    }
}

impl Record {
    pub fn new(at: Position, kind: RowKind) -> Self {
        let Position { offset, line } = at;
        Self {
            offset,
            line,
            call: None,
            detail: 0,
            kind,
            voice: None,
            by_server: false,
            is_member: false,
        }
    }

    pub(crate) fn link(&self) -> PairingKey {
        PairingKey {
            kind: self.kind,
            call: self.call.map(Symbol::index),
            by_server: self.by_server,
        }
    }

    /// The tool that a call names.
    pub fn tool(&self) -> Option<Symbol> {
        matches!(self.kind, RowKind::FunctionCall | RowKind::CustomCall).then(|| Symbol::at(self.detail as usize))
    }

    /// The tokens of a message's or an output's text, or the turns of a rollback.
    pub fn size(&self) -> usize {
        self.detail as usize
    }

    pub fn is_boundary(&self) -> bool {
        self.voice.is_some_and(Speaker::is_boundary)
    }
}

impl Log {
    pub fn new(release: &'static Release, format: HistoryFormat) -> Self {
        Self {
            release,
            format,
            session: Arc::default(),
            files: Vec::new(),
            records: Shared::default(),
            previews: Texts::default(),
            notes: Shared::default(),
            compactions: Shared::default(),
            turns: Shared::default(),
            turn: Turn::default(),
            calls: Texts::default(),
            names: Texts::default(),
            unlisted: 0,
            unfinished_line: None,
            next_ordinal: 0,
        }
    }

    pub fn notes_of(&self, row: usize) -> impl Iterator<Item = Note<Symbol>> {
        let first = self.notes.partition_point(|&(noted, _)| (noted as usize) < row);
        (first..self.notes.len())
            .map(|at| self.notes[at])
            .take_while(move |note| note.0 as usize == row)
            .map(|note| note.1)
    }

    pub fn all_notes(&self) -> impl Iterator<Item = (usize, Note<Symbol>)> {
        self.notes.iter().map(|&(row, note)| (row as usize, note))
    }

    pub fn line_of(&self, row: usize) -> Option<usize> {
        Some(self.records[row].line as usize).filter(|&line| line > 0)
    }

    pub fn call_id(&self, row: usize) -> Option<&str> {
        self.records[row].call.map(|call| &self.calls.get(call.index())[1..])
    }

    pub fn name(&self, symbol: Symbol) -> &str {
        self.names.get(symbol.index())
    }

    pub fn wire_name(&self, symbol: Symbol) -> WireName {
        let text = self.name(symbol);
        let (namespace, name) = text.split_once('\0').unwrap_or((text, ""));
        WireName::new(namespace, name)
    }

    /// Whether a later `session_meta` of its file hides the row. Damage there still makes Codex refuse the file.
    pub fn is_superseded(&self, row: usize) -> bool {
        let file = self.files[..self.files.partition_point(|file| file.first_row <= row)].last();
        file.is_some_and(|file| row < file.read_from)
            && !matches!(self.records[row].kind, RowKind::Header | RowKind::Unreadable)
    }

    /// The ancestor that holds the row, unless the file itself does.
    pub fn ancestor_of(&self, row: usize) -> Option<&str> {
        let next = self.files.partition_point(|file| file.first_row <= row);
        (next < self.files.len()).then(|| &*self.files[next - 1].name)
    }

    /// The row's place among the items that its `compacted` line keeps.
    pub fn member_index(&self, row: usize) -> Option<usize> {
        let after = self
            .compactions
            .partition_point(|&compaction| (compaction as usize) < row);
        self.records[row]
            .is_member
            .then(|| row - 1 - self.compactions[after - 1] as usize)
    }

    /// The other half of a call or an output, as written, if it is close by. Codex writes the two in one turn.
    pub fn other_half(&self, row: usize) -> Option<usize> {
        const NEAR: usize = 256;
        let Record { call, kind, .. } = self.records[row];
        let answers =
            |&other: &usize| self.records[other].call == call && self.records[other].kind.is_call() != kind.is_call();
        call?;
        if kind.is_call() {
            (row + 1..self.records.len()).take(NEAR).find(answers)
        } else {
            (0..row).rev().take(NEAR).find(answers)
        }
    }
}

/// A wire name as one text, which [`Log::wire_name`] splits again.
pub fn name_text(name: &WireName) -> String {
    format!("{}\0{}", name.namespace, name.name)
}

/// A `call_id` as the text that it shares with exactly the items that it pairs with.
pub fn call_text(family: CallFamily, call_id: &str) -> String {
    let letter = match family {
        CallFamily::Function => "f",
        CallFamily::Custom => "c",
        CallFamily::Search => "s",
    };
    [letter, call_id].concat()
}
