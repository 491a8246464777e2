//! Finds the cloud platforms that Codex has built in, and what each lets a model do.

use anyhow::Result;
use indexmap::IndexSet;
use serde_json::json;

use super::lab::Lab;
use crate::engine::release::{Catalog, CloudProvider, Model, Release};
use crate::io::codex::verify::{Given, cloud_provider};

/// Codex cannot list its providers, but each platform has come with a feature of this name.
const SETUP_FEATURE_SUFFIX: &str = "_setup_wizard";

pub async fn probe(lab: &Lab) -> Result<Vec<CloudProvider>> {
    let known = Release::known().iter().flat_map(|release| &release.providers);
    let mut ids: IndexSet<&str> = known.map(|provider| provider.id.as_str()).collect();
    let features = lab.features.on.iter().chain(&lab.features.off);
    ids.extend(features.filter_map(|name| name.strip_suffix(SETUP_FEATURE_SUFFIX)));

    let mut session = lab.session(&[]).await?;
    let mut providers = Vec::new();
    for id in ids {
        // A model that no catalog has uses neither Responses Lite nor code mode, so what is left is the provider's doing.
        let table = cloud_provider(session.rig.url());
        let settings =
            json!({"model_provider": id, "model_providers": {id: table}, "model": "probe", "web_search": "live"});
        // Without a name, Codex refuses the table of a provider that is not built in.
        let Some(given) = session.ask(settings).await?.first().map(Given::requested) else {
            continue;
        };
        let search = given.tools.iter().find(|spec| spec["type"] == "web_search");
        providers.push(CloudProvider {
            id: id.to_owned(),
            hosted_search: search.is_some(),
            live_web: search.is_some_and(|search| search["external_web_access"] == true),
            lite_layout: given.layout != "tools",
            models: models(lab, id).await?,
        });
    }
    Ok(providers)
}

async fn models(lab: &Lab, id: &str) -> Result<Vec<Model>> {
    let bench = lab.bench(&[]).await?;
    let table = toml::Value::try_from(cloud_provider(bench.rig.url()))?;
    let settings = [format!("model_provider={id}"), format!("model_providers.{id}={table}")];
    let (printed, _) = lab.run(bench, &["debug", "models"], &settings).await;
    match serde_json::from_str::<Catalog>(&printed.unwrap_or_default()) {
        Ok(catalog) => Ok(catalog.models),
        Err(_) => Err(lab
            .codex
            .failure(format!("lists no models for the provider {id}"))
            .into()),
    }
}
