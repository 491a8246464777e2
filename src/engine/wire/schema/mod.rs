//! The subset of JSON Schema that the wire carries, and Codex's conversion to it.
//!
//! The stages run in this order, and each records what it loses: `normalise`, `references`, `compact`, `emit`.

mod compact;
mod emit;
mod loss;
mod node;
mod normalise;
mod references;

use std::sync::Arc;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

pub use compact::Pass;
pub use loss::{Loss, LossKind, RejectionKind, SchemaRejection};
pub use references::local_pointer;

use loss::Losses;

/// Codex compacts a schema that takes more bytes than this.
pub const DEFAULT_BUDGET: usize = 5000;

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

/// What a release and a server's settings decide about the conversion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rules {
    pub budget: usize,
    pub drops_encrypted: bool,
    pub keeps_min_items: bool,
}

#[derive(Clone, Debug)]
pub struct Converted {
    pub schema: Schema,
    /// The size that was held against the budget, before any compaction.
    pub full_size: usize,
    /// The last compaction pass that ran.
    pub compaction: Option<Pass>,
}

pub type Conversion = Result<Converted, Arc<SchemaRejection>>;

/// The `parameters` that Codex sends for an MCP tool's `inputSchema`, or why it drops the tool.
pub fn convert(raw: Value, rules: Rules) -> Conversion {
    run(raw, rules, &mut Losses::ignored())
}

/// The same conversion, with everything that the model does not get to see.
pub fn convert_with_losses(raw: Value, rules: Rules) -> (Conversion, Vec<Loss>) {
    let mut losses = Losses::recorded();
    (run(raw, rules, &mut losses), losses.into_vec())
}

fn run(mut schema: Value, rules: Rules, losses: &mut Losses) -> Conversion {
    if rules.drops_encrypted {
        normalise::refuse_encrypted(&schema)?;
    }
    if let Some(root) = schema.as_object_mut()
        && root.get("properties").is_none_or(Value::is_null)
    {
        root.insert("properties".into(), Map::new().into());
    }
    normalise::normalise(&mut schema, rules, losses);
    references::prune_tables(&mut schema, losses);

    let mut emitted = Schema::new(&emit::emit(&schema, rules, losses)?);
    let full_size = emitted.json().len();
    let mut compaction = None;
    for pass in Pass::ALL {
        if emitted.json().len() <= rules.budget {
            break;
        }
        pass.apply(&mut schema, losses);
        emitted = Schema::new(&emit::emit(&schema, rules, &mut Losses::ignored())?);
        compaction = Some(pass);
    }
    Ok(Converted { schema: emitted, full_size, compaction })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const RULES: Rules = Rules {
        budget: DEFAULT_BUDGET,
        drops_encrypted: true,
        keeps_min_items: true,
    };

    #[test]
    fn each_loss_has_its_place() {
        let raw = json!({"properties": {"n": {"type": "integer", "minimum": 1}, "any": {"description": "Gone"}}});
        let (converted, losses) = convert_with_losses(raw, RULES);
        let expected = r#"{"type":"object","properties":{"any":{},"n":{"type":"integer"}}}"#;
        assert_eq!(converted.unwrap().schema.json(), expected);
        let places: Vec<_> = losses.iter().map(|loss| loss.pointer.as_str()).collect();
        assert_eq!(places, ["/properties/any", "/properties/n/minimum"]);
    }

    #[test]
    fn a_rejection_names_the_path() {
        let raw = json!({"properties": {"a/b": {"type": "string", "required": true}}});
        assert_eq!(convert(raw, RULES).unwrap_err().pointer, "/properties/a~1b/required");
    }

    #[test]
    fn a_schema_over_budget_loses_its_descriptions_first() {
        let raw = json!({"properties": {"a": {"type": "string", "description": "x".repeat(5000)}}});
        let converted = convert(raw, RULES).unwrap();
        assert_eq!(converted.compaction, Some(Pass::Descriptions));
        assert_eq!(
            converted.schema.json(),
            r#"{"type":"object","properties":{"a":{"type":"string"}}}"#
        );
    }
}
