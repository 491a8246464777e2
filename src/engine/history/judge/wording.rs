//! The words of every finding.

use indexmap::IndexSet;

use super::breach_wording;
use super::calls::{Caller, WrongName};
use super::cause::MarkCause;
use super::marks::{Mark, Marks};
use super::names::{MAX_NAMESPACE_TOOLS, NameMistake};
use crate::engine::history::item::arguments::SearchFault;
use crate::engine::history::item::kind::RowKind;
use crate::engine::history::read::log::Log;
use crate::engine::history::read::session::{HistoryFormat, ResumeRefusal};
use crate::engine::text::{self, counted, some_of};
use crate::engine::wire::WireName;

const MAX_QUOTED_NAME_BYTES: usize = 200;
const MAX_LISTED_TOOLS: usize = 5;

pub struct Wording {
    /// What is wrong.
    pub message: String,
    /// What Codex or the provider does about it.
    pub effect: String,
    /// What the user can do about it.
    pub suggestion: String,
}

impl Wording {
    fn new(message: impl Into<String>, effect: &str, suggestion: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            effect: effect.into(),
            suggestion: suggestion.into(),
        }
    }

    pub fn of(log: &Log, marks: &Marks, mark: Mark) -> Self {
        let row = mark.row();
        let kind = log.records[row].kind;
        match mark.cause {
            MarkCause::Breach(breach) => Self {
                message: breach_wording::message(log, marks, row, breach),
                effect: breach_wording::effect(log, marks, breach),
                suggestion: breach_wording::suggestion(log, breach),
            },
            MarkCause::Refusal(refusal) => of_refusal(refusal),
            MarkCause::OtherProvider => of_other_provider(log, marks),
            MarkCause::BadSearch(fault) => of_bad_search(log, marks, fault),
            MarkCause::WrongName(index) => of_wrong_name(log, marks, &marks.wrong_names[index as usize]),
            MarkCause::Unanswered => of_unanswered_call(kind),
            MarkCause::Duplicate => of_duplicate(log, kind),
            MarkCause::LostTools => of_lost_tools(log, marks, row),
            // The preview of an unreadable row is the reason why it is skipped.
            MarkCause::Skipped if log.format == HistoryFormat::Request => Self::new(
                log.previews.get(row),
                "the provider gets something that is no item",
                "Look at the client or proxy that wrote the request",
            ),
            MarkCause::Skipped => Self::new(
                log.previews.get(row),
                "Codex skips the line",
                "Restore the line from a backup if the conversation needs it",
            ),
            MarkCause::Supersedes => Self::new(
                "this paginated rollout has a second `session_meta`",
                "Codex skips every line of the file above it",
                "Remove this line if the conversation needs the lines above it",
            ),
            MarkCause::Orphan => Self::new(
                format!("an orphan: no call has the id of this {}", kind.name()),
                "Codex drops it, so the model never reads it",
                "Nothing is blocked. Restore the call if the model needs this result",
            ),
            MarkCause::TruncatedDiscovery => Self::new(
                "a script printed entries of ALL_TOOLS, and the output lost its middle",
                "the model never sees the tools that were cut",
                "Have it print only names or use a narrower filter; `toolscope filter PATTERN` shows what fits",
            ),
        }
    }
}

fn of_refusal(refusal: ResumeRefusal) -> Wording {
    let suggestion = match refusal {
        ResumeRefusal::MissingParent | ResumeRefusal::ShortParent => {
            "Restore that rollout. If you cannot, a repair keeps this file's own turns and what is left of the others"
        }
        ResumeRefusal::CompressedParent => "Unpack that rollout with `zstd -d`, or repair the history",
        ResumeRefusal::ByteOrderMark | ResumeRefusal::Utf16 | ResumeRefusal::InvalidUtf8 => {
            "A repair writes the file as plain UTF-8"
        }
        ResumeRefusal::NoOrdinal => "A repair adds the ordinal",
        ResumeRefusal::NoHeader
        | ResumeRefusal::IncompleteHeader
        | ResumeRefusal::UnreadableField(_)
        | ResumeRefusal::UnknownMode => "A repair writes a header that Codex reads, and keeps every turn",
    };
    Wording::new(refusal.to_string(), "Codex refuses to resume the file", suggestion)
}

fn of_other_provider(log: &Log, marks: &Marks) -> Wording {
    let own = log.session.provider.as_deref().unwrap_or_default();
    let chosen = marks.destination.provider(log).unwrap_or_default();
    let configured = marks.destination.configured.as_ref();
    let is_defined = configured.is_some_and(|configured| configured.defined.iter().any(|id| id == own));

    let own_in_toml = toml_edit::Key::new(own);
    let setting = format!("model_provider={own}");
    let thread = log.session.id.as_deref().unwrap_or("THREAD_ID");
    let command = shlex::try_join(["codex", "-c", &setting, "resume", thread]).unwrap_or_default();
    if is_defined {
        let effect =
            "Codex refuses to resume it under another provider. An app that asks for none gets the thread's own";
        let message = format!("the thread belongs to the provider {own}, and the config chooses {chosen}");
        return Wording::new(
            message,
            effect,
            format!("Resume it under its own provider: `{command}`"),
        );
    }
    Wording::new(
        format!("the thread belongs to the provider {own}, which the config does not define"),
        "Codex refuses to resume the thread",
        format!("Define [model_providers.{own_in_toml}] in the config again, and resume with `{command}`"),
    )
}

