//! Keeps the secrets in a server's settings out of everything that toolscope shows or saves.
//!
//! A server can repeat a secret in two places, and each has its own rule:
//!
//! - Its stderr and its errors are only ever shown, so [`Secrets`] hides every value of its settings in them at once.
//! - Its tools and instructions are planned and ranked, so they stay as the model gets them. The credentials that
//!   they repeat are remembered, and [`mask`] hides those wherever text leaves toolscope.

mod json_tokens;
pub mod mask;
mod repeated;
mod search;
mod settings;

pub use search::MASK;
pub use settings::Secrets;
