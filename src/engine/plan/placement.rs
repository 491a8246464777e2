//! Turns each tool's exposure into its places in this request: listed, declared, indexed or nested.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::mount::SearchOffer;
use crate::engine::config::{Config, Origin, Setting};
use crate::engine::input::Setup;
use crate::engine::registry::{GateResult, GateStep, Placement, Reason, Tool, ToolKind, strict_third_party};
use crate::engine::release::{Exposure, Feature, Mode, Reach};

pub fn place(tools: &mut [Tool], setup: &Setup, config: &Config) {
    let mut placer = Placer {
        config,
        search: SearchOffer::possible(config),
        script_host: config.settings.feature(Feature::CodeModeHost),
        is_strict: strict_third_party(config).is_some(),
        declares_code_mode_only_tools: setup.release.behaviour.declares_code_mode_only_tools,
        nested_names: FxHashMap::default(),
    };
    for tool in tools {
        // A tool that is not registered goes through this too, to record what else stands in its way.
        let placement = match tool.kind {
            ToolKind::Search(_) => placer.place_search(tool),
            _ => placer.place_tool(tool),
        };
        if tool.is_registered() {
            tool.placement = placement;
            if placement.reach() != Reach::Unreachable {
                tool.steps.push(GateStep::pass(Reason::Reaches(placement.reach())));
            }
        }
        tool.steps.shrink_to_fit();
    }
}

struct Placer<'a> {
    config: &'a Config,
    search: SearchOffer,
    /// Whether the code mode host is on. Every script fails without it.
    script_host: Setting<bool>,
    /// Whether every third-party tool is left to scripts.
    is_strict: bool,
    declares_code_mode_only_tools: bool,
    /// The names that are taken in scripts, each with the id of the tool that has it.
    nested_names: FxHashMap<String, Arc<str>>,
}

impl Placer<'_> {
    fn place_tool(&mut self, tool: &mut Tool) -> Placement {
        let exposure = tool.granted;
        let mut script_obstacle = None;
        if exposure.allows_scripts() {
            script_obstacle = self.nest(tool).err();
        }
        let nested = exposure.allows_scripts() && script_obstacle.is_none();
        let scriptable = nested && self.script_host.value;
        let indexed = exposure.is_deferred() && self.search.registered;
        let placement = Placement {
            listed: self.lists(exposure),
            nested,
            declared: nested && self.declares(exposure),
            indexed,
            searchable: indexed && (self.search.listed || (self.search.nested && scriptable)),
            scriptable,
        };
        self.record_reasons(tool, placement, script_obstacle);
        placement
    }

    /// Whether the request lists a tool with this exposure.
    fn lists(&self, exposure: Exposure) -> bool {
        match exposure {
            Exposure::DirectModelOnly => true,
            Exposure::Direct => self.config.mode.value != Mode::CodeModeOnly,
            _ => false,
        }
    }

    /// Whether the description of `exec` declares a nested tool with this exposure.
    fn declares(&self, exposure: Exposure) -> bool {
        if self.config.mode.value == Mode::CodeModeOnly {
            !exposure.is_deferred()
        } else {
            exposure == Exposure::CodeModeOnly && self.declares_code_mode_only_tools
        }
    }

    /// Gives the tool its name in scripts, or returns why scripts cannot call it.
    fn nest(&mut self, tool: &Tool) -> Result<(), Reason> {
        let mode = &self.config.mode;
        if !mode.value.runs_scripts() {
            return Err(Reason::NoScripts(mode.origin.clone()));
        }
        if let Some(origin) = self.exclusion(tool) {
            return Err(Reason::Excluded(origin.clone()));
        }
        if !tool.is_registered() {
            return Ok(());
        }
        match self.nested_names.entry(tool.name.nested()) {
            Entry::Occupied(owner) => Err(Reason::NestedNameTaken(owner.get().clone())),
            Entry::Vacant(free) => {
                free.insert(tool.id.clone());
                Ok(())
            }
        }
    }

    /// The setting that keeps the tool's namespace out of scripts. Strict mode ignores it for third-party tools.
    fn exclusion(&self, tool: &Tool) -> Option<&Origin> {
        if self.is_strict && tool.is_third_party() {
            return None;
        }
        self.config.excluded_namespaces.holding(&tool.name.namespace)
    }

    /// Adds the steps that say why the tool lacks a place that its exposure would allow.
    fn record_reasons(&self, tool: &mut Tool, placement: Placement, script_obstacle: Option<Reason>) {
        let is_unreachable = placement.reach() == Reach::Unreachable;
        if is_unreachable {
            self.blame_exposure(tool);
        } else if placement.indexed && !placement.searchable {
            tool.steps.push(GateStep::note(self.search_not_listed()));
        }

        let verdict = if is_unreachable {
            GateResult::Block
        } else {
            GateResult::Note
        };
        let needs_scripts = is_unreachable && tool.granted == Exposure::CodeModeOnly;
        match script_obstacle {
            // That direct mode has no scripts is only worth saying of a tool that has no other place.
            Some(Reason::NoScripts(_)) if !needs_scripts => {}
            Some(reason) => tool.steps.push(GateStep { verdict, reason }),
            None if placement.nested && !self.script_host.value => {
                let reason = Reason::ScriptsFail(self.script_host.origin.clone());
                tool.steps.push(GateStep { verdict, reason });
            }
            None => {}
        }
    }

    /// Turns the steps that gave an unreachable tool its exposure into blocks.
    fn blame_exposure(&self, tool: &mut Tool) {
        let is_restricted = !matches!(tool.granted, Exposure::Direct | Exposure::Deferred);
        if is_restricted {
            for step in tool.steps.iter_mut().filter(|step| restricts_exposure(&step.reason)) {
                step.verdict = GateResult::Block;
            }
        }
        if tool.granted.is_deferred() {
            let search = &self.config.search;
            let reason = if search.value {
                self.search_not_listed()
            } else {
                Reason::NoSearch(search.origin.clone())
            };
            tool.steps.push(GateStep::block(reason));
        }
    }

    fn place_search(&self, tool: &mut Tool) -> Placement {
        let SearchOffer { listed, nested, .. } = self.search;
        let only_scripts = self.config.mode.value == Mode::CodeModeOnly;
        if only_scripts && !listed && !nested {
            tool.steps.push(GateStep::block(self.search_not_listed()));
            if self.config.settings.feature(Feature::CodeModeToolSearch).value
                && let Some(origin) = self.exclusion(tool)
            {
                tool.steps.push(GateStep::block(Reason::Excluded(origin.clone())));
            }
        }
        Placement {
            listed,
            nested,
            declared: nested && only_scripts,
            scriptable: nested,
            ..Placement::default()
        }
    }

    fn search_not_listed(&self) -> Reason {
        Reason::SearchNotListed(self.config.mode.origin.clone())
    }
}

fn restricts_exposure(reason: &Reason) -> bool {
    matches!(
        reason,
        Reason::Granted(_)
            | Reason::Forced(_)
            | Reason::Omitted(_)
            | Reason::DirectOnly(_)
            | Reason::NoSearch(_)
            | Reason::NotDeferrable(_)
    )
}
