//! A JSON Schema as the TypeScript type that Codex shows for it.
//!
//! Codex bounds this work with an allowance of bytes. Where it checks the allowance decides which parts of a large
//! type survive, so the checks here stand exactly where its own do.

use std::collections::HashSet;

use serde_json::{Map, Value};

use crate::engine::wire::schema::local_pointer;

pub const UNKNOWN: &str = "unknown";
/// How many references Codex expands in one schema.
const MAX_EXPANSIONS: usize = 32;
/// How often Codex expands one reference inside itself.
const MAX_RECURSION: usize = 2;
/// Text is charged again at each level that contains it, so the allowance is a multiple of the limit.
const ALLOWANCE_FACTOR: usize = 4;

type Node = Map<String, Value>;

/// The type of `schema`, or `unknown` if that is longer than `limit` bytes.
pub fn render(schema: &Value, limit: usize) -> String {
    let mut renderer = Renderer {
        root: schema,
        allowance: limit.saturating_mul(ALLOWANCE_FACTOR),
        is_exhausted: false,
        expanding: Vec::new(),
        expansions: 0,
        is_inside_id: false,
    };
    let text = renderer.schema(schema);
    if text.len() <= limit { text } else { UNKNOWN.into() }
}

struct Renderer<'a> {
    root: &'a Value,
    /// The bytes that may still be written.
    allowance: usize,
    /// Whether something did not fit. Every later schema is then `unknown`, however small it is.
    is_exhausted: bool,
    /// The pointers being expanded on the way to the current node.
    expanding: Vec<String>,
    expansions: usize,
    /// Under a nested `$id`, references mean something else, and Codex does not follow them.
    is_inside_id: bool,
}

/// In these methods, `None` means that the type is `unknown`.
impl Renderer<'_> {
    fn schema(&mut self, schema: &Value) -> String {
        if self.is_exhausted {
            return UNKNOWN.into();
        }
        let was_inside_id = self.is_inside_id;
        if schema.get("$id").is_some() && !std::ptr::eq(schema, self.root) {
            self.is_inside_id = true;
        }
        let text = match schema {
            Value::Bool(false) => Some("never".into()),
            Value::Object(node) if node.contains_key("$ref") => self.reference(node),
            Value::Object(node) => self.node(node),
            _ => None,
        };
        self.is_inside_id = was_inside_id;
        or_unknown(self.charge_for(or_unknown(text)))
    }

    /// The type of a node with a `$ref`: that of its target, intersected with what the node itself says.
    fn reference(&mut self, node: &Node) -> Option<String> {
        let target = self.expand(&node["$ref"]).filter(|text| text != UNKNOWN);
        self.stop_if_exhausted()?;
        let own = self.node(node).filter(|text| text != UNKNOWN);
        match (target, own) {
            (Some(target), Some(own)) => Some(format!("({target}) & ({own})")),
            (target, own) => target.or(own),
        }
    }

    fn expand(&mut self, reference: &Value) -> Option<String> {
        let pointer = local_pointer(reference.as_str()?)?;
        let target = self.root.pointer(&pointer)?;
        let recursion = self.expanding.iter().filter(|outer| **outer == pointer).count();
        if self.is_inside_id || recursion >= MAX_RECURSION || self.expansions >= MAX_EXPANSIONS {
            return None;
        }
        self.expansions += 1;
        self.expanding.push(pointer);
        let text = self.schema(target);
        self.expanding.pop();
        Some(text)
    }

    /// The type of a node, apart from its `$ref`. The first keyword that applies decides it.
    fn node(&mut self, node: &Node) -> Option<String> {
        let has_any = |keys: &[&str]| keys.iter().any(|key| node.contains_key(*key));
        let type_names = type_names(node);
        if let Some(value) = node.get("const") {
            self.literal(value)
        } else if let Some(values) = non_empty_list(node, "enum") {
            self.union_of_literals(values)
        } else if let Some(members) = non_empty_list(node, "anyOf").or_else(|| non_empty_list(node, "oneOf")) {
            Some(self.members(members)?.join(" | "))
        } else if let Some(members) = non_empty_list(node, "allOf") {
            self.intersection(members)
        } else if !type_names.is_empty() {
            self.union_of_named_types(&type_names, node)
        } else if has_any(&["properties", "additionalProperties", "required"]) {
            self.object(node)
        } else if has_any(&["items", "prefixItems"]) {
            self.array(node)
        } else {
            None
        }
    }

    fn literal(&mut self, value: &Value) -> Option<String> {
        self.require(max_json_bytes(value))?;
        Some(value.to_string())
    }

    fn union_of_literals(&mut self, values: &[Value]) -> Option<String> {
        let mut literals = Vec::new();
        for value in values {
            let literal = self.literal(value)?;
            literals.push(self.charge_for(literal)?);
        }
        Some(literals.join(" | "))
    }

    fn intersection(&mut self, members: &[Value]) -> Option<String> {
        let mut types = self.members(members)?;
        for member in &mut types {
            if member.contains(" | ") {
                *member = format!("({member})");
            }
        }
        Some(types.join(" & "))
    }

    fn union_of_named_types(&mut self, names: &[&str], node: &Node) -> Option<String> {
        let mut types = Vec::new();
        for &name in names {
            self.stop_if_exhausted()?;
            let text = match name {
                "string" | "number" | "boolean" | "null" => Some(name.into()),
                "integer" => Some("number".into()),
                "object" => self.object(node),
                "array" => self.array(node),
                _ => None,
            };
            types.push(or_unknown(text));
        }
        Some(types.join(" | "))
    }

    fn members(&mut self, members: &[Value]) -> Option<Vec<String>> {
        let mut types = Vec::new();
        for member in members {
            self.stop_if_exhausted()?;
            types.push(self.schema(member));
        }
        Some(types)
    }

    fn array(&mut self, node: &Node) -> Option<String> {
        if let Some(items) = node.get("items") {
            let item = self.schema(items);
            self.stop_if_exhausted()?;
            Some(format!("Array<{item}>"))
        } else if let Some(items) = non_empty_list(node, "prefixItems") {
            Some(format!("[{}]", self.members(items)?.join(", ")))
        } else {
            Some("unknown[]".into())
        }
    }

    /// An object takes one line, unless a property has a description. Then each comment and property has its own line.
    fn object(&mut self, node: &Node) -> Option<String> {
        let properties = sorted_properties(node);
        let required = non_empty_list(node, "required").unwrap_or_default();
        let required: HashSet<&str> = required.iter().filter_map(Value::as_str).collect();
        let has_comments = properties.iter().any(|(_, property)| !description(property).is_empty());
        let indent = if has_comments { "  " } else { "" };
        let brace_bytes = if has_comments { 1 } else { 0 };

        let mut lines = Vec::new();
        self.charge(brace_bytes)?;
        for &(name, property) in &properties {
            self.push_comments(description(property), &mut lines)?;
            self.require(name.len())?;
            let member = self.schema(property);
            self.stop_if_exhausted()?;
            let optional = if required.contains(name.as_str()) { "" } else { "?" };
            lines.push(self.charge_for(format!("{indent}{}{optional}: {member};", property_key(name)))?);
        }
        let additional = match node.get("additionalProperties") {
            Some(Value::Bool(false)) => None,
            Some(Value::Bool(true)) => Some(UNKNOWN.into()),
            Some(schema) => Some(self.schema(schema)),
            None if properties.is_empty() => Some(UNKNOWN.into()),
            None => None,
        };
        if let Some(additional) = additional {
            lines.push(self.charge_for(format!("{indent}[key: string]: {additional};"))?);
        }
        self.charge(brace_bytes)?;

        if has_comments {
            Some(format!("{{\n{}\n}}", lines.join("\n")))
        } else if lines.is_empty() {
            Some("{}".into())
        } else {
            Some(format!("{{ {} }}", lines.join(" ")))
        }
    }

    fn push_comments(&mut self, description: &str, lines: &mut Vec<String>) -> Option<()> {
        for comment in description.split('\n').map(str::trim).filter(|line| !line.is_empty()) {
            let line = format!("  // {comment}");
            // In Codex, a comment that does not fit makes its object `unknown` but does not exhaust the allowance.
            self.allowance = self.allowance.checked_sub(line.len())?;
            lines.push(line);
        }
        Some(())
    }

    fn stop_if_exhausted(&self) -> Option<()> {
        if self.is_exhausted { None } else { Some(()) }
    }

    /// Checks that this many bytes fit, without taking them. If they do not, the allowance is exhausted.
    fn require(&mut self, bytes: usize) -> Option<()> {
        if bytes > self.allowance {
            self.is_exhausted = true;
            return None;
        }
        Some(())
    }

    fn charge(&mut self, bytes: usize) -> Option<()> {
        self.require(bytes)?;
        self.allowance -= bytes;
        Some(())
    }

    /// Returns the text if the allowance can pay for it.
    fn charge_for(&mut self, text: String) -> Option<String> {
        self.charge(text.len())?;
        Some(text)
    }
}

