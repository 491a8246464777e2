"""Repairs a session in a home where the real Codex wrote it, and asks Codex which turns it shows afterwards.

    in_place.py TOOLSCOPE ORACLE_FOLDER

It needs a network namespace of its own, and the releases that repairs.py has installed.
"""
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

TOOLSCOPE, ORACLE = sys.argv[1:]
sys.path.insert(0, ORACLE)
from record import CACHE, install, serve  # noqa: E402

subprocess.check_call(["ip", "link", "set", "lo", "up"])
CONFIG = f"""
model = "gpt-5.5"
model_provider = "local"
model_providers.local = {{ name = "local", base_url = "http://127.0.0.1:{serve([], []).server_port}/v1" }}
analytics.enabled = false
features.plugins = false
"""


class Codex:
    def __init__(self, release: str, folder: Path) -> None:
        self.binary, self.folder, self.home = install(release), folder, folder / "home"
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "CODEX_HOME": str(self.home)}
        self.home.mkdir()
        (self.home / "config.toml").write_text(CONFIG)

    def start(self, *arguments: str, stdin: int) -> subprocess.Popen[str]:
        pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        return subprocess.Popen([self.binary, *arguments], cwd=self.folder, env=self.environment, text=True, **pipes)

    def take_turn(self, *arguments: str) -> None:
        with self.start("exec", "--skip-git-repo-check", *arguments, stdin=subprocess.DEVNULL) as codex:
            codex.communicate(timeout=120)
        assert codex.returncode == 0, f"codex exec {arguments} fails"


def ask(server: subprocess.Popen[str], method: str, **params: object) -> dict:
    assert server.stdin and server.stdout
    print(json.dumps({"id": method, "method": method, "params": params}), file=server.stdin, flush=True)
    return next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == method)["result"]


def shown_messages(server: subprocess.Popen[str], thread: str) -> list[str]:
    """Opens the thread as an app does, and returns what it would show of the user's messages."""
    ask(server, "initialize", clientInfo={"name": "test", "version": "1"}, capabilities={"experimentalApi": True})
    turns = ask(server, "thread/resume", threadId=thread)["thread"]["turns"]
    return [item["content"][0]["text"] for turn in turns for item in turn["items"] if item["type"] == "userMessage"]


def check(release: str, folder: Path) -> None:
    codex = Codex(release, folder)
    codex.take_turn("one")
    rollout = next(codex.home.rglob("rollout-*"))
    lines = [json.loads(line) for line in rollout.read_text().splitlines()]
    thread, last = lines[0]["payload"]["id"], lines[-1]

    # The repair makes this call's line much shorter.
    call = {"type": "function_call", "call_id": "a", "name": "n" * 3000, "arguments": "{}"}
    with rollout.open("a") as file:
        line = {"timestamp": last["timestamp"], "ordinal": last["ordinal"] + 1, "type": "response_item", "payload": call}
        print(json.dumps(line), file=file)
    codex.take_turn("resume", thread, "two")

    def repair() -> subprocess.CompletedProcess[str]:
        command = [TOOLSCOPE, "history", rollout, "--release", release, "--repair-in-place"]
        return subprocess.run(command, capture_output=True, text=True)

    with codex.start("app-server", stdin=subprocess.PIPE) as server:
        assert shown_messages(server, thread) == ["one", "two"]
        assert "Codex has it open" in repair().stderr, f"{release}: an open thread is repaired"
    assert "with 1 change" in repair().stdout, f"{release}: the closed thread is not repaired"

    codex.take_turn("resume", thread, "three")
    with codex.start("app-server", stdin=subprocess.PIPE) as server:
        shown = shown_messages(server, thread)
    assert shown == ["one", "two", "three"], f"{release} shows only {shown}"


for release in ("0.149.1", "0.177.3"):
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        check(release, Path(scratch))
print("both releases go on with a session that was repaired in place, and show all of its turns")
