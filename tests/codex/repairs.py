"""Breaks a recorded rollout in each way that a repair mends, and asks the real Codex about both files.

    repairs.py TOOLSCOPE RESUME_SCRIPT
"""
import json
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TOOLSCOPE, RESUME = sys.argv[1:]
HISTORIES = Path(__file__).parent.parent / "histories"
RELEASES = ("0.149.1", "0.177.3")
PLAIN = (HISTORIES / "plain-0.149.1/rollout.jsonl").read_bytes()
HEADER, BODY = PLAIN.split(b"\n", 1)
PREFIXES = {"reasoning": "rs", "message": "msg", "function_call": "fc", "custom_tool_call": "ctc"}


def line(kind: str, payload: dict, **fields: object) -> bytes:
    return json.dumps({"timestamp": "2026-12-25T16:00:00.000Z", **fields, "type": kind, "payload": payload}).encode() + b"\n"


def appended(*items: dict) -> bytes:
    return PLAIN + b"".join(line("response_item", item, ordinal=100 + at) for at, item in enumerate(items))


def called(call_id: str, **fields: object) -> list[dict]:
    call = {"type": "function_call", "call_id": call_id, "name": "run", "arguments": "{}", **fields}
    return [call, {"type": "function_call_output", "call_id": call_id, "output": "kept"}]


def scripted(call_id: str, **fields: object) -> list[dict]:
    call = {"type": "custom_tool_call", "call_id": call_id, "name": "exec", "input": "", **fields}
    return [call, {"type": "custom_tool_call_output", "call_id": call_id, "output": "kept"}]


def searched(call_id: str | None, arguments: object, *tools: dict) -> list[dict]:
    shared = {"call_id": call_id, "execution": "client"}
    output = {"type": "tool_search_output", **shared, "status": "completed", "tools": tools}
    return [{"type": "tool_search_call", **shared, "arguments": arguments}, output]


def is_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def faults(items: list[dict]) -> set[str]:
    """What a provider would refuse in a request's input, worked out apart from toolscope."""
    found, namespaces = set(), []
    for item in items:
        kind, arguments = item["type"], item.get("arguments", item.get("input"))
        is_named, is_search = kind in ("function_call", "custom_tool_call"), kind == "tool_search_call"
        checks = {
            "long id": len(item.get("id") or "") > 64,
            "long call_id": len(item.get("call_id") or "") > 64,
            "long input": is_named and len(arguments) > 1 << 20,
            "long key": is_search and isinstance(arguments, dict) and any(len(key) > 256 for key in arguments),
            "bad name": is_named and not re.fullmatch(r"[A-Za-z0-9_-]+", item["name"]),
            "foreign id": "id" in item and not item["id"].startswith(PREFIXES.get(kind, "")),
            "no JSON": kind == "function_call" and not is_json(arguments),
            "no object": is_search and not isinstance(arguments, dict),
            "no call_id": kind.endswith("_output") and item.get("call_id") is None,
        }
        found |= {fault for fault, is_there in checks.items() if is_there}
        namespaces += [spec["name"] for spec in item.get("tools", []) if kind == "tool_search_output"]
    return found | ({"repeated namespace"} if len(set(namespaces)) < len(namespaces) else set())


CALENDAR = {"type": "namespace", "name": "mcp__my_cal", "description": "", "tools": [{"type": "function", "name": "move"}]}
LONE = {"type": "function_call_output", "name": "hook", "output": "kept"}
KEPT = [*called("k" * 65, name="a.b"), searched(None, {})[1]]
COMPACTION = {"message": "", "replacement_history": KEPT, "replacement_history_metadata": [{}] * len(KEPT)}

