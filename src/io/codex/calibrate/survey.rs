//! Runs Codex under each scenario, and keeps what it gave the model.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, bail};
use futures_util::future::try_join_all;
use serde_json::{Value, json};

use super::keys::known_members;
use super::lab::{Lab, ProbeSession};
use super::observation::{Observation, find, places_under};
use super::scenario::{Knobs, SERVER, Scenario, flag_default};
use crate::engine::release::{Feature, Mode, Model, Release};
use crate::io::codex::verify::{FEATURES_OFF, Given, Probes};

/// How many copies of Codex share the scenarios. Each spends about half of its time waiting.
const SESSIONS: usize = 3;
/// The most features that are tried although no shipped profile has them.
const MAX_UNFAMILIAR_FEATURES: usize = 40;

const SERVER_LIST: &str = r#"{"instructions": "A kiln.", "tools": [{"name": "fire", "description": "Fires pots.",
    "inputSchema": {"type": "object", "properties": {"heat": {"type": "number", "description": "In degrees."}}}}]}"#;

pub struct Survey {
    pub knobs: Knobs,
    /// The first is that of Codex's defaults.
    pub observations: Vec<Observation>,
    /// Runs that show the size of a tool which no rule is needed for.
    pub harness_runs: Vec<Given>,
    /// The default of each switch that is no feature flag, if its two values look different.
    pub defaults: Vec<(String, bool)>,
    /// The features that change a request in a way that no key of a profile describes.
    pub unmodelled_features: Vec<String>,
}

struct Surveyor<'a> {
    lab: &'a Lab,
    sessions: Vec<ProbeSession>,
    /// Each model of some scenario. The sessions know it by its position.
    models: Vec<Model>,
    /// Every deferred tool has one of these words.
    words: BTreeSet<String>,
}

pub async fn survey(lab: &Lab) -> Result<Survey> {
    let mut knobs = Knobs::familiar(&lab.features, &lab.catalog);
    let mut surveyor = Surveyor::start(lab, &knobs).await?;
    let plain = Scenario::with_defaults(&lab.assumed_model);
    surveyor.drop_refused_switches(&plain, &mut knobs).await?;
    surveyor
        .choose_kind_of_thread(&Scenario::with_everything(&lab.assumed_model, &knobs))
        .await?;
    let unmodelled_features = surveyor.try_unfamiliar_features(&plain, &mut knobs).await?;

    let full = Scenario::with_everything(&lab.assumed_model, &knobs);
    let options: Vec<&String> = knobs
        .switches
        .iter()
        .filter(|key| flag_default(key, &lab.features).is_none())
        .collect();
    let mut scenarios = around_anchors(lab, &knobs);
    scenarios.extend(options.iter().map(|key| without_switch(&full, key)));
    let mut observations = surveyor.observe(scenarios).await?;
    if observations
        .first()
        .is_none_or(|first| first.scenario.switches != plain.switches)
    {
        bail!(lab.codex.failure("sent no request under its default settings"));
    }

    let mut defaults = Vec::new();
    for key in options {
        let places_under = |scenario: &Scenario| places_under(&observations, scenario);
        let when_on = places_under(&full);
        if when_on != places_under(&full.flipped(key, &lab.features)) {
            defaults.push((key.clone(), when_on == places_under(&without_switch(&full, key))));
        }
    }
    let harness_runs = surveyor.observe(harness_scenarios(lab)).await?;
    surveyor
        .try_features_at_startup(&plain, &mut knobs, &mut observations)
        .await;
    Ok(Survey {
        harness_runs: harness_runs.into_iter().map(|observation| observation.given).collect(),
        knobs,
        observations,
        defaults,
        unmodelled_features,
    })
}

impl<'a> Surveyor<'a> {
    async fn start(lab: &'a Lab, knobs: &Knobs) -> Result<Self> {
        let scenarios = around_anchors(lab, knobs).into_iter().chain(harness_scenarios(lab));
        let models = distinct(scenarios.map(|scenario| scenario.model));
        let catalog = catalog_of(&models);
        let sessions = try_join_all((0..SESSIONS).map(|_| lab.session(&catalog))).await?;
        Ok(Self {
            lab,
            sessions,
            models,
            words: known_tool_words().collect(),
        })
    }

    /// Leaves out the options that this Codex refuses, such as one that came later.
    async fn drop_refused_switches(&mut self, plain: &Scenario, knobs: &mut Knobs) -> Result<()> {
        let features = &self.lab.features;
        let options = knobs
            .switches
            .iter()
            .filter(|key| flag_default(key, features).is_none());
        let accepted = self
            .observe(options.map(|key| plain.flipped(key, features)).collect())
            .await?;
        let is_accepted = |key: &String| accepted.iter().any(|seen| seen.scenario.switches.contains_key(key));
        knobs
            .switches
            .retain(|key| flag_default(key, features).is_some() || is_accepted(key));
        Ok(())
    }

