//! The 22 mechanisms of tool search and hosted web search, one test each. `docs/finding-tools.md` numbers them.

use std::sync::Arc;

use serde_json::{Value, json};
use toolscope::internals::engine::history::answer::{answer, replay, search_call, search_output};
use toolscope::internals::engine::history::{SearchArguments, pair};
use toolscope::internals::engine::input::Setup;
use toolscope::internals::engine::plan::Plan;
use toolscope::internals::engine::release::{Exposure, Reach, Release};
use toolscope::internals::engine::search::index::DocId;
use toolscope::internals::engine::search::{CacheVerdict, search_text};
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

/// A registry file without built-in tools, on gpt-5.5.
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
fn m01_the_request_is_a_view_of_six_exposures() {
    let tools: String = Exposure::ALL.iter().map(|it| tool(it.word(), it.word(), "")).collect();
    let plan = plan("config.features.code_mode = true", &tools);
    let places = Exposure::ALL
        .iter()
        .map(|it| plan.tool(&format!("functions.{it}")).unwrap().placement);
    let (reaches, nested): (Vec<_>, Vec<_>) = places.map(|place| (place.reach(), place.nested)).unzip();
    use Reach::*;
    assert_eq!(reaches, [Listed, Listed, Searchable, Searchable, Declared, Unreachable]);
    assert_eq!(nested, [true, false, true, false, true, false]);
}

#[test]
fn m02_search_needs_both_capabilities() {
    assert_eq!(listed(&plan("", KILN)), ["tool_search", "web_search"]);
    assert_eq!(
        listed(&plan("capabilities.supports_search_tool = false", KILN)),
        ["mcp__kiln", "web_search"]
    );
    assert!(!listed(&plan("capabilities.namespace_tools = false", KILN)).contains(&"tool_search".into()));
}

#[test]
fn m03_search_is_mounted_only_for_a_deferred_tool_and_takes_its_name() {
    let impostor = tool("tool_search", "direct", "");
    assert_eq!(json!(plan("", &impostor).specs())[0]["type"], "function");
    let mounted = plan("", &format!("{KILN}{impostor}"));
    assert_eq!(mounted.tool("functions.tool_search").unwrap().exposure(), None);
    assert_eq!(
        (mounted.corpus.len(), hits(&mounted, "tool_search web_search").len()),
        (2, 0)
    );
}

#[test]
fn m04_an_entry_is_a_text_and_a_spec() {
    let plan = plan(
        "",
        &tool("glaze", "deferred", "description = 'Coat it.'\nsearch_text = 'celadon'"),
    );
    assert_eq!(output(&plan, "celadon", 8)[0]["tools"][0]["description"], "Coat it.");
    assert_eq!(output(&plan, "coat", 8), json!([]));
}

