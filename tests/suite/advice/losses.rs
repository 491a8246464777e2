//! The losses of a schema that matter, and those that do not.

use serde_json::{Value, json};

use super::check::{finds, listing};
use super::{NEW, setup, tool, with, with_parameter};

#[track_caller]
fn parameter_gives(parameter: Value, expected: &[(&str, &str)]) {
    finds(listing(&[with_parameter("fire", parameter)]), expected);
}

/// Checks a tool for Codex's default model, which sees only TypeScript.
#[track_caller]
fn declaration_gives(schema: Value, expected: &[(&str, &str)]) {
    finds(setup(NEW, "", &[with(tool("fire"), "inputSchema", schema)]), expected);
}

#[test]
fn an_array_that_is_sent_as_strings_has_a_wrong_type() {
    let pair = json!([{"type": "integer"}, {"type": "number"}]);
    let tuple = [("type-wrong", "`p` is the tuple [integer, number]")];
    parameter_gives(json!({"type": "array", "prefixItems": pair}), &tuple);
    parameter_gives(json!({"prefixItems": pair, "items": false}), &tuple);
    parameter_gives(
        json!({"anyOf": [{"type": "array", "prefixItems": pair}, {"type": "null"}]}),
        &tuple,
    );
    parameter_gives(json!({"type": "array"}), &[("type-wrong", "without `items`")]);

    let looser = [("constraint-dropped", "prefixItems")];
    parameter_gives(json!({"type": "array", "prefixItems": [{"type": "string"}]}), &looser);
    parameter_gives(
        json!({"type": "array", "prefixItems": pair, "items": {"type": "number"}}),
        &looser,
    );
    parameter_gives(json!({"type": "array", "items": {}}), &[]);
}

#[test]
fn a_default_counts_unless_it_is_null() {
    parameter_gives(json!({"type": ["string", "null"], "default": null}), &[]);
    parameter_gives(
        json!({"type": "boolean", "default": false}),
        &[("constraint-dropped", "default")],
    );
    parameter_gives(
        json!({"type": "integer", "default": null, "minimum": 1}),
        &[("constraint-dropped", "drops minimum: 1 place")],
    );
}

#[test]
fn what_an_unused_definition_loses_is_no_loss() {
    let schema = json!({"type": "object", "$defs": {"Spare": {"type": "array"}}});
    finds(listing(&[with(tool("fire"), "inputSchema", schema)]), &[]);
}

#[test]
fn properties_beside_a_union_are_lost_to_scripts() {
    let properties = json!({"id": {"type": "string"}, "name": {"type": "string"}});
    for keyword in ["oneOf", "anyOf", "allOf"] {
        let beside = json!({"type": "object", "properties": properties, keyword: [{"required": ["id"]}]});
        declaration_gives(beside.clone(), &[("parameters-lost", "leaves out id, name")]);
        declaration_gives(
            json!({"properties": {"pot": beside}}),
            &[("parameters-lost", "pot.id, pot.name")],
        );
        // A model that gets the schema as JSON loses nothing.
        finds(listing(&[with(tool("fire"), "inputSchema", beside)]), &[]);
    }
    declaration_gives(
        json!({"properties": properties, "oneOf": [{"properties": properties}]}),
        &[],
    );
}

#[test]
fn a_blank_description_is_none() {
    for description in [json!(null), json!(""), json!(" \n")] {
        let blank = with(tool("fire"), "description", description);
        finds(listing(&[blank]), &[("description-missing", "no description")]);
    }
}
