//! Unsaved changes to tools and servers, by the names that these have in their sources.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use similar::{ChangeTag, TextDiff};

use super::Field;
use crate::engine::input::{ExtraTool, Listing, Location, Server, ServerSource, ServerState, Setup, ToolEntry};
use crate::engine::registry::{Tool, ToolKind};
use crate::engine::wire::WireName;

/// After this long a diff settles for a coarser result.
const DIFF_TIME: Duration = Duration::from_millis(100);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Edits(BTreeMap<Target, TextEdit>);

/// One text in a source.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Target {
    pub owner: Owner,
    pub field: Field,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    Server(String),
    /// The first entry of that name, which is the one that Codex keeps.
    Entry {
        server: String,
        name: String,
    },
    Extra(WireName),
}

#[derive(Clone, Debug, PartialEq)]
pub struct TextEdit {
    pub before: String,
    pub after: String,
    /// The source as it was when the text was first edited; `None` if it is not a file.
    pub location: Option<Location>,
}

/// A stretch of a diff.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Same(String),
    Removed(String),
    Added(String),
}

impl Target {
    /// `None` if the tool has no such field.
    pub fn of(tool: &Tool, field: Field) -> Option<Target> {
        let owner = match &tool.kind {
            ToolKind::Mcp { server, .. } if field == Field::Instructions => Owner::Server(server.name().to_owned()),
            ToolKind::Mcp { server, entry } => Owner::Entry {
                server: server.name().to_owned(),
                name: entry.name.clone(),
            },
            _ => Owner::Extra(tool.name.clone()),
        };
        Field::of(tool).contains(&field).then_some(Target { owner, field })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {} of {}", self.field, self.owner)
    }
}

impl Owner {
    pub fn server(&self) -> Option<&str> {
        match self {
            Self::Server(server) | Self::Entry { server, .. } => Some(server),
            Self::Extra(_) => None,
        }
    }

    pub(super) fn location(&self, setup: &Setup) -> Option<Location> {
        match self {
            Self::Extra(name) => setup.tools.iter().find(|tool| tool.name == *name)?.location.clone(),
            Self::Server(server) | Self::Entry { server, .. } => match &setup.servers.get(server)?.source {
                ServerSource::Saved(location) => location.clone(),
                ServerSource::Live(_) => None,
            },
        }
    }
}

/// A server's name, or a tool's id.
impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Server(server) => f.write_str(server),
            Self::Entry { server, name } => write!(f, "{server}/{name}"),
            Self::Extra(name) => name.fmt(f),
        }
    }
}

impl TextEdit {
    /// The change word by word.
    pub fn diff(&self) -> Vec<Piece> {
        let diff = TextDiff::configure()
            .timeout(DIFF_TIME)
            .diff_words(&self.before, &self.after);
        let changes: Vec<_> = diff.iter_all_changes().collect();
        let pieces = changes.chunk_by(|a, b| a.tag() == b.tag()).map(|run| {
            let text = run.iter().map(|change| change.value()).collect();
            match run[0].tag() {
                ChangeTag::Equal => Piece::Same(text),
                ChangeTag::Delete => Piece::Removed(text),
                ChangeTag::Insert => Piece::Added(text),
            }
        });
        pieces.collect()
    }
}

impl Edits {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Target, &TextEdit)> {
        self.0.iter()
    }

    pub fn get(&self, target: &Target) -> Option<&TextEdit> {
        self.0.get(target)
    }

    pub fn retain(&mut self, keep: impl Fn(&Target, &TextEdit) -> bool) {
        self.0.retain(|target, change| keep(target, change));
    }

    /// Sets or, with `None`, withdraws a change, and returns the one that it replaces.
    pub(super) fn put(&mut self, target: Target, change: Option<TextEdit>) -> Option<TextEdit> {
        match change.filter(|change| change.after != change.before) {
            Some(change) => self.0.insert(target, change),
            None => self.0.remove(&target),
        }
    }

    /// Accepts the files as `setup` read them, so that a save which was refused because one changed can go ahead.
    /// A text that has itself changed in its file is still refused.
    pub fn rebase(&mut self, setup: &Setup) {
        self.0
            .iter_mut()
            .for_each(|(target, change)| change.location = target.owner.location(setup));
    }

    /// The id that a tool has once its name is edited.
    pub fn new_id(&self, tool: &Tool) -> Arc<str> {
        let renamed = Target::of(tool, Field::Name).and_then(|target| Some((self.get(&target)?, target.owner)));
        match renamed {
            Some((change, Owner::Entry { server, .. })) => format!("{server}/{}", change.after).into(),
            Some((change, _)) => WireName::new(&tool.name.namespace, &change.after).to_string().into(),
            None => tool.id.clone(),
        }
    }

    /// The setup as it would be read after saving. Servers and tools without edits stay shared.
    pub fn apply(&self, setup: &Setup) -> Setup {
        let mut changed = setup.clone();
        for server in changed.servers.values_mut() {
            if self.0.keys().any(|target| target.owner.server() == Some(&server.name)) {
                *server = Arc::new(self.server(server));
            }
        }
        changed.tools.iter_mut().for_each(|tool| *tool = self.extra(tool));
        changed
    }

    pub fn server(&self, server: &Server) -> Server {
        let Some(listing) = server.listing() else {
            return server.clone();
        };
        let mut listing = Listing::clone(listing);
        for (target, change) in self
            .iter()
            .filter(|(target, _)| target.owner.server() == Some(&server.name))
        {
            let Owner::Entry { name, .. } = &target.owner else {
                listing.instructions = Some(change.after.clone());
                continue;
            };
            // Looked for among the original entries, since an edited name may be another tool's.
            let original = server
                .listing()
                .into_iter()
                .flat_map(|listing| listing.entries().chain(&listing.added));
            let edited = listing.pages.iter_mut().flatten().chain(&mut listing.added);
            if let Some((_, entry)) = original.zip(edited).find(|(original, _)| original.name == *name) {
                *entry = with_field(entry, target.field, &change.after);
            }
        }
        Server {
            state: ServerState::Ready(Arc::new(listing)),
            ..server.clone()
        }
    }

    pub(super) fn extra(&self, tool: &Arc<ExtraTool>) -> Arc<ExtraTool> {
        let text = |field| {
            self.get(&Target { owner: Owner::Extra(tool.name.clone()), field })
                .map(|it| it.after.clone())
        };
        let mut edited = tool.clone();
        if let Some(name) = text(Field::Name) {
            Arc::make_mut(&mut edited).name.name = name.into();
        }
        if let Some(description) = text(Field::Description) {
            Arc::make_mut(&mut edited).description = description;
        }
        if let Some(search_text) = text(Field::SearchText) {
            Arc::make_mut(&mut edited).search_text = Some(search_text);
        }
        edited
    }
}

fn with_field(entry: &Arc<ToolEntry>, field: Field, text: &str) -> Arc<ToolEntry> {
    let mut tool = entry.parse();
    let Some(fields) = tool.as_object_mut() else {
        return entry.clone();
    };
    fields.insert(field.key().to_owned(), text.into());
    Arc::new(ToolEntry::from_value(&tool))
}
