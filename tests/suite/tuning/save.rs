use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use toolscope::internals::analysis::tune::edit::{Draft, Edits, Field};
use toolscope::internals::io::write::edits::{SaveError, export, save};
use toolscope::internals::io::write::output::{Output, Overwrite};

use super::*;

const LIST: &str = r#"{"tools": [{"name": "sow", "description": "Old.", "inputSchema": {}}]}"#;

const REGISTRY: &str = r#"version = 1 # the format

[[servers]]
name = "garden"  # ours
tools = [{ name = "sow", inputSchema = {} }]

[[servers]]
name = "orchard"
instructions = '''
Pick.'''
  [[servers.tools]]
  name = "sow"
  description = 'Old.' # keep
  inputSchema.type = "object"

[[tools]]
namespace = "shed"
exposure = "deferred"
name = "dig""#;

fn draft_of(sandbox: &Sandbox, file: &str) -> Draft {
    Draft::new(open(&sandbox.path(file)), Edits::default())
}

/// Saves the edits into a file that holds `before`, and expects `after` there, with either line ending.
#[track_caller]
fn check(file: &str, before: &str, edits: &[(&str, Field, &str)], after: &str) {
    for ending in ["\n", "\r\n"] {
        let sandbox = Sandbox::new();
        let mut draft = draft_of(sandbox.write(file, before.replace('\n', ending)), file);
        edits.iter().for_each(|&(id, field, text)| draft.set(id, field, text));
        let saved = save(draft.edits());
        assert!(saved.left.is_empty(), "{:?}", saved.refused);
        assert_eq!(sandbox.read(file), after.replace('\n', ending));
    }
}

