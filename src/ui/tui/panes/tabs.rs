//! A row of tabs: how it looks, and how to step through it.

use std::fmt::Display;

use crate::ui::report::{Line, Role};

/// The item that is `steps` places after `current` in `all`. It wraps around at both ends.
pub fn cycled<T: Copy + PartialEq>(all: &[T], current: T, steps: isize) -> T {
    let position = all.iter().position(|&item| item == current).unwrap_or(0);
    let next = (position as isize + steps).rem_euclid(all.len() as isize);
    all[next as usize]
}

/// The tabs as `[Why] Spec  Schema`. The brackets show the open one to a reader who sees no colour.
pub fn tab_line<T: Display + PartialEq>(tabs: &[T], open: &T) -> Line {
    let mut line = Line::new();
    for tab in tabs {
        if tab == open {
            line = line.with(Role::Heading, format!("[{tab}]"));
        } else {
            line = line.dim(format!(" {tab} "));
        }
    }
    line
}

/// The tab that [`tab_line`] draws in this column.
pub fn tab_in_column<T: Copy + Display>(tabs: &[T], column: usize) -> Option<T> {
    let mut end = 0;
    for &tab in tabs {
        end += format!("[{tab}]").len();
        if column < end {
            return Some(tab);
        }
    }
    None
}
