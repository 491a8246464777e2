use super::*;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    let tools = [tool("mist", "Spray plants."), tool("prune", "Cut plants back.")];
    sandbox.write("garden.json", json!({"tools": tools}).to_string());
    sandbox.write(
        "q.csv",
        "query,expect\nspray,mist\nplants,prune\ntrim ferns,prune\ntrim or spray,prune\n",
    );
    sandbox
}

#[test]
fn eval_prints_its_figures_and_fails_under_the_least_recall() {
    let sandbox = sandbox();
    let eval = |least| {
        sandbox.run(&[
            "eval",
            "q.csv",
            "garden.json",
            "--no-builtins",
            "--json",
            "--min-recall",
            least,
        ])
    };
    let miss = |line, query, instead| {
        json!({"line": line, "query": query, "pattern": null, "tool": "garden/prune", "cause": "no_shared_word",
            "rank": null, "chance": 0.0, "instead": instead})
    };
    let misses = [
        miss(4, "trim ferns", json!([])),
        miss(5, "trim or spray", json!(["garden/mist"])),
    ];
    let recall = json!({"1": 0.25, "5": 0.5, "8": 0.5});
    let expected = json!({"queries": 4, "recall": recall, "mrr": 0.375, "misses": misses, "what_if": false});
    for (least, status) in [("0.5", 0), ("0.51", 1)] {
        let run = eval(least);
        let mut result = run.json();
        assert_eq!(result["search"]["misses"], expected["misses"]);
        result
            .as_object_mut()
            .unwrap()
            .retain(|key, _| key != "search" && key != "filter");
        assert_eq!((run.status, &result), (status, &expected));
    }
    eval("80").failed_with("from 0 to 1");
}

#[test]
fn an_expected_tool_that_does_not_exist_stops_both_commands_at_its_line() {
    let sandbox = sandbox();
    sandbox.write("q.csv", "query,expect\nspray,mist\n\nsow,garden/sow\n");
    for command in ["eval", "suggest"] {
        sandbox
            .run(&[command, "q.csv", "garden.json"])
            .failed_with("q.csv:4: the expected tool `garden/sow` does not");
    }
}

#[test]
fn suggest_prints_words_and_their_gain_on_held_out_queries() {
    let found = sandbox().json(&["suggest", "q.csv", "garden.json", "--no-builtins", "--max-words", "1"]);
    assert_eq!(
        found["suggestions"],
        json!([{"tool": "garden/prune", "words": ["trim"], "field": "description"}])
    );
    assert_eq!(found["held_out"]["before"]["recall"]["8"], 0.5);
}

#[test]
fn a_model_without_the_search_gets_a_what_if() {
    let sandbox = sandbox();
    sandbox.write("config.toml", "");
    for command in ["eval", "suggest"] {
        assert_eq!(
            sandbox.json(&[command, "q.csv", "garden.json", "config.toml"])["what_if"],
            true
        );
        assert!(
            sandbox
                .run(&[command, "q.csv", "garden.json", "config.toml"])
                .stdout
                .contains("What-if")
        );
    }
}

#[test]
fn suggest_withholds_words_that_harm_held_out_queries() {
    let queries = crate::support::in_repository("samples/queries.jsonl");
    let found = Sandbox::new().json(&["suggest", queries.to_str().unwrap(), "--demo"]);
    let tools = |list: &str| Vec::from_iter(found[list].as_array().unwrap().iter().map(|words| &words["tool"]));
    assert_eq!(tools("withheld"), ["warehouse/export_results"]);
    assert!(!tools("suggestions").contains(&tools("withheld")[0]));
}
