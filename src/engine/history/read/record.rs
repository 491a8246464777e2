//! What a log keeps of every row. A large rollout has millions of rows, so a record is held to 24 bytes.

use super::symbol::Symbol;
use crate::engine::history::item::kind::RowKind;
use crate::engine::history::item::speaker::Speaker;

/// Where a line starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    /// The offset in bytes, which counts through a fork's ancestors too.
    pub offset: u64,
    /// The line's number, which starts at 1 in each file.
    pub line: u32,
}

impl Position {
    /// The position of an item that was played, and so is in no file.
    pub const PLAYED: Self = Self { offset: 0, line: 0 };
}

#[derive(Clone, Copy)]
pub struct Record {
    /// The two halves of the line's [`Position`], which as one field would need padding.
    pub offset: u64,
    pub line: u32,
    /// The family and `call_id` of a call or an output.
    pub call: Option<Symbol>,
    /// The value behind [`Self::tool`] or [`Self::size`]. No kind of row has both.
    pub tool_or_size: u32,
    pub kind: RowKind,
    pub speaker: Option<Speaker>,
    /// Whether the item's `execution` is `server`.
    pub is_run_by_server: bool,
    /// Whether this is one of the items in the `replacement_history` of the `compacted` line above it.
    pub is_kept_by_compaction: bool,
}

const _: () = assert!(size_of::<Record>() == 24);

impl Record {
    pub fn new(position: Position, kind: RowKind) -> Self {
        Self {
            offset: position.offset,
            line: position.line,
            call: None,
            tool_or_size: 0,
            kind,
            speaker: None,
            is_run_by_server: false,
            is_kept_by_compaction: false,
        }
    }

    /// The tool that a call names.
    pub fn tool(&self) -> Option<Symbol> {
        if self.kind.is_named_call() {
            Some(Symbol::from_index(self.tool_or_size as usize))
        } else {
            None
        }
    }

    /// The tokens in the text of a message or an output, or the number of turns that a rollback undoes.
    pub fn size(&self) -> usize {
        self.tool_or_size as usize
    }

    pub fn starts_turn(&self) -> bool {
        self.speaker.is_some_and(Speaker::starts_turn)
    }
}
