//! The JSON that `toolscope history` prints.

use serde::ser::{Error, SerializeSeq};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::io::rollout::{LoadedHistory, Repaired, RolloutSummary};

pub fn summary_json(RolloutSummary { rollout, items, tally }: &RolloutSummary) -> Value {
    json!({
        "path": rollout.path.to_string_lossy(),
        "thread": rollout.session.id,
        "cwd": rollout.session.cwd,
        "first_message": rollout.first_message,
        "items": items,
        "errors": tally.errors,
        "warnings": tally.warnings,
        "unsure": tally.is_unsure,
    })
}

/// The JSON for one history. Its items and findings may not fit in memory together, so they are made one at a time.
#[derive(Serialize)]
pub struct HistoryJson<'a> {
    #[serde(serialize_with = "serialize_items")]
    items: &'a LoadedHistory,
    #[serde(serialize_with = "serialize_findings")]
    findings: &'a LoadedHistory,
    loaded: Vec<String>,
    repair: Option<Repaired>,
    unsure: bool,
    /// The answer to `--error`.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Value>,
}

impl<'a> HistoryJson<'a> {
    pub fn new(loaded: &'a LoadedHistory, repair: Option<Repaired>) -> Self {
        let tools = loaded.history.loaded().iter().map(ToString::to_string).collect();
        Self {
            items: loaded,
            findings: loaded,
            loaded: tools,
            repair,
            unsure: loaded.history.tally().is_unsure,
            error: None,
        }
    }

    pub fn with_error(self, answer: Value) -> Self {
        Self { error: Some(answer), ..self }
    }
}

fn serialize_items<S: Serializer>(loaded: &LoadedHistory, serializer: S) -> Result<S::Ok, S::Error> {
    let mut list = serializer.serialize_seq(None)?;
    for item in loaded.sent_items() {
        list.serialize_element(&item.map_err(Error::custom)?)?;
    }
    list.end()
}

fn serialize_findings<S: Serializer>(loaded: &LoadedHistory, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(loaded.history.findings())
}
