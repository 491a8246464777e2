//! A plan's tools by group and then by source, and that tree as flat rows.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::group::{Group, GroupKind};
use crate::engine::registry::{Tool, ToolIndex};
use crate::ui::tui::world::World;

#[derive(Default)]
pub struct RegistryTree {
    /// The sources of each group, sorted by name. No group is empty.
    pub groups: BTreeMap<Group, Vec<SourceNode>>,
    /// How many of the tools are not Codex's own.
    pub user_tools: usize,
    /// How many are Codex's own, not counting those that this setup does not get.
    pub builtin_tools: usize,
    pub has_project: bool,
}

/// The tools that one source has in one group.
pub struct SourceNode {
    pub name: Arc<str>,
    pub tools: Vec<ToolIndex>,
    /// Whether it only competes with the server of an open project.
    pub is_rival: bool,
    /// Whether the what-if has moved any of these tools.
    pub has_moved: bool,
}

/// Names a heading that can be folded: a group, or one source in it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HeadingKey {
    pub group: Group,
    pub source: Option<Arc<str>>,
}

#[derive(Clone, PartialEq)]
pub enum TreeRow {
    Heading(HeadingRow),
    Tool(ToolIndex),
    /// A server without tools.
    Server(Arc<str>),
    /// The rule above the groups of Codex's own tools.
    BuiltinRule,
}

#[derive(Clone, PartialEq)]
pub struct HeadingRow {
    pub key: HeadingKey,
    /// How many tools, or servers without tools, are under it.
    pub count: usize,
    pub is_open: bool,
    pub has_moved: bool,
}

/// The fields are in the order by which sources are sorted.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SourceKey<'a> {
    group: Group,
    is_rival: bool,
    name: &'a str,
}

impl RegistryTree {
    /// The tree of the tools whose id contains every word of `find_text`.
    pub fn new(world: &World, find_text: &str) -> Self {
        let mut tree = Self {
            has_project: world.plan.setup.project_server.is_some(),
            ..Self::default()
        };
        for (SourceKey { group, is_rival, name }, tools) in matching_sources(world, find_text) {
            if !group.is_builtin {
                tree.user_tools += tools.len();
            } else if group.kind != GroupKind::Absent {
                tree.builtin_tools += tools.len();
            }
            let has_moved = world.is_what_if() && tools.iter().any(|&index| world.has_moved(index));
            let source = SourceNode { name: name.into(), tools, is_rival, has_moved };
            tree.groups.entry(group).or_default().push(source);
        }
        tree
    }

    /// The rows that are not hidden under a closed heading. For the heading of a source, `is_open` also gets that source.
    pub fn rows(&self, is_open: impl Fn(&HeadingKey, Option<&SourceNode>) -> bool) -> Vec<TreeRow> {
        let mut rows = Vec::new();
        let first_builtin_group = self.groups.keys().find(|group| group.is_builtin);
        for (&group, sources) in &self.groups {
            if first_builtin_group == Some(&group) {
                rows.push(TreeRow::BuiltinRule);
            }
            let key = HeadingKey::of_group(group);
            let is_group_open = is_open(&key, None);
            rows.push(TreeRow::Heading(HeadingRow {
                key,
                count: sources.iter().map(|source| source.tools.len().max(1)).sum(),
                is_open: is_group_open,
                has_moved: sources.iter().any(|source| source.has_moved),
            }));
            if !is_group_open {
                continue;
            }

            for source in sources {
                let tools = source.tools.iter().copied().map(TreeRow::Tool);
                if group == Group::SERVERS_WITHOUT_TOOLS {
                    rows.push(TreeRow::Server(source.name.clone()));
                } else if group.is_builtin {
                    rows.extend(tools);
                } else {
                    let key = HeadingKey::of_source(group, source.name.clone());
                    let is_source_open = is_open(&key, Some(source));
                    rows.push(TreeRow::Heading(HeadingRow {
                        key,
                        count: source.tools.len(),
                        is_open: is_source_open,
                        has_moved: source.has_moved,
                    }));
                    if is_source_open {
                        rows.extend(tools);
                    }
                }
            }
        }
        rows
    }

    /// The source that a heading names. The heading of a group names none.
    pub fn source(&self, key: &HeadingKey) -> Option<&SourceNode> {
        let sources = self.groups.get(&key.group)?;
        let name = key.source.as_ref()?;
        // A project's own server stands first, and the rest are sorted by name.
        let (first, rest) = sources.split_first()?;
        if first.name == *name {
            return Some(first);
        }
        let index = rest.binary_search_by_key(&name, |source| &source.name).ok()?;
        Some(&rest[index])
    }
}

impl HeadingKey {
    pub fn of_group(group: Group) -> Self {
        Self { group, source: None }
    }

    pub fn of_source(group: Group, name: Arc<str>) -> Self {
        Self { group, source: Some(name) }
    }

    /// The heading that this tool stands under. Codex's own tools stand directly under their group.
    pub fn above(tool: &Tool) -> Self {
        if tool.is_builtin() {
            return Self::of_group(Group::of(tool));
        }
        Self::of_source(Group::of(tool), tool.source().into())
    }
}

impl TreeRow {
    /// Whether two rows stand for the same thing, even if one is a heading that has since been folded or recounted.
    pub fn is_same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Heading(heading), Self::Heading(other)) => heading.key == other.key,
            _ => self == other,
        }
    }
}

/// The matching tools of each source, and the matching servers that have no tools.
fn matching_sources<'a>(world: &'a World, find_text: &str) -> BTreeMap<SourceKey<'a>, Vec<ToolIndex>> {
    let words = find_text.to_lowercase();
    let mut sources = BTreeMap::<SourceKey, Vec<ToolIndex>>::new();

    for (index, tool) in ToolIndex::enumerate(&world.plan.tools) {
        if contains_all_words(&tool.id, &words) {
            let key = SourceKey {
                group: Group::of(tool),
                is_rival: world.plan.setup.is_rival(tool.source()),
                name: tool.source(),
            };
            sources.entry(key).or_default().push(index);
        }
    }

    for server in &world.plan.servers {
        let has_tools = server
            .listing()
            .is_some_and(|listing| listing.entries().next().is_some());
        if !has_tools && contains_all_words(server.name(), &words) {
            let key = SourceKey {
                group: Group::SERVERS_WITHOUT_TOOLS,
                is_rival: world.plan.setup.is_rival(server.name()),
                name: server.name(),
            };
            sources.insert(key, Vec::new());
        }
    }
    sources
}

/// `words` must be in lower case.
fn contains_all_words(name: &str, words: &str) -> bool {
    if words.is_empty() {
        return true;
    }
    let name = name.to_lowercase();
    words.split(' ').all(|word| name.contains(word))
}
