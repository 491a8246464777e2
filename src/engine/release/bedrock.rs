//! The models that Codex offers on Amazon Bedrock: some of its bundled ones, under other names.

use serde::Deserialize;

use super::model::Model;

/// The `[bedrock]` table of a profile.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BedrockCatalogs {
    /// The models of the provider `amazon-bedrock`.
    pub standard: BedrockCatalog,
    /// The models of the provider `amazon-bedrock-runtime`.
    pub runtime: BedrockCatalog,
}

/// Which of the bundled models one provider offers, and what it calls them.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BedrockCatalog {
    /// Each model is offered once for each of these, which goes in front of its slug.
    name_prefixes: Vec<String>,
    /// A bundled model is offered if its slug starts with one of these.
    families: Vec<String>,
    /// The slugs of the other bundled models that are offered.
    #[serde(default)]
    other_models: Vec<String>,
}

impl BedrockCatalog {
    /// The models under the provider's names, best first. Codex lists them all, even one that is hidden elsewhere.
    pub fn models(&self, bundled: &[Model]) -> Vec<Model> {
        let mut offered: Vec<&Model> = bundled.iter().filter(|model| self.offers(&model.slug)).collect();
        offered.sort_by_key(|model| model.priority);

        let mut models = Vec::new();
        for prefix in &self.name_prefixes {
            for &model in &offered {
                models.push(Model {
                    slug: format!("{prefix}{}", model.slug),
                    priority: models.len() as i64,
                    visibility: "list".to_owned(),
                    ..model.clone()
                });
            }
        }
        models
    }

    fn offers(&self, slug: &str) -> bool {
        let is_in_family = self.families.iter().any(|family| slug.starts_with(family));
        is_in_family || self.other_models.iter().any(|other| other == slug)
    }
}
