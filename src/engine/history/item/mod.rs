//! One item of a history by itself: its kind, whether Codex reads it, what Codex sends of it, and its faults.
//!
//! Nothing here knows of files, lines or other items.

pub mod accept;
pub mod arguments;
pub mod builtins;
pub mod content;
pub mod declared;
pub mod fault;
pub mod kind;
pub mod outgoing;
mod shape;
pub mod speaker;
