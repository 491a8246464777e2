//! Small text helpers that every layer shares.

use std::borrow::Cow;
use std::fmt::Write;

/// The longest start of `text` that fits in `bytes`, ending between characters.
pub fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// The longest end of `text` that fits in `bytes`, starting between characters.
pub fn tail(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

/// Whether a terminal would act on the character, or a reader would not see it.
///
/// Joiners and variation selectors are left alone: emoji and several scripts need them.
pub fn is_invisible(c: char) -> bool {
    c.is_control()
        || matches!(c,
            '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e007f}')
}

/// Puts `text` on one line, and writes every invisible character as an escape.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_invisible) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        match c {
            '\n' | '\r' | '\t' => shown.extend(c.escape_default()),
            _ if is_invisible(c) => write!(shown, "{}", c.escape_unicode()).expect("a String takes any write"),
            _ => shown.push(c),
        }
    }
    shown.into()
}

/// Replaces the comments and trailing commas in JSON with spaces, so that every offset and line stays what it was.
/// Text that cannot be stripped, such as a stray slash, is returned as it is for the parser to report.
pub fn without_comments(json: &str) -> String {
    let mut bytes = json.as_bytes().to_vec();
    if json_strip_comments::strip_slice(&mut bytes).is_err() {
        return json.to_owned();
    }
    // Stripping also blanks the line breaks inside a comment.
    for newline in memchr::memchr_iter(b'\n', json.as_bytes()) {
        bytes[newline] = b'\n';
    }
    String::from_utf8(bytes).unwrap_or_else(|_| json.to_owned())
}

/// Advice for a syntax error, if `rest`, the text from the error on, starts with something often pasted by mistake.
pub fn slip(rest: &str) -> Option<&'static str> {
    if rest.starts_with('`') {
        Some("remove the Markdown fence around it")
    } else if rest.starts_with("event:") || rest.starts_with("data:") {
        Some("this is an event stream: keep only the JSON after `data:`")
    } else if rest.starts_with("NaN") || rest.starts_with("Infinity") {
        Some("JSON has no NaN or Infinity")
    } else if rest.starts_with(['“', '”', '‘', '’']) {
        Some("replace the curly quote with a straight one")
    } else if rest.starts_with(['\u{a0}', '\u{200b}', '\u{3000}']) {
        Some("there is an unusual space here: type it again")
    } else {
        None
    }
}

/// Writes `1234567` as `1,234,567`.
pub fn grouped(number: usize) -> String {
    let digits = number.to_string();
    let mut text = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// Writes a count with its noun, as in `1 tool`, `2 tools` or `3 queries`.
pub fn counted(count: usize, noun: &str) -> String {
    let number = grouped(count);
    if count == 1 {
        format!("1 {noun}")
    } else if let Some(stem) = noun.strip_suffix('y')
        && !stem.ends_with(['a', 'e', 'o'])
    {
        format!("{number} {stem}ies")
    } else if noun.ends_with(['s', 'x']) || noun.ends_with("ch") {
        format!("{number} {noun}es")
    } else {
        format!("{number} {noun}s")
    }
}

/// A length of time in its largest whole unit, such as `3 days`.
pub fn rough_duration(duration: std::time::Duration) -> String {
    let minutes = usize::try_from(duration.as_secs() / 60).unwrap_or(usize::MAX);
    match minutes {
        0 => "under a minute".into(),
        1..60 => counted(minutes, "minute"),
        60..1440 => counted(minutes / 60, "hour"),
        _ => counted(minutes / 1440, "day"),
    }
}

/// Lists up to `max` names and counts the rest, as in `a, b and 3 more`.
pub fn some_of<T: AsRef<str>>(names: &[T], max: usize) -> String {
    let shown: Vec<&str> = names.iter().take(max).map(AsRef::as_ref).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        rest => format!("{} and {} more", shown.join(", "), grouped(rest)),
    }
}

/// Returns the first of `wanted`, `wanted_2`, `wanted_3` and so on that is not taken.
pub fn unused(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut name = wanted.to_owned();
    let mut number = 1_usize;
    while is_taken(&name) {
        number += 1;
        name = format!("{wanted}_{number}");
    }
    name
}

/// The candidates that `name` is probably a misspelling of, nearest first.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    const MIN_SIMILARITY: f64 = 0.6;

    let name = name.to_lowercase();
    let mut near = Vec::new();
    for candidate in candidates {
        let similarity = strsim::normalized_damerau_levenshtein(&name, &candidate.to_lowercase());
        if similarity >= MIN_SIMILARITY {
            near.push((similarity, candidate));
        }
    }
    near.sort_by(|(left_similarity, left), (right_similarity, right)| {
        right_similarity.total_cmp(left_similarity).then(left.cmp(right))
    });
    near.dedup();
    near.into_iter().map(|(_, candidate)| candidate).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_fall_between_characters() {
        assert_eq!((head("aéb", 2), tail("aéb", 2)), ("a", "b"));
        assert_eq!((head("aéb", 9), tail("aéb", 9)), ("aéb", "aéb"));
    }

    #[test]
    fn control_codes_and_direction_overrides_are_escaped() {
        assert_eq!(printable("a\u{1b}[2J\n\u{202e}b\u{9b}"), r"a\u{1b}[2J\n\u{202e}b\u{9b}");
        assert_eq!(printable("naïve 日本 👩‍💻"), "naïve 日本 👩‍💻");
    }

    #[test]
    fn comments_and_trailing_commas_become_spaces() {
        assert_eq!(
            without_comments("[\"//,]\", /* é\n*/ 1, // \"\n]"),
            "[\"//,]\",      \n   1      \n]"
        );
    }

    #[test]
    fn counts_read_as_english() {
        let counts = [
            counted(1, "tool"),
            counted(1200, "query"),
            counted(2, "match"),
            counted(0, "key"),
        ];
        assert_eq!(counts, ["1 tool", "1,200 queries", "2 matches", "0 keys"]);
        assert_eq!(some_of(&["a", "b", "c"], 2), "a, b and 1 more");
    }

    #[test]
    fn a_misspelling_finds_its_name() {
        assert_eq!(
            nearest("disabled_tool", ["enabled", "disabled_tools", "url"]),
            ["disabled_tools"]
        );
    }
}
