//! The provider, and what it lets a model do.

use super::settings::SettingsReader;
use super::{Origin, Place, Setting};
use crate::engine::input::Setup;
use crate::engine::release::{Behaviour, Catalog, Model};

const OPENAI: &str = "openai";
const BEDROCK: &str = "amazon-bedrock";
const BEDROCK_RUNTIME: &str = "amazon-bedrock-runtime";

/// The providers that need no entry in `model_providers`.
pub const BUILT_IN_PROVIDERS: [&str; 5] = [OPENAI, "ollama", "lmstudio", BEDROCK, BEDROCK_RUNTIME];

#[derive(Clone, Debug)]
pub struct Provider {
    pub id: Setting<String>,
    pub is_openai: bool,
    pub hosted_search: Setting<bool>,
    pub live_web: Setting<bool>,
    /// Whether it serves the `web.run` extension.
    pub web_run: Setting<bool>,
    pub namespace_tools: Setting<bool>,
}

impl Provider {
    pub(super) fn read(setup: &Setup, reader: &mut SettingsReader) -> Self {
        let id = reader.read::<String, _>(&["model_provider"], "a string");
        let id = id.unwrap_or_else(|| Origin::new(&["model_provider"], OPENAI, Place::Default).gives(OPENAI.into()));
        let name = id.value.as_str();
        for reserved in BUILT_IN_PROVIDERS.iter().filter(|id| !id.starts_with(BEDROCK)) {
            reader.refuse(
                &["model_providers", reserved],
                "is built in and cannot be redefined: choose another id",
            );
        }
        let table = |keys: &[&'static str]| [&["model_providers", name], keys].concat();
        if !BUILT_IN_PROVIDERS.contains(&name) && reader.settings.origin(&table(&[])).is_none() {
            reader.refuse(
                &["model_provider"],
                "names a provider that [model_providers] does not define",
            );
        }

        let display_name = reader.read::<String, _>(&table(&["name"]), "a string");
        let is_openai = name == OPENAI || display_name.is_some_and(|name| name.value == "OpenAI");
        let fact = |key, value| Setting::fact(key, value, Place::Provider(name.to_owned()));
        let forced = |key, value: Option<bool>| value.map(|value| Setting::fact(key, value, Place::Override));
        let live_web = (setup.release.behaviour.reads_provider_capabilities)
            .then(|| reader.read(&table(&["capabilities", "external_web_access"]), "true or false"));
        let web_run = reader.read(&table(&["supports_standalone_web_search"]), "true or false");
        Self {
            is_openai,
            hosted_search: forced("capabilities.web_search", setup.capabilities.web_search)
                .unwrap_or_else(|| fact("web_search", name != BEDROCK_RUNTIME)),
            live_web: live_web
                .flatten()
                .unwrap_or_else(|| fact("external_web_access", !name.starts_with(BEDROCK))),
            web_run: web_run
                .filter(|_| !is_openai)
                .unwrap_or_else(|| fact("supports_standalone_web_search", is_openai)),
            namespace_tools: forced("capabilities.namespace_tools", setup.capabilities.namespace_tools)
                .unwrap_or_else(|| fact("namespace_tools", true)),
            id,
        }
    }

    pub fn is_bedrock(&self) -> bool {
        [BEDROCK, BEDROCK_RUNTIME].contains(&self.id.value.as_str())
    }

    /// Whether an account's cached catalog applies.
    pub(super) fn signs_in(&self) -> bool {
        self.id.value == OPENAI
    }

    pub(super) fn forces_lite_layout(&self, behaviour: &Behaviour) -> bool {
        self.id.value == BEDROCK && behaviour.bedrock_uses_lite_layout
    }

    /// The provider's own catalog, if it has one: Bedrock offers some of the bundled models under other names.
    pub(super) fn own_catalog(&self, bundled: &[Model], behaviour: &Behaviour) -> Option<Catalog> {
        let (prefixes, older): (&[&str], &[&str]) = match self.id.value.as_str() {
            BEDROCK => (&["openai."], &["gpt-5.5", "gpt-5.4"]),
            BEDROCK_RUNTIME => (&["global.openai.", "us.openai."], &[]),
            _ => return None,
        };
        let is_runtime = self.id.value == BEDROCK_RUNTIME;
        let is_offered =
            |slug: &str| slug.starts_with("gpt-5.6-") || slug.starts_with("gpt-6") || older.contains(&slug);
        let offered = bundled.iter().filter(|model| is_offered(&model.slug));
        let models = offered.flat_map(|model| {
            prefixes.iter().map(move |prefix| Model {
                slug: format!("{prefix}{}", model.slug),
                supports_search_tool: !is_runtime || behaviour.bedrock_runtime_searches,
                use_responses_lite: model.use_responses_lite && is_runtime && behaviour.bedrock_runtime_searches,
                tool_mode: model.tool_mode.filter(|_| behaviour.bedrock_keeps_tool_mode),
                web_search_tool_type: None,
                multi_agent_version: behaviour.bedrock_agents.or(model.multi_agent_version),
                ..model.clone()
            })
        });
        Some(Catalog { models: models.collect() })
    }
}
