//! A plan's tools by group and source, as flat rows.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::engine::registry::{Status, Tool, ToolIndex, ToolKind};
use crate::engine::release::Exposure;
use crate::ui::tui::world::World;

/// In the order shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Group {
    /// Servers that give no tool: starting, failed or off.
    Silent,
    Exposed(Exposure),
    Hosted,
    Removed,
    Absent,
}

/// A group, or one source in it.
pub type FoldKey = (Group, Option<Arc<str>>);

#[derive(Default)]
pub struct RegistryTree {
    pub groups: BTreeMap<Group, Vec<SourceNode>>,
    /// How many the setup has, and how many of those are not built in.
    pub tools: usize,
    pub foreign_tools: usize,
}

pub struct SourceNode {
    pub name: Arc<str>,
    /// Positions in the plan.
    pub tools: Vec<ToolIndex>,
    pub is_builtin: bool,
    /// Whether the what-if has moved any of them.
    pub has_moved: bool,
}

#[derive(Clone, PartialEq)]
pub enum TreeRow {
    Heading {
        fold: FoldKey,
        count: usize,
        is_open: bool,
        has_moved: bool,
    },
    Tool(ToolIndex),
    Server(Arc<str>),
}

impl Group {
    pub fn of(tool: &Tool) -> Self {
        match tool.status {
            Status::Registered if matches!(tool.kind, ToolKind::Hosted) => Self::Hosted,
            Status::Registered => Self::Exposed(tool.granted),
            Status::Removed => Self::Removed,
            Status::Absent => Self::Absent,
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Silent => "Servers without tools",
            Self::Exposed(exposure) => exposure.title(),
            Self::Hosted => "Hosted",
            Self::Removed => "Removed",
            Self::Absent => "Not in this setup",
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Silent => "Servers that are starting, have failed, are off, or list nothing.",
            Self::Exposed(exposure) => exposure.meaning(),
            Self::Hosted => "Run by the provider. It has a spec in the request, and no place in Codex's registry.",
            Self::Removed => "Offered to Codex, which dropped them without a word. Each tool says why.",
            Self::Absent => "Codex's own tools that this model, provider or config does not get.",
        }
    }
}

impl RegistryTree {
    /// Of the tools whose id has every word of `filter`.
    pub fn new(world: &World, filter: &str) -> Self {
        let (plan, filter) = (&world.plan, filter.to_lowercase());
        let passes = |id: &str| {
            filter.is_empty()
                || Some(id.to_lowercase()).is_some_and(|id| filter.split(' ').all(|word| id.contains(word)))
        };
        let mut members = BTreeMap::<(Group, bool, &str), Vec<ToolIndex>>::new();
        for (at, tool) in ToolIndex::enumerate(&plan.tools).filter(|(_, tool)| passes(&tool.id)) {
            members
                .entry((Group::of(tool), tool.is_builtin(), tool.source()))
                .or_default()
                .push(at);
        }
        let silent = plan
            .servers
            .iter()
            .filter(|own| own.listing().is_none_or(|list| list.entries().next().is_none()));
        members.extend(
            silent
                .filter(|own| passes(own.name()))
                .map(|own| ((Group::Silent, false, own.name()), Vec::new())),
        );

        let mut tree = Self::default();
        if filter.is_empty() {
            let always = Exposure::ALL
                .iter()
                .map(|&exposure| Group::Exposed(exposure))
                .chain([Group::Removed]);
            tree.groups.extend(always.map(|group| (group, Vec::new())));
        }
        for ((group, is_builtin, name), tools) in members {
            tree.foreign_tools += if is_builtin { 0 } else { tools.len() };
            tree.tools += if group == Group::Absent { 0 } else { tools.len() };
            let has_moved = world.is_what_if() && tools.iter().any(|&at| world.has_moved(at));
            tree.groups
                .entry(group)
                .or_default()
                .push(SourceNode { name: name.into(), tools, is_builtin, has_moved });
        }
        tree
    }

    /// `is_open` is given the source, if the fold is of one.
    pub fn rows(&self, is_open: impl Fn(&FoldKey, Option<&SourceNode>) -> bool) -> Vec<TreeRow> {
        let mut rows = Vec::new();
        for (&group, sources) in &self.groups {
            let count = sources.iter().map(|source| source.tools.len().max(1)).sum();
            let (fold, has_moved) = ((group, None), sources.iter().any(|source| source.has_moved));
            let shows_sources = is_open(&fold, None);
            rows.push(TreeRow::Heading { fold, count, is_open: shows_sources, has_moved });
            for source @ SourceNode { name, tools, has_moved, .. } in sources.iter().filter(|_| shows_sources) {
                let fold = (group, Some(name.clone()));
                let shows_tools = is_open(&fold, Some(source));
                match group {
                    Group::Silent => rows.push(TreeRow::Server(name.clone())),
                    Group::Hosted => {}
                    _ => rows.push(TreeRow::Heading {
                        fold,
                        count: tools.len(),
                        is_open: shows_tools,
                        has_moved: *has_moved,
                    }),
                }
                rows.extend(tools.iter().filter(|_| shows_tools).map(|&at| TreeRow::Tool(at)));
            }
        }
        rows
    }

    pub fn source(&self, (group, name): &FoldKey) -> Option<&SourceNode> {
        let (sources, name) = (self.groups.get(group)?, name.as_ref()?);
        let find = |is_builtin| {
            sources
                .binary_search_by_key(&(is_builtin, name), |it| (it.is_builtin, &it.name))
                .ok()
        };
        find(false).or_else(|| find(true)).map(|at| &sources[at])
    }
}
