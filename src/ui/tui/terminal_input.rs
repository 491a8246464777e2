//! The terminal's events, without those that the explorer has no use for.
//!
//! Windows reports pasted text as ordinary keys, where a `q` would quit. So there, keys that arrive faster than anyone
//! types are put together again as one paste.

use std::collections::VecDeque;
use std::io;
use std::time::Duration;

use crossterm::event::{Event, EventStream, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseEventKind};
use futures_util::StreamExt;
use tokio::time::{Instant, timeout_at};

/// Keys that follow each other within this time were not typed.
const BURST_GAP: Duration = Duration::from_millis(5);

pub(super) struct TerminalInput {
    stream: EventStream,
    burst: KeyBurst,
    burst_end: Instant,
    ready: VecDeque<Event>,
}

/// Keys of text that have come without a pause.
#[derive(Default)]
struct KeyBurst(Vec<KeyEvent>);

impl TerminalInput {
    pub fn new() -> Self {
        Self {
            stream: EventStream::new(),
            burst: KeyBurst::default(),
            burst_end: Instant::now(),
            ready: VecDeque::new(),
        }
    }

    /// The next event, or `None` if the terminal has closed. Dropping the future loses no event.
    pub async fn next(&mut self) -> Option<io::Result<Event>> {
        loop {
            if let Some(event) = self.ready.pop_front() {
                return Some(Ok(event));
            }
            let read = if self.burst.0.is_empty() {
                self.stream.next().await
            } else if let Ok(read) = timeout_at(self.burst_end, self.stream.next()).await {
                read
            } else {
                self.ready.extend(self.burst.finish());
                continue;
            };
            match read? {
                Ok(event) => self.take(event),
                Err(error) => return Some(Err(error)),
            }
        }
    }

    fn take(&mut self, event: Event) {
        match event {
            Event::Mouse(mouse) if mouse.kind == MouseEventKind::Moved => {}
            Event::Key(key) if key.kind == KeyEventKind::Release => {}
            Event::Key(key) if cfg!(windows) && character_of(&key).is_some() => {
                self.burst.0.push(key);
                self.burst_end = Instant::now() + BURST_GAP;
            }
            event => {
                self.ready.extend(self.burst.finish());
                self.ready.push_back(event);
            }
        }
    }
}

impl KeyBurst {
    /// Empties the burst. It was pasted, unless it is one key, which may have been held down.
    fn finish(&mut self) -> Vec<Event> {
        let keys = std::mem::take(&mut self.0);
        if keys.iter().all(|key| key.code == keys[0].code) {
            return keys.into_iter().map(Event::Key).collect();
        }
        vec![Event::Paste(keys.iter().filter_map(character_of).collect())]
    }
}

fn character_of(key: &KeyEvent) -> Option<char> {
    // Windows reports AltGr, which types characters such as @ on many keyboards, as Ctrl together with Alt.
    let is_command = key.modifiers.contains(KeyModifiers::CONTROL) != key.modifiers.contains(KeyModifiers::ALT);
    match key.code {
        KeyCode::Enter => Some('\n'),
        KeyCode::Tab => Some('\t'),
        KeyCode::Char(character) if !is_command => Some(character),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn events_of(text: &str) -> Vec<Event> {
        let keys = text.chars().map(|character| KeyCode::Char(character).into());
        KeyBurst(keys.collect()).finish()
    }

    #[test]
    fn different_keys_at_once_are_a_paste_and_a_held_key_is_not() {
        assert_eq!(events_of("quit"), [Event::Paste("quit".into())]);
        assert_eq!(events_of("jj"), vec![Event::Key(KeyCode::Char('j').into()); 2]);
        assert_eq!(events_of(""), []);
    }
}
