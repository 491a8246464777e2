//! The secrets in a server's settings, and hiding them in any text.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use regex::Regex;

use crate::engine::input::{Launch, Transport};
use crate::engine::text;

pub const MASK: &str = "***";
/// A shorter value, such as `1`, is hidden only where it stands alone.
const SHORTEST_PART: usize = 5;
const EXCERPT_BYTES: usize = 400;
const SECRET_NAME: &str = r"(?i:token|secret|passw|passphrase|pwd|key|auth|credential|cookie|session|signature)";

static NAMES_A_SECRET: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"{SECRET_NAME}|(?i:(?:^|[_-])(?:pass|pw|pat|pin|tok)(?:$|[_-]))"
    ))
});
/// Letters and digits in one run, as no path, version or word has them.
static OPAQUE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[^/\\\s]*(?:[A-Za-z]\d+[A-Za-z]+\d|\d[A-Za-z]+\d+[A-Za-z])[^/\\\s]*$"));
/// Such as `AUTH_METHOD`, whose value may well be a word of a tool's name.
static DESCRIBES_A_SECRET: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)[_-](method|type|mode|scheme|realm|provider|region|host|name|prefix|timeout)$"));
static SECRET_FLAG: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"^--?[\w-]*(?:{SECRET_NAME}\w*|\bpat|\bpass)$")));
static USER_AND_PASSWORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"://(([^/\s:@]*)(?::([^/\s]*))?)@"));
static COLOUR_CODE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-9;?]*[A-Za-z]"));

