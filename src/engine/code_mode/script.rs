//! The script with which a model typically looks for tools in code mode.

/// JavaScript that prints each entry of `ALL_TOOLS` whose name or description matches `pattern`.
///
/// The model writes its own script. This is the one that [`AllTools::filter`](super::AllTools::filter) imitates.
pub fn filter_script(pattern: &str) -> String {
    format!(r#"text(ALL_TOOLS.filter(t => /{pattern}/i.test(t.name + "\n" + t.description)))"#)
}
