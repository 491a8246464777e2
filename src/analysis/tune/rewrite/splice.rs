//! Changes the words of a text that differ, in the code that spells it, and leaves every other byte alone.

use std::ops::Range;
use std::time::Duration;

use similar::{DiffTag, TextDiff};

use super::escape::escaped;
use super::find::{Occurrence, Searchable};
use super::language::Language;
use super::scan::{Fragment, indentation, line_start};
use super::wrap::wrapped;
use crate::analysis::tune::edit::TextEdit;

/// After this long a diff settles for a coarser result.
const DIFF_TIMEOUT: Duration = Duration::from_secs(1);

/// How to write a new line break in a literal whose own lines do not show what the server does with indentation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineBreaks {
    /// As a new line, indented like the literal. This is right if the server removes indentation.
    Indented,
    /// As `\n`, which is right for any server but harder to read.
    Escaped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpliceError {
    /// The edit changes a part of the text that the code computes.
    Computed,
    /// The literal has no way to spell the new text.
    Unspellable,
}

/// An offset in the code, and the fragment that it lies in.
#[derive(Clone, Copy)]
struct Cursor {
    fragment: usize,
    offset: usize,
}

/// A stretch of the old text, and what takes its place.
struct WordChange {
    old: Range<usize>,
    new: String,
}

/// The file's code with the edit made at this occurrence of its old text.
pub fn splice(
    file: &Searchable,
    occurrence: &Occurrence,
    edit: &TextEdit,
    line_breaks: LineBreaks,
) -> Result<String, SpliceError> {
    let splicer = Splicer {
        file,
        occurrence,
        before: &edit.before,
        line_breaks,
    };
    let mut code = file.code.to_owned();
    // Going backwards keeps the offsets of the earlier changes valid.
    for change in word_changes(edit).iter().rev() {
        splicer.make(change, &mut code).ok_or(SpliceError::Computed)?;
    }
    let code = wrapped(file, occurrence, code);

    let reread = Searchable::new(&code, file.language);
    let start = file.fragments[occurrence.fragments.start].span.start;
    let reads_back = reread.find(&edit.after).iter().any(|found| {
        let is_there = found.span().end > start && found.fragments.start <= occurrence.fragments.end;
        is_there && found.missing() <= occurrence.missing()
    });
    if !reads_back && !edit.after.trim().is_empty() {
        return Err(SpliceError::Unspellable);
    }
    Ok(code)
}

/// Each change starts and ends at the edge of a word, or of the text.
fn word_changes(edit: &TextEdit) -> Vec<WordChange> {
    let diff = TextDiff::configure()
        .timeout(DIFF_TIMEOUT)
        .diff_words(&edit.before, &edit.after);

    let mut changes: Vec<WordChange> = Vec::new();
    let mut at = 0;
    for operation in diff.ops() {
        let old = diff.old_slices()[operation.old_range()].concat();
        let mut change = WordChange {
            old: at..at + old.len(),
            new: diff.new_slices()[operation.new_range()].concat(),
        };
        at = change.old.end;
        if operation.tag() == DiffTag::Equal {
            continue;
        }

        // A quote that ends up next to the closing quotes needs an escape, so it is written again.
        let earlier_end = changes.last().map_or(0, |earlier| earlier.old.end);
        while change.old.start > earlier_end && edit.before[..change.old.start].ends_with(['"', '\'']) {
            change.old.start -= 1;
            change
                .new
                .insert_str(0, &edit.before[change.old.start..=change.old.start]);
        }
        match changes.last_mut() {
            Some(earlier) if earlier.old.end == change.old.start => {
                earlier.old.end = change.old.end;
                earlier.new += &change.new;
            }
            _ => changes.push(change),
        }
    }
    changes
}

struct Splicer<'a> {
    file: &'a Searchable<'a>,
    occurrence: &'a Occurrence,
    before: &'a str,
    line_breaks: LineBreaks,
}

