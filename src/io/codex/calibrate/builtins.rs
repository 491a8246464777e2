//! Turns a survey into the `[[builtins]]` of a profile.
//!
//! A tool keeps the rules of a shipped profile if they explain all that was seen, since those were checked in more
//! setups than a survey tries. Otherwise its rules are learnt from the survey.

use indexmap::IndexSet;

use super::observation::Observation;
use super::scenario::{SERVER, feature_of};
use super::survey::Survey;
use crate::analysis::learn::{Sighting, explains, induce, merge_orders};
use crate::engine::config::Config;
use crate::engine::input::Setup;
use crate::engine::release::{Builtin, BuiltinGroup, Features, Need, Release, Rule};
use crate::engine::wire::{FUNCTIONS, WireName};
use crate::io::codex::verify::{Given, measure_group, members_of};

/// What takes one place in a request's list of tools.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Slot {
    Tool(String),
    Namespace(String),
    Servers,
}

struct Learner<'a> {
    survey: &'a Survey,
    /// A profile with the measured features and defaults, and the built-in tools of its base.
    draft: &'static Release,
    /// What the engine makes of each observation's scenario.
    configs: Vec<(Setup, Config)>,
}

/// The groups in the order in which Codex registers them, and one line for each tool that no rules explain.
pub fn learn(survey: &Survey, draft: &'static Release) -> (Vec<BuiltinGroup>, Vec<String>) {
    let mut configs = Vec::new();
    for seen in &survey.observations {
        let setup = seen.scenario.setup(draft);
        let config = Config::resolve(&setup);
        configs.push((setup, config));
    }
    let learner = Learner { survey, draft, configs };

    let mut groups = Vec::new();
    let mut unexplained = Vec::new();
    for name in learner.names() {
        let sightings = learner.sightings(&name);
        if let Some(group) = learner.group_of(&name, &sightings) {
            if !explains(&group.rules, &name.namespace, &sightings) {
                unexplained.push(format!(
                    "{name}: no setting or model is known to decide when Codex has this tool"
                ));
            }
            groups.push(group);
        }
    }

    let mut groups = merge_neighbours(learner.in_order(groups));
    let runs: Vec<&Given> = survey.observations.iter().map(|seen| &seen.given).collect();
    for group in &mut groups {
        measure_group(group, &runs);
    }
    (groups, unexplained)
}

