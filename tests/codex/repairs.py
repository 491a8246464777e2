"""Breaks a recorded rollout in each way that a repair mends, and asks the real Codex about both files.

    repairs.py TOOLSCOPE RESUME_SCRIPT
"""
import base64
import json
import random
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import zlib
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


def said(role: str, *parts: dict) -> dict:
    return {"type": "message", "role": role, "content": [{"type": "input_text", "text": "kept"}, *parts]}


def noise(side: int) -> dict:
    """A PNG that Codex can decode, and that nothing can compress."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    pixels = b"".join(b"\0" + random.Random(row).randbytes(3 * side) for row in range(side))
    size = struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    png = b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", size) + chunk(b"IDAT", zlib.compress(pixels, 0)) + chunk(b"IEND", b"")
    return {"type": "input_image", "image_url": "data:image/png;base64," + base64.b64encode(png).decode()}


def with_header(rollout: bytes, **fields: object) -> bytes:
    first_line, rest = rollout.split(b"\n", 1)
    header = json.loads(first_line)
    header["payload"].update(fields)
    return json.dumps(header).encode() + b"\n" + rest


def is_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def faults(items: list[dict]) -> set[str]:
    """What a provider would refuse in a request's input, worked out apart from toolscope."""
    found, namespaces, open_calls, image_bytes = set(), [], set(), 0
    for item in items:
        kind, arguments = item["type"], item.get("arguments", item.get("input"))
        is_named, is_search = kind in ("function_call", "custom_tool_call"), kind == "tool_search_call"
        parts = item.get("content") or item.get("output")
        urls = [part["image_url"] for part in parts if "image_url" in part] if isinstance(parts, list) else []
        specs = item["tools"] if kind == "tool_search_output" else []
        tools = [tool for spec in specs for tool in spec.get("tools", [])]
        checks = {
            "long id": len(item.get("id") or "") > 64,
            "long call_id": len(item.get("call_id") or "") > 64,
            "empty call_id": item.get("call_id") == "",
            "long input": is_named and len(arguments) > 1 << 20,
            "long key": is_search and isinstance(arguments, dict) and any(len(key) > 256 for key in arguments),
            "bad name": is_named and not re.fullmatch(r"[A-Za-z0-9_-]{1,128}", item["name"]),
            "bad namespace": is_named and not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", item.get("namespace", "none")),
            "foreign id": "id" in item and not item["id"].startswith(PREFIXES.get(kind, "")),
            "odd id": "id" in item and not re.fullmatch(r"[A-Za-z0-9_-]+", item["id"]),
            "no JSON": kind == "function_call" and not is_json(arguments),
            "no object": is_search and not isinstance(arguments, dict),
            "no call_id": kind.endswith("_output") and item.get("call_id") is None,
            "reasoning content": kind == "reasoning" and bool(item.get("content")),
            "foreign reasoning": kind == "reasoning" and (item.get("encrypted_content") or "").startswith("relay"),
            "web action": kind == "web_search_call" and item.get("action", {}).get("type") == "other",
            "bad image": any(not url.startswith("data:image/") for url in urls),
            "union": any("anyOf" in tool.get("parameters", {}) for tool in tools),
            "custom namespace": kind == "custom_tool_call" and "namespace" in item,
            "no namespace": kind == "function_call" and item["name"] == "fire" and "namespace" not in item,
            "dynamic namespace": any(spec["name"] == "studio" for spec in specs),
            "split": kind == "message" and bool(open_calls),
            "compaction": kind == "compaction",
        }
        found |= {fault for fault, is_there in checks.items() if is_there}
        namespaces += [spec["name"] for spec in specs]
        image_bytes += sum(map(len, urls))
        if is_named:
            open_calls.add(item["call_id"])
        else:
            open_calls.discard(item.get("call_id"))
    totals = {"repeated namespace": len(set(namespaces)) < len(namespaces), "huge images": image_bytes > 10_000_000}
    return found | {fault for fault, is_there in totals.items() if is_there}


CALENDAR = {"type": "namespace", "name": "mcp__my_cal", "description": "", "tools": [{"type": "function", "name": "move"}]}
LONE = {"type": "function_call_output", "name": "hook", "output": "kept"}
KEPT = [*called("k" * 65, name="a.b"), searched(None, {})[1]]
COMPACTION = {"message": "", "replacement_history": KEPT, "replacement_history_metadata": [{}] * len(KEPT)}
FIRE = {"type": "function", "name": "fire", "parameters": {"anyOf": [{"type": "object", "properties": {"a": {}}}]}}
KILN = {"type": "namespace", "name": "kiln", "description": "", "tools": [FIRE]}
PANEL = {"type": "function", "description": "", "inputSchema": {"type": "object"}}
PANELS = [{**PANEL, "name": "open"}, {**PANEL, "name": "list", "deferLoading": True}]
STUDIO = {"type": "namespace", "name": "studio", "description": "", "tools": PANELS}
SPLIT_CALL, SPLIT_OUTPUT = called("split")


