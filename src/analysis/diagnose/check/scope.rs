//! Which tools a check looks at. The slow checks take a scope, so that a question about one tool is answered quickly.

use crate::engine::registry::Tool;

#[derive(Clone, Copy)]
pub enum CheckScope<'a> {
    Everything,
    Server(&'a str),
    Tool(&'a Tool),
    /// Only the settings and whole servers are checked.
    NoTool,
}

impl CheckScope<'_> {
    pub fn has_tool(self, tool: &Tool) -> bool {
        match self {
            Self::Tool(own) => own.id == tool.id,
            _ => self.has_source(tool.source()),
        }
    }

    /// Whether some tool of this source is in the scope.
    pub fn has_source(self, source: &str) -> bool {
        match self {
            Self::Everything => true,
            Self::Server(name) => name == source,
            Self::Tool(own) => own.source() == source,
            Self::NoTool => false,
        }
    }
}
