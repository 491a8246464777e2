//! Breaks the lines that an edit has made too long, where the author has split the text over several lines already.

use super::find::{Occurrence, Searchable};
use super::scan::{Fragment, line_end, line_start};

/// A line may be this long, or as long as the longest that the text had before.
const MIN_WIDTH: usize = 80;

/// `edited` is the file's code after an edit at `occurrence`. The text that it spells stays the same.
pub fn wrapped(file: &Searchable, occurrence: &Occurrence, edited: String) -> String {
    let Some(model) =
        (occurrence.fragments.start + 1..occurrence.fragments.end).find(|&next| is_line_joint(file, next))
    else {
        return edited;
    };
    let joint = file.joint_before(model);
    let start = file.fragments[occurrence.fragments.start].span.start;
    let old_end = file.fragments[occurrence.fragments.end - 1].span.end;
    let old_lines = &file.code[line_start(file.code, start)..line_end(file.code, old_end)];
    let width = old_lines.lines().map(columns).fold(MIN_WIDTH, usize::max);

    let end = old_end + edited.len() - file.code.len();
    let mut breaks = Vec::new();
    for fragment in &Searchable::new(&edited, file.language).fragments {
        let is_in_text = start <= fragment.span.start && fragment.span.end <= end;
        if is_in_text && fragment.quoting == file.fragments[model].quoting {
            breaks.extend(break_offsets(&edited, fragment, joint, width));
        }
    }

    let mut code = edited;
    for offset in breaks.into_iter().rev() {
        code.insert_str(offset, joint);
    }
    code
}

/// Whether the code before this fragment goes on to a new line, and adds nothing to the text. A comma might.
fn is_line_joint(file: &Searchable, fragment: usize) -> bool {
    let joint = file.joint_before(fragment);
    let is_alike = file.fragments[fragment].quoting == file.fragments[fragment - 1].quoting;
    is_alike && file.is_joined_to_previous(fragment) && joint.contains('\n') && !joint.contains(',')
}

/// The starts of the words before which the fragment has to break.
fn break_offsets(code: &str, fragment: &Fragment, joint: &str, width: usize) -> Vec<usize> {
    let mut offsets = Vec::new();
    let end_of_line = line_end(code, fragment.span.start);
    if end_of_line < fragment.span.end || columns(&code[line_start(code, end_of_line)..end_of_line]) <= width {
        return offsets;
    }
    let closing = joint.lines().next().map_or(0, columns);
    let opening = joint.rsplit('\n').next().map_or(0, columns);

    let mut column = columns(&code[line_start(code, fragment.span.start)..fragment.span.start]);
    for word in fragment.characters.split_inclusive(|character| character.value == ' ') {
        let start = word[0].span.start;
        let length = columns(&code[start..word[word.len() - 1].span.end]);
        if column + length + closing > width && start > fragment.span.start && word[0].value != ' ' {
            offsets.push(start);
            column = opening;
        }
        column += length;
    }
    offsets
}

fn columns(line: &str) -> usize {
    line.chars().count()
}
