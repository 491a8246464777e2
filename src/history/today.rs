//! What a history is held against, and each item as Codex sends it.

use std::borrow::Cow;

use serde_json::Value;

use super::log::Log;
use super::names::Names;
use super::pairing::{self, Fate};
use super::view::{History, Row};
use super::{item, line};

#[derive(Clone)]
pub struct Today {
    /// The tools that Codex would route a call to, if a setup was given.
    pub registry: Option<Names>,
}

impl Today {
    pub fn assumed(_: &Log) -> Self {
        Self { registry: None }
    }

    pub fn output_tokens(&self) -> usize {
        12_000
    }
}

impl History {
    /// A row's item as it was written, given the JSON at its [`Self::origin`].
    pub fn written_item<'a>(&self, row: usize, line: &'a Value) -> Cow<'a, Value> {
        line::item_of(line, self.log.member_index(row))
    }

    /// A row's item as Codex sends it, given the JSON at its [`Self::origin`].
    pub fn sent_item(&self, row: &Row, line: &Value) -> Value {
        let (kind, item) = (self.log.records[row.index].kind, self.written_item(row.index, line));
        if row.fate == Fate::Inserted {
            return pairing::inserted_output(kind, &item);
        }
        let kind = if kind == super::Kind::Compacted { super::Kind::Message } else { kind };
        item::as_sent(kind, item.into_owned(), &self.release().history)
    }
}
