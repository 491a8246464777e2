//! The one table of actions and keys. Dispatch, the key bar, help, the palette and the key reference all read it.

use Action::*;
use Scope::{Always, Editor, History as InHistory, Moving, Panes, Registry as InRegistry, Typing};

/// Where a binding holds. Which scopes are open together is in [`Scope::TOGETHER`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Always,
    /// In any list or page, unless text is being typed.
    Moving,
    Panes,
    Registry,
    History,
    /// In the search box, the filter, a menu or a prompt.
    Typing,
    Editor,
}

impl Scope {
    pub const TOGETHER: [&[Self]; 4] = [
        &[Always, Moving, Panes, InRegistry],
        &[Always, Moving, Panes, InHistory],
        &[Always, Typing],
        &[Always, Editor],
    ];

    pub fn title(self) -> &'static str {
        match self {
            Always => "Anywhere",
            Moving => "Moving",
            Panes => "In any pane",
            InRegistry => "In Registry",
            InHistory => "In History",
            Typing => "While typing",
            Editor => "In the editor",
        }
    }
}

/// In a config file, each has its name in snake case.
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
    Restart,
    Reload,
    Layers,
    Notices,
    Cost,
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

    NextField,
    PreviousField,
    EditQuery,
    PinEdited,
    UndoEdit,
    SuggestWords,
    OpenOutside,
}

pub struct Binding {
    pub action: Action,
    pub scope: Scope,
    pub keys: &'static [&'static str],
    /// For the key bar.
    pub hint: &'static str,
    pub help: &'static str,
}

const fn bind(scope: Scope, action: Action, keys: &'static [&str], hint: &'static str, help: &'static str) -> Binding {
    Binding { action, scope, keys, hint, help }
}

