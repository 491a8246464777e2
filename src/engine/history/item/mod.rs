//! One item of a history by itself: its kind, whether Codex reads it, and what Codex sends of it.
//!
//! Nothing here knows of files, lines or other items.

pub mod accept;
pub mod arguments;
pub mod builtins;
pub mod content;
pub mod declared;
pub mod images;
pub mod kind;
pub mod outgoing;
mod shape;
pub mod speaker;
