//! New ids for the calls and outputs that have none, and new calls for outputs that stand alone.

use std::collections::{HashMap, VecDeque};

use serde_json::{Value, json};

use crate::engine::history::item::kind::{CallFamily, RowKind};
use crate::engine::history::read::log::Log;
use crate::engine::history::refused::RuleId;

/// A new `call_id` has this many digits of a digest, which makes it as long as the API's own.
const NEW_CALL_ID_DIGITS: usize = 24;

/// An id that no other row gets, and that is the same in every repair of the file.
pub fn new_call_id(log: &Log, row: usize) -> String {
    let place = format!("{row} {}", log.records[row].offset);
    let digest = sha1_smol::Sha1::from(place).digest().to_string();
    format!("call_{}", &digest[..NEW_CALL_ID_DIGITS])
}

/// An id for each of these rows, whose own are empty. Outputs answer the calls in their order, as Codex writes them.
pub fn pair_anew(log: &Log, rows: &[usize]) -> Vec<(usize, String)> {
    let family_of = |row: usize| log.records[row].kind.family();
    let is_call = |row: usize| log.records[row].kind.is_call();

    // An output that is left over still needs a call, or Codex would drop it: the last one above it, or else the first.
    let mut fallback: HashMap<Option<CallFamily>, usize> = HashMap::new();
    for &call in rows.iter().filter(|&&row| is_call(row)) {
        fallback.entry(family_of(call)).or_insert(call);
    }

    let mut waiting: HashMap<Option<CallFamily>, VecDeque<usize>> = HashMap::new();
    let mut follows_call = false;
    let mut ids = Vec::new();
    for &row in rows {
        let family = family_of(row);
        let queue = waiting.entry(family).or_default();
        let call = if is_call(row) {
            // The calls of an earlier response that are still waiting never got an output.
            if !follows_call {
                queue.clear();
            }
            queue.push_back(row);
            fallback.insert(family, row);
            row
        } else {
            queue.pop_front().or(fallback.get(&family).copied()).unwrap_or(row)
        };
        follows_call = is_call(row);
        ids.push((row, new_call_id(log, call)));
    }
    ids
}

/// A call that an output without one could be the answer to. It takes the output's `call_id`.
pub fn call_for(output_kind: RowKind, output: &Value) -> Value {
    if output_kind == RowKind::SearchOutput {
        return json!({
            "type": RowKind::SearchCall.name(),
            "call_id": output["call_id"],
            "execution": output["execution"],
            "arguments": {"query": "tools"},
        });
    }
    let mut call = json!({
        "type": RowKind::FunctionCall.name(),
        "call_id": output["call_id"],
        "name": output["name"].as_str().unwrap_or("client_output"),
        "arguments": "{}",
    });
    if output["namespace"].is_string() {
        call["namespace"] = output["namespace"].clone();
    }
    // An output may have a name that is not valid on a call.
    for rule in RuleId::all() {
        rule.mend(RowKind::FunctionCall, &mut call);
    }
    call
}
