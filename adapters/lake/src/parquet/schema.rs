//! The Parquet type of each kind of column, and how it is encoded.

use std::sync::Arc;

use kb_sol_engine::store::{Column, ColumnType, Table, Value};
use parquet::basic::{Compression, LogicalType, Repetition, TimeUnit, Type as Physical, ZstdLevel};
use parquet::errors::Result;
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesPtr};
use parquet::schema::types::{SchemaDescPtr, SchemaDescriptor, Type};

use super::cells::{self, Cells, Chunk};

/// The digits and the bytes of a decimal.
const AMOUNT: (i32, i32) = (20, 9);
/// Spark and DuckDB have no wider decimal.
const TOTAL: (i32, i32) = (38, 16);
const ZSTD_LEVEL: i32 = 1;

#[derive(Clone)]
pub(crate) struct Schema {
    pub(super) descriptor: SchemaDescPtr,
    pub(super) properties: WriterPropertiesPtr,
}

impl Schema {
    pub(crate) fn of(table: Table<'_>) -> Result<Self> {
        let fields = table.columns.iter().map(|column| field(column).map(Arc::new)).collect::<Result<_>>()?;
        let root = Type::group_type_builder("row").with_fields(fields).build()?;
        Self::new(Arc::new(SchemaDescriptor::new(Arc::new(root))))
    }

    pub(super) fn new(descriptor: SchemaDescPtr) -> Result<Self> {
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(ZstdLevel::try_new(ZSTD_LEVEL)?))
            .set_statistics_enabled(EnabledStatistics::None)
            .set_offset_index_disabled(true);
        // Rows are in the order of slots, so only the bounds of numbers let a query pass over a row group.
        for column in descriptor.columns().iter().filter(|column| column.physical_type() == Physical::INT64) {
            properties =
                properties.set_column_statistics_enabled(column.path().clone(), EnabledStatistics::Chunk);
        }
        Ok(Self { descriptor, properties: Arc::new(properties.build()) })
    }

    /// An empty buffer for each column.
    pub(crate) fn cells(&self) -> Vec<Cells> {
        self.descriptor.columns().iter().map(|column| Cells::new(column)).collect()
    }

    /// One column of a row group, from its buffers in order.
    pub(crate) fn encode(&self, column: usize, buffers: Vec<Cells>) -> Result<Chunk> {
        cells::encode(self.descriptor.column(column), self.properties.clone(), buffers)
    }
}

fn field(column: &Column) -> Result<Type> {
    let repetition = if column.is_nullable { Repetition::OPTIONAL } else { Repetition::REQUIRED };
    let primitive =
        |physical| Type::primitive_type_builder(column.name, physical).with_repetition(repetition);
    let decimal = |(digits, bytes)| {
        let decimal =
            primitive(Physical::FIXED_LEN_BYTE_ARRAY).with_length(bytes).with_precision(digits).with_scale(0);
        decimal.with_logical_type(Some(LogicalType::decimal(0, digits)))
    };
    match column.kind {
        ColumnType::Bool => primitive(Physical::BOOLEAN),
        ColumnType::Integer => primitive(Physical::INT64),
        ColumnType::Amount => decimal(AMOUNT),
        ColumnType::Total => decimal(TOTAL),
        ColumnType::Float => primitive(Physical::DOUBLE),
        ColumnType::Text | ColumnType::Json => {
            primitive(Physical::BYTE_ARRAY).with_logical_type(Some(LogicalType::String))
        }
        ColumnType::Bytes => primitive(Physical::BYTE_ARRAY),
        ColumnType::Time => {
            primitive(Physical::INT64).with_logical_type(Some(LogicalType::timestamp(true, TimeUnit::MICROS)))
        }
        ColumnType::ByteList => {
            let element = Type::primitive_type_builder("element", Physical::INT32)
                .with_repetition(Repetition::REQUIRED);
            let items = Type::group_type_builder("list").with_repetition(Repetition::REPEATED);
            let items = items.with_fields(vec![Arc::new(element.build()?)]).build()?;
            let list = Type::group_type_builder(column.name).with_repetition(repetition);
            return list
                .with_logical_type(Some(LogicalType::List))
                .with_fields(vec![Arc::new(items)])
                .build();
        }
    }
    .build()
}

/// Whether `column` holds `value` exactly.
pub(crate) fn fits(column: &Column, value: &Value<'_>) -> bool {
    use ColumnType::*;
    match (value, column.kind) {
        (Value::Null, _) => column.is_nullable,
        (Value::Integer(number), Integer | Time) => i64::try_from(*number).is_ok(),
        (Value::Integer(number), Amount) => number.unsigned_abs() < const { 10_u128.pow(AMOUNT.0 as u32) },
        (Value::Integer(number), Total) => number.unsigned_abs() < const { 10_u128.pow(TOTAL.0 as u32) },
        (Value::Bool(_), Bool) | (Value::Float(_), Float) => true,
        (Value::Text(_), Text | Json) | (Value::Bytes(_), Bytes | ByteList) => true,
        _ => false,
    }
}
