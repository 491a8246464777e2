//! What every pane can do.

use crate::ui::tui::event::Effects;
use crate::ui::tui::widgets::{List, Sheet, Size};
use crate::ui::tui::world::{Pick, World};

pub trait Pane {
    /// Brings the pane up to date with the world.
    ///
    /// This is called after every event while the pane is in view, so it must be cheap when nothing has changed.
    fn refresh(&mut self, world: &mut World, size: Size, effects: &mut Effects);

    /// What to draw in this frame.
    fn sheet(&self, world: &World, size: Size) -> Sheet;

    /// The list that the movement keys act on.
    fn list(&mut self) -> &mut List;

    /// What the row under the cursor stands for.
    fn pick(&self, _: &World) -> Option<Pick> {
        None
    }

    /// Folds or unfolds the row under the cursor. Returns false if that row has nothing to fold.
    fn toggle(&mut self) -> bool {
        false
    }

    /// The text to copy, if the pane shows a page.
    fn text(&self, _: &World) -> Option<String> {
        None
    }
}
