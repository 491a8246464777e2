//! The open history: read in steps, followed as it grows, and feeding the plan with its model and tools.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use crate::engine::history::HistoryFormat;
use crate::engine::input::{ExtraTool, Layer, LayerKind, Problem, SettingsTable, Setup};
use crate::engine::plan::Plan;
use crate::engine::release::Release;
use crate::io::load::loader::HistorySource;
use crate::io::rollout::{HistoryReader, LoadedHistory};

#[derive(Default)]
pub struct FollowedHistory {
    source: Option<HistorySource>,
    reader: Option<HistoryReader>,
    has_more: bool,
    pub snapshot: Option<LoadedHistory>,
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
    /// If this is the source that is open already, the next step reads only what it has gained.
    pub fn open(&mut self, source: Option<HistorySource>, release: &'static Release) {
        if source != self.source || self.reader.is_none() {
            let opened = source.as_ref().map(|source| match source {
                HistorySource::File(path) => HistoryReader::open(path, release),
                HistorySource::Text { name, text } => {
                    HistoryReader::from_bytes(name, text.as_bytes().to_vec(), release)
                }
            });
            let problem = opened.as_ref().and_then(|opened| opened.as_ref().err().cloned());
            *self = Self {
                source,
                reader: opened.and_then(Result::ok),
                problem,
                ..Self::default()
            };
        }
        self.look_again();
    }

    pub fn look_again(&mut self) {
        self.has_more = self.reader.is_some();
    }

    pub fn has_more(&self) -> bool {
        self.has_more
    }

    pub fn is_following(&self, path: &Path) -> bool {
        self.reader.is_some()
            && self
                .path()
                .and_then(|own| own.canonicalize().ok())
                .is_some_and(|own| own == path)
    }

    fn path(&self) -> Option<&Path> {
        match self.source.as_ref()? {
            HistorySource::File(path) => Some(path),
            HistorySource::Text { .. } => None,
        }
    }

    /// Reads on, and returns whether there was anything to read.
    pub fn step(&mut self) -> bool {
        let Some(reader) = self.reader.as_mut().filter(|_| self.has_more) else {
            return false;
        };
        let read = reader
            .advance()
            .and_then(|snapshot| Ok((snapshot.extra_tools()?, snapshot)));
        self.has_more = read.as_ref().is_ok_and(|(_, snapshot)| snapshot.progress.is_some());
        self.problem = read.as_ref().err().cloned();
        if let Ok((tools, snapshot)) = read {
            let model = snapshot.history.session().model.clone();
            self.session = HistoryInputs {
                model,
                tools: tools.into_iter().map(Arc::new).collect(),
            };
            self.snapshot = Some(snapshot);
        }
        true
    }

    pub fn feed(&self, setup: &mut Setup) {
        let Some(snapshot) = &self.snapshot else { return };
        if let Some(model) = &self.session.model {
            let mut table = SettingsTable::default();
            table.set(&["model"], model.as_str().into());
            setup
                .layers
                .push(Layer::new(LayerKind::Recorded, self.path(), table).into());
        }
        let mut tools = self.session.tools.clone();
        let stated: HashSet<_> = setup.tools.iter().map(|tool| &tool.name).collect();
        tools.retain(|tool| !stated.contains(&tool.name));
        // A request holds the tools of the setup's own servers too.
        if snapshot.history.format() == HistoryFormat::Request && !tools.is_empty() {
            let without = Plan::new(setup.clone());
            let known: HashSet<_> = without.tools.iter().map(|tool| &tool.name).collect();
            tools.retain(|tool| !known.contains(&tool.name));
        }
        setup.tools.extend(tools);
    }
}
