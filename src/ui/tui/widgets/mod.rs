//! The parts that panes and overlays are made of. None of them knows what a tool is.

mod field;
mod list;
mod pager;
mod sheet;

pub use field::TextField;
pub use list::{List, Motion};
pub use pager::Pager;
pub use sheet::{Sheet, Size, labelled_rule};
