//! Snapshots: a whole setup saved as one registry file.

mod earlier;
mod text;

pub use earlier::{check_output, claim_output, is_snapshot};
pub use text::{SnapshotFormat, saved_pages, text};
