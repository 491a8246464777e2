"""Tries the fixes that `toolscope why` offers on the real Codex: fixes.py TOOLSCOPE ORACLE_FOLDER [--all]

For each case, the reach that toolscope reports must be the real one before a fix, and the promised one after it.
"""
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

OLD, NEW = "0.149.1", "0.177.3"
# The provider that the oracle plays.
PROVIDER = ['model_provider="oracle"', 'model_providers.oracle.name="oracle"', "features.plugins=false"]
DIRECT = 'model = "gpt-5.5"\n'
TOOLS = [{"name": name, "inputSchema": {"type": "object"}} for name in ("fire", "glaze", "view_image")]


class Case(NamedTuple):
    config: str
    tool: str = "kiln/fire"
    wire: str = "mcp__kiln.fire"
    releases: tuple[str, ...] = (OLD, NEW)
    server: str = "kiln"
    own: str = ""


QUICK = [
    Case(DIRECT, own='enabled_tools = ["glaze"]\ndisabled_tools = ["fire"]'),
    Case('web_search = "disabled"', "web_search", "web_search"),
    Case("", own="enabled = false", releases=(NEW,)),
]
REST = [
    Case(""),
    Case(DIRECT, own='omit_tools_from = ["direct", "deferred"]'),
    Case("", own='omit_tools_from = ["direct", "code_mode"]'),
    Case('model = "llama3"', own='omit_tools_from = ["direct"]'),
    Case('features.code_mode.excluded_tool_namespaces = ["mcp__kiln"]'),
    Case(DIRECT + 'features.code_mode = { enabled = true, direct_only_tool_namespaces = ["mcp__kiln"] }', own='omit_tools_from = ["direct"]'),
    Case("features.code_mode_host = false"),
    Case("", own="enabled = false", releases=(OLD,)),
    Case("features.code_mode_only_strict_3p_tools = true", releases=(NEW,)),
    Case(DIRECT, "docs.rs/fire", "mcp__docs_rs.fire", (NEW,), "docs.rs", 'disabled_tools = ["fire"]'),
    Case(DIRECT + "features.non_prefixed_mcp_tool_names = true", "functions/view_image", "mcp__functions.view_image", server="functions"),
    Case(DIRECT + "features.non_prefixed_mcp_tool_names = true", "tool_search/fire", "mcp__tool_search.fire", server="tool_search"),
    Case(DIRECT + '[mcp_servers.wheel]\ncommand = "no-such-command"\nrequired = true'),
    Case("", "tool_search", "functions.tool_search"),
    Case('model = "llama3"', "tool_search", "functions.tool_search"),
    Case(DIRECT + "features.code_mode_only = true", "tool_search", "functions.tool_search"),
    Case("", "web.run", "web.run"),
    Case(DIRECT, "web.run", "web.run"),
    Case(DIRECT + "features.standalone_web_search = true\nmodel_providers.oracle.supports_standalone_web_search = true", "web_search", "web_search"),
    Case(DIRECT, "functions.exec", "functions.exec"),
    Case(DIRECT + "features.shell_tool = false", "exec_command", "functions.exec_command"),
    Case(DIRECT + "features.view_image = false", "functions.view_image", "functions.view_image"),
    Case(DIRECT + "tools.update_plan.enabled = false", "update_plan", "functions.update_plan"),
    Case(DIRECT + "features.goals = false", "get_goal", "functions.get_goal", (OLD,)),
    Case(DIRECT + "features.goals = false", "get_goal", "goals.get_goal", (NEW,)),
    Case(DIRECT, "shell_command", "functions.shell_command", (OLD,)),
    Case(DIRECT + "agents.enabled = false", "multi_agent_v1.spawn_agent", "multi_agent_v1.spawn_agent"),
    Case(DIRECT + "features.multi_agent = false", "multi_agent_v1.close_agent", "multi_agent_v1.close_agent"),
    Case(DIRECT, "collaboration.list_agents", "collaboration.list_agents"),
    Case('model = "llama3"', "apply_patch", "functions.apply_patch"),
    Case(DIRECT + "tools.experimental_request_user_input.enabled = false", "request_user_input", "functions.request_user_input", (OLD,)),
    Case("features.sleep_tool = false", "clock.sleep", "clock.sleep", (NEW,)),
]


