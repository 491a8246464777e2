//! toolscope shows which tools Codex gives its model, and why.
//!
//! The product is the `toolscope` command; `docs/architecture.md` maps the code behind it.

mod advice;
mod cli;
mod code_mode;
mod codex;
mod config;
mod history;
mod plan;
mod registry;
mod report;
mod search;
mod setup;
mod source;
mod text;
mod tui;
mod verify;
mod wire;
mod workspace;

#[doc(hidden)]
pub use cli::run;

/// A way in for this project's tests, benchmarks and fuzzers. It is outside every promise of stability.
#[doc(hidden)]
pub mod internals {
    macro_rules! expose {
        ($($module:ident),+) => {
            $(pub mod $module {
                pub use crate::$module::*;
            })+
        };
    }

    expose!(advice, cli, code_mode, codex, config, history, plan, registry, report, search, setup, source, text);
    expose!(tui, verify, wire, workspace);
}
