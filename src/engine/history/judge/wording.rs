//! The words of every finding.

use super::calls::{Caller, WrongName};
use super::cause::MarkCause;
use super::marks::{Mark, Marks};
use super::names::NameMistake;
use crate::engine::history::item::fault::{ItemFault, MAX_ID_CHARS, MAX_INPUT_CHARS, MAX_KEY_CHARS};
use crate::engine::history::item::kind::RowKind;
use crate::engine::history::read::log::Log;
use crate::engine::history::read::session::ResumeRefusal;
use crate::engine::history::read::symbol::Symbol;
use crate::engine::text::{self, counted, grouped, some_of};
use crate::engine::wire::WireName;

const MAX_QUOTED_NAME_BYTES: usize = 200;
const MAX_LISTED_TOOLS: usize = 5;

pub struct Wording {
    /// What is wrong.
    pub message: String,
    /// What Codex or the provider does about it.
    pub effect: &'static str,
    /// What the user can do about it.
    pub suggestion: String,
}

impl Wording {
    pub fn of(log: &Log, marks: &Marks, mark: Mark) -> Self {
        let row = mark.row();
        let kind = log.records[row].kind;
        match mark.cause {
            MarkCause::Refusal(refusal) => of_refusal(refusal),
            MarkCause::Fault(fault) => of_fault(fault, kind),
            MarkCause::WrongName(index) => of_wrong_name(&marks.wrong_names[index as usize]),
            MarkCause::Unanswered => of_unanswered_call(kind),
            MarkCause::Duplicate => of_duplicate(kind),
            MarkCause::WithoutCallId => refused_by_strict_providers(format!("this {} has no `call_id`", kind.name())),
            MarkCause::RepeatedNamespace(name) => of_repeated_namespace(log, marks, name),
            MarkCause::LostTools => of_lost_tools(log, marks, row),
            MarkCause::Skipped => Self {
                // The preview of an unreadable row is the reason why it is skipped.
                message: log.previews.get(row).into(),
                effect: "Codex skips the line",
                suggestion: "Restore the line from a backup if the conversation needs it".into(),
            },
            MarkCause::Supersedes => Self {
                message: "this paginated rollout has a second `session_meta`".into(),
                effect: "Codex skips every line of the file above it",
                suggestion: "Remove this line if the conversation needs the lines above it".into(),
            },
            MarkCause::Orphan => Self {
                message: format!("an orphan: no call has the id of this {}", kind.name()),
                effect: "Codex drops it, so the model never reads it",
                suggestion: "Nothing is blocked. Restore the call if the model needs this result".into(),
            },
            MarkCause::TruncatedDiscovery => Self {
                message: "a script printed entries of ALL_TOOLS, and the output lost its middle".into(),
                effect: "the model never sees the tools that were cut",
                suggestion:
                    "Have it print only names or use a narrower filter; `toolscope filter PATTERN` shows what fits"
                        .into(),
            },
            MarkCause::DefersWithoutSearch => Self {
                message: "the request has tools with `defer_loading`, and no `tool_search`".into(),
                effect: "the API refuses the request",
                suggestion: "Send `tool_search` with them, or remove `defer_loading`; \
                    check that no proxy strips the search tool"
                    .into(),
            },
        }
    }
}

/// The wording of a fault that blocks every request. `repair` says what a repair does about it.
fn refused_by_api(message: impl Into<String>, repair: &str) -> Wording {
    Wording {
        message: message.into(),
        effect: "Codex sends it, and the API refuses every request that holds it",
        suggestion: format!("Repair the history, which {repair}"),
    }
}

fn refused_by_strict_providers(message: String) -> Wording {
    Wording {
        message,
        effect: "Codex sends it, and strict providers refuse the request",
        suggestion: "If your provider refuses it, repair the history strictly".into(),
    }
}

fn search_finds_nothing(message: &str, suggestion: &str) -> Wording {
    Wording {
        message: message.into(),
        effect: "the model gets a result without tools, and no error",
        suggestion: suggestion.into(),
    }
}

fn of_refusal(refusal: ResumeRefusal) -> Wording {
    let suggestion = match refusal {
        ResumeRefusal::MissingParent | ResumeRefusal::ShortParent => {
            "Restore that rollout. If you cannot, a repair keeps this file's own turns and what is left of the others"
        }
        ResumeRefusal::CompressedParent => "Unpack that rollout with `zstd -d`, or repair the history",
        _ => "Repair the history",
    };
    Wording {
        message: refusal.to_string(),
        effect: "Codex refuses to resume the file",
        suggestion: suggestion.into(),
    }
}

