//! Collects the secrets in a server's settings, and hides them in what the server says of itself.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD as BASE64;
use percent_encoding::percent_decode_str;
use regex::Regex;

use super::search::{readings, replace};
use crate::engine::input::{Launch, Transport};
use crate::engine::text;

const EXCERPT_BYTES: usize = 400;

const SECRET_WORD: &str = r"(?i:token|secret|passw|passphrase|pwd|key|auth|credential|cookie|session|signature)";
const SCHEME: &str = r"(?i:bearer|basic|token)\s+";
/// How the tokens of well-known services start.
const TOKEN_PREFIXES: &[&str] = &[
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

static MENTIONS_A_SECRET: LazyLock<Regex> = LazyLock::new(|| {
    regex(&format!(
        r"{SECRET_WORD}|(?i:(?:^|[_-])(?:pass|pw|pat|pin|tok)(?:$|[_-]))"
    ))
});
/// A name such as `AUTH_METHOD`, whose value may well be a word of a tool's name.
static DESCRIBES_A_SECRET: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?i)[_-](method|type|mode|scheme|realm|provider|region|host|name|prefix|timeout)$"));
/// A name such as `MAX_TOKENS`, `--no-auth` or `KEY_FILE`, whose value is a number, a switch or a path.
static NAMES_A_SETTING: LazyLock<Regex> = LazyLock::new(|| {
    let start = r"^-*(max|min|no|use|enable|disable|skip|require)[_-]";
    let end = r"(file|path|dir|sock|enabled|disabled|required|[_-]ttl|limit|author|keywords?)$";
    regex(&format!("(?i){start}|{end}"))
});
/// Letters and digits that alternate in one run, as they do in no path, version or word.
static LOOKS_RANDOM: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^[^/\\\s]*(?:[A-Za-z]\d+[A-Za-z]+\d|\d[A-Za-z]+\d+[A-Za-z])[^/\\\s]*$"));
static SECRET_FLAG: LazyLock<Regex> = LazyLock::new(|| regex(&format!("^{}$", secret_flag())));
static URL_LOGIN: LazyLock<Regex> =
    LazyLock::new(|| regex(r"://(?<login>(?<user>[^/\s:@]*)(?::(?<password>[^/\s]*))?)@"));
static STARTS_WITH_SCHEME: LazyLock<Regex> = LazyLock::new(|| regex(&format!("^{SCHEME}")));
static BASIC_HEADER: LazyLock<Regex> = LazyLock::new(|| regex(r"(?i:basic)\s+(?<encoded>(?:[A-Za-z0-9+]|\\?/)+)"));
static COLOUR_CODE: LazyLock<Regex> = LazyLock::new(|| regex(r"\x1b\[[0-9;?]*[A-Za-z]"));

