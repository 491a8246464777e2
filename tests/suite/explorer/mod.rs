//! The explorer's tests. Most drive it without a terminal (`driver`), and some run the binary in one (`session`).

mod authoring;
mod browsing;
mod driver;
mod external_editor;
mod first_minute;
mod picture;
mod preferences;
mod random;
mod recovery;
mod screens;
#[cfg(unix)]
mod session;
#[cfg(unix)]
mod terminal;
mod tuning;
mod watching;

pub use driver::Explorer;
#[cfg(unix)]
pub use session::Session;