def names(specs: list[dict], namespace: str = "functions") -> dict[str, dict]:
    found = {}
    for spec in specs:
        if spec["type"] == "namespace":
            found |= names(spec["tools"], spec["name"])
        else:
            found["web_search" if spec["type"] == "web_search" else f"{namespace}.{spec.get('name', spec['type'])}"] = spec
    return found


def real_reach(oracle: Path, folder: Path, release: str, wire: str, settings: list[str]) -> str:
    """Reads the first request, and plays a model that searches and filters for the tool."""
    nested, query = wire.removeprefix("functions.").replace(".", "__"), wire.rpartition(".")[2]
    script = f"""text("all " + ALL_TOOLS.map(t => t.name).join(" ") + " ");
        if (tools.tool_search) text((await tools.tool_search({{query: "{query}"}})).tools.map(t => "hit:" + t.name).join(" ") + " ")"""
    calls = [
        {"type": "tool_search_call", "call_id": "search", "execution": "client", "arguments": {"query": query}},
        {"type": "custom_tool_call", "call_id": "filter", "name": "exec", "input": script},
    ]
    (folder / "script.json").write_text(json.dumps([calls]))
    command = [str(oracle / "record.py"), release, str(folder), *(f"-c{setting}" for setting in settings)]
    requests = json.loads(subprocess.check_output(command))["requests"]
    if not requests:
        return "unreachable"
    carried = [spec for item in requests[0]["input"] if item["type"] == "additional_tools" for spec in item["tools"]]
    listed = names(carried + (requests[0].get("tools") or []))
    outputs = {item["call_id"]: item for item in requests[-1]["input"] if item["type"].endswith("_output")}
    printed = json.dumps(outputs["filter"]["output"])
    ways = {
        "listed": wire in listed,
        "declared": f"### `{nested}`" in listed.get("functions.exec", {}).get("description", ""),
        "searchable": ("functions.tool_search" in listed and wire in names(outputs["search"]["tools"])) or f"hit:{nested} " in printed,
        "scriptable": f" {nested} " in printed,
    }
    return next((reach for reach, is_open in ways.items() if is_open), "unreachable")


def try_case(toolscope: str, oracle: Path, case: Case, release: str) -> list[tuple[bool, str]]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        entry = f'[mcp_servers."{case.server}"]\ncommand = "replay_server.py"\nargs = ["kiln.json"]\nrequired = true'
        (folder / "config.toml").write_text(f"{case.config}\n{entry}\n{case.own}\n")
        (folder / "kiln.json").write_text(json.dumps({"tools": TOOLS}))
        environment = {"PATH": f"{oracle}:{os.environ['PATH']}", "HOME": scratch, "CODEX_HOME": scratch}
        command = [toolscope, "why", case.tool, "--json", "--release", release, *(f"-c{word}" for word in PROVIDER)]
        why = json.loads(subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.PIPE).stdout)
        trials = [([], why["reach"])] + [(fix["set"], fix["reach"]) for fix in why["fixes"] if fix["set"]]
        results = [] if len(trials) > 1 else [(False, f"{release} {case.tool}: no setting is offered")]
        for settings, promised in trials:
            real = real_reach(oracle, folder, release, case.wire, settings)
            if settings or real != promised:
                results.append((real == promised, f"{release} {case.tool}: {' '.join(settings)} promises {promised}, gives {real}"))
        return results


def main() -> int:
    toolscope, oracle = str(Path(sys.argv[1]).resolve()), Path(sys.argv[2]).resolve()
    runs = [(case, release) for case in QUICK + (REST if "--all" in sys.argv else []) for release in case.releases]
    # The first use of a release installs it, which two threads must not do at once.
    with tempfile.TemporaryDirectory() as empty:
        for release in (OLD, NEW):
            subprocess.check_output([str(oracle / "record.py"), release, empty])
    with ThreadPoolExecutor(2) as pool:
        results = [result for results in pool.map(lambda run: try_case(toolscope, oracle, *run), runs) for result in results]
    for agrees, text in results:
        print("ok  " if agrees else "FAIL", text)
    failures = sum(not agrees for agrees, _ in results)
    print(f"{len(results) - failures} fixes worked, {failures} failed")
    return 1 if failures or not results else 0


if __name__ == "__main__":
    sys.exit(main())
