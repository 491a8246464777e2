//! Why a tool is where it is, and what a setup loses on its way to the model.

pub mod approval;
pub mod bearing;
pub mod check;
pub mod findability;
pub mod schema;
pub(super) mod subject;
pub mod why;
