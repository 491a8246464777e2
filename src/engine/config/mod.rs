//! Merges layers, trust and plugins into settings with their origins, and chooses the model, provider and mode.
//!
//! A bad setting never stops this. It is recorded in [`Config::refusals`], and then counts as unset.

mod layers;
mod model;
mod namespaces;
mod origin;
mod portable;
mod provider;
mod reader;
mod resolve;
mod servers;
mod settings;
mod trust;
mod types;
mod validate;
mod verdict;
mod web;

pub use layers::{LayerStatus, LayerUse, Skip, may_set, merged_settings};
pub use model::CatalogSource;
pub use origin::{Origin, Place, Setting};
pub use provider::{ACTOR_HEADER, OPENAI, built_in_providers};
pub use resolve::Config;
pub use servers::{HTTP_KEYS, STDIO_KEYS, ServerConfig};
pub use web::full_access;
