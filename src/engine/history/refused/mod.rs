//! What providers refuse in a request, as one table.
//!
//! A row of the table says what breaks its rule, who refuses that and in which words, and what a repair does. Findings,
//! repairs, `history --error` and the manual's list all come from the rows.

mod find;
mod mend;
mod reported;
mod rule;
mod schema;
mod table;

pub(super) use find::quoted;
pub use reported::ReportedError;
pub use rule::{ProviderRule, Refuser, Remedy};
pub use schema::root_fault;
#[cfg(feature = "internals")]
pub use table::RULES;
pub use table::RuleId;
