//! Finding a text in source code, and rewriting it there.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use toolscope::internals::analysis::tune::edit::{Field, Owner, Target, TextEdit};
use toolscope::internals::analysis::tune::rewrite::{CodeFile, Language, LineBreaks, Uncertainty, Unplaced, rewrite};

/// Edits a text of the tool `sow` in these files, and returns their code.
fn edited(files: &[(&str, &str)], field: Field, before: &str, after: &str) -> Result<Vec<String>, Unplaced> {
    let file = |&(path, code): &(&str, &str)| CodeFile {
        path: path.into(),
        language: Language::of(path.as_ref()).unwrap(),
        code: code.into(),
    };
    let mut files: Vec<CodeFile> = files.iter().map(file).collect();
    let owner = Owner::Entry { server: "garden".into(), name: "sow".into() };
    let edit = TextEdit {
        before: before.into(),
        after: after.into(),
        location: None,
    };
    rewrite(&mut files, &Target { owner, field }, &edit, LineBreaks::Indented)?;
    Ok(files.into_iter().map(|file| file.code).collect())
}

#[track_caller]
fn check(path: &str, code: &str, [before, after]: [&str; 2], expected: &str) {
    let files = edited(&[(path, code)], Field::Description, before, after).unwrap();
    assert_eq!(files[0], expected);
}

#[track_caller]
fn check_doubt(files: &[(&str, &str)], [before, after]: [&str; 2], doubt: Uncertainty, places: &[&str]) {
    let unplaced = edited(files, Field::Description, before, after).unwrap_err();
    let candidates: Vec<String> = unplaced.candidates.iter().map(ToString::to_string).collect();
    assert_eq!(unplaced.doubt, doubt);
    assert_eq!(candidates, places);
}

