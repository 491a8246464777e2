//! Turns each exposure into places in this request: listed, declared, indexed, nested.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::mount::SearchOffer;
use crate::engine::config::{Config, Origin, Setting};
use crate::engine::input::Setup;
use crate::engine::registry::{GateResult, Placement, Reason, Step, Tool, ToolKind, strict_third_party};
use crate::engine::release::{Exposure, Feature, Mode, Reach};

pub fn place(tools: &mut [Tool], setup: &Setup, config: &Config) {
    let mut placer = Placer {
        config,
        search: SearchOffer::possible(config),
        host: config.settings.feature(Feature::CodeModeHost),
        is_strict: strict_third_party(config).is_some(),
        declares_code_mode_only: setup.release.behaviour.declares_code_mode_only_tools,
        nested_names: FxHashMap::default(),
    };
    for tool in tools {
        // A tool that is not registered is placed too, to learn what else stands in its way.
        let placement = match tool.kind {
            ToolKind::Search(_) => placer.search_tool(tool),
            _ => placer.tool(tool),
        };
        if tool.is_registered() {
            tool.placement = placement;
            if placement.reach() != Reach::Unreachable {
                tool.steps.push(Step::pass(Reason::Reaches(placement.reach())));
            }
        }
        tool.steps.shrink_to_fit();
    }
}

struct Placer<'a> {
    config: &'a Config,
    search: SearchOffer,
    host: Setting<bool>,
    is_strict: bool,
    declares_code_mode_only: bool,
    /// Each name in scripts, with the id of the tool that has it.
    nested_names: FxHashMap<String, Arc<str>>,
}

impl Placer<'_> {
    fn tool(&mut self, tool: &mut Tool) -> Placement {
        let (exposure, mode) = (tool.granted, self.config.mode.value);
        let obstacle = exposure.allows_scripts().then(|| self.script_obstacle(tool)).flatten();
        let nested = exposure.allows_scripts() && obstacle.is_none();
        let indexed = exposure.is_deferred() && self.search.registered;
        let placement = Placement {
            listed: exposure == Exposure::DirectModelOnly
                || (exposure == Exposure::Direct && mode != Mode::CodeModeOnly),
            nested,
            declared: nested
                && match mode {
                    Mode::CodeModeOnly => !exposure.is_deferred(),
                    _ => exposure == Exposure::CodeModeOnly && self.declares_code_mode_only,
                },
            indexed,
            searchable: indexed && (self.search.listed || (self.search.nested && nested && self.host.value)),
            scriptable: nested && self.host.value,
        };

        let is_lost = placement.reach() == Reach::Unreachable;
        let verdict = if is_lost { GateResult::Block } else { GateResult::Note };
        if is_lost {
            self.blame_exposure(tool);
        } else if indexed && !placement.searchable {
            tool.steps
                .push(Step::note(Reason::SearchNotListed(self.config.mode.origin.clone())));
        }
        let fails = (nested && !self.host.value).then(|| Reason::ScriptsFail(self.host.origin.clone()));
        let matters = |reason: &Reason| {
            !matches!(reason, Reason::NoScripts(_)) || (is_lost && exposure == Exposure::CodeModeOnly)
        };
        tool.steps.extend(
            obstacle
                .filter(matters)
                .or(fails)
                .map(|reason| Step { verdict, reason }),
        );
        placement
    }

    /// Why a tool whose exposure allows scripts is still not nested. Takes its nested name if there is no reason.
    fn script_obstacle(&mut self, tool: &Tool) -> Option<Reason> {
        let mode = &self.config.mode;
        if !mode.value.runs_scripts() {
            return Some(Reason::NoScripts(mode.origin.clone()));
        }
        if let Some(origin) = self.exclusion(tool) {
            return Some(Reason::Excluded(origin.clone()));
        }
        match self.nested_names.entry(tool.name.nested()) {
            _ if !tool.is_registered() => {}
            Entry::Occupied(holder) => return Some(Reason::NestedNameTaken(holder.get().clone())),
            Entry::Vacant(free) => drop(free.insert(tool.id.clone())),
        }
        None
    }

    fn exclusion(&self, tool: &Tool) -> Option<&Origin> {
        self.config
            .excluded_namespaces
            .holding(&tool.name.namespace)
            .filter(|_| !(self.is_strict && tool.is_third_party()))
    }

    /// Marks what gave an unreachable tool an exposure that this request has no place for.
    fn blame_exposure(&self, tool: &mut Tool) {
        let config = self.config;
        if !matches!(tool.granted, Exposure::Direct | Exposure::Deferred) {
            for step in &mut tool.steps {
                use Reason::{DirectOnly, Forced, Granted, NoSearch, NotDeferrable, Omitted};
                if let Granted(_) | Forced(_) | Omitted(_) | DirectOnly(_) | NoSearch(_) | NotDeferrable(_) =
                    step.reason
                {
                    step.verdict = GateResult::Block;
                }
            }
        }
        if tool.granted.is_deferred() {
            tool.steps.push(Step::block(if config.search.value {
                Reason::SearchNotListed(config.mode.origin.clone())
            } else {
                Reason::NoSearch(config.search.origin.clone())
            }));
        }
    }

    fn search_tool(&self, tool: &mut Tool) -> Placement {
        let SearchOffer { listed, nested, .. } = self.search;
        let only_scripts = self.config.mode.value == Mode::CodeModeOnly;
        if only_scripts && !listed && !nested {
            tool.steps
                .push(Step::block(Reason::SearchNotListed(self.config.mode.origin.clone())));
            let excluded = self
                .exclusion(tool)
                .filter(|_| self.config.settings.feature(Feature::CodeModeToolSearch).value);
            tool.steps
                .extend(excluded.map(|origin| Step::block(Reason::Excluded(origin.clone()))));
        }
        Placement {
            listed,
            nested,
            declared: nested && only_scripts,
            scriptable: nested,
            ..Placement::default()
        }
    }
}
