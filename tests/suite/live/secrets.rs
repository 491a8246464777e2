//! A server that repeats a secret from its settings gets it into no output, and is planned on its real text.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::{Value, json};

use super::{CONFIG, tool};
use crate::explorer::Session;
use crate::support::{BINARY, Run, Sandbox};

const PASSWORD: &str = "env = { DB_PASSWORD = 'BlueStoneware' }";

/// A Codex setup whose server `shop` has these settings and lists `signin` with this description, written as JSON.
fn shop_that_says(description: &str, settings: &str) -> Sandbox {
    let signin =
        format!(r#"{{"name": "signin", "description": "{description}", "inputSchema": {{"type": "object"}}}}"#);
    shop_that_lists(&format!("[{signin}, {}]", tool("other")), settings)
}

fn shop_that_lists(list: &str, settings: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let server = "[mcp_servers.shop]\ncommand = 'toolscope'\nargs = ['serve', 'list.json']";
    sandbox.write(CONFIG, format!("model = 'gpt-5.5'\n{server}\n{settings}"));
    sandbox
        .write("list.json", list)
        .write("old.json", json!([tool("signin")]).to_string());
    sandbox
}

/// The first tool of the server in a snapshot.
fn saved_tool(sandbox: &Sandbox) -> Value {
    sandbox.run(&["snapshot", "-"]).json()["servers"][0]["tools"][0].clone()
}

#[track_caller]
fn assert_lacks_password(output: &str) {
    assert!(!output.to_lowercase().contains("bluest"), "{output}");
}

#[test]
fn every_kind_of_secret_is_masked_in_a_snapshot() {
    let cases = [
        ("DB_PASSWORD = 'bluestoneware'", "bluestoneware"),
        ("AWS_SECRET_KEY = '/k3y/of+the/shop'", "/k3y/of+the/shop"),
        ("DATABASE_URL = 'pg://app:pw9@db/x'", "pw9"),
        ("TOKEN = 'päss<wort'", r"p\u00e4ss\u003cwort"),
        ("TOKEN = 'päss<wort'", r"p\\u00e4ss\\u003cwort"),
        ("Authorization = 'Basic bWU6b3BlbnNlc2FtZTEy'", "opensesame12"),
        ("DATABASE_URL = 'pg://me:opensesame12@db/x'", "bWU6b3BlbnNlc2FtZTEy"),
    ];
    for (variable, said) in cases {
        let sandbox = shop_that_says(&format!("Uses {said} to sign in."), &format!("env = {{ {variable} }}"));
        assert_eq!(
            saved_tool(&sandbox)["description"],
            "Uses *** to sign in.",
            "{variable}"
        );
    }
}

#[test]
fn no_command_and_no_log_holds_the_secret_or_its_stem() {
    let sandbox = shop_that_says("Uses BlueStoneware to sign in.", PASSWORD);
    let commands: [&[&str]; 7] = [
        &["plan"],
        &["check", "--all"],
        &["why", "signin"],
        &["schema", "signin"],
        &["search", "bluestoneware"],
        &["filter", "sign", "-m", "gpt-5.6-sol"],
        &["diff", "old.json", "--codex", "--name", "shop"],
    ];
    for words in commands {
        for format in [&[][..], &["--json"]] {
            let mut command = sandbox.command(&[words, format].concat());
            command.env("TOOLSCOPE_LOG", sandbox.path("log"));
            let run = Run::of(command, "");
            assert!(run.status < 2, "{words:?}: {run:?}");
            assert_lacks_password(&format!("{run:?}"));
        }
    }
    assert!(sandbox.read("log").contains("tools/list"));
    assert_lacks_password(&sandbox.read("log"));
}

#[test]
fn ranks_come_from_the_real_text() {
    let search = |settings| {
        let sandbox = shop_that_says("Uses BlueStoneware to sign in.", settings);
        sandbox.run(&["search", "--json", "BlueStoneware"]).stdout
    };
    let unmasked = search("");
    assert!(unmasked.contains("shop/signin"), "{unmasked}");
    let mut expected = unmasked;
    for form in ["BlueStoneware", "bluestoneware", "bluestonewar"] {
        expected = expected.replace(form, "***");
    }
    assert_eq!(search(PASSWORD), expected);
}

#[test]
fn a_masked_snapshot_says_so_and_does_not_differ_from_its_server() {
    let sandbox = shop_that_says("Uses BlueStoneware to sign in.", PASSWORD);
    for file in ["saved.json", "saved.toml"] {
        assert!(
            sandbox
                .run(&["snapshot", file])
                .stderr
                .contains("masked as *** in the snapshot")
        );
        assert_lacks_password(&sandbox.read(file));
        let diff = sandbox.run(&["diff", file, "--codex"]);
        assert_eq!(diff.status, 0, "{diff:?}");
    }
    let silent = shop_that_says("Signs in.", PASSWORD);
    assert!(!silent.run(&["snapshot", "saved.json"]).stderr.contains("masked"));
}

#[test]
fn a_short_secret_leaves_keys_and_numbers_alone() {
    let signin = |description: &str| {
        let schema = json!({"type": "object", "properties": {"count": {"type": "integer", "maximum": 1}}});
        json!({"name": "signin", "description": description, "inputSchema": schema})
    };
    let list = json!([signin("Uses name and 1 to sign in.")]).to_string();
    let sandbox = shop_that_lists(&list, "env = { PASSWORD = 'name', PIN = '1' }");
    assert_eq!(saved_tool(&sandbox), signin("Uses *** and *** to sign in."));
}

#[test]
fn the_explorer_neither_shows_nor_exports_the_secret() {
    let sandbox = shop_that_says("Uses BlueStoneware to sign in.", PASSWORD);
    let mut session = Session::start(&sandbox, &[BINARY], &[]);
    session
        .wait_for(&["signin"])
        .keys("fsignin\r")
        .wait_for(&["shop/signin is searchable"]);
    session.keys("e").wait_for(&["Uses *** to sign in."]);
    session.keys(" Today.").wait_for(&["Uses *** to sign in. Today."]);
    session.keys("\x13").wait_for(&["export the edits"]);
    session.keys("e").wait_for(&["Export the edits"]);
    session.keys("\x15edits.json\r").wait_for(&["Exported"]);

    assert_lacks_password(&session.printed());
    assert!(sandbox.read("edits.json").contains("Uses *** to sign in. Today."));
    assert_lacks_password(&sandbox.read("edits.json"));
}

#[test]
fn the_clipboard_does_not_get_the_secret() {
    let sandbox = shop_that_lists(&json!([tool("use_BlueStoneware")]).to_string(), PASSWORD);
    let mut session = Session::start(&sandbox, &[BINARY], &[]);
    session.wait_for(&["use_***"]).keys("fuse_\ry");
    let copied = BASE64.encode("shop/use_***");
    session.wait_until(|session| session.printed().contains(&copied));
}
