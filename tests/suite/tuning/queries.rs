//! Reading labelled queries, and writing pinned ones.

use toolscope::internals::io::load::queries::{LoadedQueries, read, write};

use super::*;

fn garden() -> Arc<Plan> {
    plan(vec![tool("mist", ""), tool("prune", ""), tool("sow", "")])
}

fn load_queries(content: impl AsRef<[u8]>) -> LoadedQueries {
    read(&Sandbox::new().write("q", content).path("q"), &garden())
}

/// Asserts that the content holds the two queries that all these tests use, on these lines.
#[track_caller]
fn check(content: impl AsRef<[u8]>, lines: [usize; 2]) {
    let LoadedQueries { set, problems, .. } = load_queries(content);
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

/// Asserts that the content has exactly these problems, each given by its line and some words of its message.
#[track_caller]
fn check_faults(content: &str, expected: &[(Option<usize>, &str)]) {
    let problems = load_queries(content).problems;
    assert_eq!(problems.len(), expected.len(), "{problems:#?}");
    for (problem, (line, words)) in problems.iter().zip(expected) {
        assert!(problem.line == *line && problem.message.contains(words), "{problem}");
    }
}

#[test]
fn json_is_read_as_people_write_it() {
    let first = r#"{"Query": "wet, café", "expect": "mist"}"#;
    let second = r#"{"query": "trim", "expect": ["prune", "sow"], "id": 2}"#;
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
    let faulty_lines = [
        (r#"{"query": "a", "expect": ["prone"]}"#, "did you mean `garden/prune`"),
        (r#"{"query": "a", "expect": ["sow""#, "not valid JSON"),
        (r#"{"query": " ", "expect": ["sow"]}"#, "`query` is"),
        (r#"{"query": "a", "expect": []}"#, "`expect` is"),
        (r#"{"query": 1, "expect": ["sow"]}"#, "text"),
        (r#"{"pattern": "(", "expect": ["sow"]}"#, ""),
        ("7", "not a query"),
    ];
    let mut content = String::new();
    let mut expected = Vec::new();
    for (index, (line, cause)) in faulty_lines.into_iter().enumerate() {
        content += &format!("{line}\n");
        expected.push((Some(index + 1), cause));
    }
    check_faults(&content, &expected);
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

fn pins() -> [Query; 2] {
    [
        query("wet", &["garden/mist"]),
        query("cut; trim", &["garden/prune", "garden/sow"]),
    ]
}

/// Makes `pins()` the pinned queries of a file that holds `before`, or that does not exist, and expects `after` there.
#[track_caller]
fn check_pinning(file: &str, before: Option<&str>, after: &str) {
    let sandbox = Sandbox::new();
    if let Some(before) = before {
        sandbox.write(file, before);
    }
    let path = sandbox.path(file);
    let plan = garden();
    let earlier = read(&path, &plan).set.queries;

    write(&path, &plan, &earlier, &pins()).unwrap();
    assert_eq!(sandbox.read(file), after);

    let mut reread = read(&path, &plan).set.queries;
    for query in &mut reread {
        query.line = 0;
    }
    assert_eq!(reread, pins());
}

#[test]
fn writing_pins_touches_only_their_lines() {
    let kept =
        "// ours\n{\"query\": \"wet\", \"expect\": \"mist\", \"by\": 1}\n{\"query\": \"x\", \"expect\": \"gone\"}\n";
    let removed = r#"{"query": "old", "expect": "sow"}"#;
    let added = r#"{"query": "cut; trim", "expect": ["garden/prune", "garden/sow"]}"#;
    check_pinning(
        "q.jsonl",
        Some(&format!("{kept}{removed}")),
        &format!("{kept}{added}\n"),
    );

    check_pinning(
        "q.csv",
        Some("\u{feff}Ours\r\nTool;Note;Query\r\nsow;;old\r\nmist;why;wet"),
        "\u{feff}Ours\r\nTool;Note;Query\r\nmist;why;wet\r\ngarden/prune, garden/sow;;\"cut; trim\"\r\n",
    );
    check_pinning(
        "new.csv",
        None,
        "query,expect,pattern\nwet,garden/mist,\ncut; trim,\"garden/prune, garden/sow\",\n",
    );
}

#[test]
fn pins_are_not_written_into_another_kind_of_file() {
    for other in [r#"{"tools": []}"#, "# My notes\nBuy clay.\n"] {
        let sandbox = Sandbox::new();
        sandbox.write("other", other);
        assert!(write(&sandbox.path("other"), &garden(), &[], &pins()).is_err());
        assert_eq!(sandbox.read("other"), other);
    }
}
