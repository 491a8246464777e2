//! A `codex` that is a shell script. While it waits, the test makes its requests for it.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::live::wait_until;
use crate::support::{Run, Sandbox};

pub const PROSE: &str = "Words of Codex's own.";
pub const HANG: &str = "trap '' TERM; sleep 600 & echo $! >> $seen/ids; touch $seen/hanging; wait";

const CONFIG: &str = r#"
model = "gpt-5.5"
notify = ["say"]
agents.enabled = false
tools.experimental_request_user_input.enabled = false
features = { goals = false, shell_tool = false, view_image = false }

[mcp_servers.shop]
command = "sh"
args = ["-c", "echo once >> starts; exec toolscope serve shop.json --page-size 1"]
env = { KEY = "secret-2nd" }
"#;

/// What Codex 0.177.3 sends for [`CONFIG`].
pub struct Sent {
    pub listed: Vec<Value>,
    pub announcement: String,
    pub deferred: Vec<Value>,
    /// The answer to any script.
    pub script_output: Value,
}

/// Installs the script as `codex`. It runs the shell commands in `exec` for `codex exec`, after it has noted
/// in `seen/` what it was given.
pub fn install(sandbox: &Sandbox, version: &str, exec: &str) {
    let seen = sandbox.path("seen");
    let script = format!(
        r#"seen='{}'
        case $1 in
        --version) echo codex-cli {version} ;;
        features) printf '%s\n' 'goals  under development  false' 'code_mode_host  stable  true' 'undo  removed  false' ;;
        debug) echo '{{"models": [{{"slug": "gpt-next", "visibility": "list", "tool_mode": "code_mode"}}]}}' ;;
        exec)
            mkdir -p $seen; echo $$ > $seen/ids; env > $seen/environment; echo $CODEX_HOME > $seen/home
            cat $CODEX_HOME/* > $seen/files; touch $seen/ready
            {exec}
        esac"#,
        seen.display()
    );
    install_script(sandbox, "bin/codex", &script);
}

/// Makes a program of these shell commands.
pub fn install_script(sandbox: &Sandbox, path: &str, commands: &str) {
    // A file that this process has open for writing can be busy when another test starts it, so `cp` makes it.
    sandbox.write("codex.sh", format!("#!/bin/sh\n{commands}\n"));
    std::fs::set_permissions(sandbox.path("codex.sh"), PermissionsExt::from_mode(0o755)).unwrap();
    std::fs::create_dir_all(sandbox.path(path).parent().unwrap()).unwrap();
    let copied = std::process::Command::new("cp")
        .args([sandbox.path("codex.sh"), sandbox.path(path)])
        .status();
    assert!(copied.unwrap().success());
}

/// A Codex setup with one server of two tools.
pub fn with_codex() -> Sandbox {
    let sandbox = Sandbox::new();
    let tools = TOOLS.map(|(name, text)| json!({"name": name, "description": text, "inputSchema": {"type": "object"}}));
    sandbox
        .write("shop.json", json!(tools).to_string())
        .write("home/.codex/config.toml", CONFIG);
    install(&sandbox, "0.177.3", "until [ -e $seen/done ]; do sleep 0.02; done");
    sandbox
}

const TOOLS: [(&str, &str); 2] = [("fire", "hot kiln"), ("glaze", "wet pot")];

/// Runs `verify` and plays the part of Codex, which sends what the real one would after `change` has altered that.
pub fn play(sandbox: &Sandbox, words: &[&str], change: impl FnOnce(&mut Sent)) -> Run {
    let mut sent = Sent::as_predicted();
    change(&mut sent);
    let mut command = sandbox.command(&[&["verify"], words].concat());
    command.env("OPENAI_API_KEY", "secret-3rd");
    let run = std::thread::spawn(|| Run::of(command, ""));
    wait_until("Codex runs", || {
        sandbox.path("seen/ready").exists() || run.is_finished()
    });
    assert!(!run.is_finished(), "{:?}", run.join());
    let files = sandbox.read("seen/files");
    let url = files
        .lines()
        .find_map(|line| line.strip_prefix("base_url = "))
        .unwrap()
        .trim_matches('"');
    tokio::runtime::Runtime::new()
        .unwrap()
        .block_on(sent.converse(&format!("{url}/responses")));
    sandbox.write("seen/done", "");
    run.join().unwrap()
}

impl Sent {
    fn as_predicted() -> Self {
        let own = |kind, name| json!({"type": kind, "name": name, "description": PROSE});
        let resources = ["list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource"];
        let mut listed = resources.map(|name| own("function", name)).to_vec();
        listed.extend([
            own("custom", "apply_patch"),
            json!({"type": "tool_search", "execution": "client", "description": PROSE}),
            json!({"type": "web_search", "external_web_access": false, "search_content_types": ["text", "image"]}),
        ]);
        let deferred = TOOLS.map(|(name, description)| {
            let parameters = json!({"type": "object", "properties": {}});
            json!({"type": "function", "name": name, "description": description, "strict": false,
                "defer_loading": true, "parameters": parameters})
        });
        let announcement = "<tools>\nDeferred tool namespaces:\n- mcp__shop\n</tools>".into();
        Self {
            listed,
            announcement,
            deferred: deferred.into(),
            script_output: Value::Null,
        }
    }

    async fn converse(&self, url: &str) {
        let message = json!({"type": "message", "role": "developer", "content": [{"text": self.announcement}]});
        let mut request = json!({"model": "gpt-5.5", "tools": self.listed, "input": [message]});
        let events = post(url, &request).await;

        let mut outputs = Vec::new();
        for data in events.lines().filter_map(|line| line.strip_prefix("data: ")) {
            let event: Value = serde_json::from_str(data).unwrap();
            let call = &event["item"];
            if call["type"] == "tool_search_call" {
                outputs.push(self.search(call));
            } else if call["type"] == "custom_tool_call" {
                let kind = "custom_tool_call_output";
                outputs.push(json!({"type": kind, "call_id": call["call_id"], "output": self.script_output}));
            }
        }
        request["input"] = outputs.into();
        post(url, &request).await;
    }

    /// Returns each tool that has one of the words, in the order of `deferred`.
    fn search(&self, call: &Value) -> Value {
        let words: Vec<&str> = call["arguments"]["query"].as_str().unwrap().split(' ').collect();
        let has_word = |tool: &&Value| {
            let (name, description) = TOOLS.iter().find(|(name, _)| tool["name"] == *name).unwrap();
            description
                .split(' ')
                .chain([*name, "shop"])
                .any(|word| words.contains(&word))
        };
        let found: Vec<&Value> = self.deferred.iter().filter(has_word).collect();
        let description = "Tools in the mcp__shop namespace.";
        let namespace = json!({"type": "namespace", "name": "mcp__shop", "description": description, "tools": found});
        let tools = if found.is_empty() {
            json!([])
        } else {
            json!([namespace])
        };
        json!({"type": "tool_search_output", "call_id": call["call_id"], "tools": tools})
    }
}

async fn post(url: &str, request: &Value) -> String {
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let response = client.post(url).json(request).send().await.unwrap();
    response.text().await.unwrap()
}
