//! Chooses the request that stands for the trace of a request recorder.

use crate::engine::history::read::document;
use crate::engine::history::read::trace::{TracePlace, TracedRequest, requests};
use crate::engine::history::{History, LogBuilder};
use crate::engine::release::Release;

pub struct ChosenRequest {
    /// The request's body, after as many empty lines as put it on its line of the trace.
    pub text: String,
    pub log: LogBuilder,
}

/// The last request that has an error, or else the last that has a warning, or else the last of all.
///
/// Returns `None` if the text is no trace.
pub fn choose_request(name: &str, trace: &str, release: &'static Release) -> Option<ChosenRequest> {
    let requests = requests(trace);
    let mut tallies = Vec::new();
    for request in &requests {
        if let Ok(log) = document::read(name, &request.body, release) {
            tallies.push((request, History::so_far(&log).tally()));
        }
    }
    let (chosen, _) = tallies
        .iter()
        .max_by_key(|(_, tally)| (tally.errors > 0, tally.errors == 0 && tally.warnings > 0))?;
    let TracedRequest { line, body } = chosen;

    let failing = tallies
        .iter()
        .filter(|(request, tally)| tally.errors > 0 && request.line != *line);
    let text = "\n".repeat(line - 1) + body;
    let mut log = document::read(name, &text, release).ok()?;
    log.set_trace(TracePlace {
        line: *line,
        requests: requests.len(),
        other_failing_lines: failing.map(|(request, _)| request.line).collect(),
    });
    Some(ChosenRequest { text, log })
}
