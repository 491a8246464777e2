//! The rules of tool search and hosted web search that `docs/finding-tools.md` describes, on small setups.

use serde_json::{Value, json};
use toolscope::internals::engine::code_mode::Pattern;
use toolscope::internals::engine::history::answer::{answer, replay, search_call};
use toolscope::internals::engine::history::{SearchArguments, pair};
use toolscope::internals::engine::input::Setup;
use toolscope::internals::engine::plan::{NameMatch, Plan, WhatIf};
use toolscope::internals::engine::release::{Exposure, Reach, Release};
use toolscope::internals::engine::search::index::DocId;
use toolscope::internals::engine::search::search_text;
use toolscope::internals::io::load::cache::Cache;
use toolscope::internals::io::load::inputs::{Inputs, Source};
use toolscope::internals::io::load::loader::load;

const KILN: &str = r#"
[[servers]]
name = "kiln"
instructions = "Fires pottery."
tools = [
  { name = "fire", description = "Heat the kiln.", inputSchema = { type = "object", properties = { cone = { type = "string", description = "Pyrometric" } } } },
  { name = "cool", description = "Let the kiln cool.", inputSchema = { type = "object" } },
]
"#;
const LISTS_SOURCES: &str = "config.features.deferred_tool_world_state = false";

/// Loads a registry file with these top-level keys and tables. It has no built-in tools, and its model is gpt-5.5.
fn setup(top: &str, tables: &str) -> Setup {
    let text = format!("version = 1\nbuiltins = false\n{top}\n{tables}");
    let inputs = Inputs {
        sources: vec![Source::Stdin(text.into())],
        ..Inputs::default()
    };
    let loaded = load(&inputs, &Setup::new(Release::newest()), &mut Cache::default());
    assert_eq!(loaded.failures, []);
    loaded.setup
}

fn plan(top: &str, tables: &str) -> Plan {
    Plan::new(setup(top, tables))
}

fn tool(name: &str, exposure: &str, more: &str) -> String {
    format!("[[tools]]\nname = '{name}'\nexposure = '{exposure}'\n{more}\n")
}

fn listed(plan: &Plan) -> Vec<String> {
    plan.specs().iter().map(|spec| spec.name().to_owned()).collect()
}

fn output(plan: &Plan, query: &str, limit: usize) -> Value {
    answer(plan, &search_call("s", query, limit)).unwrap()["tools"].take()
}

fn hits(plan: &Plan, query: &str) -> Vec<String> {
    plan.corpus
        .search(query, 8, 0)
        .hits
        .iter()
        .map(|hit| plan.tools[hit.tool].id.to_string())
        .collect()
}

fn web_spec(top: &str, tables: &str) -> Option<Value> {
    plan(top, tables)
        .specs()
        .iter()
        .map(|spec| json!(spec))
        .find(|spec| spec["type"] == "web_search")
}

#[test]
fn each_exposure_has_its_place_in_the_request() {
    let tools: String = Exposure::ALL
        .iter()
        .map(|exposure| tool(exposure.word(), exposure.word(), ""))
        .collect();
    let plan = plan("config.features.code_mode = true", &tools);
    let expected = [
        ("direct", Reach::Listed, true),
        ("direct_model_only", Reach::Listed, false),
        ("deferred", Reach::Searchable, true),
        ("deferred_model_only", Reach::Searchable, false),
        ("code_mode_only", Reach::Declared, true),
        ("hidden", Reach::Unreachable, false),
    ];
    for (exposure, reach, nested) in expected {
        let placement = plan.tool(&format!("functions.{exposure}")).unwrap().placement;
        assert_eq!(placement.reach(), reach, "{exposure}");
        assert_eq!(placement.nested, nested, "{exposure}");
    }
}

#[test]
fn search_needs_both_capabilities() {
    assert_eq!(listed(&plan("", KILN)), ["tool_search", "web_search"]);
    assert_eq!(
        listed(&plan("capabilities.supports_search_tool = false", KILN)),
        ["mcp__kiln", "web_search"]
    );
    assert!(!listed(&plan("capabilities.namespace_tools = false", KILN)).contains(&"tool_search".into()));
}

