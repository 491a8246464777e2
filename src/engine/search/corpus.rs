//! The deferred tools of one plan, and searches over them.

use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;

use super::index::{Index, Standing};
use super::search_text;
use crate::engine::registry::{Tool, ToolIndex};
use crate::engine::search::index::DocId;
use crate::engine::wire::{Namespace, Spec};

pub struct Corpus {
    pub(super) tools: Arc<[Tool]>,
    /// The position in `tools` of each document, ascending.
    pub(super) docs: Vec<ToolIndex>,
    /// The source list, if the description of `tool_search` has one.
    pub(super) sources: Option<String>,
    /// Built on first use, since most what-ifs never search.
    pub(super) index: Arc<OnceLock<Index>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Found {
    /// A position in the plan's tools.
    pub tool: ToolIndex,
    pub score: f32,
    /// Another hit has the same score, so Codex orders the two at random.
    pub tied: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Results {
    pub hits: Vec<Found>,
    /// The best of those that missed the limit.
    pub near_misses: Vec<Found>,
    /// How many tools beyond the limit tie with the last hit. Codex may return any of them in its place.
    pub tied_at_cut: usize,
}

impl Corpus {
    pub fn new(tools: Arc<[Tool]>, sources: Option<String>) -> Self {
        let docs = ToolIndex::all(&tools)
            .filter(|&at| tools[at].placement.indexed)
            .collect();
        Self { tools, docs, sources, index: Arc::default() }
    }

    pub fn len(&self) -> usize {
        self.docs.len()
    }

    pub fn is_empty(&self) -> bool {
        self.docs.is_empty()
    }

    /// The position among the plan's tools of a document.
    pub fn tool_of(&self, doc: DocId) -> ToolIndex {
        self.docs[doc.get()]
    }

    pub fn doc_of(&self, tool: ToolIndex) -> Option<DocId> {
        self.docs.binary_search(&tool).ok().map(DocId::new)
    }

    pub fn index(&self) -> &Index {
        if let Some(index) = self.index.get() {
            return index;
        }
        // Built outside the cell's lock: the build runs on a thread pool whose threads may be waiting here too.
        let built = Index::build(self.len(), |doc| search_text(&self.tools[self.docs[doc.get()]]));
        self.index.get_or_init(|| built)
    }

    /// The best `limit` tools, and up to `near` more.
    pub fn search(&self, query: &str, limit: usize, near: usize) -> Results {
        self.search_in(self.index(), query, limit, near)
    }

    /// The same, on an edited copy of the index.
    pub fn search_in(&self, index: &Index, query: &str, limit: usize, near: usize) -> Results {
        let ranked = index.top(query, limit.saturating_add(near));
        let ties = |at: usize, other: Option<usize>| {
            other
                .and_then(|o| ranked.get(o))
                .is_some_and(|o| o.score == ranked[at].score)
        };
        let found = |at: usize| Found {
            tool: self.tool_of(ranked[at].doc),
            score: ranked[at].score,
            tied: ties(at, at.checked_sub(1)) || ties(at, Some(at + 1)),
        };
        let cut = limit.min(ranked.len());
        Results {
            hits: (0..cut).map(found).collect(),
            near_misses: (cut..ranked.len()).take(near).map(found).collect(),
            tied_at_cut: (cut..ranked.len())
                .take_while(|&at| ties(at, cut.checked_sub(1)))
                .count(),
        }
    }

    /// Where a tool stands for a query; `None` if it is not indexed or shares no word with it.
    pub fn standing(&self, query: &str, tool: ToolIndex) -> Option<Standing> {
        self.index().standing(query, self.doc_of(tool)?)
    }
}

/// The output of a search: its tools by namespace, each namespace at the place of its best hit.
pub fn coalesce<'a>(hits: impl IntoIterator<Item = &'a Tool>) -> Vec<Spec> {
    let mut namespaces = IndexMap::<&str, Namespace>::new();
    for tool in hits {
        let name = &*tool.name.namespace;
        let namespace = namespaces.entry(name).or_insert_with(|| Namespace {
            name: name.to_owned(),
            description: Namespace::describe(name, tool.namespace_text()),
            tools: Vec::new(),
        });
        namespace.tools.push(tool.spec().deferred());
    }
    namespaces.into_values().map(Spec::Namespace).collect()
}
