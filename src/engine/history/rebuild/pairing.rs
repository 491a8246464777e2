//! Pairing calls with outputs, as Codex does before every request.

use indexmap::IndexSet;
use serde_json::{Value, json};
use uuid::{Uuid, uuid};

use crate::engine::history::read::item;
use crate::engine::history::read::kind::RowKind;
use crate::engine::release::Release;

/// Codex derives the id of an inserted output from its call's, in this namespace.
const INSERTED_IDS: Uuid = uuid!("90d38d3e-6a5b-4d52-bfe2-2f1e634bfac4");

/// What becomes of a row when Codex builds its next request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// Neither a call nor an output.
    Sent,
    Paired,
    /// A call without an output. Codex inserts one after it.
    Unanswered,
    /// A call or an output without a `call_id`, sent as it is.
    WithoutId,
    /// A call that the provider ran. It has no output.
    Hosted,
    /// The output of a search that the provider ran, sent although it has no call.
    ServerSearch,
    /// An output without a call. Codex drops it.
    Orphan,
    /// An output whose call is in the response that its request continues.
    Continued,
    /// Not in the file: the output that Codex makes up for an unanswered call.
    Inserted,
    /// Dropped by a compaction.
    Compacted,
    RolledBack,
    /// Taken out while playing.
    Removed,
    /// A line that Codex does not read.
    Skipped,
    /// Not an item, but obeyed: a header, a compaction or a rollback.
    Applied,
    /// Above a second `session_meta` in a paginated file.
    Superseded,
    /// A compaction that Codex does not start from, or an item that it keeps.
    PassedOver,
}

impl Fate {
    pub fn is_sent(self) -> bool {
        use Fate::{Continued, Hosted, Inserted, Paired, Sent, ServerSearch, Unanswered, WithoutId};
        matches!(
            self,
            Sent | Paired | Unanswered | WithoutId | Hosted | ServerSearch | Continued | Inserted
        )
    }

    /// A word or two for a column.
    pub fn name(self) -> &'static str {
        self.words().0
    }

    /// Why, and what Codex does about it.
    pub fn reason(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Sent => ("sent", "Codex sends it"),
            Self::Paired => ("paired", "a call and an output share this id, so Codex sends both"),
            Self::Unanswered => ("no output", "no output has its id, so Codex inserts one"),
            Self::WithoutId => ("no id", "it has no call id, so Codex keeps it without pairing"),
            Self::Hosted => ("hosted", "the provider ran it, so it has no output"),
            Self::ServerSearch => (
                "server",
                "the provider ran this search, so Codex keeps it without a call",
            ),
            Self::Orphan => ("orphan", "no call has its id, so Codex drops it"),
            Self::Continued => ("continued", "its call is in the response that this request continues"),
            Self::Inserted => ("inserted", "Codex makes it up for a call without an output"),
            Self::Compacted => ("compacted", "a later compaction drops it"),
            Self::RolledBack => ("rolled back", "a later rollback drops it"),
            Self::Removed => ("removed", "taken out here, while the file stays as it is"),
            Self::Skipped => ("skipped", "Codex cannot read it"),
            Self::Applied => ("applied", "Codex obeys it, and does not send it"),
            Self::Superseded => (
                "not read",
                "Codex reads a paginated file only from its last session_meta on",
            ),
            Self::PassedOver => (
                "passed over",
                "its compaction was rolled back, so Codex does not start from it",
            ),
        }
    }
}

/// What pairing needs to know of an item.
#[derive(Clone, Copy)]
pub(crate) struct PairingKey {
    pub kind: RowKind,
    /// A small number that stands for its family and `call_id`.
    pub call: Option<usize>,
    pub by_server: bool,
}

/// Which calls and outputs a history holds. Position and count do not matter to Codex.
pub(crate) struct CallPairs {
    called: Vec<bool>,
    answered: Vec<bool>,
}

impl CallPairs {
    /// `calls` is one more than the largest [`PairingKey::call`].
    pub fn new(calls: usize, links: impl Iterator<Item = PairingKey>) -> Self {
        let (mut called, mut answered) = (vec![false; calls], vec![false; calls]);
        for link in links {
            match link.call {
                Some(call) if link.kind.is_output() => answered[call] = true,
                Some(call) => called[call] = true,
                None => {}
            }
        }
        Self { called, answered }
    }

    pub fn fate(&self, link: PairingKey) -> Fate {
        match link.call {
            _ if link.kind.is_hosted() => Fate::Hosted,
            _ if link.kind.family().is_none() => Fate::Sent,
            None => Fate::WithoutId,
            Some(call) if self.called[call] && self.answered[call] => Fate::Paired,
            Some(_) if link.kind.is_call() => Fate::Unanswered,
            Some(_) if link.kind == RowKind::SearchOutput && link.by_server => Fate::ServerSearch,
            Some(_) => Fate::Orphan,
        }
    }
}

/// The output that Codex inserts after a call that has none.
pub(crate) fn inserted_output(kind: RowKind, call: &Value) -> Value {
    let kind = kind.output();
    let mut output = json!({ "type": kind.name() });
    if let (Some(id), Some(prefix)) = (call["id"].as_str(), kind.id_prefix()) {
        output["id"] = format!(
            "{prefix}_{}",
            Uuid::new_v5(&INSERTED_IDS, format!("{prefix}:{id}").as_bytes())
        )
        .into();
    }
    output["call_id"] = call["call_id"].clone();
    if kind == RowKind::SearchOutput {
        (output["status"], output["execution"], output["tools"]) = ("completed".into(), "client".into(), json!([]));
    } else {
        output["output"] = "aborted".into();
    }
    output
}

/// The items that Codex sends for a history of `items`: without orphans, and with an output for every call.
pub fn pair(items: Vec<Value>, release: &Release) -> Vec<Value> {
    let mut calls = IndexSet::new();
    let mut link = |item: &Value| {
        let kind = item::accept(item, &release.history).ok()?;
        let call = kind.family().zip(item["call_id"].as_str().map(str::to_owned));
        Some(PairingKey {
            kind,
            call: call.map(|call| calls.insert_full(call).0),
            by_server: item["execution"] == "server",
        })
    };
    let linked: Vec<_> = items
        .into_iter()
        .filter_map(|item| Some((link(&item)?, item)))
        .collect();
    let pairing = CallPairs::new(calls.len(), linked.iter().map(|(link, _)| *link));
    let mut sent = Vec::with_capacity(linked.len());
    for (link, item) in linked {
        let fate = pairing.fate(link);
        let inserted = (fate == Fate::Unanswered).then(|| inserted_output(link.kind, &item));
        sent.extend(fate.is_sent().then(|| item::as_sent(link.kind, item, &release.history)));
        sent.extend(inserted);
    }
    sent
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn orphans_go_and_unanswered_calls_get_an_output() {
        let search = json!({"type": "tool_search_call", "call_id": "a", "execution": "server", "arguments": {}});
        let orphan = json!({"type": "function_call_output", "call_id": "a", "output": "of another family"});
        let inserted = json!({
            "type": "tool_search_output", "call_id": "a", "status": "completed", "execution": "client", "tools": []
        });
        assert_eq!(
            pair(vec![orphan, search.clone()], Release::newest()),
            [search, inserted]
        );
    }
}
