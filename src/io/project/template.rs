//! The text of a new `toolscope.toml`.

use toml::Value;

use super::file::{CODEX_RIVAL, DEFAULT_BASELINE, DEFAULT_QUERIES, VERSION};

/// What `init` was told.
pub struct NewProject<'a> {
    pub name: &'a str,
    pub address: ServerAddress<'a>,
    pub build: Option<&'a str>,
    pub rivals: &'a [String],
}

#[derive(Clone, Copy)]
pub enum ServerAddress<'a> {
    Command { program: &'a str, args: &'a [String] },
    Url(&'a str),
}

impl NewProject<'_> {
    pub fn text(&self) -> String {
        let name = Value::from(self.name);
        let rivals = Value::from(self.rivals.to_vec());
        let build = match self.build {
            Some(line) => format!("build = {}", Value::from(line)),
            None => "# build = \"npm run build\"".to_owned(),
        };
        let address = match self.address {
            ServerAddress::Command { program, args } => format!(
                "command = {}\nargs = {}\n# env_vars = [\"API_TOKEN\"]",
                Value::from(program),
                Value::from(args.to_vec())
            ),
            ServerAddress::Url(url) => format!("url = {}\n# bearer_token_env_var = \"API_TOKEN\"", Value::from(url)),
        };

        format!(
            r#"# In this folder, toolscope and its commands open this server. Paths start from here.
version = {VERSION}

# A shell command to run before each start of the server.
{build}

# A change under these paths restarts the server in the explorer, unless git ignores the file.
watch = ["."]

# The tools that yours compete with: saved tool lists, folders of them, or "{CODEX_RIVAL}" for your own Codex setup.
rivals = {rivals}

# What users ask for, and the tools that should be found. `toolscope queries` helps to write it.
queries = "{DEFAULT_QUERIES}"

# What `toolscope test` compares with, and `toolscope test --accept` writes. Commit it.
baseline = "{DEFAULT_BASELINE}"

# Besides `name`, this takes the keys of a server in Codex's config.toml.
[server]
name = {name}
{address}

# `toolscope test` fails above these numbers of tokens.
[budgets]
# tool = 500      # any one of your tools
# server = 8000   # all of them together
# look = 6000     # what one search or filter returns, as a mean over your queries
"#
        )
    }
}
