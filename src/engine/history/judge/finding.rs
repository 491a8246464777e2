//! A finding in words: what is wrong, what Codex or the provider does about it, and what to do.

use serde::Serialize;

use super::calls::Unsupported;
use super::marks::{MarkCause, Marks};
use super::names::NameMistake;
use crate::engine::history::read::fault::{ItemFault, LONGEST_ID, LONGEST_INPUT, LONGEST_KEY};
use crate::engine::history::read::log::Log;
use crate::engine::history::read::session::ResumeRefusal;
use crate::engine::text::{self, counted, grouped, some_of};
use crate::engine::wire::WireName;

const REFUSED: &str = "Codex sends it, and the API refuses every request that holds it";
const STRICT: &str = "Codex sends it, and strict providers refuse the request";
const REPAIR: &str = "Repair the history";
const REPAIR_STRICTLY: &str = "If your provider refuses it, repair the history strictly";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Info,
    Warning,
    /// The session cannot go on.
    Error,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct HistoryFinding {
    pub kind: &'static str,
    pub severity: Severity,
    /// `None` for an item that was played.
    pub line: Option<usize>,
    /// The ancestor of a fork that the line is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub call_id: Option<String>,
    pub message: String,
    /// What Codex or the provider does about it.
    pub effect: &'static str,
    pub suggestion: String,
    /// Its row as written.
    #[serde(skip)]
    pub row: usize,
}

/// How many findings there are of each severity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SeverityCounts {
    pub errors: usize,
    pub warnings: usize,
    pub notes: usize,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

impl MarkCause {
    pub fn kind(self) -> &'static str {
        use ItemFault::*;
        match self {
            Self::Refusal(_) | Self::Skipped | Self::Supersedes => "unreadable-line",
            Self::Fault(SearchNotAnObject | SearchWithoutQuery | SearchWithBadLimit) => "malformed-search",
            Self::Fault(LongKey | LongInput | LongId | LongCallId) => "oversized-field",
            Self::Fault(InvalidName | ForeignId | UnsentId | ArgumentsNotJson) => "invalid-field",
            Self::Orphan => "orphan-output",
            Self::Unanswered => "missing-output",
            Self::Duplicate => "duplicate-call-id",
            Self::WithoutCallId => "missing-call-id",
            Self::RepeatedNamespace(_) => "repeated-namespace",
            Self::Unsupported(_) => "unsupported-call",
            Self::CutDiscovery => "discovery-truncated",
            Self::LostTools => "tools-lost-to-compaction",
            Self::DefersWithoutSearch => "deferred-without-search",
        }
    }

    pub fn severity(self) -> Severity {
        match self {
            Self::Refusal(_) | Self::DefersWithoutSearch => Severity::Error,
            Self::Fault(fault) if fault.blocks() => Severity::Error,
            Self::Fault(ItemFault::UnsentId) => Severity::Info,
            _ => Severity::Warning,
        }
    }
}

