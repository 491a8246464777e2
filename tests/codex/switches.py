"""Asks the real Codex for the keys of a release file that neither `verify` nor a recorded case shows.

    switches.py ORACLE_FOLDER VERSION

Prints each key with what Codex does, and exits with 1 if the release file says otherwise.
"""
import json
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ORACLE, VERSION = Path(sys.argv[1]), sys.argv[2]
RELEASE = tomllib.loads((Path(__file__).parents[2] / f"src/engine/release/profiles/{VERSION}.toml").read_text())
TIME = "2026-01-02T03:04:05.678Z"
MARK = "kumquat"
CALL = {"type": "function_call", "call_id": "a", "name": "run", "arguments": "{}"}


def line(kind, payload, **fields):
    return json.dumps({"timestamp": TIME, "type": kind, "payload": payload, **fields}).encode() + b"\n"


def item(payload, **metadata):
    return line("response_item", payload, **({"metadata": metadata} if metadata else {}))


def message(role, *texts, **fields):
    kind = "output_text" if role == "assistant" else "input_text"
    return {"type": "message", "role": role, "content": [{"type": kind, "text": text} for text in texts], **fields}


def output(value):
    return {"type": "function_call_output", "call_id": "a", "output": value}


def said(role, text):
    return item(message(role, text))


TURN = line("event_msg", {"type": "task_started", "turn_id": "t", "model_context_window": None})
UNDO = line("event_msg", {"type": "thread_rolled_back", "num_turns": 1})


def resumed(*lines, mode="legacy"):
    """The input that Codex sends on resuming these lines, as text. Empty if it refuses them."""
    header = {"id": "01a2ade5-a79d-7ed3-be29-d48bc1cc31ab", "timestamp": TIME, "cwd": "/shop", "originator": "test"}
    lines = [line("session_meta", {**header, "cli_version": VERSION, "history_mode": mode}), *lines]
    if mode == "paginated":
        lines = [b'{"ordinal": %d, ' % at + text[1:] for at, text in enumerate(lines)]
    with tempfile.TemporaryDirectory() as folder:
        rollout = Path(folder, "rollout.jsonl")
        rollout.write_bytes(b"".join(lines))
        return subprocess.run([ORACLE / "resume.py", VERSION, rollout, "--input"], capture_output=True, text=True).stdout


def keeps(*lines, mode="legacy"):
    return MARK in resumed(*lines, mode=mode)


def drops(*lines):
    sent = resumed(*lines)
    assert sent, "Codex refused the rollout"
    return MARK not in sent


def requests(files, *overrides, **tool):
    """What Codex sends for a case with these files, and with a list of two tools. `tool` adds to the second."""
    tools = [{"name": MARK, "inputSchema": {}}, {"name": "other", "inputSchema": {}, **tool}]
    with tempfile.TemporaryDirectory() as case:
        files = {"config.toml": "", **files, "list.json": json.dumps({"tools": tools})}
        for name, text in files.items():
            Path(case, name).parent.mkdir(parents=True, exist_ok=True)
            Path(case, name).write_text(text.replace("CASE", case))
        flags = [f"-c{setting}" for setting in ("model=gpt-5.5", *overrides)]
        return json.loads(subprocess.check_output([ORACLE / "record.py", VERSION, case, *flags]))["requests"]


def server(before="", **settings):
    command = {"command": "sh", "args": ["-c", f"{before}exec replay_server.py CASE/list.json"]}
    return {**command, "required": True, "omit_tools_from": ["deferred"], **settings}


def config(*before, **settings):
    return "[mcp_servers.s]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in server(*before, **settings).items())


def offers(files, *overrides, **tool):
    return MARK in json.dumps(requests(files, *overrides, **tool)[:1])


def runs(*overrides, **tool):
    """Whether a call to the second tool reaches its server."""
    script = [[{**CALL, "namespace": "mcp__s", "name": "other"}]]
    return "called other" in json.dumps(requests({"config.toml": config(), "script.json": json.dumps(script)}, *overrides, **tool))


