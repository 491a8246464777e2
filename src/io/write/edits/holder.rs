//! Finds the object in a file that holds the texts of a tool or a server.

use super::node::TextNode;
use crate::analysis::tune::edit::Owner;

#[derive(Clone, Copy)]
pub struct Holder<'a> {
    pub object: TextNode<'a>,
    /// The member of the object after which a new member goes.
    pub neighbour: TextNode<'a>,
}

impl<'a> Holder<'a> {
    /// `roots` are the top-level values of the file. `path` leads to an extra tool, or to a server's list.
    pub fn find(roots: &[TextNode<'a>], path: &[String], owner: &Owner) -> Option<Self> {
        match owner {
            Owner::Extra(_) => Self::with_member(follow(roots, path)?, "name"),
            Owner::Entry { name, .. } => Self::of_tool(roots, path, name),
            Owner::Server(_) => Self::of_instructions(roots, path),
        }
    }

    fn of_tool(roots: &[TextNode<'a>], path: &[String], name: &str) -> Option<Self> {
        list_values(roots, path)
            .into_iter()
            .flat_map(tools_in)
            .filter_map(|tool| Self::with_member(tool, "name"))
            .find(|holder| holder.neighbour.text().as_deref() == Some(name))
    }

    fn of_instructions(roots: &[TextNode<'a>], path: &[String]) -> Option<Self> {
        let mut candidates = Vec::new();
        for value in list_values(roots, path) {
            push_instruction_holders(value, &mut candidates);
        }
        // In a registry file, the server's own `instructions` override those of its inline list.
        let registry_server = path.split_last().and_then(|(_, parent)| follow(roots, parent));
        if let Some(server) = registry_server {
            candidates.push(server);
        }
        let having = |key| {
            candidates
                .iter()
                .filter_map(move |&object| Self::with_member(object, key))
        };

        // The last instructions that are stated are the ones in use.
        if let Some(stated) = having("instructions").rfind(|holder| holder.neighbour.text().is_some()) {
            return Some(stated);
        }
        if let Some(server) = registry_server
            && let Some(holder) = Self::with_member(server, "name")
        {
            return Some(holder);
        }
        having("serverInfo").next().or_else(|| having("tools").next())
    }

    fn with_member(object: TextNode<'a>, key: &str) -> Option<Self> {
        Some(Self { object, neighbour: object.child(key)? })
    }
}

fn follow<'a>(roots: &[TextNode<'a>], path: &[String]) -> Option<TextNode<'a>> {
    let mut node = *roots.first()?;
    for key in path {
        node = node.child(key)?;
    }
    Some(node)
}

/// The values that make up a server's list: all of a saved list, or one value inside a registry file.
fn list_values<'a>(roots: &[TextNode<'a>], path: &[String]) -> Vec<TextNode<'a>> {
    if path.is_empty() {
        return roots.to_vec();
    }
    match follow(roots, path) {
        Some(list) => vec![list],
        None => Vec::new(),
    }
}

/// The tools in one value of a list, which may be a bare array, a result, a whole reply or a single tool.
fn tools_in(value: TextNode<'_>) -> Vec<TextNode<'_>> {
    let result = value.child("result").unwrap_or(value);
    let tools = result.child("tools").unwrap_or(result);
    tools.items().unwrap_or_else(|| vec![result])
}

/// Adds the objects in one value of a list that may have instructions, innermost first.
fn push_instruction_holders<'a>(value: TextNode<'a>, holders: &mut Vec<TextNode<'a>>) {
    if let Some(inner) = value.child("result").or_else(|| value.child("initialize")) {
        push_instruction_holders(inner, holders);
    }
    holders.push(value);
}
