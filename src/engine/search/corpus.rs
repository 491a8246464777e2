//! The deferred tools of one plan, and searches over them.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::index::{DocId, DocSource, Hit, Index, Standing};
use super::search_text;
use crate::engine::registry::{Tool, ToolIndex};
use crate::engine::wire::{Namespace, Spec};

pub struct Corpus {
    pub(super) tools: Arc<[Tool]>,
    /// The tool of each document, in ascending order.
    pub(super) docs: Vec<ToolIndex>,
    /// The source list, if the description of `tool_search` has one.
    pub(super) sources: Option<String>,
    /// The index is built on first use, since most what-ifs never search.
    pub(super) index: Arc<OnceLock<Index>>,
    /// Until the index is built, that of the previous plan, which has most of the same texts.
    earlier: Mutex<Option<EarlierIndex>>,
}

struct EarlierIndex {
    tools: Arc<[Tool]>,
    docs: Vec<ToolIndex>,
    index: Index,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Found {
    pub tool: ToolIndex,
    pub score: f32,
    /// Another hit has the same score, so Codex orders the two at random.
    pub tied: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Results {
    pub hits: Vec<Found>,
    /// The best of the tools that missed the limit.
    pub near_misses: Vec<Found>,
    /// How many tools beyond the limit tie with the last hit. Codex may return any of them in its place.
    pub tied_at_cut: usize,
}

impl Corpus {
    pub fn new(tools: Arc<[Tool]>, sources: Option<String>) -> Self {
        let docs = ToolIndex::all(&tools)
            .filter(|&index| tools[index].placement.indexed)
            .collect();
        Self {
            tools,
            docs,
            sources,
            index: Arc::default(),
            earlier: Mutex::default(),
        }
    }

    /// Lets the index start from that of `previous`, if that one has been built.
    pub(super) fn start_from(&mut self, previous: &Self) {
        self.earlier = Mutex::new(previous.index.get().map(|index| EarlierIndex {
            tools: previous.tools.clone(),
            docs: previous.docs.clone(),
            index: index.clone(),
        }));
    }

    pub fn len(&self) -> usize {
        self.docs.len()
    }

    pub fn is_empty(&self) -> bool {
        self.docs.is_empty()
    }

    /// The tool that a document stands for.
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
        // The build runs on a thread pool whose threads may be waiting here too, so it must not hold the cell's lock.
        let earlier = self.earlier.lock().unwrap_or_else(PoisonError::into_inner).take();
        let built = match earlier {
            Some(earlier) => self.update(&earlier),
            None => Index::build(self.len(), |doc| search_text(&self.tools[self.tool_of(doc)])),
        };
        self.index.get_or_init(|| built)
    }

    /// Reads only the texts that the earlier index lacks.
    fn update(&self, earlier: &EarlierIndex) -> Index {
        let mut earlier_by_id = FxHashMap::default();
        for (position, &index) in earlier.docs.iter().enumerate() {
            let tool = &earlier.tools[index];
            earlier_by_id.insert(&tool.id, (DocId::new(position), tool));
        }

        earlier.index.updated(self.len(), |doc| {
            let tool = &self.tools[self.tool_of(doc)];
            let text = search_text(tool);
            match earlier_by_id.get(&tool.id) {
                Some(&(kept, earlier_tool)) if search_text(earlier_tool) == text => DocSource::Kept(kept),
                _ => DocSource::Text(text),
            }
        })
    }

    /// Finds the best `limit` tools, and up to `near` near misses.
    pub fn search(&self, query: &str, limit: usize, near: usize) -> Results {
        self.search_in(self.index(), query, limit, near)
    }

    /// Like [`Self::search`], but in an edited copy of the index.
    pub fn search_in(&self, index: &Index, query: &str, limit: usize, near: usize) -> Results {
        let ranked = index.top(query, limit.saturating_add(near));
        let cut = limit.min(ranked.len());
        let tied_at_cut = match ranked[..cut].last() {
            Some(last) => ranked[cut..].iter().take_while(|hit| hit.score == last.score).count(),
            None => 0,
        };
        Results {
            hits: (0..cut).map(|rank| self.found(&ranked, rank)).collect(),
            near_misses: (cut..ranked.len())
                .take(near)
                .map(|rank| self.found(&ranked, rank))
                .collect(),
            tied_at_cut,
        }
    }

    fn found(&self, ranked: &[Hit], rank: usize) -> Found {
        let Hit { doc, score } = ranked[rank];
        let ties_with_previous = ranked[..rank].last().is_some_and(|previous| previous.score == score);
        let ties_with_next = ranked.get(rank + 1).is_some_and(|next| next.score == score);
        Found {
            tool: self.tool_of(doc),
            score,
            tied: ties_with_previous || ties_with_next,
        }
    }

    /// Where a tool stands for a query, or `None` if it is not indexed or shares no word with it.
    pub fn standing(&self, query: &str, tool: ToolIndex) -> Option<Standing> {
        self.index().standing(query, self.doc_of(tool)?)
    }
}

/// Groups the hits of a search by namespace, as its output does. Each namespace stands where its best hit did.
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
