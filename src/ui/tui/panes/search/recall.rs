//! Earlier queries, which the search box can recall. They are kept between runs in a file, one on each line.

use std::path::PathBuf;

use crate::io::file::read_text;
use crate::io::write::output;
use crate::ui::tui::event::{Effect, Effects};

const MAX_QUERIES: usize = 200;

pub struct Recall {
    file: Option<PathBuf>,
    /// The oldest comes first.
    queries: Vec<String>,
    browsing: Option<Browsing>,
}

/// Where the user is while stepping through the earlier queries.
struct Browsing {
    index: usize,
    /// What was in the box before the first step. It comes back after the newest query.
    typed: String,
}

impl Recall {
    /// A file that is missing or cannot be read gives no queries.
    pub fn read(file: Option<PathBuf>) -> Self {
        let mut queries = Vec::new();
        if let Some(file) = &file
            && let Ok(text) = read_text(file)
        {
            queries = text.lines().map(str::to_owned).collect();
        }
        Self { file, queries, browsing: None }
    }

    /// Makes this the newest query, and saves the list.
    pub fn remember(&mut self, query: &str, effects: &mut Effects) {
        self.browsing = None;
        let is_newest = self.queries.last().is_some_and(|newest| newest == query);
        if is_newest || query.trim().is_empty() {
            return;
        }

        self.queries.retain(|known| known != query);
        self.queries.push(query.to_owned());
        let excess = self.queries.len().saturating_sub(MAX_QUERIES);
        self.queries.drain(..excess);
        self.save(effects);
    }

    /// Steps back to the nearest older query that differs from `current`, the text in the box.
    pub fn older(&mut self, current: &str) -> Option<String> {
        let end = self
            .browsing
            .as_ref()
            .map_or(self.queries.len(), |browsing| browsing.index);
        let index = self.queries[..end].iter().rposition(|query| query != current)?;
        match &mut self.browsing {
            Some(browsing) => browsing.index = index,
            None => self.browsing = Some(Browsing { index, typed: current.to_owned() }),
        }
        Some(self.queries[index].clone())
    }

    /// Steps forward to the next newer query, and from the newest to what the user had typed.
    pub fn newer(&mut self) -> Option<String> {
        let Browsing { index, typed } = self.browsing.take()?;
        let Some(newer) = self.queries.get(index + 1) else {
            return Some(typed);
        };
        self.browsing = Some(Browsing { index: index + 1, typed });
        Some(newer.clone())
    }

    fn save(&self, effects: &mut Effects) {
        let Some(file) = self.file.clone() else {
            return;
        };
        let text = self.queries.join("\n") + "\n";
        effects.push(Effect::job(move || {
            // If the file cannot be written, only the earlier queries are lost, which is not worth a message.
            output::write_own(&file, text.as_bytes()).ok();
            None
        }));
    }
}
