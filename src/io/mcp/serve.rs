//! A stdio MCP server that replays a saved list. Entries go out as they were written, malformed ones included.

use std::io::{self, BufRead, Write};
use std::num::NonZeroUsize;

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use crate::engine::input::Listing;

const PARSE_ERROR: (i32, &str) = (-32700, "not JSON");
const NO_SUCH_METHOD: (i32, &str) = (-32601, "this server only replays a saved tool list");
const BAD_CURSOR: (i32, &str) = (-32602, "no such cursor");

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Page<'a> {
    tools: &'a [&'a RawValue],
    #[serde(skip_serializing_if = "Option::is_none")]
    next_cursor: Option<String>,
}

/// Answers requests until the input ends. Without a `page_size`, the pages are the saved ones.
pub fn serve(
    listing: &Listing,
    page_size: Option<NonZeroUsize>,
    input: impl BufRead,
    mut output: impl Write,
) -> io::Result<()> {
    let mut pages: Vec<Vec<&RawValue>> = listing
        .pages
        .iter()
        .map(|page| page.iter().map(|entry| &*entry.raw).collect())
        .collect();
    if let Some(size) = page_size {
        pages = pages.concat().chunks(size.get()).map(<[_]>::to_vec).collect();
    }
    if pages.is_empty() {
        pages.push(Vec::new());
    }
    for line in input.split(b'\n') {
        let line = line?;
        let (id, answer) = match serde_json::from_slice::<Value>(&line) {
            Ok(request) => match (request.get("id"), request["method"].as_str()) {
                (Some(id), Some(method)) => (id.clone(), answer(listing, &pages, method, &request["params"])),
                _ => continue,
            },
            Err(_) if line.trim_ascii().is_empty() => continue,
            Err(_) => (Value::Null, Err(PARSE_ERROR)),
        };
        let body = match answer {
            // A saved entry may be indented. JSON has line breaks only between tokens, so a space can stand in.
            Ok(result) => format!(r#""result":{}"#, result.get().replace(['\n', '\r'], " ")),
            Err((code, message)) => format!(r#""error":{}"#, json!({"code": code, "message": message})),
        };
        writeln!(output, r#"{{"jsonrpc":"2.0","id":{id},{body}}}"#)?;
        output.flush()?;
    }
    Ok(())
}

fn answer(
    listing: &Listing,
    pages: &[Vec<&RawValue>],
    method: &str,
    params: &Value,
) -> Result<Box<RawValue>, (i32, &'static str)> {
    let result = match method {
        "initialize" => to_raw_value(&greeting(listing, params)),
        "ping" => to_raw_value(&json!({})),
        "tools/list" => {
            let at = match &params["cursor"] {
                Value::Null => 0,
                cursor => cursor
                    .as_str()
                    .and_then(|cursor| cursor.parse().ok())
                    .ok_or(BAD_CURSOR)?,
            };
            let tools = pages.get(at).ok_or(BAD_CURSOR)?;
            to_raw_value(&Page {
                tools,
                next_cursor: (at + 1 < pages.len()).then(|| (at + 1).to_string()),
            })
        }
        _ => return Err(NO_SUCH_METHOD),
    };
    Ok(result.expect("an answer is JSON"))
}

fn greeting(listing: &Listing, params: &Value) -> Value {
    let saved = |key: &str| listing.server_info.as_ref().and_then(|info| info[key].as_str());
    let mut greeting = json!({
        "protocolVersion": params["protocolVersion"].as_str().unwrap_or("2025-06-18"),
        "capabilities": {"tools": {}},
        "serverInfo": {"name": saved("name").unwrap_or("toolscope"), "version": saved("version").unwrap_or("0")},
    });
    if let Some(title) = saved("title") {
        greeting["serverInfo"]["title"] = title.into();
    }
    if let Some(instructions) = &listing.instructions {
        greeting["instructions"] = instructions.as_str().into();
    }
    greeting
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replies(page_size: usize, requests: &str) -> Vec<String> {
        let page = |json: &str| Listing::page(&serde_json::from_str::<Vec<&RawValue>>(json).unwrap());
        let listing = Listing {
            pages: vec![page("[{\"name\":\n1.50}]"), page("[7, 8]")],
            ..Listing::default()
        };
        let mut output = Vec::new();
        serve(&listing, NonZeroUsize::new(page_size), requests.as_bytes(), &mut output).unwrap();
        let body = |line: &str| line.splitn(3, ',').last().unwrap().to_owned();
        String::from_utf8(output).unwrap().lines().map(body).collect()
    }

    const TWO_PAGES: &str = r#"{"id":1,"method":"tools/list"}
        {"method":"notifications/initialized"}
        {"id":2,"method":"tools/list","params":{"cursor":"1"}}"#;

    #[test]
    fn saved_pages_and_malformed_entries_are_kept() {
        let expected = [
            r#""result":{"tools":[{"name": 1.50}],"nextCursor":"1"}}"#,
            r#""result":{"tools":[7,8]}}"#,
        ];
        assert_eq!(replies(0, TWO_PAGES), expected);
    }

    #[test]
    fn a_page_size_cuts_the_list_anew() {
        assert_eq!(replies(2, TWO_PAGES)[1], r#""result":{"tools":[8]}}"#);
    }

    #[test]
    fn a_bad_request_gets_an_error_and_the_server_goes_on() {
        let replies = replies(
            3,
            &format!("hello\n{{\"id\":0,\"method\":\"server/discover\"}}\n{TWO_PAGES}"),
        );
        let starts = [
            r#""error":{"code":-32700"#,
            r#""error":{"code":-32601"#,
            r#""result""#,
            r#""error":{"code":-32602"#,
        ];
        assert_eq!(replies.len(), starts.len());
        assert!(
            replies
                .iter()
                .zip(starts)
                .all(|(reply, start)| reply.starts_with(start)),
            "{replies:?}"
        );
    }
}