impl Learner<'_> {
    /// The base's tools, and after them any other that was seen.
    fn names(&self) -> IndexSet<WireName> {
        let mut names = IndexSet::new();
        for group in &self.draft.builtins {
            names.extend(
                group
                    .tools
                    .iter()
                    .map(|tool| WireName::new(group.namespace(), &tool.name)),
            );
        }
        names.extend(self.survey.observations.iter().flat_map(Observation::names));

        let harness = self.draft.harness.tools().map(|(_, name, _)| name);
        names.retain(|name| {
            !harness.contains(name) && !name.is(FUNCTIONS, "web_search") && slot_of(name) != Slot::Servers
        });
        names
    }

    fn sightings(&self, name: &WireName) -> Vec<Sighting<'_>> {
        let nested = name.nested();
        let mut sightings = Vec::new();
        for (seen, (setup, config)) in self.survey.observations.iter().zip(&self.configs) {
            let places = seen.places.get(&nested).copied().unwrap_or_default();
            sightings.push(Sighting { setup, config, places });
        }
        sightings
    }

    /// A group of this one tool, or `None` if this Codex lacks it.
    fn group_of(&self, name: &WireName, sightings: &[Sighting]) -> Option<BuiltinGroup> {
        let models = self.shipped_groups(name);
        let fitting = models
            .iter()
            .find(|group| explains(&group.rules, &name.namespace, sightings));
        let was_seen = sightings.iter().any(|sighting| sighting.places.is_anywhere());
        if !was_seen {
            // Its rules may ask for something that no scenario has, such as an account.
            let is_possible = |group: &&BuiltinGroup| !group.rules.is_empty() && group.namespace() == &*name.namespace;
            return fitting.filter(is_possible).cloned();
        }

        let mut group = match fitting {
            Some(group) => group.clone(),
            None => {
                let mut group = models.into_iter().next().unwrap_or_default();
                group.rules = induce(&self.survey.knobs.needs(), &name.namespace, sightings);
                group
            }
        };
        if group.tools.is_empty() {
            group
                .tools
                .push(Builtin { name: name.name.to_string(), ..Builtin::default() });
        }
        if group.source.is_none() {
            group.tools[0].words.clear();
        }
        group.namespace = if name.is_plain() {
            None
        } else {
            Some(name.namespace.to_string())
        };
        group.description = self.namespace_description(name).unwrap_or_default();
        Some(group)
    }

    /// Each shipped group that has a tool of this bare name, cut down to that tool. The likeliest is first.
    fn shipped_groups(&self, name: &WireName) -> Vec<BuiltinGroup> {
        let mut groups = Vec::new();
        for release in [self.draft].into_iter().chain(Release::known().iter().rev()) {
            for group in &release.builtins {
                if let Some(tool) = group.tools.iter().find(|tool| *tool.name == *name.name) {
                    let rules = possible_rules(&group.rules, &self.draft.features);
                    groups.push(BuiltinGroup { rules, tools: vec![tool.clone()], ..group.clone() });
                }
            }
        }
        groups.sort_by_key(|group| group.namespace() != &*name.namespace);
        groups
    }

    /// The description of the tool's namespace, unless it is the one that Codex gives any namespace.
    fn namespace_description(&self, name: &WireName) -> Option<String> {
        let runs = self.survey.observations.iter().map(|seen| &seen.given);
        let mut specs = runs.flat_map(|given| given.tools.iter().chain(&given.deferred));
        let namespace = specs.find(|spec| spec["type"] == "namespace" && spec["name"] == *name.namespace)?;
        let description = namespace["description"].as_str()?;
        if name.is_plain() || description == format!("Tools in the {} namespace.", name.namespace) {
            return None;
        }
        Some(description.to_owned())
    }

    /// Sorts groups of one tool as the requests list them, and says of each on which side of the servers it is.
    fn in_order(&self, mut groups: Vec<BuiltinGroup>) -> Vec<BuiltinGroup> {
        let slot = |group: &BuiltinGroup| slot_of(&WireName::new(group.namespace(), &group.tools[0].name));
        let mut expected: IndexSet<Slot> = groups.iter().filter(|group| !group.after_mcp).map(slot).collect();
        expected.insert(Slot::Servers);
        expected.extend(groups.iter().map(slot));

        let mut observed = Vec::new();
        for seen in &self.survey.observations {
            let first_members = seen
                .given
                .tools
                .iter()
                .filter_map(|spec| members_of(spec).into_iter().next());
            observed.push(first_members.map(|member| slot_of(&member.name)).collect());
        }
        let order = merge_orders(&Vec::from_iter(expected), &observed);

        let position = |slot: Slot| order.iter().position(|other| *other == slot);
        groups.sort_by_key(|group| position(slot(group)));
        for group in &mut groups {
            group.after_mcp = position(slot(group)) > position(Slot::Servers);
        }
        groups
    }
}

fn slot_of(name: &WireName) -> Slot {
    if name.namespace.ends_with(SERVER) {
        Slot::Servers
    } else if name.is_plain() {
        Slot::Tool(name.name.to_string())
    } else {
        Slot::Namespace(name.namespace.to_string())
    }
}

/// The rules without what they say of features that this Codex lacks, which count as off.
fn possible_rules(rules: &[Rule], features: &Features) -> Vec<Rule> {
    let is_lacking = |key: &str| feature_of(key).is_some_and(|name| features.default_of(name).is_none());
    let mut rules = rules.to_vec();
    rules.retain(|rule| {
        !rule
            .needs
            .iter()
            .any(|need| matches!(need, Need::On(key) if is_lacking(key)))
    });
    for rule in &mut rules {
        rule.needs
            .retain(|need| !matches!(need, Need::Off(key) if is_lacking(key)));
    }
    rules
}

/// Joins each group to the one before it, if the two differ only in their tools.
fn merge_neighbours(groups: Vec<BuiltinGroup>) -> Vec<BuiltinGroup> {
    let without_tools = |group: &BuiltinGroup| BuiltinGroup { tools: Vec::new(), ..group.clone() };
    let mut merged: Vec<BuiltinGroup> = Vec::new();
    for group in groups {
        match merged.last_mut() {
            Some(last) if without_tools(last) == without_tools(&group) => last.tools.extend(group.tools),
            _ => merged.push(group),
        }
    }
    merged
}