#[test]
fn json_keeps_its_comments_layout_and_numbers() {
    let before = r#"// Saved by hand.
{"jsonrpc": "2.0", "result": {"tools": [
	{
		"name": "sow", // short
		"description" : "Old \u00e9.",
		"inputSchema": {"maximum": 1.0E2},
	},
	{
		"inputSchema": {},
		"name": "cut"
	}
]}}"#;
    let after = before
        .replace(r#""Old \u00e9.""#, r#""New \"é\"\n""#)
        .replace("// short", "// short\n\t\t\"title\": \"Sow\",")
        .replace(
            r#""cut""#,
            "\"trim\",\n\t\t\"title\": \"T\",\n\t\t\"description\": \"D\"",
        )
        .replace("]}}", r#"], "instructions": "Dig."}}"#);
    let edits = [
        ("garden/sow", Field::Description, "New \"é\"\n"),
        ("garden/sow", Field::Title, "Sow"),
        ("garden/cut", Field::Name, "trim"),
        ("garden/cut", Field::Title, "T"),
        ("garden/cut", Field::Description, "D"),
        ("garden/cut", Field::Instructions, "Dig."),
    ];
    check("garden.json", before, &edits, &after);
}

#[test]
fn the_right_value_is_found_among_pages_greetings_and_swapped_names() {
    let text = |instructions: &str, first: &str, second: &str| {
        let page = |name| json!({"id": 2, "result": {"tools": [{"name": name, "title": null, "inputSchema": {}}]}});
        let greeting = json!({"id": 1, "result": {"serverInfo": {"name": "a"}, "instructions": instructions}});
        format!("{greeting}\n{}\n{}\n", page(first), page(second))
    };
    let edits = [
        ("garden/a", Field::Name, "b"),
        ("garden/b", Field::Name, "a"),
        ("garden/a", Field::Title, "T"),
        ("garden/a", Field::Instructions, "New."),
    ];
    let after = text("New.", "b", "a").replacen("null", r#""T""#, 1);
    check("garden.jsonl", &text("Old.", "a", "b"), &edits, &after);

    let greeted = LIST.replacen('{', r#"{"initialize": {"serverInfo": {}}, "#, 1);
    let after = greeted.replacen("{}", r#"{}, "instructions": "New.""#, 1);
    check(
        "garden.json",
        &greeted,
        &[("garden/sow", Field::Instructions, "New.")],
        &after,
    );
}

#[test]
fn toml_keeps_its_comments_and_layout() {
    let after = REGISTRY
        .replace("# ours", "# ours\ninstructions = \"Water.\"")
        .replace(r#"{ name = "sow","#, r#"{ name = "sow", title = "Sow","#)
        .replace("'Old.'", r#""New.""#)
        .replace("  name = \"sow\"\n", "  name = \"sow\"\n  title = \"T\"\n")
        .replace(r#""dig""#, "\"delve\"\nsearch_text = \"spade\"");
    let edits = [
        ("garden/sow", Field::Title, "Sow"),
        ("garden/sow", Field::Instructions, "Water."),
        ("orchard/sow", Field::Description, "New."),
        ("orchard/sow", Field::Title, "T"),
        ("shed.dig", Field::SearchText, "spade"),
        ("shed.dig", Field::Name, "delve"),
    ];
    check("registry.toml", REGISTRY, &edits, &after);
}

#[test]
fn a_file_keeps_its_encoding() {
    let encodings = |text: &str| {
        let marked = format!("\u{feff}{text}");
        let utf16 = |unit: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(unit).collect();
        [utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), marked.into_bytes()]
    };
    for (before, after) in encodings(LIST)
        .into_iter()
        .zip(encodings(&LIST.replace("Old.", "Né 🌱")))
    {
        let sandbox = Sandbox::new();
        let mut draft = draft_of(sandbox.write("garden.json", before), "garden.json");
        draft.set("garden/sow", Field::Description, "Né 🌱");
        save(draft.edits());
        assert_eq!(fs::read(sandbox.path("garden.json")).unwrap(), after);
    }
}

#[test]
fn a_changed_file_is_refused_and_a_changed_text_even_after_accepting_the_file() {
    for (theirs, can_merge) in [(format!("{LIST}\n"), true), (LIST.replace("Old.", "Theirs."), false)] {
        let sandbox = Sandbox::new();
        let mut draft = draft_of(sandbox.write("garden.json", LIST), "garden.json");
        draft.set("garden/sow", Field::Description, "Ours.");
        sandbox.write("garden.json", &theirs);
        let mut saved = save(draft.edits());
        assert!(matches!(saved.refused[..], [SaveError::Changed(_)]));
        assert_eq!(
            (sandbox.read("garden.json"), &saved.left),
            (theirs.clone(), draft.edits())
        );

        saved.left.rebase(&open(&sandbox.path("garden.json")).setup);
        assert_eq!(save(&saved.left).refused.is_empty(), can_merge);
        assert_eq!(sandbox.read("garden.json"), theirs.replace("Old.", "Ours."));
    }
}

#[test]
fn edits_without_a_place_stay_and_can_be_exported() {
    let sandbox = Sandbox::new();
    sandbox.write("garden.json", json!([tool("sow", "")]).to_string());
    let mut bare = draft_of(&sandbox, "garden.json");
    bare.set("garden/sow", Field::Instructions, "Dig.");
    assert!(
        save(bare.edits()).refused[0]
            .to_string()
            .contains("has no place for the instructions of garden")
    );

    let mut live = Draft::new(plan(vec![tool("sow", "Old.")]), Edits::default());
    live.set("garden/sow", Field::Description, "New.");
    assert_eq!(save(live.edits()).left, *live.edits());
    assert!(
        export(
            live.edits(),
            &Output::new(sandbox.path("garden.json"), Overwrite::SameKind)
        )
        .is_err()
    );
    [&bare, &live].iter().for_each(|draft| {
        export(
            draft.edits(),
            &Output::new(sandbox.path("edits.json"), Overwrite::SameKind),
        )
        .unwrap()
    });
    let expected = json!({"edits": [
        {"server": "garden", "field": "instructions", "before": "", "after": "Dig."},
        {"tool": "garden/sow", "field": "description", "before": "Old.", "after": "New."},
    ]});
    assert_eq!(
        serde_json::from_str::<Value>(&sandbox.read("edits.json")).unwrap(),
        expected
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(6), ..ProptestConfig::default() })]

    #[test]
    fn any_text_reads_back_as_it_was_saved(text in r#"(["'\\\n\r\t\x00\x1b\x7f#/*,}= a]|\PC){0,12}"#, form in 0..3usize) {
        let inline = json!({"version": 1, "tools": [{"namespace": "shed", "name": "dig"}],
            "servers": [{"name": "garden", "tools": [tool("sow", "")]}, {"name": "orchard", "tools": {"tools": [tool("sow", "")]}}]});
        let forms = [("r.toml", REGISTRY.into()), ("r.toml", REGISTRY.replace('\n', "\r\n")), ("r.json", format!("{inline:#}"))];
        let (sandbox, (file, content)) = (Sandbox::new(), &forms[form]);
        let mut draft = draft_of(sandbox.write(file, content), file);
        let plan = draft.plan().clone();
        let texts = ["garden/sow", "orchard/sow", "shed.dig"].into_iter().flat_map(|id| {
            Field::of(plan.tool(id).unwrap()).iter().filter(|&&field| field != Field::Name).map(move |&field| (id, field))
        });
        texts.clone().for_each(|(id, field)| draft.set(id, field, &text));
        prop_assert!(save(draft.edits()).left.is_empty());
        let reread = draft_of(&sandbox, file);
        texts.for_each(|(id, field)| assert_eq!(reread.text(id, field), text, "{field} of {id}"));
    }
}