fn or_unknown(text: Option<String>) -> String {
    text.unwrap_or_else(|| UNKNOWN.into())
}

fn type_names(node: &Node) -> Vec<&str> {
    match node.get("type") {
        Some(Value::String(name)) => vec![name],
        Some(Value::Array(names)) => names.iter().filter_map(Value::as_str).collect(),
        _ => Vec::new(),
    }
}

fn non_empty_list<'a>(node: &'a Node, key: &str) -> Option<&'a [Value]> {
    let items = node.get(key)?.as_array()?;
    if items.is_empty() { None } else { Some(items) }
}

fn sorted_properties(node: &Node) -> Vec<(&String, &Value)> {
    let Some(Value::Object(properties)) = node.get("properties") else {
        return Vec::new();
    };
    let mut sorted: Vec<_> = properties.iter().collect();
    sorted.sort_by_key(|&(name, _)| name);
    sorted
}

fn description(property: &Value) -> &str {
    property["description"].as_str().unwrap_or_default()
}

/// A property's name, in quotes unless it is an identifier.
fn property_key(name: &str) -> String {
    let is_word = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '$');
    if is_word && name.starts_with(|c: char| !c.is_ascii_digit()) {
        name.into()
    } else {
        Value::from(name).to_string()
    }
}

/// Codex's upper bound on the length of a value as JSON. It assumes that every byte of a string needs a `\u` escape.
fn max_json_bytes(value: &Value) -> usize {
    let max_string_bytes = |text: &str| r"\u0000".len() * text.len() + "\"\"".len();
    match value {
        Value::String(text) => max_string_bytes(text),
        Value::Array(items) => {
            let item_bytes = items.iter().map(|item| max_json_bytes(item) + ",".len());
            "[]".len() + item_bytes.sum::<usize>()
        }
        Value::Object(fields) => {
            let field_bytes = fields
                .iter()
                .map(|(key, value)| max_string_bytes(key) + max_json_bytes(value) + ":,".len());
            "{}".len() + field_bytes.sum::<usize>()
        }
        _ => value.to_string().len(),
    }
}