#[test]
fn search_is_mounted_only_for_a_deferred_tool_and_takes_its_name() {
    let impostor = tool("tool_search", "direct", "");
    assert_eq!(json!(plan("", &impostor).specs())[0]["type"], "function");
    let mounted = plan("", &format!("{KILN}{impostor}"));
    assert_eq!(mounted.tool("functions.tool_search").unwrap().exposure(), None);
    assert_eq!(mounted.corpus.len(), 2);
    assert!(hits(&mounted, "tool_search web_search").is_empty());
}

#[test]
fn a_tool_is_found_by_its_search_text_and_returned_as_its_spec() {
    let plan = plan(
        "",
        &tool("glaze", "deferred", "description = 'Coat it.'\nsearch_text = 'celadon'"),
    );
    assert_eq!(output(&plan, "celadon", 8)[0]["tools"][0]["description"], "Coat it.");
    assert_eq!(output(&plan, "coat", 8), json!([]));
}

#[test]
fn the_default_text_walks_the_schema_and_an_mcp_tool_has_its_own() {
    let schema = "parameters = { type = 'object', properties = { coats = { type = 'array', items = { type = 'string', description = 'Layer' } } } }";
    let function = tool(
        "dip_pot",
        "deferred",
        &format!("namespace = 'studio'\nnamespace_description = 'Clay.'\ndescription = 'Coat.'\n{schema}"),
    );
    let custom = tool(
        "mark",
        "deferred",
        "grammar = { syntax = 'lark', definition = 'start: \"x\"' }",
    );
    let plan = plan("", &format!("{KILN}{function}{custom}"));
    let text = |id| search_text(plan.tool(id).unwrap());
    assert_eq!(text("studio.dip_pot"), "studio Clay. dip_pot dip pot Coat. coats Layer");
    assert_eq!(text("functions.mark"), "mark lark");
    assert_eq!(
        text("kiln/fire"),
        "mcp__kilnfire fire fire kiln Heat the kiln. Fires pottery. cone"
    );
}

#[test]
fn a_search_returns_its_tools_inside_namespaces() {
    let tools = [
        tool(
            "a",
            "deferred",
            "description = 'slip'\noutput_schema = { type = 'string' }",
        ),
        tool("b", "deferred", "namespace = 'n'"),
    ];
    let plan = plan("", &tools.concat());
    let function = json!({"type": "function", "name": "a", "description": "slip", "strict": false, "defer_loading": true,
        "parameters": {"type": "object", "properties": {}}});
    assert_eq!(
        output(&plan, "slip", 8),
        json!([{"type": "namespace", "name": "functions", "description": "", "tools": [function]}])
    );
    assert_eq!(output(&plan, "b", 8)[0]["description"], "Tools in the n namespace.");
}

#[test]
fn ranking_is_that_of_the_bm25_crate() {
    let plan = plan("", KILN);
    let texts: Vec<_> = (0..plan.corpus.len())
        .map(|doc| search_text(&plan.tools[plan.corpus.tool_of(DocId::new(doc))]))
        .collect();
    let engine = bm25::SearchEngineBuilder::<u32>::with_corpus(bm25::Language::English, texts).build();
    let theirs: Vec<_> = engine
        .search("heating the kilns", 8)
        .iter()
        .map(|hit| (hit.document.id as usize, hit.score))
        .collect();
    let hits = plan.corpus.search("heating the kilns", 8, 0).hits;
    let ours: Vec<_> = hits
        .iter()
        .map(|hit| (plan.corpus.doc_of(hit.tool).unwrap().get(), hit.score))
        .collect();
    assert_eq!(ours, theirs);
}

