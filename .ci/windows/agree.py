#!/usr/bin/env python3
"""Compares toolscope.exe with the real codex.exe under Wine. `.ci/platforms` runs it in a network that has only loopback.

usage: agree.py TOOLSCOPE_EXE CODEX_EXE

In each folder Codex runs a turn with the same home as toolscope, so that both find the config and start the servers.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

CROSS = Path(__file__).resolve().parents[2] / "scripts/cross"
TIMEOUT_SECONDS = 300
requests: list[dict[str, Any]] = []


class Provider(BaseHTTPRequestHandler):
    """Keeps each request, and ends the turn at once."""

    def do_POST(self) -> None:
        requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        event = json.dumps({"type": "response.completed", "response": {"id": "resp_1"}})
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"event: response.completed\ndata: {event}\n\n".encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass


def on_windows(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


def write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def server(scratch: Path, name: str) -> str:
    """Writes NAME.cmd, which serves one tool, and returns the settings that start it without its ending."""
    saved = scratch / f"{name}.json"
    write(saved, json.dumps({"tools": [{"name": f"{name}_tool", "inputSchema": {"type": "object"}}]}))
    write(scratch / "bin" / f"{name}.cmd", f'@"{on_windows(TOOLSCOPE)}" serve "{on_windows(saved)}"\r\n')
    return f"[mcp_servers.{name}]\ncommand = '{name}'\nrequired = true\nstartup_timeout_sec = 60\n"


def repository(folder: Path, config: str) -> None:
    write(folder / ".codex/config.toml", config)
    git = ["git", "-C", str(folder), "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in [["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]]:
        subprocess.run([*git, *words], check=True)


def worktree(main: Path, folder: Path) -> None:
    """Git for Windows writes its links with a drive letter."""
    subprocess.run(["git", "-C", str(main), "worktree", "add", "-q", str(folder)], check=True)
    records = main / ".git/worktrees" / folder.name
    write(folder / ".git", f"gitdir: Z:{records}\n")
    write(records / "gitdir", f"Z:{folder}/.git\n")


def run(scratch: Path, folder: Path, program: Path, *words: str) -> str:
    variables = {"CODEX_HOME": on_windows(scratch / "home"), "WINEPATH": on_windows(scratch / "bin")}
    # Wine's own services would hold a pipe open.
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        done = subprocess.run(
            [CROSS, "wine", program, *words],
            cwd=folder,
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            timeout=TIMEOUT_SECONDS,
        )
        stdout.seek(0)
        stderr.seek(0)
        if done.returncode != 0:
            sys.exit(f"{program.name} {words[0]} failed in {folder.name}:\n{stdout.read()}{stderr.read()}")
        return stdout.read()


def server_specs(specs: list[dict[str, Any]]) -> dict[str, Any]:
    return {spec["name"]: spec for spec in specs if spec.get("name", "").startswith("mcp__")}


def compare(scratch: Path, folder: Path, servers: list[str]) -> None:
    codex = ["--codex", "--codex-bin", on_windows(CODEX)]
    planned = server_specs(json.loads(run(scratch, folder, TOOLSCOPE, "plan", "--json", *codex))["tools"])
    run(scratch, folder, CODEX, "exec", "--skip-git-repo-check", "Hello")
    sent = server_specs(requests.pop()["tools"])
    if planned != sent or list(sent) != [f"mcp__{name}" for name in servers]:
        sys.exit(f"In {folder.name}, toolscope plans {planned}, and Codex sends {sent}")
    print(f"{folder.name}: both give the tools of {' and '.join(servers)}")


def main(scratch: Path) -> None:
    provider = HTTPServer(("127.0.0.1", 0), Provider)
    threading.Thread(target=provider.serve_forever, daemon=True).start()

    trusted = scratch / "My Shop"
    repository(trusted, server(scratch, "shop"))
    worktree(trusted, scratch / "worktree")
    repository(scratch / "untrusted", server(scratch, "stranger"))
    write(
        scratch / "home/config.toml",
        "model = 'lists-everything'\nmodel_provider = 'local'\n"
        f"model_providers.local = {{ name = 'local', base_url = 'http://127.0.0.1:{provider.server_port}/v1' }}\n"
        f"projects.'{on_windows(trusted).upper()}'.trust_level = 'trusted'\n" + server(scratch, "own"),
    )

    compare(scratch, trusted, ["own", "shop"])
    compare(scratch, scratch / "worktree", ["own", "shop"])
    compare(scratch, scratch / "untrusted", ["own"])
    for settings in [["-m", "gpt-5.5"], ["-c", "model_provider=gcp"]]:
        report = run(scratch, trusted, TOOLSCOPE, "verify", "--codex", "--codex-bin", on_windows(CODEX), *settings)
        print(report.splitlines()[0])


if __name__ == "__main__":
    TOOLSCOPE, CODEX = (Path(argument).resolve() for argument in sys.argv[1:])
    with tempfile.TemporaryDirectory() as folder_name:
        main(Path(folder_name))
