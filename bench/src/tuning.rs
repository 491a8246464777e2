//! The engine's share of a keystroke in the editor, at 100,000 tools: the edit, a new ranking, the score's explanation,
//! and the ranks of the pinned queries.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use toolscope::internals::advice::queries::Query;
use toolscope::internals::advice::tuning::{Draft, Edits, Field};
use toolscope::internals::registry::Tool;

use crate::corpus::{self, Corpus};
use crate::measure::{Samples, Table, Targets, duration};

const TOOLS: usize = 100_000;
const EDITED: usize = 25;
const PINS: usize = 8;
const TYPED: &str = " search the weather data by city";
/// Half of a frame, which leaves the other half for drawing.
const MOST: Duration = Duration::from_millis(8);

pub fn run(corpus: &Corpus, targets: &mut Targets) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    corpus.write_folder(TOOLS, scratch.path())?;
    let plan = Arc::new(corpus::open(scratch.path(), &[])?);
    let searchable: Vec<_> = plan.tools.iter().filter(|it| it.placement.indexed && !it.is_builtin()).collect();
    let neighbours = |tool: &&Tool| tool.server().and_then(|it| it.listing()).map_or(0, |it| it.entries().count());
    let of_largest_server = searchable.iter().copied().max_by_key(neighbours).context("no tools")?;
    let edited: Vec<_> =
        searchable.iter().copied().step_by(searchable.len() / EDITED).chain([of_largest_server]).collect();
    let queries = corpus.queries(edited.len() * PINS);

    let table = Table::start(&["Typing in", "The edit alone, median", "With 8 pins, median", "99th percentile"]);
    for field in [Field::Description, Field::Name, Field::Instructions] {
        let mut draft = Draft::new(plan.clone(), Edits::default());
        let (mut edits, mut keystrokes) = (Samples::default(), Samples::default());
        for (tool, queries) in edited.iter().zip(queries.chunks(PINS)) {
            let pins: Vec<_> = queries.iter().map(|query| Query::new(query, tool.id.clone())).collect();
            // The pins are on screen before the first key.
            pins.iter().for_each(|pin| drop(draft.compare(pin)));
            let mut text = draft.text(&tool.id, field);
            for key in TYPED.chars() {
                text.push(key);
                keystrokes.time(|| {
                    edits.time(|| draft.set(&tool.id, field, &text));
                    let moves: Vec<_> = pins.iter().map(|pin| draft.compare(pin)).collect();
                    (draft.search(queries[0], 8, 4), draft.explain(&tool.id, queries[0]), moves)
                });
            }
            let standing = draft.compare(&Query::new(TYPED, tool.id.clone())).expected[0].after;
            ensure!(field == Field::Name || standing.is_some(), "the edit of {} did not reach the index", tool.id);
        }
        let medians = [edits.median(), keystrokes.median()].map(duration);
        table.row(
            [format!("the {field}")]
                .into_iter()
                .chain(medians)
                .chain([targets.within(keystrokes.percentile(99), MOST)]),
        );
    }
    Ok(())
}
