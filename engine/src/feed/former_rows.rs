//! Rows that went or were replaced. By them a reader with a filter knows whether a retraction concerns it.

use serde_json::{Map, Value as Json};

use crate::Signature;
use crate::codec::decode_base64;
use crate::store::{Column, ColumnType, Row, Table, Value};

crate::row! {
    pub(super) struct FormerRow in "kb_sol_ops_former_rows" standalone {
        pub(super) signature: Signature,
        pub(super) dataset: String,
        /// That of the change which removed it.
        pub(super) position: u64,
        /// There is none if the writer lacked the dataset, and so did not know its columns.
        pub(super) row_json: Option<Json>,
    }
}

impl FormerRow {
    /// The row, unless it is unknown or was written with other columns than those of `R`.
    pub(super) fn row<R: Row>(&self) -> Option<R> {
        let json = self.row_json.as_ref()?;
        let values = R::TABLE.columns.iter().map(|column| value_of(column.kind, json.get(column.name)?));
        R::from_values(&mut values.collect::<Option<Vec<_>>>()?.into_iter()).ok()
    }
}

pub(super) fn to_json(table: Table<'_>, row: &[Value<'_>]) -> Json {
    let member = |(column, value): (&Column, &Value<'_>)| (column.name.into(), column.to_json(value.clone()));
    Json::Object(Map::from_iter(table.columns.iter().zip(row).map(member)))
}

/// The reverse of [`Column::to_json`].
fn value_of(kind: ColumnType, json: &Json) -> Option<Value<'_>> {
    Some(match kind {
        _ if json.is_null() => Value::Null,
        ColumnType::Bool => Value::Bool(json.as_bool()?),
        ColumnType::Integer | ColumnType::Time => Value::Integer(json.as_i64()?.into()),
        ColumnType::Amount | ColumnType::Total => Value::Integer(json.as_str()?.parse().ok()?),
        ColumnType::Float => Value::Float(json.as_f64()?),
        ColumnType::Text => Value::Text(json.as_str()?.into()),
        ColumnType::Json => Value::Text(json.to_string().into()),
        ColumnType::Bytes => Value::Bytes(decode_base64(json.as_str()?).ok()?.into()),
        ColumnType::ByteList => Value::Bytes(serde_json::from_value::<Vec<u8>>(json.clone()).ok()?.into()),
    })
}
