//! A tool's fields as one plain text, for editing in `$EDITOR`.

use super::{Draft, Field};
use crate::text::printable;

impl Draft {
    /// Each field of the tool under a heading.
    pub fn form(&self, id: &str) -> String {
        let fields = self.fields(id);
        let mut form = format!("Change the texts of {} under their headings, then save and quit.\n", printable(id));
        for ((_, text), heading) in fields.iter().zip(headings(&fields)) {
            form.push_str(&format!("\n{heading}\n{text}\n"));
        }
        form
    }

    /// Takes the texts of an edited [`Self::form`], and returns the fields that changed. A fault changes nothing.
    pub fn fill(&mut self, id: &str, form: &str) -> Result<Vec<Field>, String> {
        let fields = self.fields(id);
        let lines: Vec<_> = form.lines().collect();
        let start = |heading: &String| match lines.iter().filter(|line| line.trim() == heading).count() {
            1 => Ok(lines.iter().take_while(|line| line.trim() != heading).count()),
            0 => Err(format!("the heading `{heading}` is gone, so nothing was changed: keep each heading")),
            _ => Err(format!("the heading `{heading}` is there twice, so nothing was changed")),
        };
        let starts = headings(&fields).iter().map(start).collect::<Result<Vec<_>, _>>()?;

        let mut changed = Vec::new();
        for ((field, old), &start) in fields.iter().zip(&starts) {
            let end = starts.iter().copied().filter(|&other| other > start).min().unwrap_or(lines.len());
            let new = lines[start + 1..end].join("\n");
            // An editor may trim lines and change their endings, which the user did not ask for.
            if !new.trim().lines().map(str::trim_end).eq(old.trim().lines().map(str::trim_end)) {
                self.set(id, *field, new.trim());
                changed.push(*field);
            }
        }
        Ok(changed)
    }

    fn fields(&self, id: &str) -> Vec<(Field, String)> {
        self.plan.tool(id).into_iter().flat_map(Field::of).map(|&field| (field, self.text(id, field))).collect()
    }
}

/// Their fence is longer than any in the texts, so that no line of a text is taken for one.
fn headings(fields: &[(Field, String)]) -> Vec<String> {
    let lines = fields.iter().flat_map(|(_, text)| text.lines());
    let longest = lines.map(|line| line.trim().bytes().take_while(|&byte| byte == b'=').count()).max().unwrap_or(0);
    let fence = "=".repeat(longest.max(2) + 1);
    fields.iter().map(|(field, _)| format!("{fence} {field}")).collect()
}
