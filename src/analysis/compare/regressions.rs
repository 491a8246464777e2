//! Tells the changes that harm a server's users from those that do not.

/// The most tokens that a project allows itself.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Budgets {
    /// For any one tool.
    pub tool: Option<usize>,
    /// For all of the server's tools together.
    pub server: Option<usize>,
    /// For what one search or filter returns, as a mean over the queries.
    pub look: Option<usize>,
}