#[test]
fn m05_the_default_text_walks_the_schema_and_an_mcp_tool_has_its_own() {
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
fn m06_a_loadable_spec_is_a_namespace() {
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
fn m07_ranking_is_that_of_the_bm25_crate() {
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
    let ours = plan.corpus.search("heating the kilns", 8, 0).hits;
    assert_eq!(
        ours.iter()
            .map(|hit| (plan.corpus.doc_of(hit.tool).unwrap().get(), hit.score))
            .collect::<Vec<_>>(),
        theirs
    );
}

#[test]
fn m08_the_source_list_is_sorted_capped_and_left_out_by_the_world_state() {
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
fn m09_a_source_is_a_connector_a_server_or_dynamic_tools() {
    let connected = KILN.replace("name = \"kiln\"", "name = \"app\"\nconnector = \"Kiln Cloud\"");
    let sources = plan(LISTS_SOURCES, &[KILN, &connected, &tool("a", "deferred", "")].concat())
        .request
        .sources
        .unwrap();
    let names: Vec<_> = sources.lines().map(|line| line.split(':').next().unwrap()).collect();
    assert_eq!(names, ["- Dynamic tools", "- Kiln Cloud", "- kiln"]);
}

#[test]
fn m10_the_cache_counts_servers_by_instance_and_other_tools_by_value() {
    let tools = |deferred: &str, direct: &str| {
        [
            KILN,
            &tool("a", "deferred", &format!("description = '{deferred}'")),
            &tool("b", "direct", &format!("description = '{direct}'")),
        ]
        .concat()
    };
    let first = plan("", &tools("one", "one"));
    let verdict = |top: &str, tables: &str, keeps_server: bool| {
        let mut next = setup(top, tables);
        keeps_server.then(|| next.servers.clone_from(&first.setup.servers));
        Plan::following(next, Some(&first)).cache.to_string()
    };
    assert_eq!(
        verdict("", &tools("one", "two"), true),
        CacheVerdict::Reused.to_string()
    );
    assert_eq!(
        verdict("", &tools("one", "one"), false),
        "index rebuilt: kiln is a new instance"
    );
    assert_eq!(
        verdict("", &tools("two", "one"), true),
        "index rebuilt: functions.a changed"
    );
    assert_eq!(
        verdict("", KILN, true),
        "index rebuilt: functions.a left the deferred set"
    );
    assert_eq!(
        verdict(LISTS_SOURCES, &tools("one", "one"), true),
        "index rebuilt: the source list changed"
    );
}

#[test]
fn m11_only_a_client_search_with_an_id_is_run() {
    let plan = plan("", KILN);
    let is_run = |execution: &str, id: Value| {
        answer(
            &plan,
            &json!({"type": "tool_search_call", "execution": execution, "call_id": id, "arguments": {"query": "kiln"}}),
        )
        .is_some()
    };
    assert_eq!(
        [
            is_run("client", json!("s")),
            is_run("server", json!("s")),
            is_run("client", json!(null))
        ],
        [true, false, false]
    );
}

#[test]
fn m12_bad_arguments_are_errors_that_the_model_never_sees() {
    let parse = |arguments: Value| {
        SearchArguments::parse(&arguments)
            .map(|it| (it.query, it.limit))
            .map_err(|it| it.to_string())
    };
    assert_eq!(parse(json!({"query": " kiln "})), Ok(("kiln".into(), 8)));
    assert_eq!(parse(json!({"query": " "})).unwrap_err(), "query must not be empty");
    assert_eq!(
        parse(json!({"query": "a", "limit": 0})).unwrap_err(),
        "limit must be greater than zero"
    );
    assert!(
        parse(json!({}))
            .unwrap_err()
            .starts_with("failed to parse tool_search arguments: ")
    );
    let plan = plan("", KILN);
    assert_eq!(
        [
            output(&plan, "", 8),
            output(&plan, "kiln", 0),
            output(&plan, "zebra", 8)
        ],
        [json!([]), json!([]), json!([])]
    );
}

#[test]
fn m13_the_limit_counts_tools_before_they_merge() {
    let plan = plan("", KILN);
    let shape = |limit| {
        output(&plan, "kiln heat", limit)
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["tools"].as_array().unwrap().len())
            .collect::<Vec<_>>()
    };
    assert_eq!((shape(1), shape(8)), (vec![1], vec![2]));
    assert_eq!(output(&plan, "kiln heat", 8)[0]["tools"][0]["name"], "fire");
}

#[test]
fn m14_searches_run_side_by_side() {
    let plan = Arc::new(plan("", KILN));
    let threads = ["heat", "cool"]
        .map(|query| (plan.clone(), query))
        .map(|(plan, query)| std::thread::spawn(move || hits(&plan, query)));
    assert_eq!(
        threads.map(|thread| thread.join().unwrap()),
        [["kiln/fire"], ["kiln/cool"]]
    );
}

#[test]
fn m15_a_cancelled_search_has_an_output_too() {
    let cancelled = search_output("s", &[]);
    assert_eq!(
        cancelled,
        json!({"type": "tool_search_output", "call_id": "s", "status": "completed", "execution": "client", "tools": []})
    );
    assert_eq!(
        pair(vec![search_call("s", "kiln", 8)], Release::newest())[1]["tools"],
        cancelled["tools"]
    );
}

#[test]
fn m16_a_hit_changes_nothing_and_a_call_goes_to_the_registry() {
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
fn m17_search_grants_nothing() {
    let app_only = KILN.replace("name = \"cool\",", "name = \"cool\", _meta.ui.visibility = [\"app\"],");
    let plan = plan("config.mcp_servers.kiln.disabled_tools = ['fire']", &app_only);
    let call =
        json!({"type": "function_call", "call_id": "c", "namespace": "mcp__kiln", "name": "cool", "arguments": "{}"});
    assert_eq!(
        (hits(&plan, "kiln").len(), &answer(&plan, &call).unwrap()["output"]),
        (0, &json!("unsupported call: mcp__kilncool"))
    );
}

#[test]
fn m18_only_a_client_output_with_an_id_can_be_an_orphan() {
    let output = |id: Value, execution| json!({"type": "tool_search_output", "call_id": id, "status": "completed", "execution": execution, "tools": []});
    let kept = [output(json!(null), "client"), output(json!("b"), "server")];
    let sent = pair([&[output(json!("a"), "client")], &kept[..]].concat(), Release::newest());
    assert_eq!(
        sent.iter().map(|item| item["call_id"].as_str()).collect::<Vec<_>>(),
        [None, Some("b")]
    );
}

#[test]
fn m19_namespace_info_describes_and_changes_nothing() {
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
    assert_eq!(
        (listed(&told), plan(lite, KILN).tool_namespaces_info()),
        (listed(&plan(lite, KILN)), None)
    );
}

#[test]
fn m20_hosted_search_comes_last_and_is_never_routed() {
    let plan = plan("", &tool("a", "direct", ""));
    assert_eq!(listed(&plan), ["a", "web_search"]);
    let turn = vec![json!({"type": "web_search_call", "status": "completed"})];
    assert_eq!(replay(&plan, std::slice::from_ref(&turn)), turn);
    let call = json!({"type": "function_call", "call_id": "c", "name": "web_search", "arguments": "{}"});
    assert_eq!(answer(&plan, &call).unwrap()["output"], "unsupported call: web_search");
}

#[test]
fn m21_the_mode_decides_the_fields_and_options_only_fill_them_in() {
    let access = |mode| {
        let spec = web_spec(
            &format!("config.web_search = '{mode}'\nconfig.tools.web_search.context_size = 'low'"),
            "",
        )?;
        assert_eq!(
            (&spec["search_context_size"], &spec["search_content_types"]),
            (&json!("low"), &json!(["text", "image"]))
        );
        Some((spec["external_web_access"] == true, spec["indexed_web_access"] == true))
    };
    let modes = ["cached", "live", "indexed", "disabled"].map(access);
    assert_eq!(
        modes,
        [Some((false, false)), Some((true, false)), Some((true, true)), None]
    );
}

#[test]
fn m22_each_gate_removes_hosted_search() {
    let web_run = |source| tool("run", "direct", &format!("namespace = 'web'\nsource = '{source}'"));
    let gates = [
        ("capabilities.use_responses_lite = true", String::new()),
        ("guardian = true", String::new()),
        ("capabilities.web_search = false", String::new()),
        ("config.features.standalone_web_search = true", String::new()),
        ("config.features.standalone_web_search = true", web_run("extension")),
        ("config.web_search = 'disabled'", String::new()),
    ];
    assert_eq!(gates.map(|(top, tables)| web_spec(top, &tables)), [const { None }; 6]);
    assert_eq!(listed(&plan("", &web_run("dynamic"))), ["web", "web_search"]);
    assert!(listed(&plan("guardian = true", &format!("{KILN}{}", web_run("dynamic")))).is_empty());
}
