//! Writes a tool's fields as one plain text for editing in `$EDITOR`, and reads that text back.

use super::draft::Draft;
use crate::analysis::tune::field::Field;
use crate::engine::text::printable;

/// A tool's texts as they were handed to the editor. The sources may change while the editor is open.
pub struct Form {
    pub id: String,
    fields: Vec<(Field, String)>,
}

impl Draft {
    pub fn form(&self, id: &str) -> Form {
        let mut fields = Vec::new();
        if let Some(tool) = self.plan.tool(id) {
            for &field in Field::of(tool) {
                fields.push((field, self.text(id, field)));
            }
        }
        Form { id: id.to_owned(), fields }
    }

    /// Applies the form's edited text, and returns the fields that changed. After an error, nothing has changed.
    pub fn fill(&mut self, form: &Form, edited: &str) -> Result<Vec<Field>, String> {
        let id = &form.id;
        if self.plan.tool(id).is_none() {
            return Err(format!("{id} has left its source meanwhile, so nothing was changed"));
        }

        let mut changed = Vec::new();
        for (field, text) in form.changes(edited)? {
            self.set(id, field, &text);
            changed.push(field);
        }
        Ok(changed)
    }
}

impl Form {
    /// The text to edit, with each field under a heading.
    pub fn text(&self) -> String {
        let id = printable(&self.id);
        let mut form = format!("Change the texts of {id} under their headings, then save and quit.\n");
        for ((_, text), heading) in self.fields.iter().zip(self.headings()) {
            form.push_str(&format!("\n{heading}\n{text}\n"));
        }
        form
    }

    /// The fields whose text differs in `edited`, each with its new text.
    fn changes(&self, edited: &str) -> Result<Vec<(Field, String)>, String> {
        let lines: Vec<&str> = edited.lines().collect();
        let mut heading_lines = Vec::new();
        for heading in self.headings() {
            heading_lines.push(find_heading(&lines, &heading)?);
        }

        let mut changes = Vec::new();
        for ((field, old), &start) in self.fields.iter().zip(&heading_lines) {
            let next_heading = heading_lines.iter().copied().filter(|&line| line > start).min();
            let new = lines[start + 1..next_heading.unwrap_or(lines.len())].join("\n");
            if !trimmed_lines(&new).eq(trimmed_lines(old)) {
                changes.push((*field, new.trim().to_owned()));
            }
        }
        Ok(changes)
    }

    /// A heading opens with more `=` than any line of the texts does, so that no such line is taken for a heading.
    fn headings(&self) -> Vec<String> {
        let mut fence_length = 3;
        for line in self.fields.iter().flat_map(|(_, text)| text.lines()) {
            let signs = line.trim().bytes().take_while(|&byte| byte == b'=').count();
            fence_length = fence_length.max(signs + 1);
        }
        let fence = "=".repeat(fence_length);
        self.fields
            .iter()
            .map(|(field, _)| format!("{fence} {field}"))
            .collect()
    }
}

/// The position of the one line that is this heading.
fn find_heading(lines: &[&str], heading: &str) -> Result<usize, String> {
    let is_heading = |line: &&str| line.trim() == heading;
    let Some(position) = lines.iter().position(is_heading) else {
        return Err(format!(
            "the heading `{heading}` is gone, so nothing was changed: keep each heading"
        ));
    };
    if lines[position + 1..].iter().any(is_heading) {
        return Err(format!(
            "the heading `{heading}` is there twice, so nothing was changed"
        ));
    }
    Ok(position)
}

/// An editor may trim lines and change their endings by itself, which does not count as an edit.
fn trimmed_lines(text: &str) -> impl Iterator<Item = &str> {
    text.trim().lines().map(str::trim_end)
}
