//! A tool's fields as one plain text, for editing in `$EDITOR`.

use super::{Draft, Field};
use crate::engine::text::printable;

/// The texts as they were handed out. The sources may change while an editor has them.
pub struct Form {
    pub id: String,
    fields: Vec<(Field, String)>,
}

impl Draft {
    pub fn form(&self, id: &str) -> Form {
        let fields = self.plan.tool(id).into_iter().flat_map(Field::of);
        Form {
            id: id.to_owned(),
            fields: fields.map(|&field| (field, self.text(id, field))).collect(),
        }
    }

    /// Takes the form's edited text, and returns the fields that changed. A fault changes nothing.
    pub fn fill(&mut self, form: &Form, edited: &str) -> Result<Vec<Field>, String> {
        if self.plan.tool(&form.id).is_none() {
            return Err(format!(
                "{} has left its source meanwhile, so nothing was changed",
                form.id
            ));
        }
        let changes = form.changes(edited)?;
        changes
            .iter()
            .for_each(|(field, text)| self.set(&form.id, *field, text));
        Ok(changes.into_iter().map(|(field, _)| field).collect())
    }
}

impl Form {
    /// Each field under a heading.
    pub fn text(&self) -> String {
        let mut form = format!(
            "Change the texts of {} under their headings, then save and quit.\n",
            printable(&self.id)
        );
        for ((_, text), heading) in self.fields.iter().zip(headings(&self.fields)) {
            form.push_str(&format!("\n{heading}\n{text}\n"));
        }
        form
    }

    fn changes(&self, edited: &str) -> Result<Vec<(Field, String)>, String> {
        let lines: Vec<_> = edited.lines().collect();
        let start = |heading: &String| match lines.iter().filter(|line| line.trim() == heading).count() {
            1 => Ok(lines.iter().take_while(|line| line.trim() != heading).count()),
            0 => Err(format!(
                "the heading `{heading}` is gone, so nothing was changed: keep each heading"
            )),
            _ => Err(format!(
                "the heading `{heading}` is there twice, so nothing was changed"
            )),
        };
        let starts = headings(&self.fields)
            .iter()
            .map(start)
            .collect::<Result<Vec<_>, _>>()?;

        let mut changes = Vec::new();
        for ((field, old), &start) in self.fields.iter().zip(&starts) {
            let end = starts
                .iter()
                .copied()
                .filter(|&other| other > start)
                .min()
                .unwrap_or(lines.len());
            let new = lines[start + 1..end].join("\n");
            // An editor may trim lines and change their endings, which the user did not ask for.
            if !new
                .trim()
                .lines()
                .map(str::trim_end)
                .eq(old.trim().lines().map(str::trim_end))
            {
                changes.push((*field, new.trim().to_owned()));
            }
        }
        Ok(changes)
    }
}

/// Their fence is longer than any in the texts, so that no line of a text is taken for one.
fn headings(fields: &[(Field, String)]) -> Vec<String> {
    let lines = fields.iter().flat_map(|(_, text)| text.lines());
    let longest = lines
        .map(|line| line.trim().bytes().take_while(|&byte| byte == b'=').count())
        .max()
        .unwrap_or(0);
    let fence = "=".repeat(longest.max(2) + 1);
    fields.iter().map(|(field, _)| format!("{fence} {field}")).collect()
}
