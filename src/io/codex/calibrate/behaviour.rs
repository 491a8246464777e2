//! Probes for the switches of `[behaviour]`. Each looks for a sign that the run worked before it reads an answer.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::{Value, json};

use super::keys::{Readings, known_members, list_of};
use super::lab::{Lab, PROVIDER, ProbeSession};
use crate::engine::release::{Mode, Model, Release, Truncation, TruncationUnit};
use crate::engine::wire::FUNCTIONS;
use crate::engine::wire::schema::DEFAULT_BUDGET;
use crate::io::codex::verify::{Given, Probes, call_output, members};
use crate::io::{file, log_file};

/// The tool whose presence shows that a server was listed.
const CONTROL: &str = "kumquat";
/// What `toolscope serve` answers to a call, which shows that the call reached it.
const SERVER_ANSWER: &str = "only replays";
const CALL_ID: &str = "call";
/// The made-up models. The first lists every tool, the second defers them, and the third calls them from scripts.
const LISTING: &str = "probe-listing";
const SEARCHING: &str = "probe-searching";
const SCRIPTING: &str = "probe-scripting";
const OUTPUT_BUDGET_BYTES: usize = 10_000;
/// How long a server may take to start, which is well within the time for a step.
const LONGEST_START: Duration = Duration::from_secs(15);

/// The switches that any front end shows.
pub async fn probe(lab: &Lab) -> Result<Readings> {
    let mut session = lab.session(&models(lab)).await?;
    let mut readings = Readings::default();
    lists_and_schemas(&mut session, &mut readings).await?;
    scripts(&mut session, &mut readings).await?;
    readings.add(
        "behaviour.server_name_punctuation",
        name_punctuation(&mut session).await?,
    );
    readings.add("behaviour.reserved_functions", reserved_functions(&mut session).await?);
    readings.add("behaviour.announcement", announcement(&mut session).await?);
    readings.add(
        "behaviour.reads_startup_grace",
        Some(reads_startup_grace(&mut session).await?),
    );
    readings.add(
        "behaviour.passes_helper_variables",
        Some(reads_helper_variables(&mut session).await?),
    );
    readings.add(
        "behaviour.reads_provider_capabilities",
        reads_capabilities(&mut session).await?,
    );
    readings.add(
        "behaviour.read_only_outranks_destructive",
        runs_mixed_hints(&mut session).await?,
    );
    readings.add("behaviour.caps_script_output", caps_script_output(&mut session).await?);
    readings.add(
        "behaviour.budgets_output_in_tokens",
        budgets_in_tokens(&mut session).await?,
    );
    readings.add("behaviour.max_message_bytes", max_message_bytes(&mut session).await?);
    Ok(readings)
}

/// The switches of the command line and of `codex exec`.
pub async fn probe_exec(lab: &Lab) -> Result<Readings> {
    let bench = lab.bench(&models(lab)).await?;
    let rig = &bench.rig;
    let server = |name| rig.server(name, &list_of(&[name]));
    let project = json!({"mcp_servers": {"project": server("from_project")?}});
    rig.write(rig.work.join(".codex/config.toml"), toml::to_string(&project)?)?;
    let plugin = json!({"mcpServers": {"plugin": server("from_plugin")?}});
    rig.write("plugins/cache/market/kit/local/.mcp.json", plugin.to_string())?;
    rig.write(
        "plugins/cache/market/kit/local/.codex-plugin/plugin.json",
        r#"{"name": "kit"}"#,
    )?;
    rig.play(|_| vec![call_of_control()]);

    let settings = [
        format!("model={LISTING}"),
        format!("mcp_servers.probe={}", toml::Value::try_from(server(CONTROL)?)?),
        "sandbox_mode=danger-full-access".into(),
        "approval_policy=on-request".into(),
        "features.plugins=true".into(),
        "plugins.kit@market.enabled=true".into(),
    ];
    let (_, requests) = lab
        .run(bench, &["exec", "--skip-git-repo-check", "hello"], &settings)
        .await;
    let given = working(&requests);
    let offers = |name| given.as_ref().map(|given| spec(given, name).is_some());

    let mut readings = Readings::default();
    readings.add("behaviour.trusts_writable_projects", offers("from_project"));
    readings.add("behaviour.layers_plugin_settings", offers("from_plugin"));
    readings.add("behaviour.exec_never_asks", reached_server(&requests));

    let unknown = ["no_such_key=1".to_owned()];
    let (printed, _) = lab.run(lab.bench(&[]).await?, &["features", "list"], &unknown).await;
    readings.add("behaviour.refuses_unknown_overrides", Some(printed.is_none()));
    Ok(readings)
}