fn of_fault(fault: ItemFault, kind: RowKind) -> Wording {
    match fault {
        ItemFault::SearchNotAnObject => {
            refused_by_api("the search's `arguments` are not an object", "rewrites them as one")
        }
        ItemFault::SearchWithoutQuery => search_finds_nothing(
            "the search has no usable `query`",
            "Ask the model to search again with a query in words",
        ),
        ItemFault::SearchWithBadLimit => search_finds_nothing(
            "the search's `limit` is not a whole number above zero",
            "Ask the model to search again without a limit",
        ),
        ItemFault::LongKey => refused_by_api(
            too_long("a key in the search's `arguments`", MAX_KEY_CHARS),
            "shortens the key",
        ),
        ItemFault::LongInput => refused_by_api(
            too_long("the call's `arguments` or `input`", MAX_INPUT_CHARS),
            "keeps only its start",
        ),
        ItemFault::LongId => refused_by_api(too_long("the `id`", MAX_ID_CHARS), "removes the id"),
        ItemFault::LongCallId => refused_by_api(
            too_long("the `call_id`", MAX_ID_CHARS),
            "shortens it on the call and its output",
        ),
        ItemFault::InvalidName => refused_by_api(
            "the call's `name` is empty, or has a character outside A-Z, a-z, 0-9, `_` and `-`",
            "puts `_` for such characters, and `unnamed` for an empty name",
        ),
        ItemFault::ForeignId => {
            let prefix = kind.id_prefix().unwrap_or_default();
            refused_by_api(format!("the `id` does not start with `{prefix}`"), "removes the id")
        }
        ItemFault::UnsentId => Wording {
            message: "the `id` is not one that the API takes".into(),
            effect: "Codex leaves it out of the request, since it has no prefix",
            suggestion: "Nothing needs doing".into(),
        },
        ItemFault::ArgumentsNotJson => refused_by_api("the call's `arguments` are not JSON", "wraps them in an object"),
    }
}

fn too_long(field: &str, max_chars: usize) -> String {
    format!("{field} is over {} characters", grouped(max_chars))
}

fn of_unanswered_call(kind: RowKind) -> Wording {
    let effect = if kind == RowKind::SearchCall {
        "Codex inserts a result without tools"
    } else {
        "Codex inserts the output \"aborted\""
    };
    Wording {
        message: format!("no output has the id of this {}", kind.name()),
        effect,
        suggestion: "Nothing is blocked. Ask the model to call again if it needs the result".into(),
    }
}

fn of_duplicate(kind: RowKind) -> Wording {
    let noun = if kind.is_output() { "output" } else { "call" };
    Wording {
        message: format!("an earlier {noun} has the same id"),
        effect: "Codex sends both, and pairs every call with every output that has this id",
        suggestion: "Give each call an id of its own, or remove the repeated line".into(),
    }
}

fn of_repeated_namespace(log: &Log, marks: &Marks, name: Symbol) -> Wording {
    let place = match log.line_of(marks.first_declarations[&name]) {
        Some(line) => format!("on line {line}"),
        None => "earlier".into(),
    };
    let name = text::head(log.name(name), MAX_QUOTED_NAME_BYTES);
    refused_by_strict_providers(format!("the namespace {name} is already declared {place}"))
}

fn of_lost_tools(log: &Log, marks: &Marks, compaction: usize) -> Wording {
    let tools = &marks.lost_tools[&compaction];
    let names: Vec<_> = tools.iter().map(|&tool| log.wire_name(tool).to_string()).collect();
    Wording {
        message: format!("the compaction drops {}", counted(names.len(), "loaded tool")),
        effect: "the model no longer has their definitions, though Codex would still run them",
        suggestion: format!(
            "Ask the model to search again for {}",
            some_of(&names, MAX_LISTED_TOOLS)
        ),
    }
}

fn of_wrong_name(wrong: &WrongName) -> Wording {
    let name = text::head(&wrong.called, MAX_QUOTED_NAME_BYTES);
    let called = match wrong.caller {
        Caller::Model => name.to_owned(),
        Caller::Script => format!("tools.{name}"),
    };
    let message = match wrong.guess.mistake {
        NameMistake::Flat => format!("{called} runs a namespace and a name together"),
        NameMistake::Dotted => format!("{called} has its namespace inside its name"),
        NameMistake::Bare => format!("{called} lacks the tool's namespace"),
        NameMistake::Namespace => format!("{called} is a namespace, not a tool"),
        NameMistake::Misspelt => format!("{called} is not a tool's name"),
        NameMistake::Absent | NameMistake::Unknown => format!("Codex did not have {called} when it was called"),
        NameMistake::Gone => format!("{called} is not among today's tools"),
    };
    let effect = match wrong.caller {
        Caller::Model => "Codex answers such a call with \"unsupported call\", and gives no hint",
        Caller::Script => "the script fails with a TypeError that gives no hint",
    };
    Wording {
        message,
        effect,
        suggestion: suggest_right_name(wrong),
    }
}

fn suggest_right_name(wrong: &WrongName) -> String {
    let spellings: Vec<_> = wrong
        .guess
        .tools
        .iter()
        .map(|tool| spell_for(wrong.caller, tool))
        .collect();
    let meant = spellings.join(" or ");
    match wrong.guess.mistake {
        NameMistake::Unknown => {
            "Add your tools as a source, such as --codex, to learn which one the model meant".into()
        }
        NameMistake::Gone => {
            "Check that its server is still configured and starts; `toolscope why` names what hides a tool".into()
        }
        NameMistake::Absent => {
            format!("Check that {meant} is there from the session's start; `toolscope why` names what hides it")
        }
        _ if wrong.caller == Caller::Script => format!("The model probably meant {meant}"),
        _ => format!("The model probably meant {meant}, with namespace and name as separate fields"),
    }
}

fn spell_for(caller: Caller, tool: &WireName) -> String {
    match caller {
        Caller::Model => tool.to_string(),
        Caller::Script => format!("{tool} (tools.{})", tool.nested()),
    }
}
