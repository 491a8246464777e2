//! The third stage: shrink a schema that is over its budget, one pass at a time.

use serde_json::Value;

use super::node::{COMPOSITIONS, Path, SchemaNode, TABLES, each_child, each_definition, has_any};
use super::references::definition_of;
use super::{LossKind, Losses};

const DEEP: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pass {
    Descriptions,
    References,
    DeepNodes,
    Compositions,
}

impl Pass {
    pub const ALL: [Self; 4] = [
        Self::Descriptions,
        Self::References,
        Self::DeepNodes,
        Self::Compositions,
    ];

    pub fn effect(self) -> &'static str {
        match self {
            Self::Descriptions => "every parameter description is removed",
            Self::References => "references and their definitions become {}",
            Self::DeepNodes => "structures three or more levels deep become {}",
            Self::Compositions => "anyOf, oneOf and allOf become {}",
        }
    }

    pub(super) fn apply(self, schema: &mut Value, losses: &mut Losses) {
        match self {
            Self::Descriptions => remove_descriptions(schema, Path::Root, losses),
            _ => self.clear_nodes(schema, Path::Root, 0, losses),
        }
        if let (Self::References, Value::Object(root)) = (self, schema) {
            for table in TABLES {
                if root.shift_remove(table).is_some() {
                    losses.add(Path::Root.key(table), || LossKind::Compacted(self));
                }
            }
        }
    }

    fn clears(self, node: &SchemaNode, depth: usize) -> bool {
        let structure = ["properties", "items", "additionalProperties", "$ref"];
        match self {
            Self::Descriptions => false,
            Self::References => definition_of(node).is_some(),
            Self::DeepNodes => depth >= DEEP && (has_any(node, &structure) || has_any(node, &COMPOSITIONS)),
            Self::Compositions => has_any(node, &COMPOSITIONS),
        }
    }

    fn clear_nodes(self, schema: &mut Value, path: Path, depth: usize, losses: &mut Losses) {
        let Value::Object(node) = schema else { return };
        if self.clears(node, depth) {
            losses.add(path, || LossKind::Compacted(self));
            node.clear();
        }
        each_child(node, path, &mut |child, path| {
            self.clear_nodes(child, path, depth + 1, losses)
        });
    }
}

fn remove_descriptions(schema: &mut Value, path: Path, losses: &mut Losses) {
    let Value::Object(node) = schema else { return };
    if node.shift_remove("description").is_some() {
        losses.add(path.key("description"), || LossKind::Compacted(Pass::Descriptions));
    }
    each_child(node, path, &mut |child, path| remove_descriptions(child, path, losses));
    each_definition(node, path, &mut |entry, path| remove_descriptions(entry, path, losses));
}
