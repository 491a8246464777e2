//! A JSON Schema as the TypeScript type that Codex shows for it.
//!
//! Codex bounds this work with an allowance of bytes. Where it checks the allowance decides which parts of a large
//! type survive, so the checks here stand exactly where its own do.

use serde_json::{Map, Value};

use crate::engine::wire::schema::local_pointer;

pub const UNKNOWN: &str = "unknown";
const MAX_EXPANSIONS: usize = 32;
const MAX_RECURSION: usize = 2;

type Node = Map<String, Value>;

/// The type of `schema`, or `unknown` if that is longer than `limit` bytes.
pub fn render(schema: &Value, limit: usize) -> String {
    let mut renderer = Renderer {
        root: schema,
        allowance: limit.saturating_mul(4),
        spent: false,
        expanding: Vec::new(),
        expansions: 0,
        inside_id: false,
    };
    Some(renderer.schema(schema))
        .filter(|text| text.len() <= limit)
        .unwrap_or_else(|| UNKNOWN.into())
}

struct Renderer<'a> {
    root: &'a Value,
    allowance: usize,
    spent: bool,
    /// The pointers being expanded on the way to the current node.
    expanding: Vec<String>,
    expansions: usize,
    /// Under a nested `$id`, references mean something else, and Codex does not follow them.
    inside_id: bool,
}

