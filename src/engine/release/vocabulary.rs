//! The words in which Codex and toolscope say where a tool is shown and how a model calls it.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Defines an enum whose variants are words in a config file or in JSON output.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        #[allow(clippy::enum_variant_names, reason = "the names are Codex's")]
        pub enum $name {
            $($(#[$variant_doc])* #[serde(rename = $word)] $variant,)+
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn word(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.word())
            }
        }
    };
}

words! {
    /// Where Codex is willing to show a registered tool.
    Exposure {
        Direct = "direct",
        DirectModelOnly = "direct_model_only",
        Deferred = "deferred",
        DeferredModelOnly = "deferred_model_only",
        CodeModeOnly = "code_mode_only",
        Hidden = "hidden",
    }
}

words! {
    /// A place that `omit_tools_from` can take a server's tools out of.
    Surface {
        Direct = "direct",
        Deferred = "deferred",
        CodeMode = "code_mode",
    }
}

words! {
    /// Whether the model calls tools itself, from scripts, or both.
    Mode {
        Direct = "direct",
        CodeMode = "code_mode",
        CodeModeOnly = "code_mode_only",
    }
}

words! {
    /// How the model can come to know a tool, best first.
    Reach {
        /// The tool is in the request.
        Listed = "listed",
        /// The tool is declared in the description of `exec`.
        Declared = "declared",
        /// A search that the model is offered can return it.
        Searchable = "searchable",
        /// The tool is only in `ALL_TOOLS`.
        Scriptable = "scriptable",
        /// The model has no way to learn of the tool.
        Unreachable = "unreachable",
    }
}

words! {
    /// The values of the setting `web_search`.
    WebMode {
        Disabled = "disabled",
        Cached = "cached",
        Indexed = "indexed",
        Live = "live",
    }
}

words! {
    /// The program through which a person runs Codex.
    Frontend {
        Exec = "exec",
        Tui = "tui",
        /// Any client of `codex app-server`, such as the desktop app or the IDE extension.
        AppServer = "app-server",
    }
}

impl Frontend {
    /// The front end's name in running text.
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Exec => "codex exec",
            Self::Tui => "terminal UI",
            Self::AppServer => "app-server",
        }
    }
}

impl Exposure {
    pub fn is_direct(self) -> bool {
        matches!(self, Self::Direct | Self::DirectModelOnly)
    }

    pub fn is_deferred(self) -> bool {
        matches!(self, Self::Deferred | Self::DeferredModelOnly)
    }

    pub fn allows_scripts(self) -> bool {
        matches!(self, Self::Direct | Self::Deferred | Self::CodeModeOnly)
    }

    /// What the exposure means for a group of tools, in a sentence or two.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Direct => "Listed in the request. In code mode, scripts can call them too.",
            Self::DirectModelOnly => "Listed in the request, and kept out of scripts.",
            Self::Deferred => "Not in the request. The model has to find them, with tool_search or in ALL_TOOLS.",
            Self::DeferredModelOnly => "Not in the request, and kept out of scripts. Only tool_search finds them.",
            Self::CodeModeOnly => "For scripts alone. A model in direct mode cannot learn of them.",
            Self::Hidden => "Registered, so a call would be routed, but never shown to the model.",
        }
    }

    /// The name as Codex's source spells it.
    pub fn title(self) -> &'static str {
        match self {
            Self::Direct => "Direct",
            Self::DirectModelOnly => "DirectModelOnly",
            Self::Deferred => "Deferred",
            Self::DeferredModelOnly => "DeferredModelOnly",
            Self::CodeModeOnly => "CodeModeOnly",
            Self::Hidden => "Hidden",
        }
    }
}

impl Mode {
    pub fn runs_scripts(self) -> bool {
        self != Self::Direct
    }

    /// The mode's name in running text.
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Direct => "direct mode",
            Self::CodeMode => "code mode",
            Self::CodeModeOnly => "code mode only",
        }
    }
}

impl Reach {
    /// Whether the model knows the tool without looking for it.
    pub fn is_up_front(self) -> bool {
        self <= Self::Declared
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Listed => "in the request",
            Self::Declared => "in the description of exec",
            Self::Searchable => "found only through tool_search",
            Self::Scriptable => "found only by filtering ALL_TOOLS in a script",
            Self::Unreachable => "the model has no way to learn of it",
        }
    }
}
