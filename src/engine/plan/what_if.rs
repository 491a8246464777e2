//! A what-if is a set of changes to a setup. Applying it gives a new setup, which is planned like any other.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::engine::input::{
    Capabilities, Installation, Layer, LayerContent, LayerKind, Listing, Server, ServerSource, ServerState, Setup,
};
use crate::engine::release::{Catalog, Exposure, Frontend, Release};

#[derive(Clone, Default, PartialEq)]
pub struct WhatIf {
    /// Values by dotted key, each as `-c` takes it.
    pub settings: BTreeMap<String, String>,
    pub release: Option<String>,
    pub frontend: Option<Frontend>,
    pub capabilities: Capabilities,
    pub guardian: Option<bool>,
    /// Forced exposures, by tool id.
    pub exposures: BTreeMap<String, Exposure>,
    /// Whether the release's own model catalog replaces any other.
    pub bundled_catalog: bool,
    /// What servers would list, by server name: a fixed list, or the list of a second entry for the same server.
    pub lists: BTreeMap<String, Arc<Listing>>,
}

impl WhatIf {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Adds settings that are written as `KEY=VALUE`. One that is written otherwise is kept as a value without a key,
    /// so that [`Self::apply`] reports it.
    pub fn with<S: AsRef<str>>(mut self, settings: &[S]) -> Self {
        for setting in settings {
            let setting = setting.as_ref();
            let (key, value) = setting.split_once('=').unwrap_or(("", setting));
            self.settings.insert(key.trim().to_owned(), value.trim().to_owned());
        }
        self
    }

    /// Combines two what-ifs. Where both change the same thing, `later` wins.
    pub fn and(mut self, later: &Self) -> Self {
        self.settings.extend(later.settings.clone());
        self.exposures.extend(later.exposures.clone());
        self.lists.extend(later.lists.clone());
        self.release = later.release.clone().or(self.release);
        self.frontend = later.frontend.or(self.frontend);
        self.capabilities = later.capabilities.over(self.capabilities);
        self.guardian = later.guardian.or(self.guardian);
        self.bundled_catalog |= later.bundled_catalog;
        self
    }

    /// Returns `setup` with these changes.
    ///
    /// Settings that cannot be read become a broken layer, as a broken config file does. The plan of the result then
    /// lists the problem among its refusals, and cannot be mistaken for a plan in which the settings had no effect.
    pub fn apply(&self, setup: &Setup) -> Setup {
        let mut changed = setup.clone();
        if !self.settings.is_empty() {
            changed.layers.push(Arc::new(self.settings_layer()));
        }
        if let Some(release) = self.release.as_deref().and_then(Release::nearest) {
            changed.release = release;
            // These describe the installed Codex, which the what-if replaces.
            changed.stands_in_for = None;
            changed.installation = Installation::default();
            changed.features = None;
            changed.catalogs.bundled = None;
        }
        if self.bundled_catalog {
            let catalog = Catalog { models: changed.release.models.clone() };
            changed.catalogs.chosen = Some(Ok(Arc::new(catalog)));
        }
        changed.chosen_frontend = self.frontend.or(setup.chosen_frontend);
        changed.capabilities = self.capabilities.over(setup.capabilities);
        changed.guardian = self.guardian.unwrap_or(setup.guardian);
        changed.exposures.extend(self.exposures.clone());

        for (name, listing) in &self.lists {
            let mut server = Server::new(name, ServerSource::Saved(None), ServerState::Ready(listing.clone()));
            if let Some(known) = setup.servers.get(name) {
                server.connector.clone_from(&known.connector);
                server.app.clone_from(&known.app);
            }
            changed.add_server(server);
        }
        changed
    }

    /// Describes each change in a few words.
    pub fn labels(&self) -> Vec<String> {
        let mut labels = self.assignments();
        if let Some(version) = &self.release {
            labels.push(format!("Codex {version}"));
        }
        if let Some(frontend) = self.frontend {
            labels.push(frontend.phrase().into());
        }
        for (name, value) in self.capabilities.stated() {
            labels.push(format!("{name}={value}"));
        }
        if let Some(value) = self.guardian {
            labels.push(format!("guardian={value}"));
        }
        for (id, exposure) in &self.exposures {
            labels.push(format!("{id}={exposure}"));
        }
        for name in self.lists.keys() {
            labels.push(format!("another list for {name}"));
        }
        labels
    }

    fn settings_layer(&self) -> Layer {
        match Layer::from_settings(LayerKind::WhatIf, &self.assignments()) {
            Ok(layer) => layer,
            Err(problem) => Layer {
                kind: LayerKind::WhatIf,
                file: None,
                content: LayerContent::Broken(problem),
            },
        }
    }

    fn assignments(&self) -> Vec<String> {
        self.settings
            .iter()
            .map(|(key, value)| format!("{key}={value}"))
            .collect()
    }
}