impl Splicer<'_> {
    /// Returns `None` if the change touches text that the code computes.
    fn make(&self, change: &WordChange, code: &mut String) -> Option<()> {
        let changed = self.visible_before(change.old.start)..self.visible_before(change.old.end);
        if self.occurrence.spelling[changed].iter().any(Option::is_none) {
            return None;
        }
        let start = self.cursor_at(change.old.start)?;
        let end = self.cursor_at(change.old.end)?;

        // Literals that are written alike become one. From any others, the old words are cut out.
        let mut end_offset = end.offset;
        if !(start.fragment + 1..=end.fragment).all(|fragment| self.can_merge_with_previous(fragment)) {
            for fragment in self.file.fragments[start.fragment + 1..=end.fragment].iter().rev() {
                code.replace_range(fragment.span.start..fragment.span.end.min(end.offset), "");
            }
            end_offset = self.file.fragments[start.fragment].span.end;
        }

        let spelt = self.spell(&change.new, &self.file.fragments[start.fragment], &code[end_offset..]);
        code.replace_range(start.offset..end_offset, &spelt);
        Some(())
    }

    /// How many characters other than white space the old text has before this offset.
    fn visible_before(&self, offset: usize) -> usize {
        self.before[..offset].chars().filter(|c| !c.is_whitespace()).count()
    }

    /// Where an edge of a word, or of the old text, lies in the code.
    fn cursor_at(&self, offset: usize) -> Option<Cursor> {
        let (earlier, later) = self.before.split_at(offset);
        let spelling = &self.occurrence.spelling;
        let count = self.visible_before(offset);
        let previous = count.checked_sub(1).and_then(|position| spelling[position].as_ref());
        let next = spelling.get(count).and_then(Option::as_ref);
        let is_visible = |c: char| !c.is_whitespace();

        if let Some(previous) = previous
            && earlier.ends_with(is_visible)
        {
            return Some(Cursor {
                fragment: previous.fragment,
                offset: previous.span.end,
            });
        }
        if let Some(next) = next
            && later.starts_with(is_visible)
        {
            return Some(Cursor { fragment: next.fragment, offset: next.span.start });
        }

        // What is left is an edge of white space, beside a placeholder or at an end of the text.
        if earlier.ends_with(is_visible) || earlier.is_empty() {
            return match next {
                Some(next) => Some(self.start_of(next.fragment)),
                None if later.is_empty() => self.after_last_placeholder(),
                None => None,
            };
        }
        let fragment = previous?.fragment;
        Some(Cursor {
            fragment,
            offset: self.file.fragments[fragment].span.end,
        })
    }

    fn start_of(&self, fragment: usize) -> Cursor {
        Cursor {
            fragment,
            offset: self.file.fragments[fragment].span.start,
        }
    }

    /// The end of a literal that ends with a placeholder.
    fn after_last_placeholder(&self) -> Option<Cursor> {
        let last = self.occurrence.fragments.end - 1;
        let is_after_placeholder = last > 0 && self.file.joint_before(last).ends_with('}');
        if is_after_placeholder && self.file.fragments[last].characters.is_empty() {
            return Some(self.start_of(last));
        }
        None
    }

    fn can_merge_with_previous(&self, fragment: usize) -> bool {
        let fragments = &self.file.fragments;
        fragments[fragment].quoting == fragments[fragment - 1].quoting && self.file.is_joined_to_previous(fragment)
    }

    /// The code for new text in a fragment. `following` is the code after it.
    fn spell(&self, text: &str, fragment: &Fragment, following: &str) -> String {
        let lines: Vec<&str> = text.split('\n').collect();
        let line_prefix = self.line_prefix(fragment);
        let line_ending = if self.file.code.contains("\r\n") { "\r\n" } else { "\n" };

        let mut code = String::new();
        for (number, line) in lines.iter().enumerate() {
            let is_last = number + 1 == lines.len();
            if number > 0 {
                code += &match &line_prefix {
                    None => "\\n".to_owned(),
                    Some(prefix) if line.is_empty() && !is_last => format!("{line_ending}{}", prefix.trim_end()),
                    Some(prefix) => format!("{line_ending}{prefix}"),
                };
            }
            let following = if is_last { following } else { "\n" };
            code += &escaped(line, following, &fragment.quoting, self.file.language);
        }
        code
    }

    /// What starts a new line of this fragment, and is not part of the text. `None` if a line break is an escape here.
    fn line_prefix(&self, fragment: &Fragment) -> Option<String> {
        let quoting = &fragment.quoting;
        if !quoting.may_span_lines {
            return None;
        }
        if let Some(prefix) = self.prefix_of_later_lines() {
            return Some(prefix.to_owned());
        }

        let has_lines = self.file.code[fragment.span.clone()].contains('\n');
        let wants_lines = self.line_breaks == LineBreaks::Indented && (has_lines || quoting.is_for_documentation());
        if quoting.has_escapes && !wants_lines {
            return None;
        }
        let start = self.occurrence.span().start;
        let line = &self.file.code[line_start(self.file.code, start)..];
        let indent = indentation(line);
        Some(match quoting.margin {
            "" if self.line_breaks == LineBreaks::Escaped && self.file.language != Language::Yaml => String::new(),
            "" => indent.to_owned(),
            "*" if line.trim_start().starts_with("/**") => format!("{indent} * "),
            margin => format!("{indent}{margin} "),
        })
    }

    /// What the code has, and the text lacks, at the start of a line that both have.
    fn prefix_of_later_lines(&self) -> Option<&str> {
        let code = self.file.code;
        let mut visible = 0;
        for (number, line) in self.before.split('\n').enumerate() {
            let count = line.chars().filter(|c| !c.is_whitespace()).count();
            if number > 0
                && count > 0
                && let Some(first) = &self.occurrence.spelling[visible]
            {
                let start = line_start(code, first.span.start);
                let prefix = &code[start..first.span.start];
                let fragment = &self.file.fragments[first.fragment];
                if start > fragment.span.start && prefix.trim() == fragment.quoting.margin {
                    return prefix.strip_suffix(indentation(line));
                }
            }
            visible += count;
        }
        None
    }
}
