//! Verifies a sample against a new profile, to find what the profile cannot explain.

use std::sync::Arc;

use anyhow::{Result, bail};
use futures_util::future::try_join_all;
use indexmap::{IndexMap, IndexSet};

use super::lab::Lab;
use crate::engine::input::{Layer, LayerKind, Server, ServerSource, ServerState, Setup};
use crate::engine::plan::Plan;
use crate::engine::release::Release;
use crate::io::codex::verify::{Difference, REQUEST, VerifyOptions, verify};
use crate::io::load::formats::document::{self, Document};

/// A list of two pages, with a tool for each kind of schema that some release has treated differently.
const SAMPLE: &str = include_str!("sample.jsonl");

/// One line for each tool or part of the request that Codex sent otherwise than predicted.
pub async fn unexplained(lab: &Lab, release: &'static Release) -> Result<Vec<String>> {
    let default_model = lab.catalog.default_model().unwrap_or(&lab.assumed_model);
    let models: IndexSet<&str> = [&*lab.assumed_model.slug, &default_model.slug, "homemade"].into();
    let runs = models.iter().map(async |model| {
        let plan = Arc::new(Plan::new(sample_setup(release, model)?));
        let options = VerifyOptions {
            codex: lab.codex.clone(),
            ..VerifyOptions::default()
        };
        verify(plan, options, |_| {}).await
    });

    let mut lines = IndexMap::new();
    for verified in try_join_all(runs).await? {
        for difference in &verified.differences {
            let part = if difference.tool == REQUEST {
                &difference.field
            } else {
                &difference.tool
            };
            lines.entry(part.clone()).or_insert_with(|| describe(difference));
        }
    }
    Ok(lines.into_values().collect())
}

fn sample_setup(release: &'static Release, model: &str) -> Result<Setup> {
    let Document::List { listing, .. } = document::read("the sample", SAMPLE, None)? else {
        bail!("the sample is no list of tools");
    };
    let mut setup = Setup::new(release);
    for name in ["sample", "sample-listed"] {
        setup.add_server(Server::new(
            name,
            ServerSource::Saved(None),
            ServerState::Ready(listing.clone()),
        ));
    }
    let settings = [
        format!("model={}", toml::Value::from(model)),
        "mcp_servers.sample-listed.omit_tools_from=['deferred']".to_owned(),
    ];
    setup
        .layers
        .push(Arc::new(Layer::from_settings(LayerKind::Registry, &settings)?));
    Ok(setup)
}

fn describe(difference: &Difference) -> String {
    let Difference { tool, field, .. } = difference;
    if field.starts_with("ranking") {
        return format!("{tool}: Codex ranks some queries in another order");
    }
    let [predicted, sent] = difference.excerpts();
    format!("{tool}, {field}: predicted {predicted}, but Codex sent {sent}")
}
