//! The provider, and what it lets a model do.

use super::origin::{Origin, Place, Setting};
use super::reader::SettingsReader;
use crate::engine::input::Setup;
use crate::engine::release::{Behaviour, Catalog, Model, Release};

const OPENAI: &str = "openai";
const BEDROCK: &str = "amazon-bedrock";
const BEDROCK_RUNTIME: &str = "amazon-bedrock-runtime";

/// The providers that need no entry in `model_providers`.
pub const BUILT_IN_PROVIDERS: [&str; 5] = [OPENAI, "ollama", "lmstudio", BEDROCK, BEDROCK_RUNTIME];

/// The service that runs the model.
#[derive(Clone, Debug)]
pub struct Provider {
    pub id: Setting<String>,
    /// Codex also treats a custom provider as OpenAI if its `name` says so.
    pub is_openai: bool,
    /// Whether the provider runs the hosted `web_search` tool.
    pub hosted_search: Setting<bool>,
    /// Whether web search may go beyond the cache.
    pub live_web: Setting<bool>,
    /// Whether the provider serves the `web.run` extension.
    pub web_run: Setting<bool>,
    /// Whether the provider takes tools in namespaces.
    pub namespace_tools: Setting<bool>,
}

impl Provider {
    pub(super) fn read(setup: &Setup, reader: &mut SettingsReader) -> Self {
        let id_setting = match reader.read::<String, _>(&["model_provider"], "a string") {
            Some(stated) => stated,
            None => Origin::new(&["model_provider"], OPENAI, Place::Default).gives(OPENAI.to_owned()),
        };
        let id = id_setting.value.as_str();
        check_definitions(id, reader);

        let name = reader.read::<String, _>(&["model_providers", id, "name"], "a string");
        let is_openai = id == OPENAI || name.is_some_and(|name| name.value == "OpenAI");
        let hosted_search = match setup.capabilities.web_search {
            Some(forced) => Setting::forced("web_search", forced),
            None => fact(id, "web_search", id != BEDROCK_RUNTIME),
        };
        let namespace_tools = match setup.capabilities.namespace_tools {
            Some(forced) => Setting::forced("namespace_tools", forced),
            None => fact(id, "namespace_tools", true),
        };
        let live_web = read_live_web(id, &setup.release.behaviour, reader);

        let web_run_key = "supports_standalone_web_search";
        let web_run = match reader.read(&["model_providers", id, web_run_key], "true or false") {
            Some(stated) if !is_openai => stated,
            _ => fact(id, web_run_key, is_openai),
        };
        Self {
            id: id_setting,
            is_openai,
            hosted_search,
            live_web,
            web_run,
            namespace_tools,
        }
    }

    pub fn is_bedrock(&self) -> bool {
        is_bedrock(&self.id.value)
    }

    /// Whether the user signs in with an account, so that the account's cached catalog applies.
    pub(super) fn signs_in(&self) -> bool {
        self.id.value == OPENAI
    }

    pub(super) fn forces_lite_layout(&self, behaviour: &Behaviour) -> bool {
        self.id.value == BEDROCK && behaviour.bedrock_uses_lite_layout
    }

    /// The provider's own catalog, if it has one. Bedrock offers some of the bundled models under other names.
    pub(super) fn own_catalog(&self, bundled: &[Model], release: &Release) -> Option<Catalog> {
        let behaviour = &release.behaviour;
        let mut models = match self.id.value.as_str() {
            BEDROCK => release.bedrock.standard.models(bundled),
            BEDROCK_RUNTIME => release.bedrock.runtime.models(bundled),
            _ => return None,
        };

        for model in &mut models {
            if self.id.value == BEDROCK_RUNTIME {
                model.supports_search_tool = behaviour.bedrock_runtime_searches;
                model.use_responses_lite &= behaviour.bedrock_runtime_searches;
            } else {
                model.supports_search_tool = true;
                model.use_responses_lite = false;
            }
            if !behaviour.bedrock_keeps_tool_mode {
                model.tool_mode = None;
            }
            model.web_search_tool_type = None;
            model.multi_agent_version = behaviour.bedrock_agents.or(model.multi_agent_version);
        }
        Some(Catalog { models })
    }
}

fn is_bedrock(id: &str) -> bool {
    id == BEDROCK || id == BEDROCK_RUNTIME
}

fn fact(id: &str, key: &str, value: bool) -> Setting<bool> {
    Setting::fact(key, value, Place::Provider(id.to_owned()))
}

/// Checks that `[model_providers]` defines the chosen provider, and redefines no built-in one.
fn check_definitions(chosen_id: &str, reader: &mut SettingsReader) {
    for id in BUILT_IN_PROVIDERS {
        // Codex lets a config give Bedrock an address and credentials.
        if !is_bedrock(id) {
            reader.refuse(
                &["model_providers", id],
                "is built in and cannot be redefined: choose another id",
            );
        }
    }

    let is_defined = BUILT_IN_PROVIDERS.contains(&chosen_id) || reader.settings.is_set(&["model_providers", chosen_id]);
    if !is_defined {
        reader.refuse(
            &["model_provider"],
            "names a provider that [model_providers] does not define",
        );
    }
}

fn read_live_web(id: &str, behaviour: &Behaviour, reader: &mut SettingsReader) -> Setting<bool> {
    let key = "external_web_access";
    if behaviour.reads_provider_capabilities
        && let Some(stated) = reader.read(&["model_providers", id, "capabilities", key], "true or false")
    {
        return stated;
    }
    fact(id, key, !is_bedrock(id))
}
