//! Styled text that the commands and the explorer both show.
//!
//! Whatever enters a [`Line`] has its secrets masked and its control codes escaped, so no report can move the cursor.
//! A page knows no width and no colour: [`Page::layout`] fits it to a width, and a theme gives each [`Role`] a style.

mod blocks;
mod html;
mod layout;
mod line;
mod markdown;
mod outline;
mod role;
mod syntax;
mod table;
pub mod theme;
mod wrap;

pub use blocks::Page;
pub(super) use layout::side_by_side;
pub use line::{Line, bar};
pub(super) use markdown::{code_span, enclosing_backticks};
pub use role::Role;
pub use syntax::Syntax;
pub use table::Table;
