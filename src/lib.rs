//! toolscope shows which tools Codex gives its model, and why.
//!
//! The product is the `toolscope` command; `docs/architecture.md` maps the code behind it.

mod analysis;
mod engine;
mod io;
mod ui;

#[doc(hidden)]
pub use ui::cli::run;

/// A way in for this project's tests, benchmarks and fuzzers. It is outside every promise of stability.
///
/// An ordinary build leaves it out, so that the compiler reports whatever the program itself does not use.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    macro_rules! expose {
        ($($module:ident),+) => {
            $(pub mod $module {
                pub use crate::$module::*;
            })+
        };
    }

    expose!(analysis, engine, io, ui);
}
