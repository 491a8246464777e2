//! Finds the object in a file that holds the texts of a tool or a server.

use super::node::TextNode;
use crate::analysis::tune::edit::Owner;

/// The object, and the member of it after which a new one goes. `path` leads to an extra tool or to a server's list.
pub fn find<'a>(roots: &[TextNode<'a>], path: &[String], owner: &Owner) -> Option<(TextNode<'a>, TextNode<'a>)> {
    let follow = |path: &[String]| path.iter().try_fold(*roots.first()?, |node, key| node.child(key));
    let list = || {
        if path.is_empty() {
            roots.to_vec()
        } else {
            Vec::from_iter(follow(path))
        }
    };
    match owner {
        Owner::Extra(_) => with_member(follow(path)?, "name"),
        Owner::Entry { name, .. } => {
            let mut named = list()
                .into_iter()
                .flat_map(entries)
                .filter_map(|entry| with_member(entry, "name"));
            named.find(|(_, own)| own.text().as_ref() == Some(name))
        }
        // In a registry file, the server's own key overrides what an inline list says.
        Owner::Server(_) => {
            let server = path.split_last().and_then(|(_, parent)| follow(parent));
            let greetings: Vec<_> = list().into_iter().flat_map(greetings).chain(server).collect();
            let places = |key| greetings.iter().filter_map(move |&greeting| with_member(greeting, key));
            (places("instructions").rfind(|(_, stated)| stated.text().is_some()))
                .or_else(|| with_member(server?, "name"))
                .or_else(|| ["serverInfo", "tools"].into_iter().flat_map(places).next())
        }
    }
}

fn with_member<'a>(object: TextNode<'a>, key: &str) -> Option<(TextNode<'a>, TextNode<'a>)> {
    Some((object, object.child(key)?))
}

/// The tools in one value of a saved list: a bare array, a result, a reply, or a single tool.
fn entries(value: TextNode<'_>) -> Vec<TextNode<'_>> {
    let body = value.child("result").unwrap_or(value);
    body.child("tools")
        .unwrap_or(body)
        .items()
        .unwrap_or_else(|| vec![body])
}

/// The objects in which a saved list may have instructions. The last that has them counts.
fn greetings(value: TextNode<'_>) -> Vec<TextNode<'_>> {
    let mut found = value
        .child("result")
        .or_else(|| value.child("initialize"))
        .map(greetings)
        .unwrap_or_default();
    found.push(value);
    found
}