fn models(lab: &Lab) -> [Model; 3] {
    let model = |slug: &str, mode| Model {
        slug: slug.to_owned(),
        supports_search_tool: slug == SEARCHING,
        use_responses_lite: false,
        tool_mode: Some(mode),
        truncation_policy: Truncation {
            mode: TruncationUnit::Bytes,
            limit: OUTPUT_BUDGET_BYTES,
        },
        ..lab.assumed_model.clone()
    };
    [
        model(LISTING, Mode::Direct),
        model(SEARCHING, Mode::Direct),
        model(SCRIPTING, Mode::CodeMode),
    ]
}

async fn lists_and_schemas(session: &mut ProbeSession, readings: &mut Readings) -> Result<()> {
    let tool =
        |name, parameter| json!({"name": name, "inputSchema": {"type": "object", "properties": {"p": parameter}}});
    let first_page = json!({"tools": [
        tool(CONTROL, json!({"type": "array", "items": {"type": "string"}, "minItems": 1})),
        tool("encrypted", json!({"type": "string", "encrypted": true})),
        tool("large", json!({"type": "string", "description": "x".repeat(2 * DEFAULT_BUDGET)})),
    ]});
    let mut server = session
        .rig
        .server("paged", &format!("{first_page}\n{}", list_of(&["later"])))?;
    let log = session.rig.home.join("server.log");
    server["env"] = json!({log_file::VARIABLE: log.to_string_lossy()});
    server["tool_input_schema_max_bytes"] = (4 * DEFAULT_BUDGET).into();

    let given = working(&session.ask(with_server(LISTING, server)).await?);
    let has = |name, pointer| {
        given
            .as_ref()
            .map(|given| spec(given, name).and_then(|spec| spec.pointer(pointer)).is_some())
    };
    readings.add("behaviour.follows_pagination", has("later", ""));
    readings.add(
        "behaviour.drops_encrypted_schemas",
        has("encrypted", "").map(|has| !has),
    );
    readings.add(
        "behaviour.keeps_min_items",
        has(CONTROL, "/parameters/properties/p/minItems"),
    );
    readings.add(
        "behaviour.reads_schema_budget",
        has("large", "/parameters/properties/p/description"),
    );

    let asked = file::read_text(&log).ok();
    readings.add(
        "behaviour.probes_with_discover",
        asked.map(|asked| asked.contains("server/discover")),
    );
    Ok(())
}

async fn scripts(session: &mut ProbeSession, readings: &mut Readings) -> Result<()> {
    let list = json!({"instructions": "Server's words.", "tools": [
        {"name": CONTROL, "description": "Tool's words.", "inputSchema": {}},
    ]});
    let mut server = session.rig.server("scripted", &list.to_string())?;
    server["omit_tools_from"] = json!(["direct", "deferred"]);
    let probes = Probes::for_words([CONTROL.to_owned()].into());
    let script = probes.clone();
    session.rig.play(move |request| script.calls(request));

    let given = probes
        .read(&session.ask(with_server(SCRIPTING, server)).await?)
        .unwrap_or_default();
    let entry = given
        .all_tools
        .iter()
        .flatten()
        .find(|(name, _)| name.ends_with(CONTROL));
    let is_declared = entry.map(|(name, _)| given.declared().contains_key(name.as_str()));
    readings.add("behaviour.declares_code_mode_only_tools", is_declared);
    let leads = entry.map(|(_, description)| description.starts_with("Tool's"));
    readings.add("behaviour.description_before_instructions", leads);
    Ok(())
}

