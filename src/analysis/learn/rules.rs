//! Tests a built-in tool's rules against what Codex did, and finds new rules if they fail.

use std::collections::BTreeSet;

use crate::engine::config::Config;
use crate::engine::input::Setup;
use crate::engine::registry::is_met;
use crate::engine::release::{Exposure, Mode, Need, Rule};

/// The exposures that a built-in tool can be seen to have. Of two that look the same, the earlier is preferred.
const VISIBLE_EXPOSURES: [Exposure; 5] = [
    Exposure::Deferred,
    Exposure::Direct,
    Exposure::DirectModelOnly,
    Exposure::DeferredModelOnly,
    Exposure::CodeModeOnly,
];

/// Where a model can meet a tool. All are false if Codex lacks it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SeenPlaces {
    pub listed: bool,
    pub indexed: bool,
    pub nested: bool,
}

/// Where Codex put one tool under one config.
pub struct Sighting<'a> {
    pub setup: &'a Setup,
    pub config: &'a Config,
    pub places: SeenPlaces,
}

impl SeenPlaces {
    fn of(exposure: Exposure, config: &Config) -> Self {
        let mode = config.mode.value;
        Self {
            listed: exposure == Exposure::DirectModelOnly
                || (exposure == Exposure::Direct && mode != Mode::CodeModeOnly),
            indexed: exposure.is_deferred() && config.search.value,
            nested: exposure.allows_scripts() && mode.runs_scripts(),
        }
    }

    pub fn is_anywhere(self) -> bool {
        self != Self::default()
    }
}

impl Sighting<'_> {
    fn shows(&self, exposure: Exposure) -> bool {
        self.places == SeenPlaces::of(exposure, self.config)
    }

    /// Whether the tool is absent from both, or could have the same exposure in both.
    fn agrees_with(&self, other: &Self) -> bool {
        if !self.places.is_anywhere() || !other.places.is_anywhere() {
            return self.places == other.places;
        }
        VISIBLE_EXPOSURES
            .into_iter()
            .any(|exposure| self.shows(exposure) && other.shows(exposure))
    }

    fn meets(&self, needs: &[Need], namespace: &str) -> bool {
        needs
            .iter()
            .all(|need| is_met(need, namespace, self.setup, self.config))
    }
}

/// Whether the rules put a tool of this namespace where Codex did, under every config.
pub fn explains(rules: &[Rule], namespace: &str, sightings: &[Sighting]) -> bool {
    sightings.iter().all(
        |sighting| match rules.iter().find(|rule| sighting.meets(&rule.needs, namespace)) {
            Some(rule) => sighting.shows(rule.exposure),
            None => !sighting.places.is_anywhere(),
        },
    )
}

/// Makes rules from `needs`, each time the one that is right about most of the sightings which no earlier rule takes.
/// Of two needs that would serve as well, the later is used. The rules fall short if no need tells two sightings apart.
pub fn induce(needs: &[Need], namespace: &str, sightings: &[Sighting]) -> Vec<Rule> {
    let mut remaining: Vec<Row> = sightings
        .iter()
        .map(|sighting| Row::new(sighting, needs, namespace))
        .collect();
    let decisive = decisive_needs(&remaining);
    let mut rules = Vec::new();
    while let Some((exposure, chosen)) = widest_rule(&remaining, &decisive) {
        remaining.retain(|row| !row.meets(&chosen));
        let needs = chosen.into_iter().map(|index| needs[index].clone()).collect();
        rules.push(Rule { exposure, needs });
    }
    rules
}

/// A sighting, with each need already tested.
struct Row<'a> {
    sighting: &'a Sighting<'a>,
    is_met: Vec<bool>,
}

impl<'a> Row<'a> {
    fn new(sighting: &'a Sighting<'a>, needs: &[Need], namespace: &str) -> Self {
        let is_met = needs
            .iter()
            .map(|need| is_met(need, namespace, sighting.setup, sighting.config))
            .collect();
        Self { sighting, is_met }
    }

    fn meets(&self, needs: &[usize]) -> bool {
        needs.iter().all(|&index| self.is_met[index])
    }
}

/// The positions of the needs that were seen to make a difference. If two rows disagree, the cause is among the needs
/// in which they differ, unless some of those are enough to make two other rows disagree.
fn decisive_needs(rows: &[Row]) -> BTreeSet<usize> {
    let mut suspects: Vec<Vec<usize>> = Vec::new();
    for (position, row) in rows.iter().enumerate() {
        for other in rows[..position]
            .iter()
            .filter(|other| !row.sighting.agrees_with(other.sighting))
        {
            let differing = (0..row.is_met.len()).filter(|&index| row.is_met[index] != other.is_met[index]);
            suspects.push(differing.collect());
        }
    }
    suspects.retain(|needs| !needs.is_empty());
    suspects.sort_by_key(Vec::len);

    let mut causes: Vec<Vec<usize>> = Vec::new();
    for needs in suspects {
        if !causes.iter().any(|cause| cause.iter().all(|need| needs.contains(need))) {
            causes.push(needs);
        }
    }
    causes.into_iter().flatten().collect()
}

