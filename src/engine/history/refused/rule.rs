//! The columns of the table.

use serde_json::Value;

use crate::engine::history::item::kind::RowKind;

pub struct ProviderRule {
    /// The name by which `--error` and the JSON know the rule.
    pub name: &'static str,
    /// The `kind` of its findings, which several rules may share.
    pub kind: &'static str,
    /// What the provider wants, of which item or tool.
    pub wants: &'static str,
    pub refuser: Refuser,
    /// The `code` in the provider's error, if it is known to have one.
    pub code: Option<&'static str>,
    /// An error that names a field, as in `input[3].name`, is about this rule only if it is one of these.
    pub fields: &'static [&'static str],
    /// Words of the provider's error, in lower case. Any one of them, or the code, points to the rule.
    pub phrases: &'static [&'static str],
    /// Public reports of the refusal.
    pub reports: &'static [&'static str],
    pub remedy: Remedy,
    /// This is `None` for a rule that takes several items to break. Those are found in `judge`.
    pub(crate) test: Option<ItemTest>,
}

/// Who refuses, as far as the evidence goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refuser {
    /// It is a limit of the Responses API itself.
    Api,
    /// The API would, but Codex does this about it first. So it blocks only a request that was captured with it.
    ApiUnlessCodex(&'static str),
    /// OpenAI does, and other providers may.
    OpenAi,
    /// OpenAI does, and it is usual with other providers.
    OnlyOpenAi,
    /// These providers do. It is no fault with the others.
    Some(&'static str),
    /// These providers do, and Codex sends the same to OpenAI every day.
    NotOpenAi(&'static str),
    /// Every provider does but the one that wrote the item.
    AnotherProvider,
    /// Sound sessions have it too, so only the provider's error shows that it is a fault.
    ShownByError,
    /// No provider does, but some releases of Codex trip over it.
    Codex,
}

/// What to do about a breach. The text of a repair completes the sentence "A repair …".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    Repair(&'static str),
    StrictRepair(&'static str),
    /// The repair drops content.
    LossyRepair(&'static str),
    /// No repair helps, and this is what the user can do.
    Manual(&'static str),
}

/// Says what is wrong with an item, if anything is.
pub type Find = fn(RowKind, &Value) -> Option<String>;
/// Changes an item until its [`Find`] passes it, and says what it did.
pub type Mend = fn(RowKind, &mut Value) -> String;

/// How a rule is held against one item, whatever surrounds it.
#[derive(Clone, Copy)]
pub struct ItemTest {
    pub applies_to: fn(RowKind) -> bool,
    pub find: Find,
    /// This is `None` if the repair changes other items too. Those are planned in `repair`.
    pub mend: Option<Mend>,
}

impl ProviderRule {
    /// What is wrong with an item by this rule, if anything is.
    pub(crate) fn find(&self, kind: RowKind, item: &Value) -> Option<String> {
        let test = self.test?;
        if !(test.applies_to)(kind) {
            return None;
        }
        (test.find)(kind, item)
    }
}

impl Refuser {
    /// Who refuses, in a few words.
    pub fn name(self) -> &'static str {
        match self {
            Self::Api => "the API",
            Self::ApiUnlessCodex(_) => "the API, in a captured request",
            Self::OpenAi => "OpenAI, and perhaps others",
            Self::OnlyOpenAi => "OpenAI",
            Self::Some(providers) | Self::NotOpenAi(providers) => providers,
            Self::AnotherProvider => "a provider that did not write it",
            Self::ShownByError => "a provider whose error says so",
            Self::Codex => "no provider, but Codex 0.147 to 0.153 shows the thread only that far",
        }
    }
}

impl Remedy {
    /// The remedy as a sentence.
    pub fn advice(self) -> String {
        match self {
            Self::Repair(change) => format!("A repair {change}"),
            Self::StrictRepair(change) => format!("A repair with --strict {change}"),
            Self::LossyRepair(change) => format!("A repair with --lossy {change}"),
            Self::Manual(advice) => advice.to_owned(),
        }
    }
}
