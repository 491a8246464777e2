use toolscope::internals::io::load::queries::{LoadedQueries, read, write};

use super::*;

fn garden() -> Arc<Plan> {
    plan(vec![tool("mist", ""), tool("prune", ""), tool("sow", "")])
}

fn reading(content: impl AsRef<[u8]>) -> LoadedQueries {
    read(&Sandbox::new().write("q", content).path("q"), &garden())
}

/// The same two queries, on these lines.
#[track_caller]
fn check(content: impl AsRef<[u8]>, lines: [usize; 2]) {
    let LoadedQueries { set, problems, .. } = reading(content);
    let expected = [
        Query {
            line: lines[0],
            ..query("wet, café", &["garden/mist"])
        },
        Query {
            line: lines[1],
            ..query("trim", &["garden/prune", "garden/sow"])
        },
    ];
    assert_eq!((problems, set.queries), (vec![], expected.to_vec()));
}

#[track_caller]
fn check_faults(content: &str, expected: &[(Option<usize>, &str)]) {
    let problems = reading(content).problems;
    let fits =
        |(problem, (line, words)): (&Problem, &(_, &str))| problem.line == *line && problem.message.contains(words);
    assert!(
        problems.len() == expected.len() && problems.iter().zip(expected).all(fits),
        "{problems:#?}"
    );
}

#[test]
fn json_is_read_as_people_write_it() {
    let (first, second) = (
        r#"{"Query": "wet, café", "expect": "mist"}"#,
        r#"{"query": "trim", "expect": ["prune", "sow"], "id": 2}"#,
    );
    check(format!("\u{feff}{first}\r\n\r\n// next\r\n{second}"), [1, 4]);
    check(format!("[\n  {first},\n  {second},\n]"), [2, 3]);
    check(format!("```json\n{first},\n{second},\n```"), [2, 3]);
    check(format!("{}\n{second}", first.replace(", \"e", ",\n\"e")), [1, 3]);
}

#[test]
fn a_sheet_is_read_as_spreadsheets_save_it() {
    check("query,expect\n\"wet, café\",garden/mist\ntrim,prune,sow", [2, 3]);
    check(
        "sep=;\r\nOur queries;;\r\n;;\r\nID;Expected Tools ;QUERY\r\n1;mist;wet, café\r\n\r\n2;\"prune;sow\";trim\r\n;;\r\n",
        [5, 7],
    );
    check(
        "Query,Tool 1,Tool 2,Note\r\"wet, café\",mist,,\"a\rb\"\rtrim,prune,sow\r",
        [2, 4],
    );
    let tabs = "\u{feff}query\ttool\r\nwet, café\tmist\r\nquery\ttool\r\ntrim\t['prune', 'sow']\r\n";
    check(
        tabs.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
        [2, 4],
    );
}

#[test]
fn every_faulty_line_is_named_with_its_cause() {
    let lines = [
        r#"{"query": "a", "expect": ["prone"]}"#,
        r#"{"query": "a", "expect": ["sow""#,
        r#"{"query": " ", "expect": ["sow"]}"#,
        r#"{"query": "a", "expect": []}"#,
        r#"{"query": 1, "expect": ["sow"]}"#,
        r#"{"pattern": "(", "expect": ["sow"]}"#,
        "7",
    ];
    let causes = [
        "did you mean `garden/prune`",
        "not valid JSON",
        "`query` is",
        "`expect` is",
        "text",
        "",
        "not a query",
    ];
    check_faults(&lines.join("\n"), &(1..).map(Some).zip(causes).collect::<Vec<_>>());
    check_faults(
        "query,expect\nwet, then dry,mist\nsow\n",
        &[(Some(2), "in quotes"), (Some(3), "`expect` is")],
    );
    check_faults("wet,mist\n", &[(None, "has no header")]);
    check_faults("\n", &[(None, "has no queries")]);
}

#[test]
fn in_a_history_a_call_labels_the_search_that_led_to_it() {
    let search = |id: &str, query: &str, found: &[&str]| {
        let tools: Vec<_> = found
            .iter()
            .map(|name| json!({"type": "function", "name": name}))
            .collect();
        let tools = json!([{"type": "namespace", "name": "mcp__garden", "tools": tools}]);
        vec![
            json!({"type": "tool_search_call", "call_id": id, "execution": "client", "arguments": {"query": query}}),
            json!({"type": "tool_search_output", "call_id": id, "execution": "client", "status": "completed", "tools": tools}),
        ]
    };
    let call = |name: &str| {
        vec![
            json!({"type": "function_call", "call_id": name, "namespace": "mcp__garden", "name": name, "arguments": "{}"}),
        ]
    };
    let user = vec![json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Go on."}]})];
    let first_turn = [
        search("a", "wet, café", &["mist"]),
        search("b", "trim", &["prune"]),
        call("mist"),
        call("prune"),
    ];
    let guesses = [call("sow"), call("invented"), call("prune")];
    let later = [
        search("c", "unused", &["sow"]),
        user,
        search("d", "nothing", &[]),
        call("sow"),
    ];
    let items = [first_turn.concat(), guesses.concat(), later.concat()].concat();
    let lines: String = items.iter().map(|item| format!("{item}\n")).collect();
    check(&lines, [1, 3]);
    check(Value::from(items).to_string(), [1, 1]);

    let sandbox = Sandbox::new();
    sandbox
        .write("2026/a.jsonl", &lines)
        .write("2027/b.jsonl", lines.replace("mist", "gone"));
    let LoadedQueries { set, problems, notices } = read(&sandbox.path(""), &garden());
    assert_eq!((set.queries.len(), problems.len()), (3, 0));
    assert_eq!(notices, ["Left out the calls to 1 tool that these sources lack"]);
}

#[test]
fn writing_pins_touches_only_their_lines() {
    let pins = [
        query("wet", &["garden/mist"]),
        query("cut; trim", &["garden/prune", "garden/sow"]),
    ];
    let check = |file: &str, before: Option<&str>, after: &str| {
        let sandbox = Sandbox::new();
        before.map(|before| sandbox.write(file, before));
        let (path, plan) = (sandbox.path(file), garden());
        write(&path, &plan, &read(&path, &plan).set.queries, &pins).unwrap();
        assert_eq!(sandbox.read(file), after);
        assert!(
            read(&path, &plan)
                .set
                .queries
                .into_iter()
                .map(|it| Query { line: 0, ..it })
                .eq(pins.clone())
        );
    };
    let added = r#"{"query": "cut; trim", "expect": ["garden/prune", "garden/sow"]}"#;
    let kept =
        "// ours\n{\"query\": \"wet\", \"expect\": \"mist\", \"by\": 1}\n{\"query\": \"x\", \"expect\": \"gone\"}\n";
    check(
        "q.jsonl",
        Some(&format!("{kept}{{\"query\": \"old\", \"expect\": \"sow\"}}")),
        &format!("{kept}{added}\n"),
    );
    check(
        "q.csv",
        Some("\u{feff}Ours\r\nTool;Note;Query\r\nsow;;old\r\nmist;why;wet"),
        "\u{feff}Ours\r\nTool;Note;Query\r\nmist;why;wet\r\ngarden/prune, garden/sow;;\"cut; trim\"\r\n",
    );
    check(
        "new.csv",
        None,
        "query,expect,pattern\nwet,garden/mist,\ncut; trim,\"garden/prune, garden/sow\",\n",
    );

    let sandbox = Sandbox::new();
    assert!(
        write(
            &sandbox.write("list.json", r#"{"tools": []}"#).path("list.json"),
            &garden(),
            &[],
            &pins
        )
        .is_err()
    );
}
