//! Earlier queries, to be recalled in the search box. They are kept between runs, one on each line of a file.

use std::path::PathBuf;

use crate::io::file::read_text;
use crate::io::write::output;
use crate::ui::tui::event::{Effect, Effects};

const MAX_QUERIES: usize = 200;

pub struct Recall {
    file: Option<PathBuf>,
    /// Oldest first.
    queries: Vec<String>,
    /// The recalled one, and what was in the box before.
    place: Option<(usize, String)>,
}

impl Recall {
    pub fn read(file: Option<PathBuf>) -> Self {
        let text = file
            .as_deref()
            .and_then(|file| read_text(file).ok())
            .unwrap_or_default();
        Self {
            file,
            queries: text.lines().map(str::to_owned).collect(),
            place: None,
        }
    }

    pub fn remember(&mut self, query: &str, effects: &mut Effects) {
        self.place = None;
        if query.trim().is_empty() || self.queries.last().is_some_and(|last| last == query) {
            return;
        }
        self.queries.retain(|known| known != query);
        self.queries.push(query.to_owned());
        self.queries.drain(..self.queries.len().saturating_sub(MAX_QUERIES));
        let Some(file) = self.file.clone() else { return };
        let text = self.queries.join("\n") + "\n";
        // A home that cannot be written costs only the memory of queries, which is not worth a message.
        effects.push(Effect::job(move || {
            output::write_own(&file, text.as_bytes()).ok();
            None
        }));
    }

    pub fn older(&mut self, current: &str) -> Option<String> {
        let end = self.place.as_ref().map_or(self.queries.len(), |&(at, _)| at);
        let at = self.queries[..end].iter().rposition(|query| query != current)?;
        self.place.get_or_insert_with(|| (at, current.to_owned())).0 = at;
        Some(self.queries[at].clone())
    }

    pub fn newer(&mut self) -> Option<String> {
        let (at, typed) = self.place.take()?;
        let Some(newer) = self.queries.get(at + 1) else {
            return Some(typed);
        };
        self.place = Some((at + 1, typed));
        Some(newer.clone())
    }
}
