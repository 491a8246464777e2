//! The web search mode, and the options that fill in the hosted spec.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::settings::{SettingsReader, place};
use super::{Origin, Place, Provider, Setting};
use crate::engine::input::Layer;
use crate::engine::release::{Feature, Model, WebMode};
use crate::engine::wire::WebSearch;

#[derive(Clone, Debug)]
pub struct Web {
    /// The mode in effect, with the last setting that changed it.
    pub mode: Setting<WebMode>,
    /// What Codex sends if no gate stops it.
    pub spec: WebSearch,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum ContextSize {
    Low,
    Medium,
    High,
}

impl Web {
    pub(super) fn read(
        model: &Model,
        provider: &Provider,
        requirements: Option<&Layer>,
        reader: &mut SettingsReader,
    ) -> Self {
        let mut mode = asked_mode(reader);
        if matches!(mode.value, WebMode::Live | WebMode::Indexed) && !provider.live_web.value {
            mode = provider.live_web.origin.gives(WebMode::Cached);
        }
        if let Some(allowed) = requirements.and_then(|layer| restricted(mode.value, layer)) {
            mode = allowed;
        }

        let option = |key| ["tools", "web_search", key];
        reader.read::<ContextSize, _>(&option("context_size"), "low, medium or high");
        let domains = reader.read::<Vec<String>, _>(&option("allowed_domains"), "a list of strings");
        let location = reader.read::<Map<String, Value>, _>(&option("location"), "a table");
        let spec = WebSearch {
            external_web_access: mode.value != WebMode::Cached,
            indexed_web_access: mode.value == WebMode::Indexed,
            filters: domains.map(|domains| json!({"allowed_domains": domains.value})),
            user_location: location.map(|location| {
                let given = ["country", "region", "city", "timezone"]
                    .into_iter()
                    .filter_map(|key| Some((key.to_owned(), location.value.get(key)?.clone())));
                [("type".to_owned(), json!("approximate"))]
                    .into_iter()
                    .chain(given)
                    .collect()
            }),
            search_context_size: reader.settings.get(&option("context_size")).map(|size| size.value),
            search_content_types: model.searches_images().then_some(["text", "image"]),
        };
        Self { mode, spec }
    }
}

/// The setting that lifts the sandbox, if one does.
pub fn full_access(settings: &super::Settings) -> Option<Origin> {
    let is = |key, word: &str| settings.origin(&[key]).filter(|origin| origin.value == word);
    is("sandbox_mode", "danger-full-access").or_else(|| is("default_permissions", ":danger-full-access"))
}

fn asked_mode(reader: &mut SettingsReader) -> Setting<WebMode> {
    let stated = reader.read(&["web_search"], "\"disabled\", \"cached\", \"indexed\" or \"live\"");
    let settings = reader.settings;
    let full_access = full_access(settings);
    let flag = |name, mode| {
        Some(settings.feature(name))
            .filter(|on| on.value)
            .map(|on| on.origin.gives(mode))
    };
    let mode = stated
        .or_else(|| flag(Feature::WebSearchCached, WebMode::Cached))
        .or_else(|| flag(Feature::WebSearchRequest, WebMode::Live))
        .or_else(|| flag(Feature::WebSearchIndexedDefault, WebMode::Indexed).filter(|_| full_access.is_none()))
        .unwrap_or_else(|| Origin::new(&["web_search"], "cached", Place::Default).gives(WebMode::Cached));
    match full_access {
        Some(origin) if mode.value == WebMode::Cached => origin.gives(WebMode::Live),
        _ => mode,
    }
}

/// The mode that an administrator leaves, if `asked` is not allowed.
fn restricted(asked: WebMode, requirements: &Layer) -> Option<Setting<WebMode>> {
    let path = ["allowed_web_search_modes"];
    let value = requirements.table()?.get(&path)?;
    let allowed = Vec::<WebMode>::deserialize(value).ok()?;
    let left = WebMode::ALL[1..]
        .iter()
        .copied()
        .find(|mode| allowed.contains(mode))
        .unwrap_or(WebMode::Disabled);
    (asked != WebMode::Disabled && !allowed.contains(&asked))
        .then(|| Origin::new(&path, value.clone(), place(requirements, &path)).gives(left))
}
