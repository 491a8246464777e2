//! `toolscope cost`, and the budget of `check`.

use serde_json::{Value, json};

use crate::support::Sandbox;

const MODELS: [&str; 2] = ["gpt-5.5", "gpt-6.3-astra"];

fn two_servers() -> Sandbox {
    let list = |verb: &str| {
        let tool = |number| {
            let description = format!("{verb} the pot on shelf {number}, and say how it went.");
            json!({"name": format!("{verb}_{number}"), "description": description, "inputSchema": {"type": "object"}})
        };
        json!({"instructions": format!("{verb} pots.\nMind the heat."), "tools": Vec::from_iter((0..6).map(tool))})
    };
    let sandbox = Sandbox::new();
    sandbox
        .write("lists/kiln.json", list("fire").to_string())
        .write("lists/wheel.json", list("spin").to_string());
    sandbox
}

fn cost(sandbox: &Sandbox, model: &str, settings: &[&str]) -> Value {
    let mut words = vec!["cost", "lists", "-m", model];
    for setting in settings {
        words.extend(["-c", setting]);
    }
    sandbox.json(&words)
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

/// A token can span the place where two parts of a request meet.
#[track_caller]
fn assert_close(measured: u64, promised: u64) {
    assert!(
        promised > 0 && measured.abs_diff(promised) <= 3,
        "{measured} is not {promised}"
    );
}

#[test]
fn each_setting_saves_what_it_promises() {
    let sandbox = two_servers();
    let listing = [
        "mcp_servers.kiln.omit_tools_from=['deferred']",
        "features.code_mode.direct_only_tool_namespaces=['mcp__kiln']",
    ];
    for (model, listed) in MODELS
        .into_iter()
        .flat_map(|model| listing.map(|listed| (model, listed)))
    {
        let before = cost(&sandbox, model, &[listed]);
        let kiln = &before["sources"][0];
        assert_eq!((&kiln["name"], &kiln["look"]), (&json!("kiln"), &Value::Null));

        let saving_of = |setting: &Value| {
            let after = cost(&sandbox, model, &[listed, setting["set"][0].as_str().unwrap()]);
            number(&before["request_tokens"]) - number(&after["request_tokens"])
        };
        assert_close(saving_of(&kiln["remove"]), number(&kiln["up_front"]));
        assert_close(saving_of(&kiln["defer"]), number(&kiln["defer"]["saves"]));
    }
}

#[test]
fn a_deferred_server_costs_its_announcement_and_each_look() {
    let sandbox = two_servers();
    let before = cost(&sandbox, "gpt-5.5", &[]);
    let after = cost(&sandbox, "gpt-5.5", &["mcp_servers.kiln.enabled=false"]);
    let sources = before["sources"].as_array().unwrap();
    let kiln = sources.iter().find(|source| source["name"] == "kiln").unwrap();

    let saving = number(&before["request_tokens"]) - number(&after["request_tokens"]);
    assert_close(saving, number(&kiln["up_front"]));
    assert!(
        number(&kiln["look"]) > number(&kiln["up_front"]) && kiln["defer"].is_null(),
        "{kiln}"
    );
    assert!(
        sandbox
            .run(&["cost", "lists"])
            .stdout
            .contains("leave out the prompt, skills")
    );
}

#[test]
fn check_fails_only_above_the_budget() {
    let sandbox = two_servers();
    let tokens = number(&sandbox.json(&["cost", "lists"])["request_tokens"]);
    let check = |budget: u64| sandbox.run(&["check", "lists", "--max-tokens", &budget.to_string()]);
    assert_eq!(check(tokens).status, 0);

    let over = check(tokens - 1);
    assert!(
        over.status == 1 && over.stdout.starts_with("✗ Over the budget"),
        "{over:?}"
    );
}