/// Where a command line or a URL keeps a secret. Each group is one.
static HIDING_PLACES: LazyLock<[Regex; 5]> = LazyLock::new(|| {
    let value = r#"(?:"([^"]+)"|'([^']+)'|([^\s"'&;,-][^\s"'&]*))"#;
    [
        r#"[?&#][\w.%\[\]-]+=([^&#\s"']+)"#.to_owned(),
        format!(r#"{SECRET_NAME}[\w-]*["']?(?:=|:\s*)(?i:(?:bearer|basic|token)\s+)?{value}"#),
        format!(r"(?:^|\s)--?[\w-]*(?:{SECRET_NAME}\w*|\bpat|\bpass)\s+{value}"),
        format!(r"(?:^|\s)(?:-e|--env)[\s=]\w+={value}"),
        format!(r#"(?:^|\s)(?:-H|--headers?)[\s=]["']?[\w-]+:\s*(?i:(?:bearer|basic|token)\s+)?{value}"#),
    ]
    .map(|source| pattern(&source))
});

#[derive(Clone, Default)]
pub struct Secrets {
    /// Longest first, so that one which holds another is hidden whole.
    values: BTreeSet<(Reverse<usize>, String)>,
    /// Those of them that cannot be ordinary words or paths.
    credentials: BTreeSet<String>,
}

impl Secrets {
    pub fn of(launch: &Launch) -> Self {
        let mut secrets = Self::default();
        let (literal, variables, words): (_, Vec<&String>, Vec<&String>) = match &launch.transport {
            Transport::Stdio(stdio) => (
                &stdio.env,
                stdio.env_vars.iter().collect(),
                [&stdio.command].into_iter().chain(&stdio.args).collect(),
            ),
            Transport::Http(http) => (
                &http.headers,
                http.bearer_token_env_var
                    .iter()
                    .chain(http.env_headers.values())
                    .collect(),
                [&http.url].into_iter().chain(&http.headers_helper).collect(),
            ),
        };
        for (name, value) in literal {
            secrets.add(name, value);
        }
        for name in variables {
            secrets.add(name, &std::env::var_os(name).unwrap_or_default().to_string_lossy());
        }
        let words: Vec<&str> = words.into_iter().map(String::as_str).collect();
        let followed = words
            .windows(2)
            .map(|pair| (pair[0], pair[1]))
            .filter(|(_, next)| !next.starts_with('-'));
        for (flag, value) in followed.chain(words.iter().filter_map(|word| word.split_once('='))) {
            if SECRET_FLAG.is_match(flag) {
                secrets.add(flag, value);
            }
        }
        secrets.find_in(&words.join(" "));
        secrets
    }

    /// Adds the value of a variable or header, and the parts of it that a server might print alone.
    pub fn add(&mut self, name: &str, value: &str) {
        let is_named_secret = NAMES_A_SECRET.is_match(name) && !DESCRIBES_A_SECRET.is_match(name);
        let after_scheme = value
            .split_once(' ')
            .map(|(_, token)| token)
            .filter(|_| is_named_secret);
        for part in value.lines().chain(after_scheme) {
            self.insert(part.trim(), is_named_secret || OPAQUE.is_match(part.trim()));
        }
        self.find_in(value);
    }

    fn find_in(&mut self, text: &str) {
        for found in USER_AND_PASSWORD.captures_iter(text) {
            found
                .iter()
                .skip(1)
                .flatten()
                .for_each(|part| self.insert(part.as_str(), false));
            found
                .get(3)
                .into_iter()
                .for_each(|password| self.insert(password.as_str(), true));
        }
        for found in HIDING_PLACES.iter().flat_map(|place| place.captures_iter(text)) {
            for secret in found.iter().skip(1).flatten() {
                self.insert(secret.as_str(), NAMES_A_SECRET.is_match(&found[0]));
            }
        }
        for token in text
            .split(|c: char| !c.is_ascii_alphanumeric() && !"_-+".contains(c))
            .filter(|word| is_token(word))
        {
            self.insert(token, true);
        }
    }

    fn insert(&mut self, value: &str, is_surely_secret: bool) {
        let is_word = value.chars().all(char::is_alphabetic) || value.chars().all(char::is_numeric);
        if is_surely_secret && value.len() >= 8 && !is_word && !value.starts_with(['/', '.', '~']) {
            self.credentials.insert(in_json(value));
        }
        let decoded = percent_decode_str(value).decode_utf8_lossy().into_owned();
        let spellings = [
            value.to_owned(),
            decoded,
            utf8_percent_encode(value, NON_ALPHANUMERIC).to_string(),
            in_json(value),
        ];
        self.values.extend(
            spellings
                .into_iter()
                .filter(|text| !text.is_empty())
                .map(|text| (Reverse(text.len()), text)),
        );
    }

    pub fn hide(&self, text: &str) -> String {
        self.values.iter().fold(text.to_owned(), |text, (_, secret)| {
            let stands_alone = |at: usize| {
                !text[..at].ends_with(char::is_alphanumeric)
                    && !text[at + secret.len()..].starts_with(char::is_alphanumeric)
            };
            let mut shown = String::new();
            let mut rest = 0;
            for (at, _) in text
                .match_indices(secret)
                .filter(|&(at, _)| secret.len() >= SHORTEST_PART || stands_alone(at))
            {
                shown.extend([&text[rest..at], MASK]);
                rest = at + secret.len();
            }
            shown + &text[rest..]
        })
    }

    /// A server's own words, fit to show on one line.
    pub fn excerpt(&self, text: &str) -> String {
        let hidden = self.hide(&COLOUR_CODE.replace_all(text.trim_end(), ""));
        let ellipsis = if hidden.len() > EXCERPT_BYTES { "…" } else { "" };
        text::printable(text::head(&hidden, EXCERPT_BYTES)).into_owned() + ellipsis
    }

    /// JSON without the credentials in it, if it holds any. Other values stay: hiding them would change the tools.
    pub fn scrub(&self, json: &str) -> Option<String> {
        let mut present = self
            .credentials
            .iter()
            .filter(|secret| json.contains(*secret))
            .peekable();
        present.peek()?;
        Some(present.fold(json.to_owned(), |json, secret| json.replace(secret, MASK)))
    }
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

fn in_json(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// Whether a word looks drawn at random, as the name of a package or a folder does not.
fn is_token(word: &str) -> bool {
    const PREFIXES: &[&str] = &[
        "sk-",
        "sk_",
        "ghp_",
        "gho_",
        "github_pat_",
        "glpat-",
        "xoxb-",
        "xoxp-",
        "AKIA",
        "eyJ",
    ];
    let is_mixed = |run: &str| run.contains(char::is_numeric) && run.contains(char::is_alphabetic);
    let has_random_run = word.split(['_', '-']).any(|run| run.len() >= 12 && is_mixed(run));
    word.len() >= 16 && (has_random_run || PREFIXES.iter().any(|prefix| word.starts_with(prefix)))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::super::describe;
    use super::*;
    use crate::engine::input::{Http, Stdio};

    fn launch(transport: Transport) -> Launch {
        Launch { transport, timeout: Duration::ZERO }
    }

    fn with_env(pairs: &[(&str, &str)]) -> Secrets {
        let env = pairs
            .iter()
            .map(|&(name, value)| (name.to_owned(), value.to_owned()))
            .collect();
        Secrets::of(&launch(Transport::Stdio(Stdio { env, ..Stdio::default() })))
    }

    #[track_caller]
    fn check_command(line: &str, expected: &str) {
        let mut args = shlex::split(line).unwrap();
        let command = args.remove(0);
        assert_eq!(
            describe(&launch(Transport::Stdio(Stdio { command, args, ..Stdio::default() }))),
            expected
        );
    }

    #[test]
    fn a_command_is_shown_without_its_secrets() {
        let plain = "npx -y @modelcontextprotocol/server-everything@2025.11.25 /home/me/project2 --port 80";
        check_command(plain, plain);
        check_command(
            "run --api-key hunter2 --token=abc --no-auth --fast",
            "run --api-key *** --token=*** --no-auth --fast",
        );
        check_command("run postgres://me:p%40ss@db/shop", "run postgres://***@db/shop");
        check_command(
            "run --header 'Authorization: Bearer opensesame'",
            "run --header 'Authorization: Bearer ***'",
        );
        check_command("docker run -e REGION=north image", "docker run -e REGION=*** image");
        check_command(
            "run --password 'p&ss w0rd' --pass='correct horse'",
            "run --password *** --pass=***",
        );
        check_command("run ghp_abcdefghijklmnop", "run ***");
    }

    #[test]
    fn a_url_is_shown_without_its_secrets() {
        let url = "https://me:hunter2@example.com/s/9f8e7d6c5b4a39281706/mcp?team=blue&k=x1".to_owned();
        let shown = describe(&launch(Transport::Http(Http { url, ..Http::default() })));
        assert_eq!(shown, "https://***@example.com/s/***/mcp?team=***&k=***");
    }

    #[test]
    fn a_value_is_hidden_however_a_server_spells_it() {
        let secrets = with_env(&[
            ("A", "open \"sesame\""),
            ("B", "1"),
            ("AUTH", "Bearer hunter2"),
            ("C", "x://u:letmein@h"),
        ]);
        let said = r#"open "sesame", open \"sesame\", open%20%22sesame%22, 1 of 12, hunter2, letmein"#;
        assert_eq!(secrets.hide(said), "***, ***, ***, *** of 12, ***, ***");
    }

    #[test]
    fn an_excerpt_is_cut_only_after_hiding() {
        let said = format!("\x1b[31m{}hunter2\x07 and more", "x".repeat(EXCERPT_BYTES - 4));
        assert!(with_env(&[("A", "hunter2")]).excerpt(&said).ends_with(r"x***\u{7}…"));
    }

    #[test]
    fn a_list_loses_credentials_and_keeps_ordinary_values() {
        let secrets = with_env(&[
            ("API_KEY", "blue-horse-7"),
            ("ROOT", "/srv/files"),
            ("PASSWORD", "postgres"),
        ]);
        assert_eq!(secrets.scrub(r#"["postgres in /srv/files"]"#), None);
        assert_eq!(
            secrets.scrub(r#"["use blue-horse-7"]"#).as_deref(),
            Some(r#"["use ***"]"#)
        );

        let secrets = with_env(&[
            ("DATABASE_URL", "pg://shop_app:hunter2-x9@db"),
            ("AUTH_METHOD", "access_token"),
        ]);
        assert_eq!(secrets.scrub(r#"["get_access_token"]"#), None);
        assert_eq!(
            secrets.scrub(r#"["shop_app:hunter2-x9"]"#).as_deref(),
            Some(r#"["shop_app:***"]"#)
        );

        let secrets = with_env(&[("DB_PASS", "blue-horse"), ("X", "k3j4h5g6!"), ("MODEL", "gpt-4o-mini")]);
        let scrubbed = secrets.scrub(r#"["blue-horse k3j4h5g6! gpt-4o-mini"]"#);
        assert_eq!(scrubbed.as_deref(), Some(r#"["*** *** gpt-4o-mini"]"#));
    }
}