# Each rollout with the faults that Codex sends for it.
SENT = {
    "oversized-field": (
        appended(
            *searched("a", {"query": "a", "k" * 257: 1}),
            *called("b", arguments=json.dumps({"a": "x" * (1 << 20)})),
            *scripted("c", input="x" * ((1 << 20) + 1)),
            *called("d" * 65, id="fc_" + "x" * 62),
        ),
        {"long key", "long input", "long id", "long call_id"},
    ),
    "invalid-field": (
        appended(
            *called("a", name="git.show log", id="toolu_1"),
            *called("b", name="", arguments='{"cut": '),
            *scripted("c", id="call_1"),
            {"type": "reasoning", "id": "think_1", "summary": [], "encrypted_content": "e"},
            {"type": "message", "id": "item_1", "role": "assistant", "content": [{"type": "output_text", "text": "kept"}]},
        ),
        {"bad name", "foreign id", "no JSON"},
    ),
    "malformed-search": (appended(*searched("a", '{"query": "a"}'), *searched("b", None)), {"no object"}),
    "strict": (appended(*searched(None, {"query": "a"}, CALENDAR), LONE), {"no call_id", "repeated namespace"}),
    "strict-compaction": (PLAIN + line("compacted", COMPACTION, ordinal=100), {"long call_id", "bad name", "no call_id"}),
}
REFUSED = {
    "byte-order-mark": b"\xef\xbb\xbf" + PLAIN,
    "utf-16": PLAIN.decode().encode("utf-16"),
    "invalid-utf-8": PLAIN.replace(b"empty patch", b"empty \xff patch").replace(b'"paginated"', b'"legacy"', 1),
    "no-header": BODY,
    "cut-header": HEADER[:250] + b"\n" + BODY,
    "late-header": b"junk\n" + PLAIN,
    "incomplete-header": PLAIN.replace(b'"originator"', b'"other"', 1),
    "unknown-mode": PLAIN.replace(b'"paginated"', b'"other"', 1),
    "no-ordinal": PLAIN + line("event_msg", {"type": "user_message", "message": "m"}),
}


def resumed(release: str, rollout: Path) -> list[dict] | None:
    done = subprocess.run([RESUME, release, rollout, "--input"], capture_output=True, text=True)
    return json.loads(done.stdout) if done.returncode == 0 else None


def spoken(items: list[dict]) -> list[str]:
    """The messages and results, apart from the context that Codex adds anew each time."""
    texts = [json.dumps(item.get("content") or item.get("output")) for item in items if item.get("role") != "developer"]
    return [text for text in texts if text != "null" and "<environment_context>" not in text]


def check(name: str, release: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        rollout, copy = Path(scratch, "original/rollout.jsonl"), Path(scratch, "copy.jsonl")
        if name == "fork":
            shutil.copytree(HISTORIES / "fork-0.177.3", rollout.parent)
            parent = next(rollout.parent.glob("rollout-*"))
            parent.write_bytes(parent.read_bytes().replace(b'"create_event"', b'"create event"'))
            expected = {"bad name"}
        else:
            content, expected = SENT.get(name) or (REFUSED[name], None)
            rollout.parent.mkdir()
            rollout.write_bytes(content)
        flags = ["--strict"] if name.startswith("strict") else []
        subprocess.run([TOOLSCOPE, "history", rollout, "--release", release, "--repair", copy, *flags], stdout=subprocess.DEVNULL)
        before, after = resumed(release, rollout), resumed(release, copy)
    place = f"{name} on {release}"
    assert (before and faults(before)) == expected, f"{place}: the original gives {before and faults(before)}"
    assert after is not None, f"{place}: Codex refuses the copy"
    assert not faults(after), f"{place}: the copy still gives {faults(after)}"
    assert spoken(after) == spoken(before) if before else '"first' in "".join(spoken(after)), f"{place}: a message is lost"


for release in RELEASES:
    # The first run installs the release, which two must not do at once.
    check("fork", release)
cases = [(name, release) for name in [*SENT, *REFUSED] for release in RELEASES]
with ThreadPoolExecutor(2) as pool:
    list(pool.map(lambda case: check(*case), cases))
print(f"{len(cases) + len(RELEASES)} repaired copies resume without their fault")
