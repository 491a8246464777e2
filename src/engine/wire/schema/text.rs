//! A schema that is kept as text.

use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

/// A schema as compact JSON. A parsed one takes ten times the memory, which counts in a large registry.
#[derive(Clone, Debug, Serialize)]
pub struct Schema(Arc<RawValue>);

impl Schema {
    pub fn new(value: &Value) -> Self {
        Self(serde_json::value::to_raw_value(value).expect("a Value is JSON").into())
    }

    pub fn json(&self) -> &str {
        self.0.get()
    }

    pub fn parse(&self) -> Value {
        serde_json::from_str(self.json()).unwrap_or_default()
    }
}

impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        self.json() == other.json()
    }
}
