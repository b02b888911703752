//! One column's values, on their way into a row group.

use std::ops::Range;

use bytes::Bytes;
use kb_sol_engine::store::Value;
use parquet::column::writer::{ColumnCloseResult, ColumnWriter, get_column_writer};
use parquet::data_type::ByteArray;
use parquet::errors::Result;
use parquet::file::properties::WriterPropertiesPtr;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};

/// Only the list for the column's type is filled.
#[derive(Default)]
pub(crate) struct Cells {
    /// The definition level of a value that is there.
    depth: i16,
    is_list: bool,
    /// The bytes of a decimal, or 0 if it is none.
    width: usize,
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    flags: Vec<bool>,
    items: Vec<i32>,
    integers: Vec<i64>,
    floats: Vec<f64>,
    /// Where each text, byte string or decimal is in `bytes`.
    spans: Vec<Range<usize>>,
    bytes: Vec<u8>,
}

/// One column of one row group, encoded and compressed.
pub(crate) struct Chunk {
    pub(super) bytes: Bytes,
    pub(super) description: ColumnCloseResult,
}

impl Cells {
    pub(super) fn new(column: &ColumnDescriptor) -> Self {
        let (depth, is_list) = (column.max_def_level(), column.max_rep_level() > 0);
        Self { depth, is_list, width: column.type_length().try_into().unwrap_or(0), ..Self::default() }
    }

    /// The value must [fit](super::fits).
    pub(crate) fn push(&mut self, value: &Value<'_>) {
        match value {
            Value::Null => return self.push_levels(0, 0),
            Value::Bytes(list) if self.is_list => return self.push_list(list),
            Value::Bool(flag) => self.flags.push(*flag),
            Value::Integer(number) if self.width == 0 => self.integers.push(*number as i64),
            Value::Integer(number) => {
                self.push_bytes(&number.to_be_bytes()[size_of::<i128>() - self.width..])
            }
            Value::Float(number) => self.floats.push(*number),
            Value::Text(text) => self.push_bytes(text.as_bytes()),
            Value::Bytes(bytes) => self.push_bytes(bytes),
        }
        self.push_levels(self.depth, 0);
    }

    fn push_list(&mut self, list: &[u8]) {
        if list.is_empty() {
            self.push_levels(self.depth - 1, 0);
        }
        for (position, item) in list.iter().enumerate() {
            self.items.push((*item).into());
            self.push_levels(self.depth, (position > 0).into());
        }
    }

    fn push_levels(&mut self, definition: i16, repetition: i16) {
        if self.depth > 0 {
            self.definitions.push(definition);
        }
        if self.is_list {
            self.repetitions.push(repetition);
        }
    }

    fn push_bytes(&mut self, value: &[u8]) {
        // All rows of a transaction have its signature.
        let repeated = self.spans.last().filter(|last| self.bytes[(*last).clone()] == *value).cloned();
        let span = repeated.unwrap_or_else(|| {
            self.bytes.extend_from_slice(value);
            self.bytes.len() - value.len()..self.bytes.len()
        });
        self.spans.push(span);
    }

    fn write_to(self, writer: &mut ColumnWriter<'_>) -> Result<usize> {
        let definitions = (self.depth > 0).then_some(&self.definitions[..]);
        let repetitions = self.is_list.then_some(&self.repetitions[..]);
        let bytes = Bytes::from(self.bytes);
        let arrays = self.spans.into_iter().map(|span| ByteArray::from(bytes.slice(span)));
        match writer {
            ColumnWriter::BoolColumnWriter(to) => to.write_batch(&self.flags, definitions, repetitions),
            ColumnWriter::Int32ColumnWriter(to) => to.write_batch(&self.items, definitions, repetitions),
            ColumnWriter::Int64ColumnWriter(to) => to.write_batch(&self.integers, definitions, repetitions),
            ColumnWriter::DoubleColumnWriter(to) => to.write_batch(&self.floats, definitions, repetitions),
            ColumnWriter::ByteArrayColumnWriter(to) => {
                to.write_batch(&Vec::from_iter(arrays), definitions, repetitions)
            }
            ColumnWriter::FixedLenByteArrayColumnWriter(to) => {
                to.write_batch(&Vec::from_iter(arrays.map(Into::into)), definitions, repetitions)
            }
            _ => Err(parquet::errors::ParquetError::General("no column of a lake has this type".into())),
        }
    }
}

pub(super) fn encode(
    column: ColumnDescPtr,
    properties: WriterPropertiesPtr,
    buffers: Vec<Cells>,
) -> Result<Chunk> {
    let mut out = TrackedWrite::new(Vec::new());
    let mut writer = get_column_writer(column, properties, Box::new(SerializedPageWriter::new(&mut out)));
    for cells in buffers {
        cells.write_to(&mut writer)?;
    }
    let description = writer.close()?;
    Ok(Chunk { bytes: out.into_inner()?.into(), description })
}