#[test]
fn the_source_list_is_sorted_capped_and_left_out_by_the_world_state() {
    let long = format!(
        "[[servers]]\nname = 'bench'\ninstructions = '{}'\ntools = [{{ name = 'x', inputSchema = {{}} }}]",
        "é".repeat(300_000)
    );
    let sources = plan(LISTS_SOURCES, &format!("{KILN}{long}")).request.sources.unwrap();
    assert!(sources.starts_with("- bench: é") && sources.ends_with("\n- kiln") && sources.len() <= 512 << 10);
    let sourceless = tool("a", "deferred", "source = 'core'");
    assert_eq!(
        plan(LISTS_SOURCES, &sourceless).request.sources.unwrap(),
        "None currently enabled."
    );
    assert_eq!(plan("", KILN).request.sources, None);
}

#[test]
fn a_source_is_a_connector_a_server_or_dynamic_tools() {
    let connected = KILN.replace("name = \"kiln\"", "name = \"app\"\nconnector = \"Kiln Cloud\"");
    let sources = plan(LISTS_SOURCES, &[KILN, &connected, &tool("a", "deferred", "")].concat())
        .request
        .sources
        .unwrap();
    let names: Vec<_> = sources.lines().map(|line| line.split(':').next().unwrap()).collect();
    assert_eq!(names, ["- Dynamic tools", "- Kiln Cloud", "- kiln"]);
}

#[test]
fn the_cache_counts_servers_by_instance_and_other_tools_by_value() {
    let tools = |deferred: &str, direct: &str| {
        [
            KILN,
            &tool("a", "deferred", &format!("description = '{deferred}'")),
            &tool("b", "direct", &format!("description = '{direct}'")),
        ]
        .concat()
    };
    let first = plan("", &tools("one", "one"));
    let verdict = |next: Setup| Plan::following(next, Some(&first)).cache.to_string();
    let with_same_server = |top: &str, tables: &str| Setup {
        servers: first.setup.servers.clone(),
        ..setup(top, tables)
    };

    assert_eq!(
        verdict(with_same_server("", &tools("one", "two"))),
        "index reused: no deferred tool changed"
    );
    assert_eq!(
        verdict(setup("", &tools("one", "one"))),
        "index rebuilt: kiln is a new instance"
    );
    assert_eq!(
        verdict(with_same_server("", &tools("two", "one"))),
        "index rebuilt: functions.a changed"
    );
    assert_eq!(
        verdict(with_same_server("", KILN)),
        "index rebuilt: functions.a left the deferred set"
    );
    assert_eq!(
        verdict(with_same_server(LISTS_SOURCES, &tools("one", "one"))),
        "index rebuilt: the source list changed"
    );
}

#[test]
fn only_a_client_search_with_an_id_is_run() {
    let plan = plan("", KILN);
    let is_run = |execution: &str, id: Value| {
        let arguments = json!({"query": "kiln"});
        let call = json!({"type": "tool_search_call", "execution": execution, "call_id": id, "arguments": arguments});
        answer(&plan, &call).is_some()
    };
    assert!(is_run("client", json!("s")));
    assert!(!is_run("server", json!("s")));
    assert!(!is_run("client", json!(null)));
}

#[test]
fn bad_search_arguments_are_errors_that_the_model_never_sees() {
    let good = SearchArguments::parse(&json!({"query": " kiln "})).unwrap();
    assert_eq!(good.query, "kiln");
    assert_eq!(good.limit, 8);

    let error = |arguments: Value| SearchArguments::parse(&arguments).err().unwrap().to_string();
    assert_eq!(error(json!({"query": " "})), "query must not be empty");
    assert_eq!(
        error(json!({"query": "a", "limit": 0})),
        "limit must be greater than zero"
    );
    assert!(error(json!({})).starts_with("failed to parse tool_search arguments: "));

    // The model gets the same output as for a query that finds nothing.
    let plan = plan("", KILN);
    assert_eq!(output(&plan, "zebra", 8), json!([]));
    assert_eq!(output(&plan, "", 8), json!([]));
    assert_eq!(output(&plan, "kiln", 0), json!([]));
}

