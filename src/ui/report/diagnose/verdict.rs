//! The answer to "is anything wrong?", in a sentence or two.

use crate::analysis::diagnose::check::{Finding, Harm, kind};
use crate::engine::plan::Plan;
use crate::engine::text::counted;
use crate::ui::report::page::{Line, Role};

impl From<Harm> for Role {
    fn from(harm: Harm) -> Self {
        match harm {
            Harm::Broken => Self::Error,
            Harm::Hinders => Self::Warning,
            Harm::Notable => Self::Text,
        }
    }
}

/// `findings` must have those of one kind together, as a check returns them.
pub fn verdict(plan: &Plan, findings: &[Finding]) -> Line {
    let count = |is_wanted: fn(&Finding) -> bool| findings.iter().filter(|finding| is_wanted(finding)).count();
    let broken = count(|finding| finding.kind.harm == Harm::Broken);
    let unchecked = count(|finding| finding.kind == kind::SERVER_UNCHECKED);
    let provider = &plan.config.provider;
    let may_be_refused = !provider.is_openai && count(|finding| finding.kind.depends_on_provider()) > 0;
    let unseen = plan.unseen().len();

    let mut line = if !plan.refusals().is_empty() {
        Line::of(Role::Error, "✗ Codex sends no request.")
    } else if broken > 0 {
        let verb = if broken == 1 { "is" } else { "are" };
        Line::of(Role::Error, format!("✗ {} {verb} broken.", counted(broken, "thing")))
    } else if unchecked > 0 {
        let servers = counted(unchecked, "server");
        Line::of(Role::Warning, format!("! {servers} could not be checked.")).text(" Nothing else is broken.")
    } else if may_be_refused {
        let provider = &provider.id.value;
        Line::of(
            Role::Warning,
            format!("! Nothing is broken in Codex, but {provider} may not take all that it is sent."),
        )
    } else if unseen > 0 {
        Line::of(Role::Warning, "! Nothing that toolscope can see is broken.")
    } else {
        Line::of(Role::Good, "✓ Nothing is broken.")
    };

    if unseen > unchecked {
        line = line.text(format!(" {} could not be checked.", counted(unseen, "unseen place")));
    }

    let kinds = findings.chunk_by(|a, b| a.kind == b.kind);
    let hindrances = kinds
        .filter(|of_a_kind| of_a_kind[0].kind.harm == Harm::Hinders)
        .count();
    if hindrances > 0 {
        let verb = if hindrances == 1 { "makes" } else { "make" };
        line = line.text(format!(
            " {} {verb} tools hard to find or to call.",
            counted(hindrances, "problem")
        ));
    }
    line
}

/// A finding's subject, if it has one, and its message.
pub fn finding_line(finding: &Finding) -> Line {
    match finding.subject() {
        Some(subject) => Line::of(Role::Name, subject).text(": ").text(&finding.message),
        None => Line::from(&finding.message),
    }
}
