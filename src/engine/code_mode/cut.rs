//! How Codex cuts the middle out of a long output before the model reads it.
//!
//! What a script prints can be cut three times: by the limit of the code mode session, by that of one `exec` call, and
//! by the model's own budget for an output.

use crate::engine::release::{Behaviour, Truncation, TruncationUnit};
use crate::engine::text::{head, tail};

pub const BYTES_PER_TOKEN: usize = 4;
/// How much one `exec` call may print, unless the script itself asks for more.
const SCRIPT_OUTPUT_BYTES: usize = 10_000 * BYTES_PER_TOKEN;
const SESSION_OUTPUT_BYTES: usize = 1 << 20;
/// Codex allows an output a fifth more than the limit that the model's catalog entry states.
const BUDGET_FACTOR: f64 = 1.2;
const STATUS: &str = "Script completed\nWall time 0.0 seconds\nOutput:\n";

#[derive(Clone, Copy)]
pub struct OutputLimits {
    /// Whether this release has the limit of the code mode session.
    caps_session: bool,
    unit: TruncationUnit,
    budget: usize,
}

/// A text that may lack part of its middle, but has all its line breaks and [enough](OutputLimits::bytes_read_at_each_end)
/// of each end.
#[derive(Clone, Copy)]
pub(super) struct Abridged<'a> {
    pub text: &'a str,
    /// The length of the whole text.
    pub total_bytes: usize,
}

impl OutputLimits {
    /// The limits on what a script prints.
    pub fn new(policy: Truncation, behaviour: &Behaviour) -> Self {
        let mut limits = Self::of_model(policy);
        if behaviour.budgets_output_in_tokens {
            limits = Self::in_tokens(limits.tokens());
        }
        limits.caps_session = behaviour.caps_script_output;
        limits
    }

    /// The limit on an output that is read back from a rollout.
    pub fn of_model(policy: Truncation) -> Self {
        Self {
            caps_session: false,
            unit: policy.mode,
            budget: (policy.limit as f64 * BUDGET_FACTOR).ceil() as usize,
        }
    }

    pub fn in_tokens(budget: usize) -> Self {
        Self {
            caps_session: false,
            unit: TruncationUnit::Tokens,
            budget,
        }
    }

    /// The model's budget in tokens.
    pub fn tokens(self) -> usize {
        match self.unit {
            TruncationUnit::Tokens => self.budget,
            TruncationUnit::Bytes => estimated_tokens(self.budget),
        }
    }

    /// No cut looks further than this into either end of an output of `total_bytes`.
    pub(super) fn bytes_read_at_each_end(self, total_bytes: usize) -> usize {
        if self.caps_session && total_bytes > SESSION_OUTPUT_BYTES {
            // The end gets the bytes that the start gives up to stop at a whole character.
            SESSION_OUTPUT_BYTES / 2 + 2 * char::MAX.len_utf8()
        } else {
            SCRIPT_OUTPUT_BYTES
        }
    }

    /// What the model reads after the status line when a script prints this. Its items are joined by newlines.
    pub(super) fn printed(self, printed: Abridged) -> String {
        let mut items = vec![STATUS.to_owned()];
        if self.caps_session && printed.total_bytes > SESSION_OUTPUT_BYTES {
            items.extend(session_cut(printed));
        } else if printed.total_bytes > SCRIPT_OUTPUT_BYTES {
            let (start, end) = script_cut(printed);
            items.push(start + end);
        } else {
            items.push(printed.text.to_owned());
        }

        let (mut kept, notice) = self.fit(items.into_iter());
        if let Some(notice) = notice {
            kept.push(notice);
        }
        // The status counts against the budget, but is not part of the result.
        kept[1..].join("\n")
    }

    /// Keeps the items that fit in the model's budget, and squeezes the first that does not. Returns those, and a
    /// notice that counts any later items.
    pub fn fit(self, items: impl Iterator<Item = String>) -> (Vec<String>, Option<String>) {
        let mut budget = self.budget;
        let mut kept = Vec::new();
        let mut omitted = 0;
        for item in items {
            let cost = match self.unit {
                TruncationUnit::Tokens => estimated_tokens(item.len()),
                TruncationUnit::Bytes => item.len(),
            };
            if budget == 0 {
                omitted += 1;
            } else if cost <= budget {
                kept.push(item);
            } else {
                kept.push(match self.unit {
                    TruncationUnit::Tokens => squeeze(&item, budget * BYTES_PER_TOKEN),
                    TruncationUnit::Bytes => squeeze_characters(&item, budget),
                });
            }
            budget = budget.saturating_sub(cost);
        }
        let notice = if omitted > 0 {
            Some(format!("[omitted {omitted} text items ...]"))
        } else {
            None
        };
        (kept, notice)
    }
}

