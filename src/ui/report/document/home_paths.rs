//! Shortens the paths of home folders to `~`, since they give a person's name away.

use std::path::PathBuf;

use regex::Regex;

/// Where the three systems keep home folders. A snapshot or a server's text may name somebody else's.
const USUAL_HOMES: &str = r"(?:/home|/Users|\b[A-Za-z]:[\\/]+Users)[\\/]+[\w-]+(?:\.[\w-]+)*";

pub struct HomePaths(Regex);

impl HomePaths {
    /// `own` has the paths of the user's own home folder, which may lie anywhere.
    pub fn new(own: &[PathBuf]) -> Self {
        let mut patterns = Vec::new();
        for path in own.iter().filter(|path| path.parent().is_some()) {
            let path = path.to_string_lossy();
            // In a quoted string, each backslash is doubled.
            patterns.push(regex::escape(path.trim_end_matches(['/', '\\'])).replace(r"\\", r"\\+"));
        }
        patterns.push(USUAL_HOMES.to_owned());
        let pattern = format!(r"(^|[^\w.-])(?:{})($|[^\w-])", patterns.join("|"));
        Self(Regex::new(&pattern).expect("the paths are escaped"))
    }

    pub fn shorten(&self, text: &str) -> String {
        // A match takes the character after the path, which may be the one before the next path.
        let once = self.0.replace_all(text, "${1}~${2}");
        self.0.replace_all(&once, "${1}~${2}").into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_home_folders_are_shortened() {
        let homes = HomePaths::new(&["/srv/me".into(), "/".into()]);
        assert_eq!(homes.shorten("/srv/me/.codex:/srv/me /srv/me."), "~/.codex:~ ~.");
        assert_eq!(
            homes.shorten(r#"in /Users/a.b/x or "C:\\Users\\ab\\y""#),
            r#"in ~/x or "~\\y""#
        );
        let others = "/srv/media https://example.com/home/page";
        assert_eq!(homes.shorten(others), others);
    }
}
