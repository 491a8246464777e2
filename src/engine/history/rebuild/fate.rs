//! What becomes of each row of a history.

/// What becomes of a row when Codex builds its next request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// An item that is neither a call nor an output.
    Sent,
    /// A call that has an output, or an output that has a call.
    Paired,
    /// A call without an output. Codex inserts one after it.
    Unanswered,
    /// A call or an output without a `call_id`, which Codex sends as it is.
    WithoutId,
    /// A call that the provider ran. It has no output.
    Hosted,
    /// The output of a search that the provider ran. Codex sends it although it has no call.
    ServerSearch,
    /// An output without a call. Codex drops it.
    Orphan,
    /// An output whose call is in the response that its request continues.
    Continued,
    /// A call or an output that a captured request holds without its partner.
    Unpaired,
    /// The output that Codex makes up for an unanswered call. It is not in the file.
    Inserted,
    /// An item that a compaction drops.
    Compacted,
    /// An item that a rollback drops.
    RolledBack,
    /// A row that the user took out while playing.
    Removed,
    /// A line that Codex does not read.
    Skipped,
    /// A line that Codex obeys but does not send: a header, a compaction or a rollback.
    Applied,
    /// A row that Codex reads, and that has no bearing on the request.
    Ignored,
    /// A row above a second `session_meta` in a paginated file.
    Superseded,
    /// A compaction that Codex does not start from, or an item that it keeps.
    PassedOver,
}

impl Fate {
    pub fn is_sent(self) -> bool {
        match self {
            Self::Sent
            | Self::Paired
            | Self::Unanswered
            | Self::WithoutId
            | Self::Hosted
            | Self::ServerSearch
            | Self::Continued
            | Self::Unpaired
            | Self::Inserted => true,
            Self::Orphan
            | Self::Compacted
            | Self::RolledBack
            | Self::Removed
            | Self::Skipped
            | Self::Applied
            | Self::Ignored
            | Self::Superseded
            | Self::PassedOver => false,
        }
    }

    /// A name of one or two words, which fits in a column.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sent => "sent",
            Self::Paired => "paired",
            Self::Unanswered => "no output",
            Self::WithoutId => "no id",
            Self::Hosted => "hosted",
            Self::ServerSearch => "server",
            Self::Orphan => "orphan",
            Self::Continued => "continued",
            Self::Unpaired => "unpaired",
            Self::Ignored => "not sent",
            Self::Inserted => "inserted",
            Self::Compacted => "compacted",
            Self::RolledBack => "rolled back",
            Self::Removed => "removed",
            Self::Skipped => "skipped",
            Self::Applied => "applied",
            Self::Superseded => "not read",
            Self::PassedOver => "passed over",
        }
    }

    /// Why a row has this fate, and what Codex does about it.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Sent => "Codex sends it",
            Self::Paired => "a call and an output share this id, so Codex sends both",
            Self::Unanswered => "no output has its id, so Codex inserts one",
            Self::WithoutId => "it has no call id, so Codex keeps it without pairing",
            Self::Hosted => "the provider ran it, so it has no output",
            Self::ServerSearch => "the provider ran this search, so Codex keeps it without a call",
            Self::Orphan => "no call has its id, so Codex drops it",
            Self::Continued => "its call is in the response that this request continues",
            Self::Unpaired => "the request was sent with it, and without its partner",
            Self::Ignored => "it has no bearing on the request",
            Self::Inserted => "Codex makes it up for a call without an output",
            Self::Compacted => "a later compaction drops it",
            Self::RolledBack => "a later rollback drops it",
            Self::Removed => "taken out here, while the file stays as it is",
            Self::Skipped => "Codex cannot read it",
            Self::Applied => "Codex obeys it, and does not send it",
            Self::Superseded => "Codex reads a paginated file only from its last session_meta on",
            Self::PassedOver => "its compaction was rolled back, so Codex does not start from it",
        }
    }
}
