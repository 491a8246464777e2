//! A stdio MCP server that replays a saved list. Entries go out as they were written, malformed ones included.

use std::io::{self, BufRead, Write};
use std::num::NonZeroUsize;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::engine::input::Listing;

const PARSE_ERROR: RpcError = RpcError { code: -32700, message: "not JSON" };
const NO_SUCH_METHOD: RpcError = RpcError {
    code: -32601,
    message: "this server only replays a saved tool list",
};
const NO_SUCH_CURSOR: RpcError = RpcError { code: -32602, message: "no such cursor" };

/// The version to offer a client that names none.
const DEFAULT_PROTOCOL_VERSION: &str = "2025-06-18";

struct ReplayServer<'a> {
    listing: &'a Listing,
    /// There is at least one page. The cursor of a page is its index.
    pages: Vec<Vec<&'a RawValue>>,
    padding: usize,
}

#[derive(Serialize)]
struct RpcError {
    code: i32,
    message: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Page<'a> {
    tools: &'a [&'a RawValue],
    #[serde(skip_serializing_if = "Option::is_none")]
    next_cursor: Option<String>,
}

/// Answers requests until the input ends. Without a `page_size`, the pages are the saved ones. Each page is
/// sent with `padding` spaces, to find out how long a message the client takes.
pub fn serve(
    listing: &Listing,
    page_size: Option<NonZeroUsize>,
    padding: usize,
    input: impl BufRead,
    mut output: impl Write,
) -> io::Result<()> {
    let server = ReplayServer { padding, ..ReplayServer::new(listing, page_size) };
    for line in input.split(b'\n') {
        if let Some(response) = server.respond(&line?) {
            writeln!(output, "{response}")?;
            output.flush()?;
        }
    }
    Ok(())
}

impl<'a> ReplayServer<'a> {
    fn new(listing: &'a Listing, page_size: Option<NonZeroUsize>) -> Self {
        let mut pages: Vec<Vec<&RawValue>> = Vec::new();
        for page in &listing.pages {
            pages.push(page.iter().map(|entry| &*entry.raw).collect());
        }
        if let Some(size) = page_size {
            pages = pages.concat().chunks(size.get()).map(Vec::from).collect();
        }
        if pages.is_empty() {
            pages.push(Vec::new());
        }
        Self { listing, pages, padding: 0 }
    }

    /// The response to one line of input. A notification or a blank line gets none.
    fn respond(&self, line: &[u8]) -> Option<String> {
        if line.trim_ascii().is_empty() {
            return None;
        }
        let Ok(request) = serde_json::from_slice::<Value>(line) else {
            return Some(response(&Value::Null, Err(PARSE_ERROR)));
        };
        let id = request.get("id")?;
        let method = request["method"].as_str()?;
        log::info!("asked for {method}");
        let result = match method {
            "initialize" => Ok(self.greeting(&request["params"]).to_string()),
            "ping" => Ok("{}".to_owned()),
            "tools/list" => self.page(&request["params"]["cursor"]).ok_or(NO_SUCH_CURSOR),
            _ => Err(NO_SUCH_METHOD),
        };
        Some(response(id, result))
    }

    fn greeting(&self, params: &Value) -> Value {
        let saved_info = self.listing.server_info.as_ref().unwrap_or(&Value::Null);
        let mut greeting = json!({
            "protocolVersion": params["protocolVersion"].as_str().unwrap_or(DEFAULT_PROTOCOL_VERSION),
            "capabilities": {"tools": {}},
            "serverInfo": {
                "name": saved_info["name"].as_str().unwrap_or("toolscope"),
                "version": saved_info["version"].as_str().unwrap_or("0"),
            },
        });
        if let Some(title) = saved_info["title"].as_str() {
            greeting["serverInfo"]["title"] = title.into();
        }
        if let Some(instructions) = &self.listing.instructions {
            greeting["instructions"] = instructions.as_str().into();
        }
        greeting
    }

    /// The JSON of the page that `cursor` names, if there is one.
    fn page(&self, cursor: &Value) -> Option<String> {
        let index = if cursor.is_null() {
            0
        } else {
            cursor.as_str()?.parse().ok()?
        };
        let tools = self.pages.get(index)?;
        let next_index = index + 1;
        let next_cursor = if next_index < self.pages.len() {
            Some(next_index.to_string())
        } else {
            None
        };
        let json = serde_json::to_string(&Page { tools, next_cursor }).expect("a page is JSON");
        // A saved entry may be indented. JSON has line breaks only between tokens, so a space can stand in.
        Some(json.replace(['\n', '\r'], " ") + &" ".repeat(self.padding))
    }
}

/// `result` is JSON already.
fn response(id: &Value, result: Result<String, RpcError>) -> String {
    match result {
        Ok(result) => format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#),
        Err(error) => json!({"jsonrpc": "2.0", "id": id, "error": error}).to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ASK_FOR_TWO_PAGES: &str = r#"{"id":1,"method":"tools/list"}
        {"method":"notifications/initialized"}
        {"id":2,"method":"tools/list","params":{"cursor":"1"}}"#;

    /// The responses of a server whose saved list has a page of one entry and a page of two.
    fn responses(page_size: Option<NonZeroUsize>, requests: &str) -> Vec<String> {
        let page = |json: &str| Listing::page(&serde_json::from_str::<Vec<&RawValue>>(json).unwrap());
        let pages = vec![page("[{\"name\":\n1.50}]"), page("[7, 8]")];
        let listing = Listing { pages, ..Listing::default() };

        let mut output = Vec::new();
        serve(&listing, page_size, 0, requests.as_bytes(), &mut output).unwrap();
        String::from_utf8(output).unwrap().lines().map(str::to_owned).collect()
    }

    #[test]
    fn saved_pages_and_malformed_entries_are_kept() {
        let expected = [
            r#"{"jsonrpc":"2.0","id":1,"result":{"tools":[{"name": 1.50}],"nextCursor":"1"}}"#,
            r#"{"jsonrpc":"2.0","id":2,"result":{"tools":[7,8]}}"#,
        ];
        assert_eq!(responses(None, ASK_FOR_TWO_PAGES), expected);
    }

    #[test]
    fn a_page_size_replaces_the_saved_pages() {
        let second = &responses(NonZeroUsize::new(2), ASK_FOR_TWO_PAGES)[1];
        assert_eq!(second, r#"{"jsonrpc":"2.0","id":2,"result":{"tools":[8]}}"#);
    }

    #[test]
    fn a_bad_request_gets_an_error_and_the_server_goes_on() {
        let requests = format!("hello\n{{\"id\":0,\"method\":\"server/discover\"}}\n{ASK_FOR_TWO_PAGES}");
        let mut codes = Vec::new();
        for response in responses(NonZeroUsize::new(3), &requests) {
            let response: Value = serde_json::from_str(&response).unwrap();
            codes.push(response["error"]["code"].as_i64());
        }
        assert_eq!(codes, [Some(-32700), Some(-32601), None, Some(-32602)]);
    }
}
