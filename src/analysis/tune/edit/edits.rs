//! Holds unsaved edits to tools and servers, under the names that these have in their sources.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use similar::{ChangeTag, TextDiff};

use crate::analysis::tune::field::Field;
use crate::engine::input::{ExtraTool, Listing, Location, Server, ServerSource, ServerState, Setup, ToolEntry};
use crate::engine::registry::{Tool, ToolKind};
use crate::engine::wire::WireName;

/// After this long a diff settles for a coarser result.
const DIFF_TIMEOUT: Duration = Duration::from_millis(100);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Edits(BTreeMap<Target, TextEdit>);

/// One text in a source.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Target {
    pub owner: Owner,
    pub field: Field,
}

/// The server or tool that a text belongs to.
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
    /// Returns `None` if the tool has no such field.
    pub fn of(tool: &Tool, field: Field) -> Option<Target> {
        if !Field::of(tool).contains(&field) {
            return None;
        }
        let owner = match &tool.kind {
            ToolKind::Mcp { server, .. } if field == Field::Instructions => Owner::Server(server.name().to_owned()),
            ToolKind::Mcp { server, entry } => Owner::Entry {
                server: server.name().to_owned(),
                name: entry.name.clone(),
            },
            _ => Owner::Extra(tool.name.clone()),
        };
        Some(Target { owner, field })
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
                ServerSource::Live(_) | ServerSource::Codex => None,
            },
        }
    }
}

/// Writes a server's name, or a tool's id.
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
            .timeout(DIFF_TIMEOUT)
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

impl FromIterator<(Target, TextEdit)> for Edits {
    fn from_iter<I: IntoIterator<Item = (Target, TextEdit)>>(edits: I) -> Self {
        Self(
            edits
                .into_iter()
                .filter(|(_, edit)| edit.after != edit.before)
                .collect(),
        )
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
        self.0.retain(|target, edit| keep(target, edit));
    }

    /// Sets an edit, or withdraws it with `None`. Returns the edit that was there before.
    pub(super) fn put(&mut self, target: Target, edit: Option<TextEdit>) -> Option<TextEdit> {
        match edit {
            Some(edit) if edit.after != edit.before => self.0.insert(target, edit),
            _ => self.0.remove(&target),
        }
    }

    /// Accepts the files as `setup` read them, so that a save which was refused because a file changed can go ahead.
    /// A save is still refused if the edited text itself has changed in its file.
    pub fn rebase(&mut self, setup: &Setup) {
        for (target, edit) in &mut self.0 {
            edit.location = target.owner.location(setup);
        }
    }

    /// The id that a tool has once its name is edited.
    pub fn new_id(&self, tool: &Tool) -> Arc<str> {
        let Some(target) = Target::of(tool, Field::Name) else {
            return tool.id.clone();
        };
        let Some(edit) = self.get(&target) else {
            return tool.id.clone();
        };
        match target.owner.server() {
            Some(server) => format!("{server}/{}", edit.after).into(),
            None => WireName::new(&tool.name.namespace, &edit.after).to_string().into(),
        }
    }

    /// The setup as it would be read after saving. Servers and tools without edits stay shared.
    pub fn apply(&self, setup: &Setup) -> Setup {
        let mut edited = setup.clone();
        for server in edited.servers.values_mut() {
            if self.of_server(&server.name).next().is_some() {
                *server = Arc::new(self.server(server));
            }
        }
        for tool in &mut edited.tools {
            *tool = self.extra(tool);
        }
        edited
    }

    fn of_server(&self, name: &str) -> impl Iterator<Item = (&Target, &TextEdit)> {
        self.iter()
            .filter(move |(target, _)| target.owner.server() == Some(name))
    }

    /// A server with its edits applied.
    pub fn server(&self, server: &Server) -> Server {
        let Some(original) = server.listing() else {
            return server.clone();
        };

        let mut listing = Listing::clone(original);
        for (target, edit) in self.of_server(&server.name) {
            let Owner::Entry { name, .. } = &target.owner else {
                listing.instructions = Some(edit.after.clone());
                continue;
            };
            // The name is looked up among the original entries, because an edited name may be another tool's.
            let mut entries = listing.pages.iter_mut().flatten().chain(&mut listing.added);
            if let Some(position) = all_entries(original).position(|entry| entry.name == *name)
                && let Some(entry) = entries.nth(position)
            {
                *entry = with_field(entry, target.field, &edit.after);
            }
        }
        Server {
            state: ServerState::Ready(Arc::new(listing)),
            ..server.clone()
        }
    }

    /// A tool that no server lists, with its edits applied.
    pub(super) fn extra(&self, tool: &Arc<ExtraTool>) -> Arc<ExtraTool> {
        let new_text = |field| {
            let target = Target { owner: Owner::Extra(tool.name.clone()), field };
            self.get(&target).map(|edit| edit.after.clone())
        };
        let mut edited = tool.clone();
        if let Some(name) = new_text(Field::Name) {
            Arc::make_mut(&mut edited).name.name = name.into();
        }
        if let Some(description) = new_text(Field::Description) {
            Arc::make_mut(&mut edited).description = description;
        }
        if let Some(search_text) = new_text(Field::SearchText) {
            Arc::make_mut(&mut edited).search_text = Some(search_text);
        }
        edited
    }
}

/// The entries on a server's pages, and then those that it added later.
pub(super) fn all_entries(listing: &Listing) -> impl Iterator<Item = &Arc<ToolEntry>> {
    listing.entries().chain(&listing.added)
}

fn with_field(entry: &Arc<ToolEntry>, field: Field, text: &str) -> Arc<ToolEntry> {
    let mut tool = entry.parse();
    let Some(fields) = tool.as_object_mut() else {
        return entry.clone();
    };
    fields.insert(field.key().to_owned(), text.into());
    Arc::new(ToolEntry::from_value(&tool))
}
