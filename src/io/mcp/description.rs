//! Describes how a server is started, without its secrets.

use crate::engine::input::{Launch, Transport};
use crate::engine::text;
use crate::io::secrets::Secrets;

/// The command or URL on one line, and the names of the variables that the server is given.
pub fn describe(launch: &Launch) -> String {
    let secrets = Secrets::of(launch);
    let mut variables = Vec::new();
    let mut line = match &launch.transport {
        Transport::Stdio(stdio) => {
            variables.extend(stdio.env.keys());
            variables.extend(&stdio.env_vars);
            let mut words = vec![quoted(secrets.hide(&stdio.command))];
            words.extend(stdio.args.iter().map(|arg| quoted(secrets.hide(arg))));
            words.join(" ")
        }
        Transport::Http(http) => {
            if let Some(name) = &http.bearer_token_env_var {
                variables.push(name);
            }
            variables.extend(http.env_headers.values());
            match &http.headers_helper {
                Some(helper) => secrets.hide(&format!("{}, with headers from `{helper}`", http.url)),
                None => secrets.hide(&http.url),
            }
        }
    };
    if !variables.is_empty() {
        line += &format!(" (given {})", text::some_of(&variables, usize::MAX));
    }
    text::printable(&line).into_owned()
}

fn quoted(word: String) -> String {
    if word.is_empty() || word.contains(char::is_whitespace) {
        format!("'{word}'")
    } else {
        word
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::engine::input::{Http, Stdio};

    #[track_caller]
    fn check(transport: Transport, expected: &str) {
        assert_eq!(describe(&Launch { transport, timeout: Duration::ZERO }), expected);
    }

    #[track_caller]
    fn check_command(line: &str, expected: &str) {
        let mut args = shlex::split(line).unwrap();
        let command = args.remove(0);
        check(Transport::Stdio(Stdio { command, args, ..Stdio::default() }), expected);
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
        let http = Transport::Http(Http { url, ..Http::default() });
        check(http, "https://***@example.com/s/***/mcp?team=***&k=***");
    }
}
