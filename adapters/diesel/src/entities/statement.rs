//! A statement's text, with the places where values are bound. No value is ever written into the text.

use kb_sol_engine::store::{ColumnType, Value};

pub(crate) enum Piece<'a> {
    Text(String),
    /// One value for the whole statement.
    Bind(ColumnType, Value<'a>),
    /// The value at this position in each of the statement's rows.
    Cell(usize),
    /// Where the rows stand together: as a table for a backend that takes them all at once, or else as a list of values.
    Rows,
}

/// A statement that takes effect once for each of its rows.
pub(crate) struct Statement<'a> {
    pub(crate) pieces: Vec<Piece<'a>>,
    /// The type at each position of a row.
    pub(crate) types: Vec<ColumnType>,
    pub(crate) rows: &'a [Vec<Value<'a>>],
}

impl<'a> Statement<'a> {
    pub(crate) fn new(types: impl IntoIterator<Item = ColumnType>, rows: &'a [Vec<Value<'a>>]) -> Self {
        Self { pieces: Vec::new(), types: types.into_iter().collect(), rows }
    }

    pub(crate) fn text(&mut self, text: impl AsRef<str>) -> &mut Self {
        match self.pieces.last_mut() {
            Some(Piece::Text(before)) => before.push_str(text.as_ref()),
            _ => self.pieces.push(Piece::Text(text.as_ref().into())),
        }
        self
    }

    pub(crate) fn push(&mut self, piece: Piece<'a>) -> &mut Self {
        self.pieces.push(piece);
        self
    }

    /// Writes each item with `write`, and `separator` between them.
    pub(crate) fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        separator: &str,
        write: impl Fn(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        for (position, item) in items.into_iter().enumerate() {
            write(self.text(if position == 0 { "" } else { separator }), item);
        }
        self
    }
}