    /// Keeps to ephemeral threads if they have the same tools. In some releases they lack those that store something.
    async fn choose_kind_of_thread(&mut self, full: &Scenario) -> Result<()> {
        let listing = without_search(full);
        let ephemeral = self.observe(vec![listing.clone()]).await?;
        self.set_ephemeral(false);
        let saved = self.observe(vec![listing.clone()]).await?;
        self.set_ephemeral(places_under(&saved, &listing) == places_under(&ephemeral, &listing));
        self.learn_words(&saved);
        Ok(())
    }

    fn set_ephemeral(&mut self, is_ephemeral: bool) {
        for session in &mut self.sessions {
            session.is_ephemeral = is_ephemeral;
        }
    }

    /// Flips each feature that no shipped profile has. One that changes Codex's own tools becomes a knob. Returns the
    /// features that change a server's tools, with those that are known to be beyond a profile.
    async fn try_unfamiliar_features(&mut self, plain: &Scenario, knobs: &mut Knobs) -> Result<Vec<String>> {
        let features = &*self.lab.features;
        let names = unfamiliar_features(self.lab);
        let flipped = |anchor: &Scenario, name| anchor.flipped(&format!("features.{name}"), features);
        let full = Scenario::with_everything(&self.lab.assumed_model, knobs);
        let anchors = [without_search(plain), full.clone()];

        let mut scenarios = Vec::new();
        for anchor in &anchors {
            scenarios.push(anchor.clone());
            scenarios.extend(names.iter().map(|name| flipped(anchor, name)));
        }
        let observations = self.observe(scenarios).await?;
        self.learn_words(&observations);

        let mut unmodelled: BTreeSet<&str> = known_members(|release| &release.behaviour.unmodelled_features)
            .into_iter()
            .collect();
        unmodelled.retain(|name| self.lab.has_feature(name));
        for name in &names {
            for anchor in &anchors {
                let (Some(before), Some(after)) =
                    (find(&observations, anchor), find(&observations, &flipped(anchor, name)))
                else {
                    continue;
                };
                if before.server_tools() != after.server_tools() {
                    unmodelled.insert(name);
                } else if before.places != after.places {
                    knobs.switches.insert(format!("features.{name}"));
                }
            }
        }
        Ok(unmodelled.into_iter().map(str::to_owned).collect())
    }

    /// Codex reads some features only when it starts. Those that did nothing in a thread are tried in a new process, all
    /// at once and then by halves.
    async fn try_features_at_startup(&self, plain: &Scenario, knobs: &mut Knobs, observations: &mut Vec<Observation>) {
        let features = &self.lab.features;
        let full = Scenario::with_everything(&self.lab.assumed_model, knobs);
        let did_nothing = |key: &String| {
            let is_same = |anchor: &&Scenario| {
                let flipped = places_under(observations, &anchor.flipped(key, features));
                flipped.is_none() || flipped == places_under(observations, anchor)
            };
            flag_default(key, features).is_some() && [plain, &full].iter().all(is_same)
        };
        let unfamiliar = unfamiliar_features(self.lab)
            .into_iter()
            .map(|name| format!("features.{name}"));
        let idle = distinct(knobs.switches.iter().cloned().chain(unfamiliar).filter(did_nothing));

        let usual_places = places_under(observations, &full).cloned();
        let mut suspects = vec![idle.as_slice()];
        while let Some(keys) = suspects.pop() {
            if keys.is_empty() {
                continue;
            }
            let mut seen = self.observe_after_start_with(keys, vec![full.clone()]).await;
            if seen.first().map(|seen| &seen.places) == usual_places.as_ref() {
                continue;
            }
            let [key] = keys else {
                suspects.extend(<[_; 2]>::from(keys.split_at(keys.len() / 2)));
                continue;
            };

            // The earlier processes had the default, whatever their threads said.
            for earlier in observations.iter_mut() {
                earlier.scenario.switches.remove(key);
            }
            seen.extend(self.observe_after_start_with(keys, plain.in_every_mode()).await);
            observations.extend(seen);
            knobs.switches.insert(key.clone());
        }
    }

    /// Observes scenarios in a process that starts with these flags away from their defaults. There are no observations
    /// if Codex cannot run so.
    async fn observe_after_start_with(&self, keys: &[String], mut scenarios: Vec<Scenario>) -> Vec<Observation> {
        let mut settings = Vec::new();
        for key in keys {
            let is_on = flag_default(key, &self.lab.features) != Some(true);
            settings.push(format!("{key}={is_on}"));
            for scenario in &mut scenarios {
                scenario.switches.insert(key.clone(), is_on);
            }
        }

        let Ok(mut session) = self.lab.session_with(&catalog_of(&self.models), &settings).await else {
            return Vec::new();
        };
        session.is_ephemeral = self.sessions[0].is_ephemeral;
        let mut surveyor = Self {
            lab: self.lab,
            sessions: vec![session],
            models: self.models.clone(),
            words: self.words.clone(),
        };
        surveyor.observe(scenarios).await.unwrap_or_default()
    }

