//! Changes to Codex's settings, and what each does to a plan.

pub mod effects;
pub mod settings_change;
pub mod switches;
