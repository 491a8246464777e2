//! Plans the request: mounts `tool_search` and `exec`, lists tools, announces the deferred ones, and adds web search.
//!
//! A `Plan` is the one value that every pane and command shows. Making one reads nothing and cannot fail.

mod announcement;
mod caveats;
pub mod cost;
mod lookup;
mod metadata;
mod mount;
mod name_index;
mod placement;
mod planner;
mod repeated_text;
mod request;
mod specs;
mod way;
mod web;
mod what_if;

pub use announcement::summary;
pub use caveats::doubts::Doubt;
pub use caveats::unseen::{Unseen, UnseenKind};
pub use lookup::NameMatch;
pub use planner::Plan;
pub use repeated_text::limit_repeated_text;
pub use request::RequestEntry;
pub use way::Way;
pub use what_if::WhatIf;