/// The exposure and the positions of the needs of the rule that takes most rows and is wrong about none.
fn widest_rule(rows: &[Row], decisive: &BTreeSet<usize>) -> Option<(Exposure, Vec<usize>)> {
    let mut widest = None;
    let mut widest_count = 0;
    for exposure in VISIBLE_EXPOSURES {
        let (agreeing, contrary): (Vec<&Row>, Vec<&Row>) = rows.iter().partition(|row| row.sighting.shows(exposure));
        let present: Vec<&Row> = agreeing
            .into_iter()
            .filter(|row| row.sighting.places.is_anywhere())
            .collect();
        let mut seeds = present.clone();
        while !seeds.is_empty() {
            let Some(needs) = fewest_needs(seeds.remove(0), decisive, &contrary) else {
                continue;
            };
            seeds.retain(|seed| !seed.meets(&needs));
            let count = present.iter().filter(|row| row.meets(&needs)).count();
            if count > widest_count {
                widest_count = count;
                widest = Some((exposure, needs));
            }
        }
    }
    widest
}

/// Starts from all the decisive needs that `seed` meets, and drops each that is not required to keep the `contrary` rows out.
fn fewest_needs(seed: &Row, decisive: &BTreeSet<usize>, contrary: &[&Row]) -> Option<Vec<usize>> {
    let keeps_out = |needs: &[usize]| !contrary.iter().any(|row| row.meets(needs));
    let mut needs: Vec<usize> = decisive.iter().copied().filter(|&index| seed.is_met[index]).collect();
    if !keeps_out(&needs) {
        return None;
    }
    for candidate in needs.clone() {
        let others: Vec<usize> = needs.iter().copied().filter(|&index| index != candidate).collect();
        if keeps_out(&others) {
            needs = others;
        }
    }
    Some(needs)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::release::Release;

    /// A config for each mix of two features, tool search and code mode.
    fn configs() -> Vec<(Setup, Config)> {
        let mut configs = Vec::new();
        for bits in 0..16 {
            let settings = [
                format!("features.goals={}", bits & 1 != 0),
                format!("features.view_image={}", bits & 2 != 0),
                format!("features.code_mode={}", bits & 4 != 0),
                format!("model={}", if bits & 8 != 0 { "gpt-5.5" } else { "homemade" }),
            ];
            let setup = Setup::new(Release::newest()).with_settings(&settings).unwrap();
            configs.push((setup.clone(), Config::resolve(&setup)));
        }
        configs
    }

    fn sightings(configs: &[(Setup, Config)], exposure: fn(&Config) -> Exposure) -> Vec<Sighting<'_>> {
        let mut sightings = Vec::new();
        for (setup, config) in configs {
            sightings.push(Sighting {
                setup,
                config,
                places: SeenPlaces::of(exposure(config), config),
            });
        }
        sightings
    }

    fn on(feature: &str) -> Need {
        Need::On(format!("features.{feature}"))
    }

    fn deferred_if_possible(config: &Config) -> Exposure {
        match (config.settings.feature_named("goals").value, config.search.value) {
            (false, _) => Exposure::Hidden,
            (true, true) => Exposure::Deferred,
            (true, false) => Exposure::DirectModelOnly,
        }
    }

    #[test]
    fn the_rules_name_only_the_needs_that_matter() {
        let configs = configs();
        let sightings = sightings(&configs, deferred_if_possible);
        let needs = [on("view_image"), on("goals"), Need::Mode(Mode::Direct), Need::Search];
        let rules = induce(&needs, "functions", &sightings);
        let expected = [
            Rule {
                exposure: Exposure::Deferred,
                needs: vec![on("goals"), Need::Search],
            },
            Rule {
                exposure: Exposure::DirectModelOnly,
                needs: vec![on("goals")],
            },
        ];
        assert_eq!(rules, expected);
        assert!(explains(&rules, "functions", &sightings));
        assert!(!explains(&rules[1..], "functions", &sightings));
    }

    #[test]
    fn rules_without_the_deciding_need_explain_nothing() {
        let configs = configs();
        let sightings = sightings(&configs, deferred_if_possible);
        let rules = induce(&[on("view_image"), Need::Search], "functions", &sightings);
        assert!(!explains(&rules, "functions", &sightings));
    }
}
