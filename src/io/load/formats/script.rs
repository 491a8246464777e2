//! The script of `replay`: a model's turns, each a list of items.

use std::path::Path;

use serde_json::{Map, Value};

use crate::engine::input::Problem;
use crate::io::file::read_text;
use crate::io::json::Json;

pub fn read(path: &Path) -> Result<Vec<Vec<Value>>, Problem> {
    let name = path.display().to_string();
    let json = Json::new(&name, &read_text(path)?);
    // Parsing each item as a map refuses any that is not an object.
    let turns: Vec<Vec<Map<String, Value>>> = json.parse("a script, which is a list of turns, each a list of items")?;
    log::info!("read {name}: a script of {} turns", turns.len());

    let mut script = Vec::new();
    for turn in turns {
        script.push(turn.into_iter().map(Value::Object).collect());
    }
    Ok(script)
}
