//! The `Plan` itself, and the order of the steps that make one.

use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

use super::caveats::doubts::{self, Doubt};
use super::name_index::NameIndex;
use super::request::Request;
use super::{announcement, mount, placement, web};
use crate::engine::code_mode::{AllTools, Declarer, Filtered, OutputLimits, Pattern};
use crate::engine::config::Config;
use crate::engine::input::Setup;
use crate::engine::registry::{Registry, ServerPlan, Tool, ToolIndex, ToolKind};
use crate::engine::release::Feature;
use crate::engine::search::{CacheVerdict, Corpus, Found, coalesce, source_list};
use crate::engine::wire::{FUNCTIONS, Spec};

/// Everything that Codex decides about tools for one setup.
pub struct Plan {
    pub setup: Setup,
    pub config: Config,
    /// The servers, sorted by name.
    pub servers: Vec<Arc<ServerPlan>>,
    /// Every tool in the order of registration, including those that Codex drops.
    pub tools: Arc<[Tool]>,
    pub request: Request,
    /// The tools that a script can call, in the order of `ALL_TOOLS`.
    pub nested: Vec<ToolIndex>,
    pub corpus: Corpus,
    /// What Codex would do with the search index of the previous plan.
    pub cache: CacheVerdict,
    search_tool: ToolIndex,
    hosted_search: ToolIndex,
    all_tools: OnceLock<AllTools>,
    positions_by_id: OnceLock<FxHashMap<Arc<str>, ToolIndex>>,
    name_index: OnceLock<NameIndex>,
    doubts: OnceLock<Vec<Doubt>>,
    pub(super) refusals: OnceLock<Vec<String>>,
    /// The token counts of long instructions, by the address of the text that a namespace's tools share.
    pub(super) instruction_tokens: Mutex<FxHashMap<usize, usize>>,
}

impl Plan {
    pub fn new(setup: Setup) -> Self {
        Self::following(setup, None)
    }

    /// Makes a plan that shares the search index of `previous` if Codex would keep that index.
    pub fn following(setup: Setup, previous: Option<&Self>) -> Self {
        let config = Config::resolve(&setup);
        let Registry { servers, mut tools } = Registry::build(&setup, &config);
        let search_tool = mount::mount(&mut tools, &setup, &config);
        placement::place(&mut tools, &setup, &config);
        let hosted_search = ToolIndex::new(tools.len());
        tools.push(web::hosted_search(&tools, &setup, &config));
        let tools: Arc<[Tool]> = tools.into();

        // Codex names the sources of deferred tools either in a message or in the description of `tool_search`.
        let mut announcement = None;
        let mut sources = None;
        if config.settings.feature(Feature::DeferredToolWorldState).value {
            announcement = announcement::announce(&tools, &setup, &config);
        } else {
            sources = Some(source_list(tools.iter().filter(|tool| tool.placement.indexed)));
        }
        let is_search_listed = tools[search_tool].placement.listed;
        let listed_sources = if is_search_listed { sources.clone() } else { None };
        let request = Request::new(&tools, &config, listed_sources, announcement);

        let mut corpus = Corpus::new(tools.clone(), sources);
        let cache = corpus.follow(previous.map(|previous| &previous.corpus));

        let mut nested: Vec<ToolIndex> = ToolIndex::all(&tools)
            .filter(|&index| tools[index].placement.nested)
            .collect();
        nested.sort_by_cached_key(|&index| tools[index].name.joined());

        Self {
            setup,
            config,
            servers,
            tools,
            request,
            nested,
            corpus,
            cache,
            search_tool,
            hosted_search,
            all_tools: OnceLock::new(),
            positions_by_id: OnceLock::new(),
            name_index: OnceLock::new(),
            doubts: OnceLock::new(),
            refusals: OnceLock::new(),
            instruction_tokens: Mutex::default(),
        }
    }

    /// Codex's `tool_search`. Every plan holds it, if only to say why the model does not get it.
    pub fn search_tool(&self) -> &Tool {
        &self.tools[self.search_tool]
    }

    /// The provider's `web_search`. Every plan holds it, if only to say why the model does not get it.
    pub fn hosted_search(&self) -> &Tool {
        &self.tools[self.hosted_search]
    }

    /// Whether a what-if can force this tool's exposure. That of `exec`, `wait` and the two searches is fixed.
    pub fn takes_exposure(&self, tool: &Tool) -> bool {
        match tool.kind {
            ToolKind::Mcp { .. } | ToolKind::Extra(_) => true,
            ToolKind::Builtin { .. } => !tool.name.is(FUNCTIONS, "exec") && !tool.name.is(FUNCTIONS, "wait"),
            ToolKind::Search(_) | ToolKind::Hosted => false,
        }
    }

    pub fn declarer(&self) -> Declarer {
        Declarer::new(&self.config)
    }

    /// The `ALL_TOOLS` of this plan, which is built on first use.
    pub fn all_tools(&self) -> &AllTools {
        if let Some(all_tools) = self.all_tools.get() {
            return all_tools;
        }
        // The build runs on a thread pool whose threads may be waiting here too, so it must not hold the cell's lock.
        let built = AllTools::new(
            &self.tools,
            &self.nested,
            self.declarer(),
            &self.setup.release.behaviour,
        );
        self.all_tools.get_or_init(|| built)
    }

    /// The answers that hang on a switch which was not measured. There are none for a known release.
    pub fn doubts(&self) -> &[Doubt] {
        if let Some(doubts) = self.doubts.get() {
            return doubts;
        }
        // As in `all_tools`, the thread pool must not run while the cell is locked.
        let found = doubts::find(self);
        self.doubts.get_or_init(|| found)
    }

    pub fn doubts_about(&self, id: &str) -> Vec<Doubt> {
        self.doubts()
            .iter()
            .filter(|doubt| *doubt.tool == *id)
            .cloned()
            .collect()
    }

    pub fn output_limits(&self) -> OutputLimits {
        OutputLimits::new(self.config.truncation, &self.setup.release.behaviour)
    }

    /// What the model gets when it filters `ALL_TOOLS` with this pattern.
    pub fn filter(&self, pattern: &Pattern) -> Filtered {
        self.all_tools()
            .filter(pattern, self.output_limits(), &|| true)
            .expect("a filter that is always wanted runs to its end")
    }

    /// The `tools` field in the output of a search with these hits.
    pub fn search_output(&self, hits: &[Found]) -> Vec<Spec> {
        coalesce(hits.iter().map(|hit| &self.tools[hit.tool]))
    }

    pub(super) fn name_index(&self) -> &NameIndex {
        self.name_index.get_or_init(|| NameIndex::new(&self.tools))
    }

    /// The position of each tool id. If several tools share an id, it is that of the one with the best status.
    pub(super) fn positions_by_id(&self) -> &FxHashMap<Arc<str>, ToolIndex> {
        self.positions_by_id.get_or_init(|| {
            let mut positions = FxHashMap::default();
            for (index, tool) in ToolIndex::enumerate(&self.tools) {
                let best = positions.entry(tool.id.clone()).or_insert(index);
                if tool.status < self.tools[*best].status {
                    *best = index;
                }
            }
            positions
        })
    }
}
