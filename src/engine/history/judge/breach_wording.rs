//! The words for a breach of a rule in the table of what providers refuse.

use super::cause::Breach;
use super::marks::Marks;
use super::severity::Severity;
use crate::engine::history::item::images::megabytes;
use crate::engine::history::read::log::Log;
use crate::engine::history::read::session::HistoryFormat;
use crate::engine::history::refused::{Refuser, Remedy, RuleId, quoted};
use crate::engine::text::{counted, some_of};

const MAX_LISTED_CALLS: usize = 8;

pub fn message(log: &Log, marks: &Marks, row: usize, breach: Breach) -> String {
    let kind = log.records[row].kind.name();
    let subject = breach.subject.map_or("", |subject| log.name(subject));
    match (breach.rule, breach.subject) {
        (RuleId::MISSING_CALL_ID, _) => format!("this {kind} has no `call_id`"),
        (RuleId::ORPHAN_OUTPUT, _) => format!("an orphan: no call in the request has the id of this {kind}"),
        (RuleId::MISSING_OUTPUT, _) => format!("no output in the request has the id of this {kind}"),
        (RuleId::SPLIT_CALL, _) => describe_split(log, marks, row),
        (RuleId::HUGE_IMAGES, _) => describe_images(marks, row),
        (RuleId::DEFERRED_WITHOUT_SEARCH, _) => {
            "the request has tools with `defer_loading`, and no `tool_search`".into()
        }
        (RuleId::REPEATED_NAMESPACE, Some(name)) => {
            let place = place_of(log, Some(marks.first_declarations[&name]));
            format!("the namespace {} is already declared {place}", quoted(subject))
        }
        (RuleId::DYNAMIC_NAMESPACE, _) => {
            let place = place_of(log, log.own_header());
            format!(
                "the namespace {} is already in the request, from the session's `dynamic_tools` {place}",
                quoted(subject)
            )
        }
        (RuleId::CUSTOM_CALL_NAMESPACE, Some(tool)) => {
            let namespace = quoted(&log.wire_name(tool).namespace);
            format!("the custom call has the `namespace` {namespace}, which nothing declares")
        }
        (RuleId::MISSING_NAMESPACE, Some(tool)) => {
            let tool = log.wire_name(tool);
            format!(
                "the call of {} lacks the `namespace` {}, under which a search loaded that tool",
                quoted(&tool.name),
                quoted(&tool.namespace)
            )
        }
        _ => subject.to_owned(),
    }
}

fn place_of(log: &Log, row: Option<usize>) -> String {
    match row.and_then(|row| log.line_of(row)) {
        Some(line) => format!("on line {line}"),
        None => "earlier".into(),
    }
}

fn describe_split(log: &Log, marks: &Marks, message: usize) -> String {
    let splits = &marks.split_calls;
    let first = splits.partition_point(|split| split.message < message);
    let of_message = splits[first..].iter().take_while(|split| split.message == message);
    let ids: Vec<_> = of_message
        .filter_map(|split| log.call_id(split.output))
        .map(quoted)
        .collect();
    let ids = some_of(&ids, MAX_LISTED_CALLS);
    format!("this message stands between a call and its output: {ids}")
}

fn describe_images(marks: &Marks, row: usize) -> String {
    let (mut count, mut bytes, mut bytes_here) = (0, 0, 0);
    for (image_row, images) in &marks.inline_images {
        count += images.count;
        bytes += images.bytes;
        if *image_row == row {
            bytes_here = images.bytes;
        }
    }
    format!(
        "every request carries {} in {}, {} of it on this line",
        megabytes(bytes),
        counted(count, "inline image"),
        megabytes(bytes_here)
    )
}

pub fn effect(log: &Log, marks: &Marks, breach: Breach) -> String {
    let is_request = log.format == HistoryFormat::Request;
    let requests = if is_request {
        "this request"
    } else {
        "every request that holds it"
    };
    let provider = marks.destination.provider(log).unwrap_or("the provider");
    let refusal = match breach.rule.refuser {
        Refuser::ApiUnlessCodex(deed) if !is_request => return format!("Codex {deed}"),
        Refuser::Codex => {
            return "Codex 0.147 to 0.153 shows the thread only up to here. The model still gets every item".into();
        }
        Refuser::Api | Refuser::ApiUnlessCodex(_) => format!("the API refuses {requests}"),
        _ if marks.destination.enforced.contains(&breach.rule) => {
            format!("the error shows that the provider refuses {requests}")
        }
        Refuser::OpenAi if breach.severity != Severity::Error => {
            format!("OpenAI refuses {requests}, as {provider} may too")
        }
        Refuser::OpenAi | Refuser::OnlyOpenAi => format!("OpenAI refuses {requests}"),
        Refuser::NotOpenAi(providers) if breach.severity == Severity::Info => {
            format!("OpenAI takes it, while {providers} refuse {requests}")
        }
        Refuser::Some(providers) | Refuser::NotOpenAi(providers) => format!("{providers} refuse {requests}"),
        Refuser::AnotherProvider | Refuser::ShownByError => {
            format!("{provider} can read it only if it passes requests on to OpenAI")
        }
    };
    if is_request {
        refusal
    } else {
        format!("Codex sends it, and {refusal}")
    }
}

pub fn suggestion(log: &Log, breach: Breach) -> String {
    let remedy = breach.rule.remedy;
    let is_request = log.format == HistoryFormat::Request;
    match (breach.rule.refuser, remedy) {
        (_, Remedy::Manual(_)) => remedy.advice(),
        (Refuser::ApiUnlessCodex(_), _) if !is_request => "Nothing needs doing".into(),
        _ if is_request => format!(
            "{}. Repair the session's rollout, since each request is made from that",
            remedy.advice()
        ),
        _ => remedy.advice(),
    }
}
