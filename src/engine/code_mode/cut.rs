//! How long output loses its middle on the way to the model.

use crate::engine::release::{Behaviour, Truncation, TruncationUnit};
use crate::engine::text::{head, tail};

pub const BYTES_PER_TOKEN: usize = 4;
/// What one `exec` call may print, unless the script itself asks for more.
pub const SCRIPT_OUTPUT_BYTES: usize = 10_000 * BYTES_PER_TOKEN;
const SESSION_OUTPUT_BYTES: usize = 1 << 20;
const STATUS: &str = "Script completed\nWall time 0.0 seconds\nOutput:\n";

#[derive(Clone, Copy)]
pub struct OutputLimits {
    caps_session: bool,
    unit: TruncationUnit,
    budget: usize,
}

impl OutputLimits {
    /// The limits on what a script prints.
    pub fn new(policy: Truncation, behaviour: &Behaviour) -> Self {
        let limits = Self::of_model(policy);
        let is_converted = limits.unit == TruncationUnit::Bytes && behaviour.budgets_output_in_tokens;
        let limits = if is_converted {
            Self::in_tokens(limits.tokens())
        } else {
            limits
        };
        Self {
            caps_session: behaviour.caps_script_output,
            ..limits
        }
    }

    /// The limit on an output that is read back from a rollout.
    pub fn of_model(policy: Truncation) -> Self {
        Self {
            caps_session: false,
            unit: policy.mode,
            budget: (policy.limit as f64 * 1.2).ceil() as usize,
        }
    }

    pub fn in_tokens(budget: usize) -> Self {
        Self {
            caps_session: false,
            unit: TruncationUnit::Tokens,
            budget,
        }
    }

    pub fn tokens(self) -> usize {
        if self.unit == TruncationUnit::Tokens {
            self.budget
        } else {
            tokens(self.budget)
        }
    }

    /// What the model reads after the status when a script prints `text`: the items, joined by newlines.
    pub fn printed(self, text: &str) -> String {
        let items = if self.caps_session && text.len() > SESSION_OUTPUT_BYTES {
            let start = head(text, SESSION_OUTPUT_BYTES / 2);
            let end = tail(text, SESSION_OUTPUT_BYTES - start.len());
            let omitted = text.len() - start.len() - end.len();
            let notice = format!(
                "[Code Mode session output limit reached: omitted {omitted} text bytes; \
                 discarded 0 text segments, 0 images, 0 audio items]"
            );
            let (before, after) = script_cut(&[start, end].concat());
            vec![before, notice, after]
        } else if text.len() > SCRIPT_OUTPUT_BYTES {
            let (before, after) = script_cut(text);
            vec![before + &after]
        } else {
            vec![text.to_owned()]
        };
        let (kept, notice) = self.fit(std::iter::once(STATUS.to_owned()).chain(items));
        kept.into_iter().chain(notice).skip(1).collect::<Vec<_>>().join("\n")
    }

    /// Charges each item to the model's budget. The first that does not fit is squeezed, and a notice counts the
    /// rest.
    pub fn fit(self, items: impl Iterator<Item = String>) -> (Vec<String>, Option<String>) {
        let (mut left, mut omitted, mut kept) = (self.budget, 0, Vec::new());
        for item in items {
            let cost = if self.unit == TruncationUnit::Tokens {
                tokens(item.len())
            } else {
                item.len()
            };
            match self.unit {
                _ if left == 0 => omitted += 1,
                _ if cost <= left => kept.push(item),
                TruncationUnit::Tokens => kept.push(squeeze(&item, left * BYTES_PER_TOKEN)),
                TruncationUnit::Bytes => kept.push(squeeze_characters(&item, left)),
            }
            left = left.saturating_sub(cost);
        }
        (
            kept,
            (omitted > 0).then(|| format!("[omitted {omitted} text items ...]")),
        )
    }
}

/// `text` without its middle, if it is over `bytes`. The marker counts tokens.
pub fn squeeze(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    let (start, end) = squeezed_halves(text, bytes);
    start + end
}

/// The same, for a budget in bytes, whose marker counts characters.
pub fn squeeze_characters(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    let (start, end) = ends(text, bytes);
    let removed = text[start.len()..text.len() - end.len()].chars().count();
    format!("{start}…{removed} chars truncated…{end}")
}

/// The warning and the squeezed text, split after the marker.
fn script_cut(text: &str) -> (String, String) {
    let (start, end) = squeezed_halves(text, SCRIPT_OUTPUT_BYTES);
    let (tokens, lines) = (tokens(text.len()), text.lines().count());
    (
        format!("Warning: truncated output (original token count: {tokens})\nTotal output lines: {lines}\n\n{start}"),
        end.into(),
    )
}

fn squeezed_halves(text: &str, bytes: usize) -> (String, &str) {
    let (start, marker, end) = squeezed_pieces(text, bytes);
    (start.to_owned() + &marker, end)
}

/// The start, the marker and the end of a text that is over `bytes`.
pub fn squeezed_pieces(text: &str, bytes: usize) -> (&str, String, &str) {
    let (start, end) = ends(text, bytes);
    (start, format!("…{} tokens truncated…", tokens(text.len() - bytes)), end)
}

fn ends(text: &str, bytes: usize) -> (&str, &str) {
    (head(text, bytes / 2), tail(text, bytes.div_ceil(2)))
}

/// Codex's own estimate, which is not a tokenizer's.
fn tokens(bytes: usize) -> usize {
    bytes.div_ceil(BYTES_PER_TOKEN)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_squeeze_keeps_whole_characters_at_both_ends() {
        assert_eq!(squeeze("aé0123456789éb", 4), "a…3 tokens truncated…b");
        assert_eq!(squeeze_characters("aé0123456789éb", 7), "aé…9 chars truncated…9éb");
        assert_eq!(squeeze("short", 5), "short");
    }
}
