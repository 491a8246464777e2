//! What a server writes besides its answers: its stderr, and lines on stdout that are not JSON-RPC.
//!
//! The text here still holds secrets.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// How much of the end of stderr is kept, and of the first line of junk.
const KEPT_BYTES: usize = 32 * 1024;

/// The tasks that read a server write here, and its reporter reads.
#[derive(Clone, Default)]
pub struct SharedSideOutput(Arc<Mutex<SideOutput>>);

#[derive(Default)]
pub struct SideOutput {
    /// Why toolscope stopped reading the server, if it did.
    pub hang_up_reason: Option<String>,
    /// The lines on stdout that are not JSON-RPC.
    pub junk_lines: usize,
    pub first_junk: String,
    /// The size of all messages that answer no request, junk included.
    pub noise_bytes: usize,
    stderr_end: Vec<u8>,
    /// How much of stderr came before `stderr_end`.
    stderr_dropped_bytes: usize,
}

impl SharedSideOutput {
    pub fn lock(&self) -> MutexGuard<'_, SideOutput> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl SideOutput {
    pub fn add_junk(&mut self, line: &[u8]) {
        if self.junk_lines == 0 {
            let start = &line[..line.len().min(KEPT_BYTES)];
            self.first_junk = String::from_utf8_lossy(start).into_owned();
        }
        self.junk_lines += 1;
    }

    pub fn add_stderr(&mut self, bytes: &[u8]) {
        self.stderr_end.extend_from_slice(bytes);
        let excess = self.stderr_end.len().saturating_sub(KEPT_BYTES);
        self.stderr_end.drain(..excess);
        self.stderr_dropped_bytes += excess;
    }

    /// A count that grows whenever there is something new to report.
    pub fn progress(&self) -> usize {
        self.stderr_dropped_bytes + self.stderr_end.len() + self.junk_lines
    }

    /// The end of stderr. A line that has lost its start is left out, since half a secret cannot be recognised.
    pub fn stderr(&self) -> String {
        let text = String::from_utf8_lossy(&self.stderr_end);
        if self.stderr_dropped_bytes == 0 {
            return text.into_owned();
        }
        match text.split_once('\n') {
            Some((_, whole_lines)) => whole_lines.to_owned(),
            None => String::new(),
        }
    }
}
