//! The actions that keys can be bound to, and the places in which keys are active.

/// Where a key is active.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Always,
    /// In any list or page, unless text is being typed.
    Moving,
    Panes,
    Registry,
    History,
    /// In the search box, the find box, a menu or a prompt.
    Typing,
    Editor,
}

impl Scope {
    /// Whether the keys of both scopes can be active at the same time.
    pub fn overlaps(self, other: Self) -> bool {
        const ACTIVE_TOGETHER: [&[Scope]; 4] = [
            &[Scope::Always, Scope::Moving, Scope::Panes, Scope::Registry],
            &[Scope::Always, Scope::Moving, Scope::Panes, Scope::History],
            &[Scope::Always, Scope::Typing],
            &[Scope::Always, Scope::Editor],
        ];
        ACTIVE_TOGETHER
            .iter()
            .any(|active| active.contains(&self) && active.contains(&other))
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Always => "Anywhere",
            Self::Moving => "Moving",
            Self::Panes => "In any pane",
            Self::Registry => "In Registry",
            Self::History => "In History",
            Self::Typing => "While typing",
            Self::Editor => "In the editor",
        }
    }
}

/// Something that a key does. Settings files name these in snake case, so the names never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Back,
    Interrupt,
    Suspend,
    Save,

    Up,
    Down,
    PageUp,
    PageDown,
    Top,
    Bottom,
    Left,
    Right,
    Open,
    Copy,
    Quit,

    Search,
    Why,
    Fixes,
    SwitchWay,
    WhatIf,
    Reset,
    Check,
    FirstFinding,
    SecondFinding,
    ThirdFinding,
    FourthFinding,
    Palette,
    Help,
    NextPane,
    PreviousPane,
    ShowRegistry,
    ShowSearch,
    ShowInspector,
    ShowModelSees,
    ShowHistory,
    Zoom,
    NextTab,
    PreviousTab,
    View,
    Filter,
    MoreHits,
    FewerHits,
    Edit,
    EditOutside,
    Undo,
    Diff,
    Pin,
    Pins,
    Suggest,
    Call,
    CancelSearch,
    Rollouts,
    CloseRollout,
    Servers,
    StartServer,
    AskCodex,
    Restart,
    Reload,
    Layers,
    Notices,
    Cost,
    ExportReport,
    Matrix,
    Remedies,
    Verify,
    Theme,

    FoldAll,
    UnfoldAll,

    NextFinding,
    PreviousFinding,
    Remove,
    ClearPlay,
    Repair,

    Accept,
    NextItem,
    PreviousItem,
    OlderQuery,
    NewerQuery,
    ViewResults,

    NextField,
    PreviousField,
    EditQuery,
    PinEdited,
    UndoEdit,
    SuggestWords,
    OpenOutside,
}

impl Action {
    /// The name in a settings file.
    pub fn name(self) -> String {
        let name = serde_json::json!(self);
        name.as_str().expect("an action is serialized as a string").to_owned()
    }
}