/// How to name the provider in advice, or `None` if it is OpenAI, which is not known to change tools or calls.
fn suspect_provider(log: &Log, marks: &Marks) -> Option<String> {
    if marks.destination.is_openai(log) == Some(true) {
        return None;
    }
    Some(match marks.destination.provider(log) {
        Some(id) => format!("the provider {id}"),
        None => "a gateway or provider".into(),
    })
}

fn of_bad_search(log: &Log, marks: &Marks, fault: SearchFault) -> Wording {
    const EFFECT: &str = "the model gets a result without tools, and no error";
    const SETTING: &str = "`omit_tools_from = [\"deferred\"]` under [mcp_servers.NAME] lists a server's tools up front, \
        so that they need no search";
    if fault == SearchFault::BadLimit {
        let message = "the search's `limit` is not a whole number above zero";
        return Wording::new(message, EFFECT, "Ask the model to search again without a limit");
    }
    let suggestion = match suspect_provider(log, marks) {
        Some(provider) => format!(
            "If every search arrives so, {provider} probably loses the arguments, and asking again does not help. {SETTING}"
        ),
        None => format!("Ask the model to search again with a query in words. If it keeps failing, {SETTING}"),
    };
    Wording::new("the search has no usable `query`", EFFECT, suggestion)
}

fn of_unanswered_call(kind: RowKind) -> Wording {
    let effect = if kind == RowKind::SearchCall {
        "Codex inserts a result without tools"
    } else {
        "Codex inserts the output \"aborted\""
    };
    Wording::new(
        format!("no output has the id of this {}", kind.name()),
        effect,
        "Nothing is blocked. Ask the model to call again if it needs the result",
    )
}

fn of_duplicate(log: &Log, kind: RowKind) -> Wording {
    let noun = if kind.is_output() { "output" } else { "call" };
    let effect = if log.format == HistoryFormat::Request {
        "the provider gets both, and cannot tell which output answers which call"
    } else {
        "Codex sends both, and pairs every call with every output that has this id"
    };
    Wording::new(
        format!("an earlier {noun} has the same id"),
        effect,
        "Give each call an id of its own, or remove the repeated line",
    )
}

fn of_lost_tools(log: &Log, marks: &Marks, compaction: usize) -> Wording {
    let tools: Vec<_> = marks.lost_tools[&compaction]
        .iter()
        .map(|&tool| log.wire_name(tool))
        .collect();
    let names: Vec<_> = tools.iter().map(WireName::to_string).collect();
    let mut suggestion = format!(
        "Ask the model to search again for {}",
        some_of(&names, MAX_LISTED_TOOLS)
    );

    let in_namespaces = tools.iter().filter(|tool| !tool.is_plain());
    let namespaces: IndexSet<&str> = in_namespaces.map(|tool| &*tool.namespace).collect();
    if !namespaces.is_empty() {
        let list = toml::Value::from(Vec::from_iter(namespaces));
        suggestion += &format!(
            ". That lasts until the next compaction. `features.code_mode.direct_only_tool_namespaces = {list}` lists \
             them in every request"
        );
    }
    Wording::new(
        format!("the compaction drops {}", counted(names.len(), "loaded tool")),
        "the model no longer has their definitions, though Codex would still run them",
        suggestion,
    )
}

fn of_wrong_name(log: &Log, marks: &Marks, wrong: &WrongName) -> Wording {
    let name = text::head(&wrong.called, MAX_QUOTED_NAME_BYTES);
    let called = match wrong.caller {
        Caller::Model => name.to_owned(),
        Caller::Script => format!("tools.{name}"),
    };
    let mistake = wrong.guess.mistake;
    let message = match mistake {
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

    let mut suggestion = suggest_right_name(wrong);
    let has_lost_its_namespace = matches!(
        mistake,
        NameMistake::Flat | NameMistake::Dotted | NameMistake::Bare | NameMistake::Namespace
    );
    if has_lost_its_namespace
        && wrong.caller == Caller::Model
        && let Some(provider) = suspect_provider(log, marks)
    {
        suggestion += &format!(
            ". If that keeps happening, {provider} probably flattens or drops namespaces, and asking again does not \
             help. `features.code_mode_only = true` sends the tools inside one `custom` tool instead, which local \
             servers often skip too; `toolscope check --codex` says what fits your setup"
        );
    }
    Wording::new(message, effect, suggestion)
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
        NameMistake::Namespace => {
            let verb = if spellings.len() < MAX_NAMESPACE_TOOLS {
                "are"
            } else {
                "include"
            };
            format!(
                "A call needs both a namespace and a name, in two fields. The tools here {verb} {}",
                spellings.join(", ")
            )
        }
        _ => match &wrong.guess.tools[..] {
            [tool] if !tool.is_plain() => format!(
                "The model probably meant {meant}, in two fields: the namespace `{}` and the name `{}`",
                tool.namespace, tool.name
            ),
            _ => format!("The model probably meant {meant}, with namespace and name as separate fields"),
        },
    }
}

fn spell_for(caller: Caller, tool: &WireName) -> String {
    match caller {
        Caller::Model => tool.to_string(),
        Caller::Script => format!("{tool} (tools.{})", tool.nested()),
    }
}