/// In these methods `None` means `unknown`.
impl Renderer<'_> {
    fn schema(&mut self, schema: &Value) -> String {
        let text = self.going().and_then(|()| {
            let outer = self.inside_id;
            self.inside_id |= schema.get("$id").is_some() && !std::ptr::eq(schema, self.root);
            let text = match schema {
                Value::Bool(false) => Some("never".into()),
                Value::Object(node) if node.contains_key("$ref") => self.reference(node),
                Value::Object(node) => self.node(node),
                _ => None,
            };
            self.inside_id = outer;
            self.charged(text.unwrap_or_else(|| UNKNOWN.into()))
        });
        text.unwrap_or_else(|| UNKNOWN.into())
    }

    fn reference(&mut self, node: &Node) -> Option<String> {
        let target = self.target(&node["$ref"]).filter(|text| text != UNKNOWN);
        self.going()?;
        match (target, self.node(node).filter(|text| text != UNKNOWN)) {
            (Some(target), Some(own)) => Some(format!("({target}) & ({own})")),
            (target, own) => target.or(own),
        }
    }

    fn target(&mut self, reference: &Value) -> Option<String> {
        let pointer = local_pointer(reference.as_str()?)?;
        let target = self.root.pointer(&pointer)?;
        let recursion = self.expanding.iter().filter(|outer| **outer == pointer).count();
        if self.inside_id || recursion >= MAX_RECURSION || self.expansions >= MAX_EXPANSIONS {
            return None;
        }
        self.expansions += 1;
        self.expanding.push(pointer);
        let text = self.schema(target);
        self.expanding.pop();
        Some(text)
    }

    /// The type of a node, apart from its `$ref`.
    fn node(&mut self, node: &Node) -> Option<String> {
        let has_any = |keys: &[&str]| keys.iter().any(|key| node.contains_key(*key));
        let types: Vec<&str> = match node.get("type") {
            Some(Value::Array(names)) => names.iter().filter_map(Value::as_str).collect(),
            name => name.and_then(Value::as_str).into_iter().collect(),
        };
        if let Some(value) = node.get("const") {
            self.literal(value)
        } else if let Some(values) = list(node, "enum") {
            let literals = values
                .iter()
                .map(|value| self.literal(value).and_then(|text| self.charged(text)));
            Some(literals.collect::<Option<Vec<_>>>()?.join(" | "))
        } else if let Some(members) = list(node, "anyOf").or_else(|| list(node, "oneOf")) {
            Some(self.members(members)?.join(" | "))
        } else if let Some(members) = list(node, "allOf") {
            let bracketed = |text: String| {
                if text.contains(" | ") {
                    format!("({text})")
                } else {
                    text
                }
            };
            Some(
                self.members(members)?
                    .into_iter()
                    .map(bracketed)
                    .collect::<Vec<_>>()
                    .join(" & "),
            )
        } else if !types.is_empty() {
            let named = types
                .iter()
                .map(|name| self.going().map(|()| self.named(name, node).unwrap_or(UNKNOWN.into())));
            Some(named.collect::<Option<Vec<_>>>()?.join(" | "))
        } else if has_any(&["properties", "additionalProperties", "required"]) {
            self.object(node)
        } else if has_any(&["items", "prefixItems"]) {
            self.array(node)
        } else {
            None
        }
    }

    fn named(&mut self, name: &str, node: &Node) -> Option<String> {
        match name {
            "string" | "number" | "boolean" | "null" => Some(name.into()),
            "integer" => Some("number".into()),
            "object" => self.object(node),
            "array" => self.array(node),
            _ => None,
        }
    }

    fn members(&mut self, members: &[Value]) -> Option<Vec<String>> {
        members
            .iter()
            .map(|member| self.going().map(|()| self.schema(member)))
            .collect()
    }

    fn array(&mut self, node: &Node) -> Option<String> {
        match (node.get("items"), list(node, "prefixItems")) {
            (Some(items), _) => {
                let item = self.schema(items);
                self.going().map(|()| format!("Array<{item}>"))
            }
            (None, Some(items)) => Some(format!("[{}]", self.members(items)?.join(", "))),
            (None, None) => Some("unknown[]".into()),
        }
    }

    fn object(&mut self, node: &Node) -> Option<String> {
        let mut properties: Vec<_> = node
            .get("properties")
            .and_then(Value::as_object)
            .into_iter()
            .flatten()
            .collect();
        properties.sort_by_key(|&(name, _)| name);
        let required: std::collections::HashSet<_> = list(node, "required")
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .collect();
        let has_comments = properties.iter().any(|(_, property)| !description(property).is_empty());
        let indent = if has_comments { "  " } else { "" };

        let mut parts = Vec::new();
        self.charge(usize::from(has_comments))?;
        for &(name, property) in &properties {
            for comment in description(property)
                .split('\n')
                .map(str::trim)
                .filter(|line| !line.is_empty())
            {
                let line = format!("  // {comment}");
                // A comment that does not fit costs only this object.
                self.allowance = self.allowance.checked_sub(line.len())?;
                parts.push(line);
            }
            self.reach(name.len())?;
            let member = self.schema(property);
            self.going()?;
            let optional = if required.contains(name.as_str()) { "" } else { "?" };
            parts.push(self.charged(format!("{indent}{}{optional}: {member};", key(name)))?);
        }
        let others = match node.get("additionalProperties") {
            Some(Value::Bool(false)) => None,
            Some(Value::Bool(true)) => Some(UNKNOWN.into()),
            Some(schema) => Some(self.schema(schema)),
            None => properties.is_empty().then(|| UNKNOWN.into()),
        };
        if let Some(others) = others {
            parts.push(self.charged(format!("{indent}[key: string]: {others};"))?);
        }
        self.charge(usize::from(has_comments))?;
        Some(match (has_comments, parts.is_empty()) {
            (true, _) => format!("{{\n{}\n}}", parts.join("\n")),
            (false, true) => "{}".into(),
            (false, false) => format!("{{ {} }}", parts.join(" ")),
        })
    }

    fn literal(&mut self, value: &Value) -> Option<String> {
        self.reach(weight(value)).map(|()| value.to_string())
    }

    fn going(&self) -> Option<()> {
        (!self.spent).then_some(())
    }

    /// Spends the allowance if something this large no longer fits.
    fn reach(&mut self, bytes: usize) -> Option<()> {
        self.spent |= bytes > self.allowance;
        (bytes <= self.allowance).then_some(())
    }

    fn charge(&mut self, bytes: usize) -> Option<()> {
        self.reach(bytes).map(|()| self.allowance -= bytes)
    }

    fn charged(&mut self, text: String) -> Option<String> {
        self.charge(text.len()).map(|()| text)
    }
}

fn list<'a>(node: &'a Node, key: &str) -> Option<&'a Vec<Value>> {
    node.get(key)?.as_array().filter(|items| !items.is_empty())
}

fn description(property: &Value) -> &str {
    property["description"].as_str().unwrap_or_default()
}

fn key(name: &str) -> String {
    let is_word = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '$');
    if is_word && name.starts_with(|c: char| !c.is_ascii_digit()) {
        name.into()
    } else {
        Value::from(name).to_string()
    }
}

/// An upper bound on the length of a value as JSON.
fn weight(value: &Value) -> usize {
    match value {
        Value::String(text) => 6 * text.len() + 2,
        Value::Array(items) => 2 + items.iter().map(|item| 1 + weight(item)).sum::<usize>(),
        Value::Object(fields) => {
            2 + fields
                .iter()
                .map(|(key, value)| 4 + 6 * key.len() + weight(value))
                .sum::<usize>()
        }
        _ => value.to_string().len(),
    }
}
