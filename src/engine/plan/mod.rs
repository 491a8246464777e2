//! The request: mounts `tool_search` and `exec`, lists tools, announces the deferred ones, and adds web search.
//!
//! A `Plan` is the one value that every pane and command shows. Making one reads nothing and cannot fail.

mod announcement;
pub mod cost;
mod lookup;
mod metadata;
mod mount;
mod notices;
mod placement;
mod request;
mod web;
mod what_if;

use std::sync::{Arc, OnceLock};

pub use announcement::summary;
pub use lookup::NameMatch;
pub use request::{Request, RequestEntry};
pub use what_if::{Way, WhatIf};

use crate::engine::code_mode::{AllTools, Declarer, Filtered, OutputLimits, Pattern};
use crate::engine::config::Config;
use crate::engine::input::Setup;
use crate::engine::registry::{Reason, Registry, ServerPlan, Tool, ToolIndex};
use crate::engine::release::Feature;
use crate::engine::search::{CacheVerdict, Corpus, Found, coalesce, source_list};
use crate::engine::wire::Spec;

pub struct Plan {
    pub setup: Setup,
    pub config: Config,
    /// Sorted by name.
    pub servers: Vec<Arc<ServerPlan>>,
    /// Every tool in the order of registration, the dropped ones too, ending with `tool_search` and `web_search`.
    /// Elsewhere a tool is its position here.
    pub tools: Arc<[Tool]>,
    pub request: Request,
    /// The tools that a script can call, in the order of `ALL_TOOLS`.
    pub nested: Vec<ToolIndex>,
    pub corpus: Corpus,
    /// What Codex's index cache would do on coming from the previous plan.
    pub cache: CacheVerdict,
    all_tools: OnceLock<AllTools>,
    by_id: OnceLock<lookup::ById>,
}

impl Plan {
    pub fn new(setup: Setup) -> Self {
        Self::following(setup, None)
    }

    /// Shares the index of `previous` if Codex would keep it.
    pub fn following(setup: Setup, previous: Option<&Self>) -> Self {
        let config = Config::resolve(&setup);
        let Registry { servers, mut tools } = Registry::build(&setup, &config);
        let search = mount::mount(&mut tools, &setup, &config);
        placement::place(&mut tools, &setup, &config);
        tools.push(web::hosted_search(&tools, &setup, &config));
        let tools: Arc<[Tool]> = tools.into();

        let announces = config.settings.feature(Feature::DeferredToolWorldState).value;
        let sources = (!announces).then(|| source_list(tools.iter().filter(|tool| tool.placement.indexed)));
        let announcement = announces
            .then(|| announcement::announce(&tools, &setup, &config))
            .flatten();
        let request = Request::new(&tools, &config, sources.clone().filter(|_| search.listed), announcement);
        let mut corpus = Corpus::new(tools.clone(), sources);
        let cache = corpus.follow(previous.map(|previous| &previous.corpus));

        let mut nested: Vec<ToolIndex> = ToolIndex::all(&tools)
            .filter(|&at| tools[at].placement.nested)
            .collect();
        nested.sort_by_cached_key(|&at| tools[at].name.joined());
        let (all_tools, by_id) = Default::default();
        Self {
            setup,
            config,
            servers,
            tools,
            request,
            nested,
            corpus,
            cache,
            all_tools,
            by_id,
        }
    }

    pub fn declarer(&self) -> Declarer {
        Declarer::new(&self.config)
    }

    /// Built on first use.
    pub fn all_tools(&self) -> &AllTools {
        if let Some(all_tools) = self.all_tools.get() {
            return all_tools;
        }
        // Built outside the cell's lock, as the index is.
        let built = AllTools::new(
            &self.tools,
            &self.nested,
            self.declarer(),
            &self.setup.release.behaviour,
        );
        self.all_tools.get_or_init(|| built)
    }

    /// Builds what looking for tools in this way needs, so that the first look is as quick as the others.
    pub fn prepare(&self, way: Way) {
        self.position("");
        self.corpus.index();
        if way == Way::Filter {
            self.all_tools();
        }
    }

    pub fn output_limits(&self) -> OutputLimits {
        OutputLimits::new(self.config.truncation, &self.setup.release.behaviour)
    }

    pub fn filter(&self, pattern: &Pattern) -> Filtered {
        self.all_tools()
            .filter(pattern, self.output_limits(), &|| true)
            .unwrap_or_default()
    }

    /// The `tools` of a search's output.
    pub fn search_output(&self, hits: &[Found]) -> Vec<Spec> {
        coalesce(hits.iter().map(|hit| &self.tools[hit.tool]))
    }

    /// Why Codex would send no request at all. The rest of the plan shows what it sends once these are mended.
    pub fn refusals(&self) -> Vec<String> {
        let config = self
            .config
            .refusals
            .iter()
            .map(|problem| format!("Codex refuses this config: {problem}"));
        let required = self
            .servers
            .iter()
            .filter(|server| server.config.required.value)
            .filter_map(|server| {
                let (name, failure) = (server.name(), server.failure()?);
                Some(format!(
                    "Codex exits before its first request, because {name} is required and {failure}"
                ))
            });
        let is_strict = self
            .config
            .settings
            .switch("features.tool_registry.error_on_tool_collisions")
            .value;
        let collides = |reason: &Reason| {
            matches!(
                reason,
                Reason::Collision(_) | Reason::TakenByCodeMode | Reason::TakenBySearch
            )
        };
        let collision = is_strict.then(|| {
            self.tools
                .iter()
                .find(|tool| tool.steps.iter().any(|step| collides(&step.reason)))
        });
        let collision = collision.flatten().map(|tool| {
            format!(
                "Codex fails every turn, because error_on_tool_collisions is on: duplicate tool: {}",
                tool.name
            )
        });
        config.chain(required).chain(collision).collect()
    }
}
