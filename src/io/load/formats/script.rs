//! The script of `replay`: a model's turns, each a list of items.

use std::path::Path;

use serde_json::{Map, Value};

use crate::engine::input::Problem;
use crate::io::file::read_text;
use crate::io::json::Json;

pub fn read(path: &Path) -> Result<Vec<Vec<Value>>, Problem> {
    let name = path.display().to_string();
    let turns: Vec<Vec<Map<String, Value>>> =
        Json::new(&name, &read_text(path)?).parse("a script, which is a list of turns, each a list of items")?;
    Ok(turns
        .into_iter()
        .map(|turn| turn.into_iter().map(Value::Object).collect())
        .collect())
}