def compacted(content: str) -> bytes:
    items = [said("user"), {"type": "compaction", "encrypted_content": content}]
    return PLAIN + line("compacted", {"message": "", "replacement_history": items, "window_number": 1}, ordinal=100)


# The flags that each repair needs.
FLAGS = {
    "other-providers": ["--error", "reasoning-content"],
    "foreign-reasoning": ["--error", "foreign-reasoning"],
    "strict": ["--strict"],
    "strict-compaction": ["--strict"],
    "strict-calls": ["--strict"],
    "repeated-ordinal": ["--strict"],
    "huge-images": ["--lossy"],
    "foreign-compaction": ["--lossy", "--error", "foreign-compaction"],
    "openai-compaction": ["--lossy", "--error", "openai-compaction"],
}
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
    "other-providers": (
        appended(
            *called(""),
            *called(""),
            *called("a", name="git.log", id="fc_a:1"),
            *called("b", name="n" * 129, namespace="front door" * 7),
            {"type": "reasoning", "id": "rs_1", "summary": [], "content": [{"type": "reasoning_text", "text": "hm"}]},
            {"type": "web_search_call", "status": "completed", "action": {"type": "scroll"}},
            said("user", {"type": "input_image", "image_url": "shots/a.png"}),
        ),
        {"empty call_id", "bad name", "bad namespace", "odd id", "reasoning content", "web action", "bad image"},
    ),
    "foreign-reasoning": (
        appended({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "relay:1"}),
        {"foreign reasoning"},
    ),
    "strict-calls": (
        with_header(
            appended(
                *searched("a", {"query": "a"}, KILN, STUDIO),
                *called("b", name="fire"),
                *scripted("c", namespace="exec"),
                *[SPLIT_CALL, said("developer"), SPLIT_OUTPUT],
            ),
            dynamic_tools=[STUDIO],
        ),
        {"union", "dynamic namespace", "no namespace", "custom namespace", "split"},
    ),
    "repeated-ordinal": (PLAIN + line("response_item", said("user"), ordinal=3), set()),
    "huge-images": (appended(*[said("user", noise(780))] * 5), {"huge images"}),
    "foreign-compaction": (compacted("relay:1"), {"compaction"}),
    "openai-compaction": (compacted("gAAAAAB"), {"compaction"}),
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
    "unreadable-header": with_header(PLAIN, id="abc", source={"new": 1}, base_instructions="a", dynamic_tools=[{"name": "a"}]),
    "no-ordinal": PLAIN + line("event_msg", {"type": "user_message", "message": "m"}),
}


def resumed(release: str, rollout: Path) -> list[dict] | None:
    done = subprocess.run([RESUME, release, rollout, "--input"], capture_output=True, text=True)
    return json.loads(done.stdout) if done.returncode == 0 else None


def spoken(items: list[dict]) -> list[str]:
    """The texts of messages and results, apart from the context that Codex adds anew each time."""
    texts = []
    for item in items:
        content = item.get("content") or item.get("output") or []
        if item.get("role") != "developer" and item["type"] != "reasoning":
            texts += [content] if isinstance(content, str) else [part.get("text", "") for part in content]
    return [text for text in texts if text and "<environment_context>" not in text and not text.startswith("[An image")]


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
        command = [TOOLSCOPE, "history", rollout, "--release", release, "--repair", copy, *FLAGS.get(name, [])]
        subprocess.run(command, stdout=subprocess.DEVNULL)
        assert copy.read_bytes() != rollout.read_bytes(), f"{name} on {release}: the repair changes nothing"
        before, after = resumed(release, rollout), resumed(release, copy)
    place = f"{name} on {release}"
    assert (before and faults(before)) == expected, f"{place}: the original gives {before and faults(before)}"
    assert after is not None, f"{place}: Codex refuses the copy"
    assert not faults(after), f"{place}: the copy still gives {faults(after)}"
    if before and expected != {"compaction"}:
        assert spoken(after) == spoken(before), f"{place}: a message is lost"
    else:
        assert any(text.startswith("first") for text in spoken(after)), f"{place}: the first message is lost"


for release in RELEASES:
    # The first run installs the release, which two must not do at once.
    check("fork", release)
cases = [(name, release) for name in [*SENT, *REFUSED] for release in RELEASES]
with ThreadPoolExecutor(2) as pool:
    list(pool.map(lambda case: check(*case), cases))
print(f"{len(cases) + len(RELEASES)} repaired copies resume without their fault")
