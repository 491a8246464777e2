//! The `NO_COLOR` convention, which the commands and the explorer both follow.

/// Whether the user's environment asks for no colour.
pub fn colour_is_unwanted() -> bool {
    std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
}
