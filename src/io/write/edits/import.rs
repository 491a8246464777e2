//! Reads exported edits.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::analysis::tune::edit::{Edits, Field, Owner, Target, TextEdit};
use crate::engine::input::Problem;
use crate::engine::wire::WireName;
use crate::io::json::Json;

const EXPECTED: &str = r#"a file of exported edits, such as {"edits": [{"tool", "field", "before", "after"}]}"#;

#[derive(Deserialize)]
struct ExportFile<'a> {
    #[serde(borrow)]
    edits: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
struct ExportedEdit {
    tool: Option<String>,
    server: Option<String>,
    field: String,
    before: String,
    after: String,
}

/// `name` is what messages call the text.
pub fn import(name: &str, text: &str) -> Result<Edits, Problem> {
    let json = Json::new(name, text);
    let file: ExportFile = json.parse(EXPECTED)?;

    let mut edits: Vec<(Target, TextEdit)> = Vec::new();
    for raw in file.edits {
        let Ok(exported) = serde_json::from_str::<ExportedEdit>(raw.get()) else {
            return Err(json.problem(raw, "an edit needs the strings `tool`, `field`, `before` and `after`"));
        };
        let target = exported.target().map_err(|message| json.problem(raw, message))?;
        if edits.iter().any(|(earlier, _)| *earlier == target) {
            return Err(json.problem(raw, format!("{target} is edited twice: keep one of the edits")));
        }
        let ExportedEdit { before, after, .. } = exported;
        edits.push((target, TextEdit { before, after, location: None }));
    }
    Ok(edits.into_iter().collect())
}

impl ExportedEdit {
    fn target(&self) -> Result<Target, &'static str> {
        let Some(field) = Field::ALL.into_iter().find(|field| field.key() == self.field) else {
            return Err("`field` must be name, title, description or instructions");
        };
        let owner = match (&self.tool, &self.server, field) {
            (_, Some(server), Field::Instructions) => Owner::Server(server.clone()),
            (_, None, Field::Instructions) => return Err("an edit of instructions needs the name of their `server`"),
            (None, ..) => return Err("this edit needs a `tool`, written as SERVER/NAME"),
            (Some(id), ..) => match id.split_once('/') {
                Some((server, name)) => Owner::Entry { server: server.to_owned(), name: name.to_owned() },
                None => Owner::Extra(WireName::called(None, id)),
            },
        };
        Ok(Target { owner, field })
    }
}
