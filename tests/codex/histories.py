"""Records what the real Codex sends when it resumes each rollout in tests/histories.

    histories.py RESUME_SCRIPT [CASE]...

A case is a folder whose name ends in the release that resumes it. This script writes two files into it: items.jsonl has
the whole items, and expected.json has the type and call id of each call and output. After running it again, `git diff`
shows whether Codex still sends the same.
"""
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

Item = dict[str, Any]

HISTORIES = Path(__file__).parent.parent / "histories"
# The first characters of the messages that Codex writes in the user's name.
CODEX_OPENINGS = ("<", "# AGENTS.md", "Another language model", "Warning: ")


def resume(script: str, release: str, case: Path) -> list[Item]:
    """The input of the first request after resuming."""
    return json.loads(subprocess.check_output([script, release, case / "rollout.jsonl", "--input"]))


def is_added_on_resuming(item: Item, rollouts: str) -> bool:
    """Whether this is the instructions, fresh context or the next prompt. Those have ids that no rollout holds."""
    return item["type"] in ("message", "additional_tools") and "id" in item and item["id"] not in rollouts


def is_written_by_codex(item: Item) -> bool:
    if item["type"] != "message" or item["role"] == "assistant":
        return False
    texts = [part.get("text", "").lstrip() for part in item["content"]]
    return item["role"] == "developer" or any(text.startswith(CODEX_OPENINGS) for text in texts)


def record(script: str, case: Path) -> None:
    release = case.name.rpartition("-")[2]
    rollouts = "".join(path.read_text(errors="replace") for path in case.glob("rollout*.jsonl"))
    items = [item for item in resume(script, release, case) if not is_added_on_resuming(item, rollouts)]
    for item in items:
        # Codex's prose and the paths in it stay out of the recording. The message keeps its place and its other fields.
        if is_written_by_codex(item):
            del item["content"]

    calls = [[item["type"], item.get("call_id")] for item in items if item["type"].endswith(("_call", "_output"))]
    (case / "expected.json").write_text(json.dumps({"codex": release, "calls": calls}, ensure_ascii=False) + "\n")
    (case / "items.jsonl").write_text("".join(json.dumps(item, ensure_ascii=False) + "\n" for item in items))
    print(f"{case.name}: {len(items)} items")


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    script, *names = sys.argv[1:]
    cases = [HISTORIES / name for name in names] or sorted(HISTORIES.iterdir())
    for case in cases:
        record(script, case)


if __name__ == "__main__":
    main()