#[test]
fn the_limit_counts_tools_before_they_merge() {
    let plan = plan("", KILN);
    for (limit, tool_count) in [(1, 1), (8, 2)] {
        let namespaces = output(&plan, "kiln heat", limit);
        assert_eq!(namespaces.as_array().unwrap().len(), 1);
        assert_eq!(namespaces[0]["tools"].as_array().unwrap().len(), tool_count);
    }
    assert_eq!(output(&plan, "kiln heat", 8)[0]["tools"][0]["name"], "fire");
}

#[test]
fn a_search_without_an_output_is_sent_with_an_empty_one() {
    let sent = pair(vec![search_call("s", "kiln", 8)], Release::newest());
    assert_eq!(sent.len(), 2);
    assert_eq!(sent[1]["type"], "tool_search_output");
    assert_eq!(sent[1]["call_id"], "s");
    assert_eq!(sent[1]["tools"], json!([]));
}

#[test]
fn a_found_tool_stays_unlisted_and_its_call_goes_to_the_registry() {
    let (with, without) = (plan("", KILN), plan("", ""));
    let call =
        json!({"type": "function_call", "call_id": "c", "namespace": "mcp__kiln", "name": "fire", "arguments": "{}"});
    let turns = [vec![search_call("s", "heat", 8)], vec![call]];
    assert!(
        replay(&with, &turns)[3]["output"]
            .as_str()
            .unwrap()
            .contains("routes this call to kiln/fire")
    );
    assert_eq!(listed(&with), ["tool_search", "web_search"]);
    assert_eq!(replay(&without, &turns)[3]["output"], "unsupported call: mcp__kilnfire");
}

#[test]
fn a_dropped_tool_can_be_neither_found_nor_called() {
    let app_only = KILN.replace("name = \"cool\",", "name = \"cool\", _meta.ui.visibility = [\"app\"],");
    let plan = plan("config.mcp_servers.kiln.disabled_tools = ['fire']", &app_only);
    let call =
        json!({"type": "function_call", "call_id": "c", "namespace": "mcp__kiln", "name": "cool", "arguments": "{}"});
    assert!(hits(&plan, "kiln").is_empty());
    assert_eq!(
        answer(&plan, &call).unwrap()["output"],
        "unsupported call: mcp__kilncool"
    );
}

#[test]
fn only_a_client_output_with_an_id_can_be_an_orphan() {
    let output = |id: Value, execution| json!({"type": "tool_search_output", "call_id": id, "status": "completed", "execution": execution, "tools": []});
    let history = vec![
        output(json!("a"), "client"),
        output(json!(null), "client"),
        output(json!("b"), "server"),
    ];
    let sent = pair(history, Release::newest());
    let call_ids: Vec<_> = sent.iter().map(|item| item["call_id"].as_str()).collect();
    assert_eq!(call_ids, [None, Some("b")]);
}

#[test]
fn namespace_info_describes_the_tools_without_changing_them() {
    let lite = "capabilities.use_responses_lite = true";
    let told = plan(
        &format!("{lite}\nconfig.features.tool_registry.turn_metadata_includes_tool_info = true"),
        KILN,
    );
    let fire = json!({"name": "fire", "direct": false, "code_mode_name": null, "deferred": true, "source": {"kind": "mcp", "server_name": "kiln"}});
    assert_eq!(
        told.tool_namespaces_info().unwrap()["mcp__kiln"]["functions"]["fire"],
        fire
    );

    let untold = plan(lite, KILN);
    assert_eq!(untold.tool_namespaces_info(), None);
    assert_eq!(listed(&told), listed(&untold));
}

#[test]
fn hosted_search_comes_last_and_is_never_routed() {
    let plan = plan("", &tool("a", "direct", ""));
    assert_eq!(listed(&plan), ["a", "web_search"]);
    let turn = vec![json!({"type": "web_search_call", "status": "completed"})];
    assert_eq!(replay(&plan, std::slice::from_ref(&turn)), turn);
    let call = json!({"type": "function_call", "call_id": "c", "name": "web_search", "arguments": "{}"});
    assert_eq!(answer(&plan, &call).unwrap()["output"], "unsupported call: web_search");
}