PLUGIN = {
    "plugins/cache/market/kit/local/.codex-plugin/plugin.json": '{"name": "kit"}',
    "plugins/cache/market/kit/local/.mcp.json": json.dumps({"mcpServers": {"s": server()}}),
}
# Exits at the first request, and serves on a second start only if that request was `server/discover`.
AFTER_PROBE = "[ -e probed ] || { read -r line; case $line in *server/discover*) touch probed;; esac; exit; }; "
IMAGE = {"type": "message", "role": "user", "content": [*message("user", MARK)["content"], {"type": "input_image", "file_id": "f"}]}
CHECKPOINT = line("compacted", {"message": "", "replacement_history": [message("user", "summary")]})

BEHAVIOUR = {
    "probes_with_discover": lambda: offers({"config.toml": config(AFTER_PROBE)}),
    "reads_startup_grace": lambda: offers({"config.toml": "mcp_optional_startup_grace_ms = 0\n" + config("sleep 3; ", required=False)}),
    "trusts_writable_projects": lambda: offers({".codex/config.toml": config()}, "sandbox_mode=workspace-write"),
    "max_message_bytes": lambda: not offers({"config.toml": config(disabled_tools=["other"])}, description="x" * (17 << 20)),
    **{
        f"server_name_punctuation {mark}": lambda mark=mark: offers({"config.toml": config().replace(".s]", f'."a{mark}b"]')})
        for mark in ":@/."
    },
    "refuses_unknown_overrides": lambda: not requests({}, "no_such_key=1"),
    "layers_plugin_settings": lambda: offers(PLUGIN, "features.plugins=true", "plugins.kit@market.enabled=true"),
    "exec_never_asks": lambda: runs("sandbox_mode=danger-full-access", "approval_policy=on-request"),
    "read_only_outranks_destructive": lambda: runs(annotations={"readOnlyHint": True, "destructiveHint": True}),
}
HISTORY = {
    # A malformed item spoils its checkpoint only if Codex knows its type.
    "unknown_items configuration_update": lambda: keeps(
        line("compacted", {"message": "", "replacement_history": [message("user", MARK), {"type": "configuration_update"}]})
    ),
    "message_phases partial_answer": lambda: keeps(item(message("assistant", MARK, phase="partial_answer"))),
    "user_context_tags agent_message_board_notification": lambda: drops(
        said("user", MARK), said("user", "<agent_message_board_notification></agent_message_board_notification>"), UNDO
    ),
    **{
        f"developer_context_tags {tag}": lambda tag=tag: drops(
            said("user", "a"), said("developer", f"<{tag}>{MARK}</{tag}>"), said("user", "b"), UNDO
        )
        for tag in ("persistent_mode", "managed_developer_instructions")
    },
    "reads_file_ids": lambda: keeps(item(IMAGE)),
    "keeps_item_status": lambda: keeps(item({**CALL, "status": MARK}), item(output(""))),
    "checks_metadata": lambda: drops(item(message("user", MARK), user_input_order="first")),
    "reads_outputs_without_call_id": lambda: keeps(item({"type": "function_call_output", "name": "n", "output": MARK})),
    "passes_over_undone_checkpoints": lambda: keeps(TURN, said("user", MARK), TURN, said("user", "b"), CHECKPOINT, UNDO),
    "rolls_back_by_input_order": lambda: drops(
        said("user", "a"), item(message("assistant", MARK), user_input_order=2), item(message("user", "b"), user_input_order=1), UNDO
    ),
    "reads_output_limit_override": lambda: drops(
        item(CALL), item(output(MARK.center(6000, "x")), fallback_token_limit_override=100)
    ),
    "drops_empty_output_texts": lambda: '"text": ""'
    not in resumed(item(CALL), item(output(message("user", "", "y" * 60_000)["content"]))),
    "summary_keeps_parts": lambda: drops(item(message("user", MARK[:3], MARK[3:])), line("compacted", {"message": "s"})),
    "skips_invalid_paginated_lines": lambda: keeps(said("user", "a"), b"{\xff\n", said("user", MARK), mode="paginated"),
}

wrong = 0
for table, probes in (("behaviour", BEHAVIOUR), ("history", HISTORY)):
    for name, probe in probes.items():
        key, _, member = name.partition(" ")
        stated = member in RELEASE[table][key] if member else bool(RELEASE[table].get(key))
        actual = probe()
        wrong += actual != stated
        print(f"{table}.{name}: {json.dumps(actual)}" + ("" if actual == stated else "   <- the file says otherwise"))
sys.exit(1 if wrong else 0)
