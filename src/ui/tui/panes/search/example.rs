//! The query that the empty search box suggests.

use crate::engine::plan::Plan;
use crate::engine::registry::Tool;
use crate::engine::release::Reach;
use crate::ui::report::{Line, Page, Role};
use crate::ui::tui::keys::Action;
use crate::ui::tui::world::World;

/// Any of the first tools makes as good an example as the others.
const MAX_CANDIDATES: usize = 2000;
/// A name that starts with one of these reads as a request.
const VERBS: [&str; 6] = ["create", "search", "send", "find", "list", "get"];
const MAX_WORDS: usize = 3;

/// The words in the name of a tool that the model has to look for, such as `create issue`.
pub fn example_query(plan: &Plan) -> Option<String> {
    let candidates = plan.tools.iter().filter(|tool| has_to_be_found(tool));
    let names = candidates.take(MAX_CANDIDATES).map(name_words);
    let best = names.filter(|words| !words.is_empty()).min_by_key(|words| {
        let is_phrase = (2..=MAX_WORDS).contains(&words.len());
        let verb = VERBS.iter().position(|verb| *verb == words[0]);
        (!is_phrase, verb.unwrap_or(VERBS.len()), words.len())
    })?;
    Some(best.join(" "))
}

/// Says how to try the example, if there is one.
pub fn invitation(world: &World) -> Page {
    let mut page = Page::new();
    if let Some(example) = example_query(&world.plan) {
        let keys = &world.preferences.keys;
        let search = keys.key(Action::Search);
        let take = keys.keys(Action::NextItem).last().unwrap_or("(no key)");
        let line = Line::from(format!("To try \"{example}\", press ")).with(Role::Accent, search);
        page.line(line.text(" and then ").with(Role::Accent, take).text("."));
    }
    page
}

fn has_to_be_found(tool: &Tool) -> bool {
    !tool.is_builtin() && matches!(tool.reach(), Reach::Searchable | Reach::Scriptable)
}

fn name_words(tool: &Tool) -> Vec<String> {
    let words = tool.own_name().split(|c: char| !c.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}
