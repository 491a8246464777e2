//! Pairs calls with outputs, as Codex does before every request.

use indexmap::IndexSet;
use serde_json::{Value, json};
use uuid::{Uuid, uuid};

use super::fate::Fate;
use crate::engine::history::item::accept::accept;
use crate::engine::history::item::kind::RowKind;
use crate::engine::history::item::outgoing::as_sent;
use crate::engine::history::read::record::Record;
use crate::engine::history::read::symbol::Symbol;
use crate::engine::release::Release;

/// Codex derives the id of an inserted output from the id of its call, in this UUID namespace.
const INSERTED_ID_NAMESPACE: Uuid = uuid!("90d38d3e-6a5b-4d52-bfe2-2f1e634bfac4");

/// What pairing needs to know of an item.
#[derive(Clone, Copy)]
pub struct PairingKey {
    kind: RowKind,
    /// A small number that stands for the item's family and `call_id`.
    call: Option<usize>,
    is_run_by_server: bool,
}

impl PairingKey {
    pub fn of(record: &Record) -> Self {
        Self {
            kind: record.kind,
            call: record.call.map(Symbol::index),
            is_run_by_server: record.is_run_by_server,
        }
    }
}

/// Which ids have a call, and which have an output. Codex does not care where those are, or how many there are.
pub struct CallPairs {
    has_call: Vec<bool>,
    has_output: Vec<bool>,
}

impl CallPairs {
    /// `id_count` is the number of distinct ids that the keys can stand for.
    pub fn new(id_count: usize, keys: impl Iterator<Item = PairingKey>) -> Self {
        let mut has_call = vec![false; id_count];
        let mut has_output = vec![false; id_count];
        for key in keys {
            match key.call {
                Some(call) if key.kind.is_output() => has_output[call] = true,
                Some(call) => has_call[call] = true,
                None => {}
            }
        }
        Self { has_call, has_output }
    }

    pub fn fate(&self, key: PairingKey) -> Fate {
        if key.kind.is_hosted() {
            return Fate::Hosted;
        }
        if key.kind.family().is_none() {
            return Fate::Sent;
        }
        let Some(call) = key.call else {
            return Fate::WithoutId;
        };
        if self.has_call[call] && self.has_output[call] {
            Fate::Paired
        } else if key.kind.is_call() {
            Fate::Unanswered
        } else if key.kind == RowKind::SearchOutput && key.is_run_by_server {
            Fate::ServerSearch
        } else {
            Fate::Orphan
        }
    }
}

/// The output that Codex inserts after a call that has none.
pub fn inserted_output(call_kind: RowKind, call: &Value) -> Value {
    let kind = call_kind.output();
    let mut output = json!({ "type": kind.name() });
    if let Some(id_of_call) = call["id"].as_str()
        && let Some(prefix) = kind.id_prefix()
    {
        let uuid = Uuid::new_v5(&INSERTED_ID_NAMESPACE, format!("{prefix}:{id_of_call}").as_bytes());
        output["id"] = format!("{prefix}_{uuid}").into();
    }
    output["call_id"] = call["call_id"].clone();

    if kind == RowKind::SearchOutput {
        output["status"] = "completed".into();
        output["execution"] = "client".into();
        output["tools"] = json!([]);
    } else {
        output["output"] = "aborted".into();
    }
    output
}

/// The items that Codex sends for a history of `items`: without orphans, and with an output for every call.
pub fn pair(items: Vec<Value>, release: &Release) -> Vec<Value> {
    let mut ids = IndexSet::new();
    let mut accepted = Vec::with_capacity(items.len());
    for item in items {
        let Ok(kind) = accept(&item, &release.history) else {
            continue;
        };
        let mut key = PairingKey {
            kind,
            call: None,
            is_run_by_server: item["execution"] == "server",
        };
        if let Some(family) = kind.family()
            && let Some(call_id) = item["call_id"].as_str()
        {
            let (index, _) = ids.insert_full((family, call_id.to_owned()));
            key.call = Some(index);
        }
        accepted.push((key, item));
    }

    let pairs = CallPairs::new(ids.len(), accepted.iter().map(|(key, _)| *key));
    let mut sent = Vec::with_capacity(accepted.len());
    for (key, item) in accepted {
        match pairs.fate(key) {
            Fate::Orphan => {}
            Fate::Unanswered => {
                let output = inserted_output(key.kind, &item);
                sent.push(as_sent(key.kind, item, &release.history));
                sent.push(output);
            }
            _ => sent.push(as_sent(key.kind, item, &release.history)),
        }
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