#[test]
fn each_kind_of_string_gets_its_own_escapes() {
    let edit = ["Sow seed.", "Sow \"it's\" C:\\ `${a}`\nnow."];
    for (path, code, expected) in [
        ("a.py", r#"d = "Sow seed.""#, r#"d = "Sow \"it's\" C:\\ `${a}`\nnow.""#),
        (
            "a.py",
            r#"d = f'Sow seed.'"#,
            r#"d = f'Sow "it\'s" C:\\ `${{a}}`\nnow.'"#,
        ),
        ("a.ts", "d = `Sow seed.`", r#"d = `Sow "it's" C:\\ \`\${a}\`\nnow.`"#),
        ("a.rs", r##"r#"Sow seed."#"##, "r#\"Sow \"it's\" C:\\ `${a}`\nnow.\"#"),
        (
            "a.json",
            r#"{"d": "Sow seed."}"#,
            r#"{"d": "Sow \"it's\" C:\\ `${a}`\nnow."}"#,
        ),
        (
            "a.go",
            r#"d := "Sow seed.""#,
            r#"d := "Sow \"it's\" C:\\ `${a}`\nnow.""#,
        ),
        ("a.java", r#"d("Sow seed.")"#, r#"d("Sow \"it's\" C:\\ `${a}`\nnow.")"#),
        (
            "a.toml",
            r#"d = "Sow seed.""#,
            r#"d = "Sow \"it's\" C:\\ `${a}`\nnow.""#,
        ),
    ] {
        check(path, code, edit, expected);
    }
}

#[test]
fn text_without_escapes_is_written_as_it_is() {
    let edit = ["Sow seed.", "Sow \"seed\" in C:\\bed."];
    for (path, code) in [
        ("a.go", "d := `Sow seed.`"),
        ("a.toml", "d = 'Sow seed.'"),
        ("a.yaml", "sow:\n  description: Sow seed.\n"),
    ] {
        check(path, code, edit, &code.replace(edit[0], edit[1]));
    }
}

#[test]
fn unchanged_words_keep_their_spelling() {
    check(
        "a.js",
        r#"x(/['"`]/, 'Caf\u00e9 \ud83c\udf31 isn\'t shut')"#,
        ["Café 🌱 isn't shut", "Café 🌱 isn't open"],
        r#"x(/['"`]/, 'Caf\u00e9 \ud83c\udf31 isn\'t open')"#,
    );
}

#[test]
fn concatenated_strings_keep_their_pieces_and_wrap_as_before() {
    let code = "  d: \"Sow seed in a bed. \" +\r\n    \"Water it \" + // often\r\n    'well.',\r\n";
    let before = "Sow seed in a bed. Water it well.";
    check(
        "a.ts",
        code,
        [before, "Sow seed in a pot. Water it well."],
        &code.replace("bed", "pot"),
    );
    check(
        "a.ts",
        code,
        [before, "Sow seed in a bed. Water daily."],
        "  d: \"Sow seed in a bed. \" +\r\n    \"Water daily.\" + // often\r\n    '',\r\n",
    );

    let more = " and again".repeat(8);
    check(
        "a.py",
        "d = (\n    \"Sow seed. \"\n    \"Water it\"\n)\n",
        ["Sow seed. Water it", &format!("Sow seed. Water it{more}")],
        "d = (\n    \"Sow seed. \"\n    \"Water it and again and again and again and again and again and again and \"\n    \
         \"again and again\"\n)\n",
    );
    check(
        "a.rs",
        "let q = '\"'; d = \"Sow seed. \\\n     Water it.\";",
        ["Sow seed. Water it.", "Sow bulbs. Water them."],
        "let q = '\"'; d = \"Sow bulbs. \\\n     Water them.\";",
    );
}

#[test]
fn a_docstring_keeps_its_indentation_whatever_the_server_does_with_it() {
    let code = "def sow():\n    \"\"\"Sow seed.\n\n    Water it.\n    \"\"\"\n";
    let expected = "def sow():\n    \"\"\"Sow seed.\n\n    Water it.\n\n    Wait.\n    \"\"\"\n";
    check(
        "a.py",
        code,
        ["Sow seed.\n\nWater it.", "Sow seed.\n\nWater it.\n\nWait."],
        expected,
    );
    check(
        "a.py",
        code,
        ["Sow seed.\n\nWater it.\n", "Sow seed.\n\nWater it.\n\nWait.\n"],
        expected,
    );
    check(
        "a.py",
        code,
        [
            "Sow seed.\n\n    Water it.\n    ",
            "Sow seed.\n\n    Water it.\n\n    Wait.\n    ",
        ],
        expected,
    );
    check(
        "a.py",
        code,
        ["Sow seed. Water it.", "Sow seed. Feed it."],
        &code.replace("Water", "Feed"),
    );
    check(
        "a.py",
        code,
        ["Sow seed.", "Sow bulbs."],
        &code.replace("seed", "bulbs"),
    );
}

#[test]
fn a_quote_at_the_end_of_a_docstring_is_escaped() {
    let code = r#""""Say "hi" now""""#;
    check("a.py", code, [r#"Say "hi" now"#, r#"Say "hi""#], r#""""Say "hi\"""""#);
}

#[test]
fn a_doc_comment_gets_its_margin_on_new_lines() {
    check(
        "a.rs",
        "    /// Sow seed.\n    #[tool]\n    fn sow() {}\n",
        ["Sow seed.", "Sow \"seed\".\nWater it."],
        "    /// Sow \"seed\".\n    /// Water it.\n    #[tool]\n    fn sow() {}\n",
    );
    check(
        "a.ts",
        "/**\n * Sow seed.\n * Water it.\n */",
        ["Sow seed.\nWater it.", "Sow seed.\n\nWait.\nWater it."],
        "/**\n * Sow seed.\n *\n * Wait.\n * Water it.\n */",
    );
}

#[test]
fn computed_parts_stay_and_cannot_be_edited() {
    let code = "d = f\"Sow seed in the bed {bed['name']}\"";
    let before = "Sow seed in the bed north";
    check(
        "a.py",
        code,
        [before, "Sow bulbs in the bed north"],
        &code.replace("seed", "bulbs"),
    );
    check(
        "a.py",
        code,
        [before, "Sow seed in the bed north today"],
        "d = f\"Sow seed in the bed {bed['name']} today\"",
    );
    check_doubt(
        &[("a.py", code)],
        [before, "Sow seed in the bed south"],
        Uncertainty::Computed,
        &["a.py:1"],
    );
}

#[test]
fn of_equal_texts_the_one_by_the_tools_name_is_chosen() {
    let edit = ["Work.", "Sow."];
    for (path, template) in [
        (
            "a.py",
            "@tool(description=\"Work.\")\ndef dig(): pass\n@tool(description=\"X\")\ndef sow(): pass\n",
        ),
        (
            "a.py",
            "T(\n  name=N.SOW,\n  d=\"X\",\n),\nT(\n  name=N.DIG,\n  d=\"Work.\",\n)",
        ),
        (
            "a.ts",
            "// Work.\nadd('dig', {\n  d: 'Work.',\n});\nadd('sow', {\n  d: 'X',\n});",
        ),
        (
            "a.py",
            "def sow():\n  \"\"\"Work.\"\"\"\n\n@tool(name=\"sow\", description=\"X\")",
        ),
        ("a.rs", "  /// X\n  fn sow() {}\n  /// Work.\n  fn dig() {}"),
    ] {
        check(
            path,
            &template.replace('X', "Work."),
            edit,
            &template.replace('X', "Sow."),
        );
    }

    let files = [
        ("tests/a.py", "sow = 'Work.'"),
        ("README.md", "sow: Work."),
        ("b.py", "d = 'Work.'"),
    ];
    let code = edited(&files, Field::Description, "Work.", "Sow.").unwrap();
    assert_eq!(code, ["sow = 'Work.'", "sow: Work.", "d = 'Sow.'"]);
}

#[test]
fn an_unclear_place_is_never_guessed() {
    let edit = ["Sow seed.", "Sow \"bulbs\"."];
    let twice = [("a.py", "a = 'Sow seed.'"), ("b.js", "\nb = 'Sow seed.'")];
    check_doubt(&twice, edit, Uncertainty::SeveralPlaces, &["a.py:1", "b.js:2"]);
    check_doubt(
        &[("a.py", "\ndef sow(): pass")],
        edit,
        Uncertainty::NotFound,
        &["a.py:2"],
    );
    check_doubt(
        &[("a.py", "r\"Sow seed.\"")],
        edit,
        Uncertainty::Unspellable,
        &["a.py:1"],
    );

    let dispatched = [("a.js", "[{name: 'sow'}];\nswitch (name) { case 'sow': }")];
    let unplaced = edited(&dispatched, Field::Name, "sow", "plant").unwrap_err();
    assert_eq!(unplaced.doubt, Uncertainty::SeveralPlaces);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_json_parser_reads_the_new_text(before in "x[ab \n\t\"\\\\é]{0,12}", after in "[ab \n\t\"\\\\é\u{1}]{0,12}") {
        let code = serde_json::to_string(&before).unwrap();
        let files = edited(&[("a.json", &code)], Field::Description, &before, &after).unwrap();
        prop_assert_eq!(serde_json::from_str::<String>(&files[0]).unwrap(), after);
    }

    #[test]
    fn no_code_causes_a_panic(
        pieces in prop::collection::vec(r#"one|two |é|\n|\r\n|"|"""|'|`|\\|\\u|\$\{|\{|\}|///|/\*\*|\*/|/|#|r|f| \+\n"#, 0..20),
        before in "(one|two|é| |\n|\"){1,5}",
        after in "(one|x| |\n|\"){0,5}",
    ) {
        for path in ["a.py", "a.ts", "a.rs", "a.yaml"] {
            edited(&[(path, &pieces.concat())], Field::Description, &before, &after).ok();
        }
    }
}