async fn name_punctuation(session: &mut ProbeSession) -> Result<Option<String>> {
    let server = session.rig.server("named", &list_of(&[CONTROL]))?;
    let mut accepts = async |marks: &str| -> Result<bool> {
        let settings = json!({"model": LISTING, "mcp_servers": {format!("a{marks}b"): server}});
        Ok(working(&session.ask(settings).await?).is_some())
    };
    let known = &Release::newest().behaviour.server_name_punctuation;
    if accepts(known).await? {
        return Ok(Some(known.clone()));
    }

    let mut accepted = String::new();
    for mark in known.chars() {
        if accepts(&mark.to_string()).await? {
            accepted.push(mark);
        }
    }
    Ok(if accepted.is_empty() { None } else { Some(accepted) })
}

/// A server called `functions` offers each name, while Codex has no shell tool of its own.
async fn reserved_functions(session: &mut ProbeSession) -> Result<Option<Vec<&'static str>>> {
    let mut names = known_members(|release| &release.behaviour.reserved_functions);
    let server = session
        .rig
        .server(FUNCTIONS, &list_of(&[&names[..], &[CONTROL]].concat()))?;
    let features = json!({"shell_tool": false, "non_prefixed_mcp_tool_names": true});
    let settings = json!({"model": LISTING, "features": features, "mcp_servers": {FUNCTIONS: server}});
    let Some(given) = working(&session.ask(settings).await?) else {
        return Ok(None);
    };
    names.retain(|name| spec(&given, name).is_none());
    Ok(Some(names))
}

/// Only the greedy style escapes its rows.
async fn announcement(session: &mut ProbeSession) -> Result<Option<&'static str>> {
    let list = json!({"instructions": "salt & pepper", "tools": [{"name": CONTROL, "inputSchema": {}}]});
    let mut settings = with_server(SEARCHING, session.rig.server("announced", &list.to_string())?);
    settings["features"] = json!({"deferred_tool_world_state": true});
    let requests = session.ask(settings).await?;
    let text = requests
        .first()
        .and_then(|request| Given::requested(request).announcement);
    Ok(text.map(|text| if text.contains("&amp;") { "greedy" } else { "shared" }))
}

/// Codex refuses a value of the wrong type only for a key that it knows.
async fn reads_startup_grace(session: &mut ProbeSession) -> Result<bool> {
    let requests = session.ask(json!({"mcp_optional_startup_grace_ms": "soon"})).await?;
    Ok(requests.is_empty())
}

/// Some releases refuse a key that they do not know, so a right value has to pass too.
async fn reads_helper_variables(session: &mut ProbeSession) -> Result<bool> {
    let settings = |names: Value| {
        let server = json!({"url": "http://127.0.0.1:9", "enabled": false, "http_headers_helper_env_vars": names});
        json!({"mcp_servers": {"unused": server}})
    };
    let refuses_wrong_type = session.ask(settings(json!(1))).await?.is_empty();
    Ok(refuses_wrong_type && !session.ask(settings(json!([]))).await?.is_empty())
}

async fn reads_capabilities(session: &mut ProbeSession) -> Result<Option<bool>> {
    let provider = json!({"capabilities": {"external_web_access": false}});
    let settings = json!({"model": LISTING, "web_search": "live", "model_providers": {PROVIDER: provider}});
    let requests = session.ask(settings).await?;
    let given = requests.first().map(Given::requested).unwrap_or_default();
    Ok(spec(&given, "web_search").map(|search| search["external_web_access"] == false))
}

