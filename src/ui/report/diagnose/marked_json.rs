//! Prints JSON with some of its values marked as lost.
//!
//! Every line of a lost value starts with `-`, and the first of them ends with a note that says why.

use std::collections::HashMap;

use serde_json::Value;

use crate::ui::report::page::{Line, Page, Role, Syntax};

/// How to show a lost value.
#[derive(Clone, Copy)]
pub struct LossMark {
    pub role: Role,
    pub note: &'static str,
}

/// `marks` holds each mark under the JSON Pointer of its value.
pub fn marked_json(value: &Value, marks: &HashMap<&str, LossMark>) -> Page {
    let root = Node {
        value,
        pointer: String::new(),
        depth: 0,
        label: String::new(),
        is_last: true,
    };
    let mut printer = Printer { page: Page::new(), marks };
    printer.add_node(&root, None);
    printer.page
}

struct Printer<'a> {
    page: Page,
    marks: &'a HashMap<&'a str, LossMark>,
}

/// A value and its place in the document.
struct Node<'a> {
    value: &'a Value,
    pointer: String,
    depth: usize,
    /// The key and its colon, for a field of an object.
    label: String,
    /// Whether it is the last in its object or array, so that no comma follows it.
    is_last: bool,
}

impl Printer<'_> {
    /// `parent_role` is the role of the lost value that this one is inside, if there is one.
    fn add_node(&mut self, node: &Node, parent_role: Option<Role>) {
        let mark = self.marks.get(node.pointer.as_str()).copied();
        let lost_role = mark.map(|mark| mark.role).or(parent_role);
        let note = mark.map(|mark| mark.note);

        let Node { value, depth, label, .. } = node;
        let comma = if node.is_last { "" } else { "," };
        let children = node.children();
        if self.fits_on_one_line(value, &children) {
            self.add_line(*depth, &format!("{label}{value}{comma}"), lost_role, note);
            return;
        }

        let (open, close) = if value.is_array() { ('[', ']') } else { ('{', '}') };
        self.add_line(*depth, &format!("{label}{open}"), lost_role, note);
        for child in &children {
            self.add_node(child, lost_role);
        }
        self.add_line(*depth, &format!("{close}{comma}"), lost_role, None);
    }

    /// An array stays on one line if its items are plain values without marks.
    fn fits_on_one_line(&self, value: &Value, children: &[Node]) -> bool {
        if !value.is_array() {
            return children.is_empty();
        }
        children.iter().all(|item| {
            let is_nested = item.value.is_object() || item.value.is_array();
            !is_nested && !self.marks.contains_key(item.pointer.as_str())
        })
    }

    fn add_line(&mut self, depth: usize, text: &str, lost_role: Option<Role>, note: Option<&str>) {
        let indent = "  ".repeat(depth);
        let mut line = match lost_role {
            Some(role) => Line::of(role, format!("- {indent}{text}")),
            None => Syntax::Json.highlight(&format!("  {indent}{text}")),
        };
        if let Some(note) = note {
            line = line.with(Role::CodeComment, format!("  // {note}"));
        }
        self.page.code_line(line);
    }
}

impl<'a> Node<'a> {
    fn children(&self) -> Vec<Self> {
        let mut children = Vec::new();
        match self.value {
            Value::Object(fields) => {
                for (key, value) in fields {
                    let pointer_token = key.replace('~', "~0").replace('/', "~1");
                    let label = format!("{}: ", Value::from(key.as_str()));
                    children.push(self.child(value, &pointer_token, label));
                }
            }
            Value::Array(items) => {
                for (index, value) in items.iter().enumerate() {
                    children.push(self.child(value, &index.to_string(), String::new()));
                }
            }
            _ => {}
        }
        if let Some(last) = children.last_mut() {
            last.is_last = true;
        }
        children
    }

    fn child(&self, value: &'a Value, pointer_token: &str, label: String) -> Self {
        Self {
            value,
            pointer: format!("{}/{pointer_token}", self.pointer),
            depth: self.depth + 1,
            label,
            is_last: false,
        }
    }
}