/// A finding's message, effect and suggestion.
type Words = (String, &'static str, String);

fn words(message: impl Into<String>, effect: &'static str, suggestion: impl Into<String>) -> Words {
    (message.into(), effect, suggestion.into())
}

impl HistoryFinding {
    pub(crate) fn new(log: &Log, marks: &Marks, row: usize, cause: MarkCause) -> Self {
        let kind = log.records[row].kind;
        let (message, effect, suggestion) = match cause {
            MarkCause::Refusal(refusal) => of_refusal(refusal),
            MarkCause::Fault(fault) => of_fault(fault, kind.id_prefix().unwrap_or_default()),
            MarkCause::Unsupported(index) => of_call(&marks.unsupported[index as usize]),
            MarkCause::Skipped => words(
                log.previews.get(row),
                "Codex skips the line",
                "Restore the line from a backup if the conversation needs it",
            ),
            MarkCause::Supersedes => words(
                "a second `session_meta` stands in a paginated rollout",
                "Codex skips every line of the file above it",
                "Remove this line if the conversation needs those",
            ),
            MarkCause::Orphan => words(
                format!("an orphan: no call has the id of this {}", kind.name()),
                "Codex drops it, so the model never reads it",
                "Nothing is blocked. Restore the call if the model needs this result",
            ),
            MarkCause::Unanswered => words(
                format!("no output has the id of this {}", kind.name()),
                if kind.output() == crate::engine::history::read::kind::RowKind::SearchOutput {
                    "Codex inserts a result without tools"
                } else {
                    "Codex inserts the output \"aborted\""
                },
                "Nothing is blocked. Ask the model to call again if it needs the result",
            ),
            MarkCause::Duplicate => words(
                format!(
                    "an earlier {} has the same id",
                    if kind.is_output() { "output" } else { "call" }
                ),
                "Codex sends both, and one partner satisfies them all",
                "Give each call an id of its own, or remove the repeated line",
            ),
            MarkCause::WithoutCallId => words(
                format!("this {} has no `call_id`", kind.name()),
                STRICT,
                REPAIR_STRICTLY,
            ),
            MarkCause::RepeatedNamespace(name) => {
                let first = log.line_of(marks.declared_at[&name]);
                let place = first.map_or("earlier".into(), |line| format!("on line {line}"));
                words(
                    format!("the namespace {} is already declared {place}", short(log.name(name))),
                    STRICT,
                    REPAIR_STRICTLY,
                )
            }
            MarkCause::CutDiscovery => words(
                "a script printed entries of ALL_TOOLS, and the output lost its middle",
                "the model never sees the tools that were cut",
                "Have it print only names or use a narrower filter; `toolscope filter PATTERN` shows what fits",
            ),
            MarkCause::LostTools => {
                let names: Vec<_> = marks.lost[&row]
                    .iter()
                    .map(|&tool| log.wire_name(tool).to_string())
                    .collect();
                words(
                    format!("the compaction drops {}", counted(names.len(), "loaded tool")),
                    "the model no longer has their definitions, though Codex would still run them",
                    format!("Ask the model to search again for {}", some_of(&names, 5)),
                )
            }
            MarkCause::DefersWithoutSearch => words(
                "the request has tools with `defer_loading`, and no `tool_search`",
                "the API refuses the request",
                "Send `tool_search` with them, or remove `defer_loading`; check that no proxy strips the search tool",
            ),
        };
        Self {
            kind: cause.kind(),
            severity: cause.severity(),
            line: log.line_of(row),
            file: log.ancestor_of(row).map(str::to_owned),
            call_id: log.call_id(row).map(str::to_owned),
            message,
            effect,
            suggestion,
            row,
        }
    }
}

fn short(name: &str) -> &str {
    text::head(name, 200)
}

fn of_refusal(refusal: ResumeRefusal) -> Words {
    let suggestion = match refusal {
        ResumeRefusal::MissingParent | ResumeRefusal::ShortParent => {
            "Restore that rollout. Failing that, a repair keeps this file's own turns and what is left of the others"
        }
        ResumeRefusal::CompressedParent => "Unpack that rollout with `zstd -d`, or repair the history",
        _ => REPAIR,
    };
    words(refusal.to_string(), "Codex refuses to resume the file", suggestion)
}

fn of_fault(fault: ItemFault, prefix: &str) -> Words {
    const EMPTY: &str = "the model gets a result without tools, and no error";
    let over = |what: &str, most| format!("{what} is over {} characters", grouped(most));
    let blocked = |message: &str, change: &str| words(message, REFUSED, format!("{REPAIR}, which {change}"));
    match fault {
        ItemFault::SearchNotAnObject => blocked("the search's `arguments` are not an object", "rewrites them as one"),
        ItemFault::SearchWithoutQuery => words(
            "the search has no usable `query`",
            EMPTY,
            "Ask the model to search again with a query in words",
        ),
        ItemFault::SearchWithBadLimit => words(
            "the search's `limit` is not a whole number above zero",
            EMPTY,
            "Ask the model to search again without a limit",
        ),
        ItemFault::LongKey => blocked(
            &over("a key in the search's `arguments`", LONGEST_KEY),
            "shortens the key",
        ),
        ItemFault::LongInput => blocked(
            &over("the call's `arguments` or `input`", LONGEST_INPUT),
            "keeps only its start",
        ),
        ItemFault::LongId => blocked(&over("the `id`", LONGEST_ID), "removes the id"),
        ItemFault::LongCallId => blocked(
            &over("the `call_id`", LONGEST_ID),
            "shortens it on the call and its output",
        ),
        ItemFault::InvalidName => blocked(
            "the call's `name` is empty, or has a character outside A-Z, a-z, 0-9, `_` and `-`",
            "puts `_` for such characters, and `unnamed` for an empty name",
        ),
        ItemFault::ForeignId => blocked(&format!("the `id` does not start with `{prefix}`"), "removes the id"),
        ItemFault::UnsentId => words(
            "the `id` is not one that the API takes",
            "Codex leaves it out of the request, since it has no prefix",
            "Nothing needs doing",
        ),
        ItemFault::ArgumentsNotJson => blocked("the call's `arguments` are not JSON", "wraps them in an object"),
    }
}

fn of_call(Unsupported { called, in_script, guess }: &Unsupported) -> Words {
    let called = format!("{}{}", if *in_script { "tools." } else { "" }, short(called));
    let message = match guess.miss {
        NameMistake::Flat => format!("{called} runs a namespace and a name together"),
        NameMistake::Dotted => format!("{called} has its namespace inside its name"),
        NameMistake::Bare => format!("{called} lacks the tool's namespace"),
        NameMistake::Namespace => format!("{called} is a namespace, not a tool"),
        NameMistake::Misspelt => format!("{called} is not a tool's name"),
        NameMistake::Absent | NameMistake::Unknown => format!("Codex did not have {called} when it was called"),
        NameMistake::Gone => format!("{called} is not among today's tools"),
    };
    let spell = |tool: &WireName| {
        if *in_script {
            format!("{tool} (tools.{})", tool.nested())
        } else {
            tool.to_string()
        }
    };
    let meant = guess.tools.iter().map(spell).collect::<Vec<_>>().join(" or ");
    let suggestion = match guess.miss {
        NameMistake::Unknown => {
            "Add your tools as a source, such as --codex, to learn which one the model meant".into()
        }
        NameMistake::Gone => {
            "Check that its server is still configured and starts; `toolscope why` names what hides a tool".into()
        }
        NameMistake::Absent => {
            format!("Check that {meant} is there from the session's start; `toolscope why` names what hides it")
        }
        _ if *in_script => format!("The model probably meant {meant}"),
        _ => format!("The model probably meant {meant}, with namespace and name as separate fields"),
    };
    let effect = if *in_script {
        "the script fails with a TypeError that gives no hint"
    } else {
        "Codex answers such a call with \"unsupported call\", and gives no hint"
    };
    (message, effect, suggestion)
}
