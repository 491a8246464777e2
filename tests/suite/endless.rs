//! Input that never ends, or that unpacks to far more than its size, is refused with the limit that it is past.

use std::io::Write;
use std::process::Stdio;

use crate::support::{Run, Sandbox};

const MESSAGE: &str = "{\"type\":\"message\",\"role\":\"user\",\"content\":[]}\n";

/// Runs toolscope with `start` on standard input, followed by `repeated` for as long as it reads.
fn feed(args: &[&str], start: &[u8], repeated: &[u8]) -> Run {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(args);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();

    let mut stdin = child.stdin.take().unwrap();
    let block = repeated.repeat((1 << 20) / repeated.len() + 1);
    stdin.write_all(start).unwrap();
    while stdin.write_all(&block).is_ok() {}

    let output = child.wait_with_output().unwrap();
    Run {
        status: output.status.code().unwrap_or(-1),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

/// A zstd frame. Frames can be joined, and the result unpacks to their joined content.
fn frame(content: &str) -> Vec<u8> {
    zstd::encode_all(content.as_bytes(), 1).unwrap()
}

#[test]
fn a_stream_that_is_no_history_is_refused_by_its_start() {
    feed(&["history", "-"], b"", b"y\n").failed_with("standard input: this is not a history");
    feed(&["history", "-"], b"", &frame("y\n")).failed_with("this is not a history");
}

#[test]
fn an_endless_line_is_refused() {
    let start = MESSAGE.repeat(2);
    feed(&["history", "-"], start.as_bytes(), b"x").failed_with("input:3: the line is over the limit of 256 MiB");
}

#[test]
fn endless_short_lines_are_refused() {
    feed(&["history", "-"], MESSAGE.as_bytes(), b"\n").failed_with("100,000,000 lines");
}

#[test]
fn endless_items_are_refused_even_if_they_are_compressed() {
    let padded = format!("{MESSAGE}{}\n", " ".repeat(1 << 20));
    feed(&["history", "-"], b"", &frame(&padded)).failed_with("limit of 2 GiB for a history from a pipe");
}

#[test]
fn a_small_file_that_unpacks_to_too_many_lines_is_refused() {
    let million_lines = frame(&"\n".repeat(1_000_000));
    let bomb = [frame(MESSAGE), million_lines.repeat(101)].concat();
    let sandbox = Sandbox::new();
    sandbox.write("bomb.jsonl.zst", bomb);
    sandbox
        .run(&["history", "bomb.jsonl.zst"])
        .failed_with("100,000,000 lines");
}

#[cfg(unix)]
#[test]
fn a_device_is_refused_wherever_a_file_is_read() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&["history", "/dev/zero"])
        .failed_with("/dev/zero: this is not a history");

    let commands: [&[&str]; 3] = [
        &["plan", "/dev/zero"],
        &["eval", "/dev/zero", "--demo"],
        &["replay", "/dev/zero", "--demo"],
    ];
    for command in commands {
        sandbox.run(command).failed_with("/dev/zero:1:1: this is binary");
    }
}

#[test]
fn a_history_reads_the_same_from_a_file_a_pipe_and_a_redirection() {
    let sandbox = Sandbox::new();
    let expected = sandbox.write("items.jsonl", MESSAGE).json(&["history", "items.jsonl"]);
    let command = || sandbox.command(&["history", "-", "--json"]);
    assert_eq!(Run::of(command(), MESSAGE).json(), expected);
    assert_eq!(Run::of(command(), frame(MESSAGE)).json(), expected);

    let file = std::fs::File::open(sandbox.path("items.jsonl")).unwrap();
    let printed = command().stdin(file).output().unwrap().stdout;
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&printed).unwrap(), expected);
}