pub const BINDINGS: &[Binding] = &[
    bind(
        Panes,
        Search,
        &["/"],
        "search",
        "Type a query, or a pattern in code mode",
    ),
    bind(Panes, Why, &["w"], "why", "Show why the selected tool is where it is"),
    bind(
        Panes,
        Fixes,
        &["F"],
        "fix",
        "Preview, copy or write a fix for the selected tool",
    ),
    bind(
        Panes,
        SwitchWay,
        &["m"],
        "model",
        "Switch between a model with tool_search and the default one",
    ),
    bind(
        Panes,
        WhatIf,
        &["i"],
        "what-if",
        "Try another model, provider, release, feature or exposure",
    ),
    bind(Panes, Reset, &["0"], "reset", "Leave the what-if"),
    bind(Panes, Check, &["!"], "check", "List what the whole setup loses"),
    bind(Panes, Palette, &[":", "ctrl-k"], "commands", "Find a command by name"),
    bind(Panes, Help, &["?", "f1"], "help", "Show the keys and marks"),
    bind(Panes, NextPane, &["tab"], "pane", "Go to the next pane"),
    bind(Panes, PreviousPane, &["backtab"], "pane", "Go to the previous pane"),
    bind(Panes, ShowRegistry, &["1"], "Registry", "Go to Registry"),
    bind(Panes, ShowSearch, &["2"], "Search", "Go to Search"),
    bind(Panes, ShowInspector, &["3"], "inspector", "Go to the inspector"),
    bind(Panes, ShowModelSees, &["4"], "Model sees", "Go to Model sees"),
    bind(Panes, ShowHistory, &["5"], "History", "Go to History"),
    bind(
        Panes,
        Zoom,
        &["z"],
        "zoom",
        "Give the pane the whole screen, or take it back",
    ),
    bind(Panes, NextTab, &["]"], "tab", "Show the inspector's next tab"),
    bind(Panes, PreviousTab, &["["], "tab", "Show the inspector's previous tab"),
    bind(
        Panes,
        View,
        &["v"],
        "view",
        "Switch a pane's view: summary or wire, as written or as sent",
    ),
    bind(Panes, Filter, &["f"], "filter", "Filter Registry by name"),
    bind(Panes, MoreHits, &["+", "="], "limit", "Raise the search's limit"),
    bind(Panes, FewerHits, &["-"], "limit", "Lower the search's limit"),
    bind(
        Panes,
        Edit,
        &["e"],
        "edit",
        "Edit the selected tool, and watch the ranking move",
    ),
    bind(
        Panes,
        EditOutside,
        &["E"],
        "$EDITOR",
        "Edit the selected tool in $EDITOR",
    ),
    bind(Panes, Undo, &["u"], "undo", "Undo the last edit"),
    bind(Panes, Diff, &["d"], "diff", "Show the edits against their source"),
    bind(
        Panes,
        Pin,
        &["p"],
        "pin",
        "Pin the query with the selected tool as expected, or unpin it",
    ),
    bind(Panes, Pins, &["P"], "pins", "List the pinned queries with their ranks"),
    bind(
        Panes,
        Suggest,
        &["a"],
        "add words",
        "Suggest words to add to the selected tool",
    ),
    bind(
        Panes,
        Call,
        &["c"],
        "call",
        "Play a call to the selected tool in History",
    ),
    bind(
        Panes,
        CancelSearch,
        &["C"],
        "cancel search",
        "Play the query as a cancelled search in History",
    ),
    bind(Panes, Rollouts, &["o"], "open", "Open a rollout of the Codex home"),
    bind(
        Panes,
        CloseRollout,
        &["O"],
        "close",
        "Close that rollout, and go back to the setup's own model",
    ),
    bind(
        Panes,
        Servers,
        &["s"],
        "servers",
        "Show each server's state, start time and stderr",
    ),
    bind(
        Panes,
        StartServer,
        &["S"],
        "start",
        "Start servers that wait for a yes, or the selected disabled one",
    ),
    bind(
        Panes,
        Restart,
        &["R"],
        "restart",
        "Restart the selected live server, or all",
    ),
    bind(Panes, Reload, &["r", "f5"], "reload", "Read all sources again"),
    bind(
        Panes,
        Layers,
        &["L"],
        "layers",
        "Show the config layers, read and skipped",
    ),
    bind(
        Panes,
        Notices,
        &["I"],
        "notices",
        "Show every notice: faults, losses and assumptions",
    ),
    bind(
        Panes,
        Cost,
        &["$"],
        "cost",
        "Show each server's token cost, up front and deferred",
    ),
    bind(
        Panes,
        Matrix,
        &["M"],
        "matrix",
        "Show each server's reach across the models",
    ),
    bind(
        Panes,
        Remedies,
        &["b"],
        "remedies",
        "Compare remedies that bring tools up front, with their cost",
    ),
    bind(
        Panes,
        Verify,
        &["V"],
        "verify",
        "Verify the prediction against the installed Codex",
    ),
    bind(Panes, Theme, &["t"], "theme", "Switch to the next theme"),
    bind(InRegistry, FoldAll, &["<"], "fold all", "Fold every source"),
    bind(InRegistry, UnfoldAll, &[">"], "unfold all", "Unfold everything"),
    bind(InHistory, NextFinding, &["n"], "finding", "Go to the next finding"),
    bind(
        InHistory,
        PreviousFinding,
        &["N"],
        "finding",
        "Go to the previous finding",
    ),
    bind(
        InHistory,
        Remove,
        &["x", "delete"],
        "remove",
        "Remove the item, or put it back. The file stays as it is",
    ),
    bind(
        InHistory,
        ClearPlay,
        &["X"],
        "clear",
        "Take back everything that was played or removed",
    ),
    bind(
        InHistory,
        Repair,
        &["W"],
        "repair",
        "Write a repaired copy of the history",
    ),
    bind(Moving, Up, &["k", "up"], "up", "Up"),
    bind(Moving, Down, &["j", "down"], "down", "Down"),
    bind(Moving, PageUp, &["pageup", "ctrl-u", "ctrl-b"], "page up", "Up a page"),
    bind(
        Moving,
        PageDown,
        &["pagedown", "ctrl-d", "ctrl-f"],
        "page down",
        "Down a page",
    ),
    bind(Moving, Top, &["g", "home"], "top", "To the top"),
    bind(Moving, Bottom, &["G", "end"], "bottom", "To the bottom"),
    bind(
        Moving,
        Left,
        &["h", "left"],
        "fold",
        "Fold, or show the inspector's previous tab",
    ),
    bind(
        Moving,
        Right,
        &["l", "right"],
        "unfold",
        "Unfold, or show the inspector's next tab",
    ),
    bind(
        Moving,
        Open,
        &["enter", "space"],
        "open",
        "Fold or unfold a group, or inspect what is under the cursor",
    ),
    bind(
        Moving,
        Copy,
        &["y"],
        "copy",
        "Copy the tool's id, or the page. Works over SSH",
    ),
    bind(Moving, Quit, &["q"], "quit", "Quit, or close the view on top"),
    bind(
        Typing,
        Accept,
        &["enter"],
        "accept",
        "Accept. In the search box, play the search in History",
    ),
    bind(Typing, NextItem, &["down", "tab"], "next", "Select the next result"),
    bind(
        Typing,
        PreviousItem,
        &["up", "backtab"],
        "previous",
        "Select the previous result",
    ),
    bind(Typing, OlderQuery, &["ctrl-p"], "older query", "Recall an older query"),
    bind(Typing, NewerQuery, &["ctrl-n"], "newer query", "Recall a newer query"),
    bind(Editor, NextField, &["tab"], "field", "Edit the next field"),
    bind(Editor, PreviousField, &["backtab"], "field", "Edit the previous field"),
    bind(Editor, EditQuery, &["ctrl-f"], "query", "Change the query"),
    bind(
        Editor,
        PinEdited,
        &["ctrl-p"],
        "pin",
        "Pin the query with this tool as expected, or unpin it",
    ),
    bind(Editor, UndoEdit, &["ctrl-u"], "undo", "Undo the last edit"),
    bind(Editor, SuggestWords, &["ctrl-g"], "add words", "Suggest words to add"),
    bind(Editor, OpenOutside, &["ctrl-o"], "$EDITOR", "Go on in $EDITOR"),
    bind(
        Always,
        Back,
        &["esc"],
        "back",
        "Leave a box, a view, the editor, the zoom or the filter",
    ),
    bind(
        Always,
        Save,
        &["ctrl-s"],
        "save",
        "Save edits into their source, and pins into a query file",
    ),
    bind(Always, Suspend, &["ctrl-z"], "suspend", "Suspend to the shell"),
    bind(Always, Interrupt, &["ctrl-c"], "quit", "Quit from anywhere"),
];

impl Action {
    pub fn name(self) -> String {
        serde_json::json!(self)
            .as_str()
            .expect("an action is a word")
            .to_owned()
    }

    pub fn binding(self) -> &'static Binding {
        BINDINGS
            .iter()
            .find(|binding| binding.action == self)
            .expect("every action is in the table")
    }
}
