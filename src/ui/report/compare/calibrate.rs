//! What a calibration found, beside the shipped profile that it started from.

use std::path::Path;

use crate::analysis::learn::ProfileChange;
use crate::io::codex::calibrate::{Calibrated, INHERITED};
use crate::ui::report::mark::mark;
use crate::ui::report::page::{Line, Page, Role};

/// `kept` is the file in which later commands find the profile.
pub fn page(calibrated: &Calibrated, changes: &[ProfileChange], kept: Option<&Path>) -> Page {
    let Calibrated { release, base, calibration, duration, .. } = calibrated;
    let (version, base) = (&release.version, &base.version);
    let mut page = Page::new();

    let (role, verb) = if calibration.is_complete() {
        (Role::Good, "calibrated")
    } else {
        (Role::Warning, "partly calibrated")
    };
    let seconds = duration.as_secs_f64();
    let headline = Line::of(role, format!("{verb} Codex {version}")).dim(format!(" · {seconds:.1} s"));
    page.item(mark(role), headline);

    if changes.is_empty() {
        page.line(format!("It behaves as the shipped profile of {base} says."));
    } else {
        let items = changes
            .iter()
            .map(|change| Line::of(Role::Text, &change.key).dim(" ").dim(&change.change));
        list(
            &mut page,
            format!("How it differs from {base}, which it is most like"),
            items,
        );
    }
    list(&mut page, "What the profile cannot explain", &calibration.unexplained);
    list(
        &mut page,
        format!("No clear answer, so as in {base}"),
        &calibration.unmeasured,
    );
    let inherited = INHERITED
        .iter()
        .map(|(key, reason)| Line::of(Role::Text, *key).dim(format!(" ({reason})")));
    list(&mut page, format!("Inherited from {base}"), inherited);

    if let Some(file) = kept {
        page.gap().note(format!("Kept in {}", file.display()));
    }
    page
}

/// A heading and its items, or nothing if there are none.
fn list(page: &mut Page, heading: impl Into<String>, items: impl IntoIterator<Item = impl Into<Line>>) {
    let mut items = items.into_iter().peekable();
    if items.peek().is_some() {
        page.heading(heading.into());
    }
    for item in items {
        page.item(Line::of(Role::Dim, "-"), item.into());
    }
}
