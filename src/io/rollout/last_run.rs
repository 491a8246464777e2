//! Finds out how the user last ran Codex.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::Arc;

use super::folders::rollouts_under;
use super::list::RolloutFile;
use super::reader::HistoryReader;
use crate::engine::history::Session;
use crate::engine::input::PastSession;
use crate::engine::release::{Frontend, Release};

/// At most this many of the newest rollouts are opened.
const MAX_ROLLOUTS: usize = 200;
/// A client may replace its tools during a session. A larger rollout is not read to its end for that.
const MAX_WHOLE_BYTES: u64 = 8 << 20;

/// The newest session in a Codex home that a person started, with this front end if one is given.
pub fn last_run(home: &Path, wanted: Option<Frontend>, release: &'static Release) -> Option<PastSession> {
    let mut paths = rollouts_under(&home.join("sessions"));
    paths.reverse();
    paths.sort_by_cached_key(|path| Reverse(path.metadata().and_then(|metadata| metadata.modified()).ok()));

    for rollout in paths.into_iter().take(MAX_ROLLOUTS).filter_map(RolloutFile::read) {
        let Some(frontend) = rollout.session.frontend else {
            continue;
        };
        if wanted.is_none_or(|wanted| wanted == frontend) {
            log::info!("Codex was last run as in {}", rollout.path.display());
            let session = final_session(&rollout, release).unwrap_or(rollout.session);
            return Some(PastSession {
                file: rollout.path,
                frontend,
                client: session.originator,
                tools: session.dynamic_tools.iter().cloned().map(Arc::new).collect(),
            });
        }
    }
    None
}

/// The session as it is at the end of the rollout, if it can have changed since the first line.
fn final_session(rollout: &RolloutFile, release: &'static Release) -> Option<Session> {
    if rollout.session.frontend != Some(Frontend::AppServer) || rollout.bytes > MAX_WHOLE_BYTES {
        return None;
    }
    let loaded = HistoryReader::open(&rollout.path, release).ok()?.finish().ok()?;
    Some(loaded.history.session().clone())
}