/// Whether a tool that claims to be both read-only and destructive runs while nobody can approve it.
async fn runs_mixed_hints(session: &mut ProbeSession) -> Result<Option<bool>> {
    let hints = json!({"readOnlyHint": true, "destructiveHint": true});
    let list = json!({"tools": [{"name": CONTROL, "inputSchema": {}, "annotations": hints}]});
    let mut settings = with_server(LISTING, session.rig.server("hinted", &list.to_string())?);
    settings["approval_policy"] = "never".into();
    session.rig.play(|_| vec![call_of_control()]);
    Ok(reached_server(&session.ask(settings).await?))
}

async fn caps_script_output(session: &mut ProbeSession) -> Result<Option<bool>> {
    let read = print(session, 2 << 20, 1 << 20).await?;
    Ok(read.map(|read| read.contains("session output limit")))
}

/// The marker of a cut says in which unit it was made.
async fn budgets_in_tokens(session: &mut ProbeSession) -> Result<Option<bool>> {
    let read = print(session, 2 * OUTPUT_BUDGET_BYTES, OUTPUT_BUDGET_BYTES / 4).await?;
    let cut = read.filter(|read| read.contains(" truncated"));
    Ok(cut.map(|cut| cut.contains("tokens truncated")))
}

/// What the model reads when a script prints this many bytes, under this `tool_output_token_limit`.
async fn print(session: &mut ProbeSession, bytes: usize, token_limit: usize) -> Result<Option<String>> {
    let input = format!("// @exec: {{\"yield_time_ms\": 60000}}\ntext('x'.repeat({bytes}))");
    let call = json!({"type": "custom_tool_call", "call_id": CALL_ID, "name": "exec", "input": input});
    session.rig.play(move |_| vec![call.clone()]);
    let requests = session
        .ask(json!({"model": SCRIPTING, "tool_output_token_limit": token_limit}))
        .await?;
    Ok(answer(&requests).filter(|answer| answer.contains("xxxx")))
}

/// Offers a list just under the limit of the newest release, and one just over. The result is that limit, or null if
/// Codex takes both. Codex never reports a message as too long, so the first list's time says how long to wait.
async fn max_message_bytes(session: &mut ProbeSession) -> Result<Option<Value>> {
    let Some(limit) = Release::newest().behaviour.max_message_bytes else {
        return Ok(Some(Value::Null));
    };
    let mut takes = async |padding: usize, patience: Duration| -> Result<bool> {
        let mut server = session.rig.server("padded", &list_of(&[CONTROL]))?;
        if let Some(arguments) = server["args"].as_array_mut() {
            arguments.push(format!("--padding={padding}").into());
        }
        server["startup_timeout_sec"] = patience.as_secs_f64().ceil().into();
        Ok(working(&session.ask(with_server(LISTING, server)).await?).is_some())
    };

    let started = Instant::now();
    if !takes(limit - 1000, LONGEST_START).await? {
        return Ok(None);
    }
    let takes_more = takes(limit, LONGEST_START.min(2 * started.elapsed())).await?;
    Ok(Some(if takes_more { Value::Null } else { limit.into() }))
}

fn with_server(model: &str, server: Value) -> Value {
    json!({"model": model, "mcp_servers": {"probe": server}})
}

fn call_of_control() -> Value {
    json!({"type": "function_call", "call_id": CALL_ID, "namespace": "mcp__probe", "name": CONTROL, "arguments": "{}"})
}

/// What the first request gave, if it lists the control tool.
fn working(requests: &[Value]) -> Option<Given> {
    let given = Given::requested(requests.first()?);
    spec(&given, CONTROL)?;
    Some(given)
}

fn spec<'a>(given: &'a Given, name: &str) -> Option<&'a Value> {
    let tool = members(&given.tools)
        .into_iter()
        .find(|tool| *tool.name.name == *name)?;
    Some(tool.spec)
}

/// The output of the model's call, as JSON text.
fn answer(requests: &[Value]) -> Option<String> {
    let output = call_output(requests.last()?, CALL_ID).get("output")?;
    Some(output.to_string())
}

fn reached_server(requests: &[Value]) -> Option<bool> {
    working(requests)?;
    Some(answer(requests)?.contains(SERVER_ANSWER))
}
