//! The subset of JSON Schema that the wire carries, and Codex's conversion to it.
//!
//! The stages run in this order, and each records what it loses: `normalise`, `references`, `compact`, `emit`.

mod compact;
mod convert;
mod emit;
mod loss;
mod node;
mod normalise;
mod pass;
mod references;
mod rules;
mod text;

pub use convert::{Conversion, convert, convert_with_losses};
pub use loss::{Loss, LossKind, RejectionKind, SchemaRejection};
pub use node::COMPOSITIONS;
pub use pass::Pass;
pub use references::local_pointer;
pub use rules::{DEFAULT_BUDGET, Rules};
pub use text::Schema;
