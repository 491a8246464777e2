//! toolscope shows which tools Codex gives its model, and why.
//!
//! The product is the `toolscope` command; `docs/architecture.md` maps the code behind it.

mod codex;

mod plan;

mod advice;

mod code_mode;

mod registry;

mod config;

mod search;

mod history;

mod setup;

mod source;

mod text;

mod verify;

mod wire;

/// A way in for this project's tests, benchmarks and fuzzers. It is outside every promise of stability.
#[doc(hidden)]
pub mod internals {
    macro_rules! expose {
        ($module:ident) => {
            pub mod $module {
                pub use crate::$module::*;
            }
        };
    }

    expose!(codex);

    expose!(plan);

    expose!(advice);

    expose!(code_mode);

    expose!(registry);

    expose!(config);

    expose!(search);

    expose!(history);

    expose!(setup);

    expose!(source);

    expose!(text);

    expose!(verify);

    expose!(wire);
}
