//! Which headings of the Registry pane are open.

use std::collections::HashMap;

use super::group::GroupKind;
use super::tree::{HeadingKey, RegistryTree, SourceNode};

/// With more tools than this besides Codex's own, sources start closed.
const MAX_OPEN_TOOLS: usize = 50;
/// A source's removed tools start open if there are no more than this.
const MAX_OPEN_REMOVED_TOOLS: usize = 3;

#[derive(Default)]
pub struct Folds {
    /// The headings that the user has opened (true) or closed (false) in the whole tree.
    choices: HashMap<HeadingKey, bool>,
    /// The same for the tree that a find has narrowed. It is `None` while there is no find.
    find_choices: Option<HashMap<HeadingKey, bool>>,
    /// A source that is open only to show a tool that was selected in another pane.
    revealed: Option<HeadingKey>,
}

impl Folds {
    /// From now on every heading starts open, and the user's choices are kept apart from those for the whole tree.
    pub fn start_find(&mut self) {
        self.find_choices.get_or_insert_default();
    }

    pub fn end_find(&mut self) {
        self.find_choices = None;
    }

    /// `source` is the source that `key` names, if it names one.
    pub fn is_open(&self, key: &HeadingKey, source: Option<&SourceNode>, tree: &RegistryTree) -> bool {
        if let Some(revealed) = &self.revealed
            && (key == revealed || *key == HeadingKey::of_group(revealed.group))
        {
            return true;
        }
        if let Some(find_choices) = &self.find_choices {
            return find_choices.get(key).copied().unwrap_or(true);
        }
        match self.choices.get(key) {
            Some(&is_open) => is_open,
            None => starts_open(key, source, tree),
        }
    }

    /// Records the user's choice for one heading. A revealed source stays open, so that no other row moves.
    pub fn set(&mut self, key: HeadingKey, is_open: bool) {
        let revealed = self.revealed.take();
        let choices = self.current_choices();
        if let Some(revealed) = revealed {
            choices.insert(HeadingKey::of_group(revealed.group), true);
            choices.insert(revealed, true);
        }
        choices.insert(key, is_open);
    }

    /// Opens every group, and opens or closes every source.
    pub fn set_all_sources(&mut self, tree: &RegistryTree, is_open: bool) {
        self.revealed = None;
        let choices = self.current_choices();
        choices.clear();
        for (&group, sources) in &tree.groups {
            // Codex's own tools have no heading of a source, so it is their group that folds.
            if group.is_builtin {
                choices.insert(HeadingKey::of_group(group), is_open);
                continue;
            }
            choices.insert(HeadingKey::of_group(group), true);
            for source in sources {
                choices.insert(HeadingKey::of_source(group, source.name.clone()), is_open);
            }
        }
    }

    /// Opens a source and its group until another source is revealed. Returns false if both are open already.
    pub fn reveal(&mut self, key: HeadingKey, tree: &RegistryTree) -> bool {
        let is_group_open = self.is_open(&HeadingKey::of_group(key.group), None, tree);
        if is_group_open && self.is_open(&key, tree.source(&key), tree) {
            return false;
        }
        self.revealed = Some(key);
        true
    }

    fn current_choices(&mut self) -> &mut HashMap<HeadingKey, bool> {
        self.find_choices.as_mut().unwrap_or(&mut self.choices)
    }
}

fn starts_open(key: &HeadingKey, source: Option<&SourceNode>, tree: &RegistryTree) -> bool {
    if key.group.is_builtin {
        return tree.user_tools == 0 && !tree.has_project && key.group.kind != GroupKind::Absent;
    }
    let Some(source) = source else {
        return true;
    };
    if tree.has_project {
        return !source.is_rival;
    }
    let has_few_removed_tools = key.group.kind == GroupKind::Removed && source.tools.len() <= MAX_OPEN_REMOVED_TOOLS;
    has_few_removed_tools || tree.user_tools <= MAX_OPEN_TOOLS
}