/// Applies the session's limit and then the script's. Returns the start, the session's notice and the end.
fn session_cut(printed: Abridged) -> [String; 3] {
    let session_start = head(printed.text, SESSION_OUTPUT_BYTES / 2);
    let session_end = tail(printed.text, SESSION_OUTPUT_BYTES - session_start.len());
    let kept = [session_start, session_end].concat();
    let omitted = printed.total_bytes - kept.len();
    let notice = format!(
        "[Code Mode session output limit reached: omitted {omitted} text bytes; \
         discarded 0 text segments, 0 images, 0 audio items]"
    );
    let (start, end) = script_cut(Abridged { text: &kept, total_bytes: kept.len() });
    [start, notice, end.to_owned()]
}

/// Applies the limit of one `exec` call. Returns the text up to and including the marker, and the text after it.
fn script_cut(printed: Abridged<'_>) -> (String, &str) {
    let (start, end) = ends(printed.text, SCRIPT_OUTPUT_BYTES);
    let marker = token_marker(printed.total_bytes - SCRIPT_OUTPUT_BYTES);
    let tokens = estimated_tokens(printed.total_bytes);
    let lines = printed.text.lines().count();
    let warning = format!("Warning: truncated output (original token count: {tokens})\nTotal output lines: {lines}");
    (format!("{warning}\n\n{start}{marker}"), end)
}

/// Cuts the middle out of a text that is over `bytes`. The marker counts the missing tokens.
fn squeeze(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    let (start, marker, end) = squeezed_pieces(text, bytes);
    format!("{start}{marker}{end}")
}

/// Like [`squeeze`], but the marker counts the missing characters. Codex uses it when a budget is in bytes.
fn squeeze_characters(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    let (start, end) = ends(text, bytes);
    let removed = text[start.len()..text.len() - end.len()].chars().count();
    format!("{start}…{removed} chars truncated…{end}")
}

/// The start, the marker and the end that are left of a text that is over `bytes`.
pub fn squeezed_pieces(text: &str, bytes: usize) -> (&str, String, &str) {
    let (start, end) = ends(text, bytes);
    (start, token_marker(text.len() - bytes), end)
}

fn token_marker(removed_bytes: usize) -> String {
    format!("…{} tokens truncated…", estimated_tokens(removed_bytes))
}

/// The start and the end of a text, which together take at most `bytes`.
fn ends(text: &str, bytes: usize) -> (&str, &str) {
    (head(text, bytes / 2), tail(text, bytes.div_ceil(2)))
}

/// Codex estimates tokens from the size alone, without a tokenizer.
fn estimated_tokens(bytes: usize) -> usize {
    bytes.div_ceil(BYTES_PER_TOKEN)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_cut_reads_beyond_the_ends_that_it_asks_for() {
        let limits = OutputLimits {
            caps_session: true,
            ..OutputLimits::in_tokens(12_000)
        };
        // Each shift puts another byte of a character where the session's cut falls.
        for shift in 0..4 {
            let whole = format!("{}{}{}", "a".repeat(shift), "🌱".repeat(300_000), "z".repeat(3 - shift));
            let total_bytes = whole.len();
            let read = limits.bytes_read_at_each_end(total_bytes);
            let abridged = [head(&whole, read), "x", tail(&whole, read)].concat();
            assert_eq!(
                limits.printed(Abridged { text: &abridged, total_bytes }),
                limits.printed(Abridged { text: &whole, total_bytes })
            );
        }
    }

    #[test]
    fn a_squeeze_keeps_whole_characters_at_both_ends() {
        assert_eq!(squeeze("aé0123456789éb", 4), "a…3 tokens truncated…b");
        assert_eq!(squeeze_characters("aé0123456789éb", 7), "aé…9 chars truncated…9éb");
        assert_eq!(squeeze("short", 5), "short");
    }
}
