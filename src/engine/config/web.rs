//! The web search mode, and the options that fill in the hosted spec.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::origin::{Origin, Place, Setting};
use super::provider::Provider;
use super::reader::SettingsReader;
use super::settings::Settings;
use crate::engine::input::Layer;
use crate::engine::release::{Feature, Model, WebMode};
use crate::engine::wire::WebSearch;

/// How web search is set up.
#[derive(Clone, Debug)]
pub struct Web {
    /// The mode in effect, with the last setting that changed it.
    pub mode: Setting<WebMode>,
    /// What Codex sends if nothing else keeps web search out of the request.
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
        let mut mode = requested_mode(reader);
        if matches!(mode.value, WebMode::Live | WebMode::Indexed) && !provider.live_web.value {
            mode = provider.live_web.origin.gives(WebMode::Cached);
        }
        if let Some(requirements) = requirements
            && let Some(allowed) = restricted_mode(mode.value, requirements)
        {
            mode = allowed;
        }

        let spec = hosted_spec(mode.value, model, reader);
        Self { mode, spec }
    }
}

/// The setting that lifts the sandbox, if one does.
pub fn full_access(settings: &Settings) -> Option<Origin> {
    for (key, value) in [
        ("sandbox_mode", "danger-full-access"),
        ("default_permissions", ":danger-full-access"),
    ] {
        if let Some(origin) = settings.origin(&[key])
            && origin.value == value
        {
            return Some(origin);
        }
    }
    None
}

/// The mode that the user's settings ask for. Without a sandbox, Codex turns a cached mode into a live one.
fn requested_mode(reader: &mut SettingsReader) -> Setting<WebMode> {
    let mode = match reader.read(&["web_search"], "\"disabled\", \"cached\", \"indexed\" or \"live\"") {
        Some(stated) => stated,
        None => mode_from_features(reader.settings),
    };
    match full_access(reader.settings) {
        Some(origin) if mode.value == WebMode::Cached => origin.gives(WebMode::Live),
        _ => mode,
    }
}

fn mode_from_features(settings: &Settings) -> Setting<WebMode> {
    if let Some(origin) = settings.feature(Feature::WebSearchCached).origin_if_on() {
        return origin.gives(WebMode::Cached);
    }
    if let Some(origin) = settings.feature(Feature::WebSearchRequest).origin_if_on() {
        return origin.gives(WebMode::Live);
    }
    if let Some(origin) = settings.feature(Feature::WebSearchIndexedDefault).origin_if_on()
        && full_access(settings).is_none()
    {
        return origin.gives(WebMode::Indexed);
    }
    Origin::new(&["web_search"], "cached", Place::Default).gives(WebMode::Cached)
}

/// The mode that Codex falls back to if an administrator does not allow the requested one.
fn restricted_mode(requested: WebMode, requirements: &Layer) -> Option<Setting<WebMode>> {
    let path = ["allowed_web_search_modes"];
    let stated = requirements.table()?.get(&path)?;
    let allowed = Vec::<WebMode>::deserialize(stated).ok()?;
    if requested == WebMode::Disabled || allowed.contains(&requested) {
        return None;
    }

    let fallbacks = [WebMode::Cached, WebMode::Indexed, WebMode::Live];
    let fallback = fallbacks.into_iter().find(|mode| allowed.contains(mode));
    let origin = Origin::new(&path, stated.clone(), Place::in_layer(requirements, &path));
    Some(origin.gives(fallback.unwrap_or(WebMode::Disabled)))
}

fn hosted_spec(mode: WebMode, model: &Model, reader: &mut SettingsReader) -> WebSearch {
    let path_of = |key| ["tools", "web_search", key];
    reader.check::<ContextSize, _>(&path_of("context_size"), "low, medium or high");
    let context_size = reader.settings.get(&path_of("context_size"));
    let domains = reader.read::<Vec<String>, _>(&path_of("allowed_domains"), "a list of strings");
    let location = reader.read(&path_of("location"), "a table");

    WebSearch {
        external_web_access: mode != WebMode::Cached,
        indexed_web_access: mode == WebMode::Indexed,
        filters: domains.map(|domains| json!({"allowed_domains": domains.value})),
        user_location: location.map(|location| user_location(&location.value)),
        search_context_size: context_size.map(|size| size.value),
        search_content_types: if model.searches_images() {
            Some(["text", "image"])
        } else {
            None
        },
    }
}

/// The location as Codex sends it, with its keys in a fixed order.
fn user_location(stated: &Map<String, Value>) -> Map<String, Value> {
    let mut location = Map::new();
    location.insert("type".to_owned(), json!("approximate"));
    for key in ["country", "region", "city", "timezone"] {
        if let Some(value) = stated.get(key) {
            location.insert(key.to_owned(), value.clone());
        }
    }
    location
}