/// The ways in which a command line or a URL gives a value a name. Each has the groups `name` and `value`.
static NAMED_VALUES: LazyLock<[Regex; 5]> = LazyLock::new(|| {
    let value = r#"(?<value>"[^"]+"|'[^']+'|[^\s"'&;,-][^\s"'&]*)"#;
    let url_query = r#"[?&#](?<name>[\w.%\[\]-]+)=(?<value>[^&#\s"']+)"#;
    let assignment = format!(r#"(?<name>[\w-]*{SECRET_WORD}[\w-]*)["']?(?:=|:\s*)(?:{SCHEME})?{value}"#);
    let flag = format!(r"(?:^|\s)(?<name>{})\s+{value}", secret_flag());
    let docker_variable = format!(r"(?:^|\s)(?:-e|--env)[\s=](?<name>\w+)={value}");
    let header = format!(r#"(?:^|\s)(?:-H|--headers?)[\s=]["']?(?<name>[\w-]+):\s*(?:{SCHEME})?{value}"#);
    [url_query, &assignment, &flag, &docker_variable, &header].map(regex)
});

#[derive(Clone, Default)]
pub struct Secrets {
    /// Every value that might be a secret.
    values: BTreeSet<String>,
    /// Those of them that surely are, by their name or by their look.
    credentials: BTreeSet<String>,
}

impl Secrets {
    pub fn of(launch: &Launch) -> Self {
        let mut secrets = Self::default();
        match &launch.transport {
            Transport::Stdio(stdio) => {
                for (name, value) in &stdio.env {
                    secrets.add(name, value);
                }
                for name in &stdio.env_vars {
                    secrets.add(name, &variable(name));
                }
                secrets.add_flags(&stdio.args);
                secrets.search(&format!("{} {}", stdio.command, stdio.args.join(" ")));
            }
            Transport::Http(http) => {
                for (name, value) in &http.headers {
                    secrets.add(name, value);
                }
                for (header, name) in &http.env_headers {
                    secrets.add(header, &variable(name));
                    secrets.add(name, &variable(name));
                }
                if let Some(name) = &http.bearer_token_env_var {
                    secrets.add("token", &variable(name));
                }
                secrets.search(&http.url);
                if let Some(helper) = &http.headers_helper {
                    secrets.search(helper);
                }
            }
        }
        secrets
    }

    /// Adds the value of a variable or a header, and the parts of it that a server might print alone.
    pub fn add(&mut self, name: &str, value: &str) {
        for line in value.lines() {
            self.add_named(name, line.trim());
        }
        if let Some(scheme) = STARTS_WITH_SCHEME.find(value) {
            self.add_named(name, value[scheme.end()..].trim());
        } else if let Some((_, after_first_word)) = value.split_once(' ')
            && MENTIONS_A_SECRET.is_match(name)
        {
            self.add_suspect(after_first_word.trim());
        }
        self.search(value);
    }

    /// Whether any value is surely a secret.
    pub fn has_credentials(&self) -> bool {
        !self.credentials.is_empty()
    }

    /// `text` without any of the values.
    pub fn hide(&self, text: &str) -> String {
        let encoded_logins = self.encoded_logins(text);
        let mut found = Vec::new();
        for reading in readings(text) {
            for value in self.values.iter().chain(&encoded_logins) {
                found.extend(reading.find(value).into_iter().map(|range| reading.in_text(range)));
            }
        }
        replace(text, found)
    }

    /// A server's own words, without secrets and fit to show on one line.
    pub fn excerpt(&self, text: &str) -> String {
        let without_colour = COLOUR_CODE.replace_all(text.trim_end(), "");
        let hidden = self.hide(&without_colour);
        let mut excerpt = text::printable(text::head(&hidden, EXCERPT_BYTES)).into_owned();
        if hidden.len() > EXCERPT_BYTES {
            excerpt.push('…');
        }
        excerpt
    }

    /// The credentials to look for in a server's answer, in lower case. Other values, such as the name of a folder,
    /// belong in a list.
    pub(super) fn credentials_for(&self, answer: &str) -> Vec<String> {
        let encoded_logins = self.encoded_logins(answer);
        let credentials = self.credentials.iter().chain(&encoded_logins);
        credentials.map(|credential| credential.to_ascii_lowercase()).collect()
    }

    /// The tokens of the Basic headers in `text` that hold a credential. A server may build one by itself.
    fn encoded_logins(&self, text: &str) -> Vec<String> {
        let mut encoded_logins = Vec::new();
        for login in basic_logins(text) {
            if self.credentials.contains(&login.user) || self.credentials.contains(&login.password) {
                encoded_logins.push(login.encoded);
            }
        }
        encoded_logins
    }

    /// Adds the values of flags such as `--token VALUE` and `--token=VALUE`, which may hold spaces and quotes.
    fn add_flags(&mut self, args: &[String]) {
        for (index, arg) in args.iter().enumerate() {
            let (flag, value) = match (arg.split_once('='), args.get(index + 1)) {
                (Some(flag_and_value), _) => flag_and_value,
                (None, Some(next)) if !next.starts_with('-') => (arg.as_str(), next.as_str()),
                (None, _) => continue,
            };
            if SECRET_FLAG.is_match(flag) {
                self.add(flag, value);
            }
        }
    }

    /// Adds the secrets inside a command line, a URL or a connection string.
    fn search(&mut self, text: &str) {
        for found in URL_LOGIN.captures_iter(text) {
            self.add_value(&found["login"]);
            self.add_value(&found["user"]);
            let password = found.name("password").map_or("", |password| password.as_str());
            self.add_credential(password);
            // An HTTP client sends the login of a URL as a Basic header.
            let login = format!("{}:{password}", &found["user"]);
            self.add_credential(&BASE64.encode(percent_decode_str(&login).collect::<Vec<u8>>()));
        }
        for login in basic_logins(text) {
            self.add_credential(&login.encoded);
            self.add_credential(&login.password);
        }
        for found in NAMED_VALUES.iter().flat_map(|pattern| pattern.captures_iter(text)) {
            let value = found["value"].trim_matches(['"', '\'']);
            // In `keycloak:latest`, the colon names nothing.
            if value == "latest" {
                self.add_value(value);
                continue;
            }
            self.add_named(&found["name"], value);
            if let Some((before_next_field, _)) = value.split_once(';') {
                self.add_named(&found["name"], before_next_field);
            }
        }
        for word in text.split(|c: char| !c.is_ascii_alphanumeric() && !"_-+".contains(c)) {
            if is_token(word) {
                self.add_credential(word);
            }
        }
    }

    fn add_named(&mut self, name: &str, value: &str) {
        let is_working_folder = matches!(name, "PWD" | "OLDPWD") && value.starts_with('/');
        let mentions_a_secret = MENTIONS_A_SECRET.is_match(name) && !DESCRIBES_A_SECRET.is_match(name);
        if mentions_a_secret && !NAMES_A_SETTING.is_match(name) && !is_working_folder {
            self.add_credential(value);
        } else if mentions_a_secret || LOOKS_RANDOM.is_match(value) {
            self.add_suspect(value);
        } else {
            self.add_value(value);
        }
    }

    /// Adds a value that is a credential unless it looks like a word, a number or a path.
    fn add_suspect(&mut self, value: &str) {
        let is_word_or_number = value.chars().all(char::is_alphabetic) || value.chars().all(char::is_numeric);
        if value.len() < 8 || is_word_or_number || value.starts_with(['/', '.', '~']) {
            self.add_value(value);
        } else {
            self.add_credential(value);
        }
    }

    fn add_credential(&mut self, value: &str) {
        self.credentials.extend(spellings(value));
        self.add_value(value);
    }

    fn add_value(&mut self, value: &str) {
        self.values.extend(spellings(value));
    }
}

/// The login in a Basic header.
struct BasicLogin {
    encoded: String,
    user: String,
    password: String,
}

fn basic_logins(text: &str) -> Vec<BasicLogin> {
    let mut logins = Vec::new();
    for found in BASIC_HEADER.captures_iter(text) {
        // JSON may write a slash as `\/`.
        let encoded = found["encoded"].replace('\\', "");
        if let Ok(bytes) = BASE64.decode(&encoded)
            && let Ok(decoded) = String::from_utf8(bytes)
            && let Some((user, password)) = decoded.split_once(':')
        {
            logins.push(BasicLogin {
                encoded,
                user: user.to_owned(),
                password: password.to_owned(),
            });
        }
    }
    logins
}

/// A value as it is written, as a server reads it from a URL, and as a form sends it.
fn spellings(value: &str) -> Vec<String> {
    let decoded = percent_decode_str(value).decode_utf8_lossy();
    let mut spellings = vec![value.to_owned(), decoded.replace(' ', "+"), decoded.into_owned()];
    spellings.retain(|spelling| !spelling.trim().is_empty());
    spellings
}

/// Whether a word looks drawn at random, as the name of a package or a folder does not.
fn is_token(word: &str) -> bool {
    let is_random = |run: &str| run.len() >= 12 && run.contains(char::is_numeric) && run.contains(char::is_alphabetic);
    let has_random_run = word.split(['_', '-']).any(is_random);
    let has_known_prefix = TOKEN_PREFIXES.iter().any(|prefix| word.starts_with(prefix));
    word.len() >= 16 && (has_random_run || has_known_prefix)
}

/// The value of one of toolscope's own variables. It is empty if the variable is not set.
fn variable(name: &str) -> String {
    std::env::var_os(name)
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

fn secret_flag() -> String {
    format!(r"--?[\w-]*(?:{SECRET_WORD}\w*|\bpat|\bpass)")
}

fn regex(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_env(pairs: &[(&str, &str)]) -> Secrets {
        let mut secrets = Secrets::default();
        for (name, value) in pairs {
            secrets.add(name, value);
        }
        secrets
    }

    #[track_caller]
    fn check_credentials(name: &str, value: &str, expected: &[&str]) {
        assert_eq!(with_env(&[(name, value)]).credentials_for(""), expected);
    }

    #[test]
    fn a_value_is_hidden_however_a_server_spells_it() {
        let secrets = with_env(&[
            ("A", "open \"sesame\""),
            ("B", "1"),
            ("AUTH", "Bearer hunter2"),
            ("C", "x://u:letmein@h"),
            ("D", "pä/ss<🔑"),
        ]);
        let said = r#"open "sesame", open \"sesame\", open%20%22sesame%22, 1 of 12, hunter2, letmein"#;
        assert_eq!(secrets.hide(said), "***, ***, ***, *** of 12, ***, ***");
        assert_eq!(secrets.hide(r"is p\u00e4\/ss\u003C\ud83d\udd11."), "is ***.");
    }

    #[test]
    fn a_basic_header_is_hidden_with_the_password_in_it() {
        // The header encodes `me:bluestoneware`.
        let header = "Basic bWU6Ymx1ZXN0b25ld2FyZQ==";
        assert_eq!(
            with_env(&[("DB_PASSWORD", "bluestoneware")]).hide(header),
            "Basic ***=="
        );
        assert_eq!(
            with_env(&[("Authorization", header)]).hide("me:bluestoneware"),
            "me:***"
        );
    }

    #[test]
    fn an_excerpt_is_cut_only_after_hiding() {
        let said = format!("\x1b[31m{}hunter2\x07 and more", "x".repeat(EXCERPT_BYTES - 4));
        assert!(with_env(&[("A", "hunter2")]).excerpt(&said).ends_with(r"x***\u{7}…"));
    }

    #[test]
    fn a_value_under_a_secret_name_is_a_credential_whatever_it_looks_like() {
        check_credentials("PASSWORD", "postgres", &["postgres"]);
        check_credentials("API_KEY", "/abc", &["/abc"]);
        check_credentials("PIN", "42", &["42"]);
        check_credentials("CONNECTION", "Pwd=abc;Db=shop", &["abc", "abc;db=shop"]);
    }

    #[test]
    fn any_other_value_is_a_credential_only_if_it_looks_random() {
        check_credentials("X", "k3j4h5g6!", &["k3j4h5g6!"]);
        check_credentials("ROOT", "/srv/files", &[]);
        check_credentials("MODEL", "gpt-4o-mini", &[]);
        check_credentials("AUTH_METHOD", "access_token", &[]);
        check_credentials("MAX_TOKENS", "4096", &[]);
        check_credentials("KEY_FILE", "/srv/key.pem", &[]);
    }
}
