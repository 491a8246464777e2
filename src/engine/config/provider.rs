//! The provider, and what it lets a model do.

use serde_json::Value;

use super::origin::{Origin, Place, Setting};
use super::reader::SettingsReader;
use super::settings::Settings;
use crate::engine::input::Setup;
use crate::engine::release::{Behaviour, CloudProvider, Release};

pub const OPENAI: &str = "openai";
/// The built-in providers that a config may not mention in `model_providers` at all.
const RESERVED_PROVIDERS: [&str; 3] = [OPENAI, "ollama", "lmstudio"];
const LIVE_WEB_KEY: &str = "external_web_access";
/// A provider that sends this header gets OpenAI's own extensions without an account.
pub const ACTOR_HEADER: &str = "x-openai-actor-authorization";

/// The providers that need no entry in `model_providers`.
pub fn built_in_providers(release: &Release) -> Vec<&str> {
    let cloud_ids = release.providers.iter().map(|provider| provider.id.as_str());
    RESERVED_PROVIDERS.into_iter().chain(cloud_ids).collect()
}

/// The service that runs the model.
#[derive(Clone, Debug)]
pub struct Provider {
    pub id: Setting<String>,
    /// Codex also treats a custom provider as OpenAI if its `name` says so.
    pub is_openai: bool,
    /// What the release says of it, if it is a built-in cloud platform.
    pub cloud: Option<&'static CloudProvider>,
    /// Whether the provider runs the hosted `web_search` tool.
    pub hosted_search: Setting<bool>,
    /// Whether web search may go beyond the cache.
    pub live_web: Setting<bool>,
    /// Whether the provider serves the `web.run` extension.
    pub web_run: Setting<bool>,
    /// Whether the provider takes tools in namespaces.
    pub namespace_tools: Setting<bool>,
    /// Whether Codex sends the user's ChatGPT account to the provider, which then has the account's models.
    pub uses_account: bool,
    pub sends_actor_header: bool,
}

impl Provider {
    pub(super) fn read(setup: &Setup, reader: &mut SettingsReader) -> Self {
        let id_setting = match reader.read::<String, _>(&["model_provider"], "a string") {
            Some(stated) => stated,
            None => Origin::new(&["model_provider"], OPENAI, Place::Default).gives(OPENAI.to_owned()),
        };
        let id = id_setting.value.as_str();
        check_definitions(id, setup.release, reader);
        let cloud = setup.release.providers.iter().find(|provider| provider.id == id);

        let name = reader.read::<String, _>(&["model_providers", id, "name"], "a string");
        let is_openai = id == OPENAI || name.is_some_and(|name| name.value == "OpenAI");
        let hosted_search = match setup.capabilities.web_search {
            Some(forced) => Setting::forced("web_search", forced),
            None => fact(id, "web_search", cloud.is_none_or(|cloud| cloud.hosted_search)),
        };
        let namespace_tools = match setup.capabilities.namespace_tools {
            Some(forced) => Setting::forced("namespace_tools", forced),
            None => fact(id, "namespace_tools", true),
        };
        let live_web = match cloud {
            Some(cloud) => fact(id, LIVE_WEB_KEY, cloud.live_web),
            None => read_live_web(id, &setup.release.behaviour, reader),
        };

        let requires_auth = reader.settings.get(&["model_providers", id, "requires_openai_auth"]);
        let takes_sign_in = id == OPENAI || requires_auth.is_some_and(|stated| stated.value);
        let sends_actor_header = !takes_sign_in && has_actor_header(id, reader.settings);

        let web_run_key = "supports_standalone_web_search";
        let web_run = match reader.read(&["model_providers", id, web_run_key], "true or false") {
            Some(stated) if !is_openai && !sends_actor_header => stated,
            _ => fact(id, web_run_key, is_openai || sends_actor_header),
        };
        Self {
            id: id_setting,
            is_openai,
            cloud,
            hosted_search,
            live_web,
            web_run,
            namespace_tools,
            uses_account: takes_sign_in && setup.sign_in.has_account(),
            sends_actor_header,
        }
    }

    /// Whether Codex offers `image_gen`. It also withholds that from a free plan, which toolscope cannot learn of.
    pub fn makes_images(&self) -> bool {
        self.namespace_tools.value && self.cloud.is_none() && (self.uses_account || self.sends_actor_header)
    }

    pub(super) fn forces_lite_layout(&self) -> bool {
        self.cloud.is_some_and(|cloud| cloud.lite_layout)
    }
}

fn has_actor_header(id: &str, settings: &Settings) -> bool {
    let Some(Value::Object(headers)) = settings.table().get(&["model_providers", id, "http_headers"]) else {
        return false;
    };
    headers.iter().any(|(name, value)| {
        name.eq_ignore_ascii_case(ACTOR_HEADER) && value.as_str().is_some_and(|text| !text.trim().is_empty())
    })
}

fn fact(id: &str, key: &str, value: bool) -> Setting<bool> {
    Setting::fact(key, value, Place::Provider(id.to_owned()))
}

/// Checks that `[model_providers]` defines the chosen provider, and redefines no built-in one.
fn check_definitions(chosen_id: &str, release: &Release, reader: &mut SettingsReader) {
    for id in RESERVED_PROVIDERS {
        reader.refuse(
            &["model_providers", id],
            "is built in and cannot be redefined: choose another id",
        );
    }

    let is_built_in = built_in_providers(release).contains(&chosen_id);
    let is_defined = is_built_in || reader.settings.is_set(&["model_providers", chosen_id]);
    if !is_defined {
        reader.refuse(
            &["model_provider"],
            "names a provider that [model_providers] does not define",
        );
    }
}

fn read_live_web(id: &str, behaviour: &Behaviour, reader: &mut SettingsReader) -> Setting<bool> {
    if behaviour.reads_provider_capabilities
        && let Some(stated) = reader.read(&["model_providers", id, "capabilities", LIVE_WEB_KEY], "true or false")
    {
        return stated;
    }
    fact(id, LIVE_WEB_KEY, true)
}