#[test]
fn the_web_search_mode_decides_the_fields_and_options_only_fill_them_in() {
    let spec_in = |mode: &str| {
        web_spec(
            &format!("config.web_search = '{mode}'\nconfig.tools.web_search.context_size = 'low'"),
            "",
        )
    };
    for (mode, is_external, is_indexed) in [("cached", false, false), ("live", true, false), ("indexed", true, true)] {
        let spec = spec_in(mode).unwrap();
        assert_eq!(spec["external_web_access"] == true, is_external, "{mode}");
        assert_eq!(spec["indexed_web_access"] == true, is_indexed, "{mode}");
        assert_eq!(spec["search_context_size"], "low");
        assert_eq!(spec["search_content_types"], json!(["text", "image"]));
    }
    assert_eq!(spec_in("disabled"), None);
}

#[test]
fn each_gate_removes_hosted_search() {
    let web_run = |source| tool("run", "direct", &format!("namespace = 'web'\nsource = '{source}'"));
    let gates = [
        ("capabilities.use_responses_lite = true", String::new()),
        ("guardian = true", String::new()),
        ("capabilities.web_search = false", String::new()),
        ("config.features.standalone_web_search = true", String::new()),
        ("config.features.standalone_web_search = true", web_run("extension")),
        ("config.web_search = 'disabled'", String::new()),
    ];
    for (top, tables) in gates {
        assert_eq!(web_spec(top, &tables), None, "{top}");
    }
    assert_eq!(listed(&plan("", &web_run("dynamic"))), ["web", "web_search"]);
    assert!(listed(&plan("guardian = true", &format!("{KILN}{}", web_run("dynamic")))).is_empty());
}

#[test]
fn a_what_if_whose_settings_cannot_be_read_gives_a_refusal() {
    let setup = setup("", KILN);
    let refusals = |setting: &str| {
        Plan::new(WhatIf::default().with(&[setting]).apply(&setup))
            .refusals()
            .to_vec()
    };
    assert!(refusals("web_search=live").is_empty());
    for setting in ["web_search", "=live"] {
        assert!(refusals(setting)[0].contains("KEY=VALUE"), "{setting}");
    }
}

#[test]
fn a_tool_is_found_by_each_of_its_names() {
    let server = KILN.replace("\"fire\"", "\"fire-up\"");
    let plan = plan("", &[server, tool("dip", "direct", "namespace = 'studio'")].concat());
    let found = |id| NameMatch::Found(plan.position(id).unwrap());
    for name in [
        "fire-up",
        "fire_up",
        "kiln.fire-up",
        "mcp__kiln.fire_up",
        "mcp__kilnfire_up",
        "mcp__kiln__fire_up",
    ] {
        assert_eq!(plan.find(name), found("kiln/fire-up"), "{name}");
    }
    for name in ["dip", "studio__dip"] {
        assert_eq!(plan.find(name), found("studio.dip"), "{name}");
    }
    assert_eq!(plan.find("misfire_up"), NameMatch::Unknown(Vec::new()));
}

#[test]
fn a_filter_counts_the_megabytes_that_its_cut_leaves_out() {
    let tools: String = (0..500)
        .map(|number| format!("{{ name = 't{number}', inputSchema = {{}} }},"))
        .collect();
    let instructions = "\"clay\" ".repeat(1000);
    let server = format!("[[servers]]\nname = 'kiln'\ninstructions = '{instructions}'\ntools = [{tools}]");
    let plan = plan("config.features.code_mode = true", &server);
    let entries: Vec<String> = plan.all_tools().entries.iter().map(|entry| entry.to_json()).collect();
    let printed = format!("[{}]", entries.join(","));
    assert!(printed.len() > 4_000_000);

    let filtered = plan.filter(&Pattern::new("clay").unwrap());
    assert_eq!(filtered.printed_bytes, printed.len());
    assert!(filtered.output.contains(&printed[..10_000]));
    assert!(filtered.output.ends_with(&printed[printed.len() - 10_000..]));
    for (found, entry) in filtered.matches.iter().zip(&entries) {
        assert_eq!(found.shown, filtered.output.contains(entry));
    }
}
