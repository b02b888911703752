//! Tables, and the structs that are their rows.

use super::{ColumnType, StoreError, Value};

/// A column of a table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Column {
    /// Its name.
    pub name: &'static str,
    /// What it holds.
    pub kind: ColumnType,
    /// Whether it may be null.
    pub is_nullable: bool,
}

impl Column {
    /// Every table has it. The store numbers the rows that it inserts.
    pub const ID: Self = Self::new("id", ColumnType::Integer, false);
    /// Every table has it. The store sets it when it inserts the row.
    pub const CREATED_AT: Self = Self::new("created_at", ColumnType::Time, false);
    /// The transaction that a row belongs to.
    pub const SIGNATURE: Self = Self::new("signature", ColumnType::Text, false);
    /// That transaction's slot.
    pub const SLOT: Self = Self::new("slot", ColumnType::Integer, false);

    /// A column with this name and type.
    pub const fn new(name: &'static str, kind: ColumnType, is_nullable: bool) -> Self {
        Self { name, kind, is_nullable }
    }

    pub(crate) fn to_json(self, value: Value<'_>) -> serde_json::Value {
        match (value, self.kind) {
            (Value::Null, _) => serde_json::Value::Null,
            (Value::Bool(flag), _) => flag.into(),
            (Value::Float(number), _) => number.into(),
            (Value::Integer(number), ColumnType::Amount | ColumnType::Total) => number.to_string().into(),
            (Value::Integer(number), _) => serde_json::Number::from_i128(number).into(),
            (Value::Text(text), ColumnType::Json) => serde_json::from_str(&text).unwrap_or_default(),
            (Value::Text(text), _) => text.into(),
            (Value::Bytes(bytes), ColumnType::ByteList) => bytes.into_owned().into(),
            (Value::Bytes(bytes), _) => {
                base64::Engine::encode(&base64::prelude::BASE64_STANDARD, bytes).into()
            }
        }
    }
}

/// A table, with the columns that a statement reads or writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Table<'a> {
    /// Its name.
    pub name: &'static str,
    /// The columns, in the order of a row's values.
    pub columns: &'a [Column],
    /// Whether a row goes when the row of [`Table::TRANSACTIONS`] that has its `signature` is deleted.
    pub cascades: bool,
}

impl<'a> Table<'a> {
    /// The name of the table that has a row for each extracted transaction.
    pub const TRANSACTIONS: &'static str = "kb_sol_core_transactions";

    /// A table of rows that belong to a transaction.
    pub const fn new(name: &'static str, columns: &'a [Column]) -> Self {
        Self { name, columns, cascades: true }
    }

    /// The same table, with rows that outlive their transaction or have none.
    pub const fn standalone(self) -> Self {
        Self { cascades: false, ..self }
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.name == name)
    }
}

/// A struct whose fields are a table's columns. [`row!`](crate::row) declares one.
pub trait Row: Sized {
    /// The table, with a column for each field.
    const TABLE: Table<'static>;

    /// Its values, in the order of the columns.
    fn to_values(&self) -> Vec<Value<'_>>;

    /// Its value in the column at `position`, or null if there is no such column.
    fn value_at(&self, position: usize) -> Value<'_> {
        self.to_values().into_iter().nth(position).unwrap_or(Value::Null)
    }

    /// Reads one value for each column.
    fn from_values<'a>(values: &mut impl Iterator<Item = Value<'a>>) -> Result<Self, StoreError>;

    /// Each column's name and JSON value. Amounts are decimal strings, which JavaScript can read, and bytes are base64.
    fn to_json_members(&self) -> Vec<(&'static str, serde_json::Value)> {
        let member = |(column, value): (&Column, Value<'_>)| (column.name, column.to_json(value));
        Self::TABLE.columns.iter().zip(self.to_values()).map(member).collect()
    }
}

/// Declares a struct that is a table's [`Row`](crate::store::Row), with a column for each field.
///
/// A field's type gives its column's. `as Amount` names another [`ColumnType`](crate::store::ColumnType), which a `u64`
/// needs if it can reach 2^63, and `= "name"` gives the column another name. Each field also becomes a
/// [`Column`](crate::store::Column) constant, for [queries](crate::store::Query).
///
/// ```
/// use kb_sol_engine::store::{ColumnType, Row};
///
/// kb_sol_engine::row! {
///     /// What a transaction paid.
///     pub struct Fee in "fees" {
///         pub signature: kb_sol_engine::Signature,
///         pub lamports: Option<u64> as Amount,
///     }
/// }
///
/// assert_eq!(Fee::TABLE.columns[1], Fee::lamports);
/// assert_eq!((Fee::lamports.kind, Fee::lamports.is_nullable), (ColumnType::Amount, true));
/// ```
#[macro_export]
macro_rules! row {
    ($(#[$meta:meta])* $visibility:vis struct $name:ident in $table:literal $($standalone:ident)? {
        $($(#[$field_meta:meta])* $field_visibility:vis $field:ident $(= $column:literal)?: $type:ty $(as $kind:ident)?),* $(,)?
    }) => {
        $(#[$meta])*
        $visibility struct $name { $($(#[$field_meta])* $field_visibility $field: $type,)* }

        #[allow(non_upper_case_globals)]
        impl $name {$(
            pub(crate) const $field: $crate::store::Column = $crate::store::Column::new(
                [$($column,)? stringify!($field)][0],
                [$($crate::store::ColumnType::$kind,)? <$type as $crate::store::Field>::TYPE][0],
                <$type as $crate::store::Field>::IS_NULLABLE,
            );
        )*}

        impl $crate::store::Row for $name {
            const TABLE: $crate::store::Table<'static> =
                $crate::store::Table::new($table, &[$(Self::$field),*])$(.$standalone())?;

            fn to_values(&self) -> Vec<$crate::store::Value<'_>> {
                vec![$($crate::store::Field::to_value(&self.$field)),*]
            }

            fn value_at(&self, position: usize) -> $crate::store::Value<'_> {
                let mut positions = 0..;
                $(if positions.next() == Some(position) {
                    return $crate::store::Field::to_value(&self.$field);
                })*
                $crate::store::Value::Null
            }

            fn from_values<'a>(
                values: &mut impl Iterator<Item = $crate::store::Value<'a>>,
            ) -> ::std::result::Result<Self, $crate::StoreError> {
                Ok(Self {$(
                    $field: $crate::store::Field::from_value(values.next().unwrap_or($crate::store::Value::Null))?,
                )*})
            }
        }
    };
}
