//! The result of reading the sources.

use std::path::PathBuf;
use std::sync::Arc;

use crate::engine::input::{Problem, Setup};

#[derive(Clone)]
pub struct Loaded {
    /// The setup lacks the live servers, and what a history says of its session.
    pub setup: Setup,
    pub history: Option<HistorySource>,
    /// The problems of sources that have never been readable.
    pub failures: Vec<Problem>,
    /// The problems of sources that cannot be read now. The setup has their last good content.
    pub stale: Vec<Problem>,
    pub notices: Vec<String>,
    /// The files and folders whose change calls for loading again. Some may not exist.
    pub watched: Vec<PathBuf>,
}

/// A history that was found among the sources, and is still to be read.
#[derive(Clone, PartialEq)]
pub enum HistorySource {
    File(PathBuf),
    /// The history came from standard input or the demo.
    Text {
        name: String,
        text: Arc<str>,
    },
}

impl Loaded {
    pub(super) fn new(setup: Setup) -> Self {
        Self {
            setup,
            history: None,
            failures: Vec::new(),
            stale: Vec::new(),
            notices: Vec::new(),
            watched: Vec::new(),
        }
    }
}
