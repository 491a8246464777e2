//! The third stage: shrink a schema that is over its budget, one pass at a time.

use serde_json::Value;

use super::loss::{LossKind, Losses};
use super::node::{COMPOSITIONS, DEFINITION_TABLES, Path, SchemaNode, each_child, each_definition, has_any};
use super::pass::Pass;
use super::references::definition_of;

/// [`Pass::DeepNodes`] clears structures that are at least this many levels below the root.
const DEEP: usize = 3;
/// The keywords that, besides the compositions, make a node a structure.
const STRUCTURE: [&str; 4] = ["properties", "items", "additionalProperties", "$ref"];

pub fn apply(pass: Pass, schema: &mut Value, losses: &mut Losses) {
    match pass {
        Pass::Descriptions => remove_descriptions(schema, Path::Root, losses),
        Pass::References => {
            clear_nodes(pass, schema, Path::Root, 0, losses);
            remove_definitions(schema, losses);
        }
        Pass::DeepNodes | Pass::Compositions => clear_nodes(pass, schema, Path::Root, 0, losses),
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

fn remove_definitions(schema: &mut Value, losses: &mut Losses) {
    let Value::Object(root) = schema else { return };
    for table in DEFINITION_TABLES {
        if root.shift_remove(table).is_some() {
            losses.add(Path::Root.key(table), || LossKind::Compacted(Pass::References));
        }
    }
}

/// Replaces each node that the pass applies to with `{}`.
fn clear_nodes(pass: Pass, schema: &mut Value, path: Path, depth: usize, losses: &mut Losses) {
    let Value::Object(node) = schema else { return };
    if clears(pass, node, depth) {
        losses.add(path, || LossKind::Compacted(pass));
        node.clear();
        return;
    }
    each_child(node, path, &mut |child, path| {
        clear_nodes(pass, child, path, depth + 1, losses);
    });
}

fn clears(pass: Pass, node: &SchemaNode, depth: usize) -> bool {
    match pass {
        Pass::Descriptions => false,
        Pass::References => definition_of(node).is_some(),
        Pass::DeepNodes => depth >= DEEP && (has_any(node, &STRUCTURE) || has_any(node, &COMPOSITIONS)),
        Pass::Compositions => has_any(node, &COMPOSITIONS),
    }
}
