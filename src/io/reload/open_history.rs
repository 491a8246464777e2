//! The open history. It is read in steps and followed as it grows, and it gives the plan its model and tools.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use crate::engine::history::HistoryFormat;
use crate::engine::input::{ExtraTool, Layer, LayerKind, PastSession, Problem, SettingsTable, Setup};
use crate::engine::plan::Plan;
use crate::io::load::loaded::HistorySource;
use crate::io::rollout::{HistoryReader, LoadedHistory};

#[derive(Default)]
pub struct FollowedHistory {
    source: Option<HistorySource>,
    reader: Option<HistoryReader>,
    has_more: bool,
    /// All that has been read so far.
    pub loaded: Option<LoadedHistory>,
    /// Why the history could not be opened, or why the last step failed.
    pub problem: Option<Problem>,
    pub session: HistoryInputs,
}

/// What a history adds to the setup.
#[derive(Clone, Default, PartialEq)]
pub struct HistoryInputs {
    model: Option<String>,
    tools: Vec<Arc<ExtraTool>>,
}

impl FollowedHistory {
    /// Opens a history, or none. If it is the one that is open already, the next step reads only what it has gained.
    pub fn open(&mut self, source: Option<HistorySource>, setup: &Setup) {
        let is_open_already = source == self.source && self.reader.is_some();
        if !is_open_already {
            *self = Self { source, ..Self::default() };
            if let Some(source) = &self.source {
                match open_reader(source, setup) {
                    Ok(reader) => self.reader = Some(reader),
                    Err(problem) => self.problem = Some(problem),
                }
            }
        }
        self.look_again();
    }

    /// Makes the next step check whether the file has grown.
    pub fn look_again(&mut self) {
        self.has_more = self.reader.is_some();
    }

    pub fn has_more(&self) -> bool {
        self.has_more
    }

    /// Whether the file with this real path is the open history.
    pub fn is_following(&self, real_path: &Path) -> bool {
        let Some(path) = self.path() else {
            return false;
        };
        self.reader.is_some() && dunce::canonicalize(path).is_ok_and(|own| own == real_path)
    }

    fn path(&self) -> Option<&Path> {
        match self.source.as_ref()? {
            HistorySource::File(path) => Some(path),
            HistorySource::Text { .. } => None,
        }
    }

    /// Reads the next part. Returns false if there was nothing to read.
    pub fn step(&mut self) -> bool {
        if !self.has_more {
            return false;
        }
        self.has_more = false;
        self.problem = self.read_next_part().err();
        true
    }

    fn read_next_part(&mut self) -> Result<(), Problem> {
        let Some(reader) = &mut self.reader else {
            return Ok(());
        };
        let loaded = reader.advance()?;
        let tools = loaded.extra_tools()?;

        self.has_more = loaded.progress.is_some();
        self.session = HistoryInputs {
            model: loaded.history.session().model.clone(),
            tools: tools.into_iter().map(Arc::new).collect(),
        };
        self.loaded = Some(loaded);
        Ok(())
    }

    /// Adds the session's model to `setup`, and those of its tools that the setup lacks.
    pub fn add_to(&self, setup: &mut Setup) {
        let Some(loaded) = &self.loaded else {
            return;
        };
        if let Some(model) = &self.session.model {
            let mut table = SettingsTable::default();
            table.set(&["model"], model.as_str().into());
            setup
                .layers
                .push(Arc::new(Layer::new(LayerKind::Recorded, self.path(), table)));
        }

        // An open rollout shows its own front end, whatever the user ran later.
        let session = loaded.history.session();
        if let Some(frontend) = session.frontend {
            setup.past_session = Some(Arc::new(PastSession {
                file: self.path().map(Path::to_path_buf).unwrap_or_default(),
                frontend,
                client: session.originator.clone(),
                tools: Vec::new(),
            }));
        }

        let mut tools = self.session.tools.clone();
        let stated: HashSet<_> = setup.tools.iter().map(|tool| &tool.name).collect();
        tools.retain(|tool| !stated.contains(&tool.name));

        // A request also holds the tools of the setup's own servers.
        if loaded.history.format() == HistoryFormat::Request && !tools.is_empty() {
            let plan = Plan::new(setup.clone());
            let planned: HashSet<_> = plan.tools.iter().map(|tool| &tool.name).collect();
            tools.retain(|tool| !planned.contains(&tool.name));
        }
        setup.tools.extend(tools);
    }
}

fn open_reader(source: &HistorySource, setup: &Setup) -> Result<HistoryReader, Problem> {
    let reader = match source {
        HistorySource::File(path) => HistoryReader::open(path, setup.release)?,
        HistorySource::Text { name, text } => HistoryReader::from_bytes(name, text.as_bytes().to_vec(), setup.release)?,
    };
    reader.with_alternatives(&setup.history_variants())
}
