//! Saving edits into the files that their texts came from, and exporting them.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use toolscope::internals::analysis::tune::edit::{Draft, Edits, Field};
use toolscope::internals::io::write::edits::{SaveError, export, save};
use toolscope::internals::io::write::output::{Output, OutputError, Overwrite};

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
        for &(id, field, text) in edits {
            draft.set(id, field, text);
        }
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
fn the_right_value_is_found_among_pages_initialize_results_and_swapped_names() {
    let text = |instructions: &str, first: &str, second: &str| {
        let page = |name| json!({"id": 2, "result": {"tools": [{"name": name, "title": null, "inputSchema": {}}]}});
        let initialize = json!({"id": 1, "result": {"serverInfo": {"name": "a"}, "instructions": instructions}});
        format!("{initialize}\n{}\n{}\n", page(first), page(second))
    };
    let edits = [
        ("garden/a", Field::Name, "b"),
        ("garden/b", Field::Name, "a"),
        ("garden/a", Field::Title, "T"),
        ("garden/a", Field::Instructions, "New."),
    ];
    let after = text("New.", "b", "a").replacen("null", r#""T""#, 1);
    check("garden.jsonl", &text("Old.", "a", "b"), &edits, &after);

    let with_initialize = LIST.replacen('{', r#"{"initialize": {"serverInfo": {}}, "#, 1);
    let after = with_initialize.replacen("{}", r#"{}, "instructions": "New.""#, 1);
    check(
        "garden.json",
        &with_initialize,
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
    let encoders: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        |text| text.into(),
    ];
    let before = format!("\u{feff}{LIST}");
    let after = before.replace("Old.", "Né 🌱");
    for encode in encoders {
        let sandbox = Sandbox::new();
        let mut draft = draft_of(sandbox.write("garden.json", encode(&before)), "garden.json");
        draft.set("garden/sow", Field::Description, "Né 🌱");
        save(draft.edits());
        assert_eq!(fs::read(sandbox.path("garden.json")).unwrap(), encode(&after));
    }
}

/// Edits a description, lets someone else write `theirs` to the file, and tries to save. Returns the refused edits.
fn refused_after_change(sandbox: &Sandbox, theirs: &str) -> Edits {
    let mut draft = draft_of(sandbox.write("garden.json", LIST), "garden.json");
    draft.set("garden/sow", Field::Description, "Ours.");
    sandbox.write("garden.json", theirs);

    let saved = save(draft.edits());
    assert!(matches!(saved.refused[..], [SaveError::Changed(_)]));
    assert_eq!(sandbox.read("garden.json"), theirs);
    assert_eq!(saved.left, *draft.edits());
    saved.left
}

#[test]
fn a_changed_file_takes_the_edits_once_they_are_rebased() {
    let sandbox = Sandbox::new();
    let theirs = format!("{LIST}\n");
    let mut edits = refused_after_change(&sandbox, &theirs);

    edits.rebase(&open(&sandbox.path("garden.json")).setup);
    assert!(save(&edits).refused.is_empty());
    assert_eq!(sandbox.read("garden.json"), theirs.replace("Old.", "Ours."));
}

#[test]
fn a_text_that_someone_else_changed_is_refused_even_after_a_rebase() {
    let sandbox = Sandbox::new();
    let theirs = LIST.replace("Old.", "Theirs.");
    let mut edits = refused_after_change(&sandbox, &theirs);

    edits.rebase(&open(&sandbox.path("garden.json")).setup);
    assert!(!save(&edits).refused.is_empty());
    assert_eq!(sandbox.read("garden.json"), theirs);
}

#[test]
fn a_read_only_file_is_refused() {
    let sandbox = Sandbox::new();
    let mut draft = draft_of(sandbox.write("garden.json", LIST), "garden.json");
    draft.set("garden/sow", Field::Description, "New.");
    let mut permissions = sandbox.path("garden.json").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(sandbox.path("garden.json"), permissions).unwrap();

    assert!(save(draft.edits()).refused[0].to_string().contains("is read-only"));
    assert_eq!(sandbox.read("garden.json"), LIST);
}

/// An edit of the instructions of a list that is a bare array, and so has no place for them.
fn edit_of_a_bare_list(sandbox: &Sandbox) -> Draft {
    sandbox.write("garden.json", json!([tool("sow", "")]).to_string());
    let mut draft = draft_of(sandbox, "garden.json");
    draft.set("garden/sow", Field::Instructions, "Dig.");
    draft
}

fn edit_of_a_live_server() -> Draft {
    let mut draft = Draft::new(plan(vec![tool("sow", "Old.")]), Edits::default());
    draft.set("garden/sow", Field::Description, "New.");
    draft
}

#[test]
fn edits_without_a_place_in_a_file_are_left_over() {
    let saved = save(edit_of_a_bare_list(&Sandbox::new()).edits());
    assert!(
        saved.refused[0]
            .to_string()
            .contains("has no place for the instructions of garden")
    );

    let live = edit_of_a_live_server();
    assert_eq!(save(live.edits()).left, *live.edits());
}

#[test]
fn an_export_adds_to_an_earlier_one() {
    let sandbox = Sandbox::new();
    let output = Output::new(sandbox.write("edits.json", "").path("edits.json"), Overwrite::SameKind);
    export(edit_of_a_bare_list(&sandbox).edits(), &output).unwrap();
    export(edit_of_a_live_server().edits(), &output).unwrap();

    let exported: Value = serde_json::from_str(&sandbox.read("edits.json")).unwrap();
    let expected = json!({"edits": [
        {"server": "garden", "field": "instructions", "before": "", "after": "Dig."},
        {"tool": "garden/sow", "field": "description", "before": "Old.", "after": "New."},
    ]});
    assert_eq!(exported, expected);
}

#[test]
fn an_export_of_version_1_is_kept_whole() {
    let sandbox = Sandbox::new();
    let stored = include_str!("../../formats/edits-1.json");
    let output = Output::new(
        sandbox.write("edits.json", stored).path("edits.json"),
        Overwrite::SameKind,
    );
    export(edit_of_a_live_server().edits(), &output).unwrap();

    let mut exported: Value = serde_json::from_str(&sandbox.read("edits.json")).unwrap();
    let added = exported["edits"].as_array_mut().unwrap().pop().unwrap();
    assert_eq!(added["tool"], "garden/sow");
    assert_eq!(exported, serde_json::from_str::<Value>(stored).unwrap());
}

#[test]
fn an_export_replaces_another_kind_of_file_only_with_permission() {
    let sandbox = Sandbox::new();
    let draft = edit_of_a_live_server();
    let export_with = |overwrite| export(draft.edits(), &Output::new(sandbox.path("out"), overwrite));
    for other in [LIST, "# Notes", r#"{"edits": [], "mine": 1}"#] {
        sandbox.write("out", other);
        assert!(matches!(
            export_with(Overwrite::SameKind),
            Err(OutputError::Occupied(_))
        ));
        assert_eq!(sandbox.read("out"), other);

        export_with(Overwrite::Anything).unwrap();
        assert!(sandbox.read("out").contains("New."));
    }
}

/// The name and the content of a registry file, in each form that can be edited.
fn registry_files() -> Vec<(&'static str, String)> {
    let json = json!({
        "version": 1,
        "tools": [{"namespace": "shed", "name": "dig"}],
        "servers": [
            {"name": "garden", "tools": [tool("sow", "")]},
            {"name": "orchard", "tools": {"tools": [tool("sow", "")]}},
        ],
    });
    vec![
        ("r.toml", REGISTRY.to_owned()),
        ("r.toml", REGISTRY.replace('\n', "\r\n")),
        ("r.json", format!("{json:#}")),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(6), ..ProptestConfig::default() })]

    #[test]
    fn any_text_reads_back_as_it_was_saved(
        text in r#"(["'\\\n\r\t\x00\x1b\x7f#/*,}= a]|\PC){0,12}"#,
        (file, content) in prop::sample::select(registry_files()),
    ) {
        let sandbox = Sandbox::new();
        let mut draft = draft_of(sandbox.write(file, content), file);
        let plan = draft.plan().clone();

        let mut edited = Vec::new();
        for id in ["garden/sow", "orchard/sow", "shed.dig"] {
            for &field in Field::of(plan.tool(id).unwrap()) {
                if field != Field::Name {
                    draft.set(id, field, &text);
                    edited.push((id, field));
                }
            }
        }
        prop_assert!(save(draft.edits()).left.is_empty());

        let reread = draft_of(&sandbox, file);
        for (id, field) in edited {
            assert_eq!(reread.text(id, field), text, "{field} of {id}");
        }
    }
}
