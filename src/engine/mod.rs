//! What Codex does. Everything here is pure: it reads no file, and a fault in the input is part of the result.

pub mod code_mode;
pub mod config;
pub mod history;
pub mod input;
pub mod plan;
pub mod registry;
pub mod release;
pub mod search;
pub mod text;
pub mod tokenizer;
pub mod wire;
