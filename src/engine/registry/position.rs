//! A tool's position in a plan, as a type that cannot be mixed up with a count or with a document of the index.

use std::ops::Index;

use super::Tool;

/// A position in `Plan::tools`. It means nothing in another plan: match tools across plans by their ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ToolIndex(usize);

impl ToolIndex {
    pub fn new(position: usize) -> Self {
        Self(position)
    }

    pub fn get(self) -> usize {
        self.0
    }

    /// The position of each of these tools, in order.
    pub fn all(tools: &[Tool]) -> impl DoubleEndedIterator<Item = Self> + Clone + use<> {
        (0..tools.len()).map(Self)
    }

    /// Each of these tools with its position.
    pub fn enumerate(tools: &[Tool]) -> impl DoubleEndedIterator<Item = (Self, &Tool)> + Clone {
        tools.iter().enumerate().map(|(position, tool)| (Self(position), tool))
    }
}

impl Index<ToolIndex> for [Tool] {
    type Output = Tool;

    fn index(&self, index: ToolIndex) -> &Tool {
        &self[index.0]
    }
}
