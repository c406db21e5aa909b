//! Text in the columns of a table.

use unicode_width::UnicodeWidthStr;

/// How many of a terminal's columns the widest of `texts` takes.
pub fn widest<'a>(texts: impl IntoIterator<Item = &'a str>) -> usize {
    texts.into_iter().map(UnicodeWidthStr::width).max().unwrap_or(0)
}

/// `format!` pads by characters, but one may take two columns, or none.
pub fn padded(text: &str, columns: usize) -> String {
    text.to_owned() + &" ".repeat(columns.saturating_sub(text.width()))
}