    fn learn_words(&mut self, observations: &[Observation]) {
        for observation in observations {
            self.words
                .extend(observation.places.keys().map(|name| name.replace('_', " ")));
            self.words
                .extend(observation.names().iter().map(|name| name.name.to_string()));
        }
    }

    /// One observation for each distinct scenario that Codex accepts, in their order.
    async fn observe(&mut self, scenarios: Vec<Scenario>) -> Result<Vec<Observation>> {
        let scenarios = distinct(scenarios);
        let probes = Probes::for_words(self.words.clone());
        let next = AtomicUsize::new(0);
        let work = self.sessions.iter_mut().map(async |session| {
            let mut done = Vec::new();
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(scenario) = scenarios.get(index) else {
                    return anyhow::Ok(done);
                };
                let model = self.models.iter().position(|model| *model == scenario.model);
                let model = model_name(model.expect("the sessions were given every model"));
                if let Some(given) = run(session, scenario, &model, &probes).await? {
                    done.push((index, Observation::new(scenario.clone(), given)));
                }
            }
        });

        let in_order: BTreeMap<usize, Observation> = try_join_all(work).await?.into_iter().flatten().collect();
        if in_order.values().any(|seen| seen.given.all_tools.is_none()) {
            bail!(
                self.lab
                    .codex
                    .failure("runs no scripts. Its install may lack codex-code-mode-host")
            );
        }
        Ok(in_order.into_values().collect())
    }
}

/// What Codex gives the model under a scenario, unless it refuses that.
async fn run(session: &mut ProbeSession, scenario: &Scenario, model: &str, probes: &Probes) -> Result<Option<Given>> {
    let mut server = Value::Null;
    if scenario.has_server {
        server = session.rig.server(SERVER, SERVER_LIST)?;
        // A listed server shows which of Codex's tools come after it. Under code mode only, none can be listed.
        if scenario.model.tool_mode != Some(Mode::CodeModeOnly) {
            server["omit_tools_from"] = json!(["deferred"]);
        }
    }
    let settings = scenario.settings(model, &server);

    let script = probes.clone();
    session.rig.play(move |request| script.calls(request));
    Ok(probes.read(&session.ask(settings.values.into()).await?))
}

fn around_anchors(lab: &Lab, knobs: &Knobs) -> Vec<Scenario> {
    let mut scenarios = Vec::new();
    for anchor in [
        Scenario::with_defaults(&lab.assumed_model),
        Scenario::with_everything(&lab.assumed_model, knobs),
    ] {
        scenarios.extend(anchor.in_every_mode());
        scenarios.extend(anchor.neighbours(knobs, &lab.features));
    }
    scenarios
}

fn catalog_of(models: &[Model]) -> Vec<Model> {
    let renamed = |(index, model): (usize, &Model)| Model { slug: model_name(index), ..model.clone() };
    models.iter().enumerate().map(renamed).collect()
}

/// No name is the start of another, since Codex would take that for a match.
fn model_name(index: usize) -> String {
    format!("probe-{index:03}")
}

fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut distinct = Vec::new();
    for item in items {
        if !distinct.contains(&item) {
            distinct.push(item);
        }
    }
    distinct
}

/// A model without tool search is shown every tool by name.
fn without_search(scenario: &Scenario) -> Scenario {
    scenario.changed(|scenario| scenario.model.supports_search_tool = false)
}

fn without_switch(scenario: &Scenario, key: &str) -> Scenario {
    scenario.changed(|scenario| {
        scenario.switches.remove(key);
    })
}

/// Codex's default model with a server, and then with `web.run` and `tool_search` in its scripts.
fn harness_scenarios(lab: &Lab) -> Vec<Scenario> {
    let model = lab.catalog.default_model().unwrap_or(&lab.assumed_model).clone();
    let usual = Scenario {
        model,
        switches: BTreeMap::new(),
        has_server: true,
        has_image_access: false,
    };
    let mut nesting = usual.clone();
    for feature in [Feature::StandaloneWebSearch, Feature::CodeModeToolSearch] {
        if lab.has_feature(feature.name()) {
            nesting.switches.insert(format!("features.{feature}"), true);
        }
    }
    vec![usual, nesting]
}

fn unfamiliar_features(lab: &Lab) -> Vec<String> {
    let is_familiar = |name: &str| {
        let is_shipped = Release::known()
            .iter()
            .any(|release| release.features.default_of(name).is_some());
        is_shipped || FEATURES_OFF.contains(&name) || name.contains('.')
    };
    let names = lab.features.on.iter().chain(&lab.features.off);
    names
        .filter(|name| !is_familiar(name))
        .take(MAX_UNFAMILIAR_FEATURES)
        .cloned()
        .collect()
}

fn known_tool_words() -> impl Iterator<Item = String> {
    let groups = Release::known().iter().flat_map(|release| &release.builtins);
    groups.flat_map(|group| &group.tools).map(|tool| tool.name.clone())
}
