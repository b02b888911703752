//! Finds transactions in a file of the lake, and copies it without them. It goes by the file's own columns, which may be
//! those of an earlier release.

use std::fs::File;
use std::path::PathBuf;

use kb_sol_engine::store::{Column, Row, Value};
use parquet::column::reader::ColumnReader;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader as _, SerializedFileReader};
use parquet::file::statistics::Statistics;
use parquet::record::Field;

use super::{FileWriter, Schema};
use crate::error::{At, Result};
use crate::index::Wanted;

type Values = Vec<Value<'static>>;

pub(crate) struct FileReader {
    path: PathBuf,
    reader: SerializedFileReader<File>,
    signature: usize,
    slot: Option<usize>,
}

impl FileReader {
    pub(crate) fn open(path: PathBuf) -> Result<Self> {
        let reader = SerializedFileReader::new(File::open(&path).at(&path)?).at(&path)?;
        let fields = reader.metadata().file_metadata().schema().get_fields();
        let position = |column: Column| fields.iter().position(|field| field.name() == column.name);
        let signature = position(Column::SIGNATURE).ok_or("it has no signatures").at(&path)?;
        Ok(Self { signature, slot: position(Column::SLOT), reader, path })
    }

    /// The rows of the wanted transactions.
    pub(crate) fn rows_of<R: Row>(&self, wanted: &Wanted) -> Result<Vec<R>> {
        let mut rows = Vec::new();
        for group in 0..self.reader.num_row_groups() {
            if self.may_have(group, wanted).at(&self.path)? {
                for values in self.rows(group, |row| self.is_wanted(row, wanted)).at(&self.path)? {
                    rows.push(R::from_values(&mut values.into_iter()).at(&self.path)?);
                }
            }
        }
        Ok(rows)
    }

    /// Writes the other rows to `to`, if there are any. Only the row groups that change are encoded again.
    pub(crate) fn copy_without(&self, gone: &Wanted, to: PathBuf) -> Result<Option<FileWriter>> {
        let metadata = self.reader.metadata();
        let schema = Schema::new(metadata.file_metadata().schema_descr_ptr()).at(&self.path)?;
        let (mut copy, file) = (FileWriter::create(to, &schema)?, File::open(&self.path).at(&self.path)?);
        for group in 0..metadata.num_row_groups() {
            if !self.may_have(group, gone).at(&self.path)? {
                copy.copy(&file, metadata.row_group(group))?;
                continue;
            }
            let (rows, mut columns) =
                (self.rows(group, |row| !self.is_wanted(row, gone)).at(&self.path)?, schema.cells());
            for row in &rows {
                columns.iter_mut().zip(row).for_each(|(cells, value)| cells.push(value));
            }
            if !rows.is_empty() {
                let chunks =
                    columns.into_iter().enumerate().map(|(at, cells)| schema.encode(at, vec![cells]));
                copy.append(chunks.collect::<parquet::errors::Result<_>>().at(&self.path)?)?;
            }
        }
        Ok(Some(copy).filter(|copy| !copy.is_empty()))
    }

    /// Looks at the bounds of the group's slots, and then at its signatures alone.
    fn may_have(&self, group: usize, wanted: &Wanted) -> parquet::errors::Result<bool> {
        let metadata = self.reader.metadata().row_group(group);
        if let Some(Statistics::Int64(slots)) = self.slot.and_then(|slot| metadata.column(slot).statistics())
            && let Some((first, last)) = slots.min_opt().zip(slots.max_opt())
            && !wanted.slots.overlaps(&(first.cast_unsigned()..=last.cast_unsigned()))
        {
            return Ok(false);
        }
        let ColumnReader::ByteArrayColumnReader(mut column) =
            self.reader.get_row_group(group)?.get_column_reader(self.signature)?
        else {
            return Err(unexpected());
        };
        let mut signatures = Vec::new();
        column.read_records(metadata.num_rows().try_into()?, None, None, &mut signatures)?;
        Ok(signatures.iter().any(|signature| wanted.has(signature.data(), None)))
    }

    fn is_wanted(&self, row: &Values, wanted: &Wanted) -> bool {
        let slot = self
            .slot
            .and_then(|at| if let Value::Integer(slot) = row[at] { slot.try_into().ok() } else { None });
        row[self.signature].as_text().is_some_and(|signature| wanted.has(signature.as_bytes(), slot))
    }

    fn rows(&self, group: usize, is_kept: impl Fn(&Values) -> bool) -> parquet::errors::Result<Vec<Values>> {
        let (group, mut rows) = (self.reader.get_row_group(group)?, Vec::new());
        for row in group.get_row_iter(None)? {
            let values =
                row?.into_columns().into_iter().map(|(_, field)| value(field)).collect::<Option<Values>>();
            rows.extend(Some(values.ok_or_else(unexpected)?).filter(&is_kept));
        }
        Ok(rows)
    }
}

fn value(field: Field) -> Option<Value<'static>> {
    Some(match field {
        Field::Null => Value::Null,
        Field::Bool(flag) => Value::Bool(flag),
        Field::Long(number) | Field::TimestampMicros(number) => Value::Integer(number.into()),
        Field::Decimal(decimal) => {
            let (first, rest) = decimal.data().split_first()?;
            Value::Integer(
                rest.iter().fold(first.cast_signed().into(), |sum, byte| sum << 8 | i128::from(*byte)),
            )
        }
        Field::Double(number) => Value::Float(number),
        Field::Str(text) => Value::Text(text.into()),
        Field::Bytes(bytes) => Value::Bytes(bytes.data().to_vec().into()),
        Field::ListInternal(list) => {
            let byte =
                |item: &Field| if let Field::Int(number) = item { u8::try_from(*number).ok() } else { None };
            Value::Bytes(list.elements().iter().map(byte).collect::<Option<Vec<_>>>()?.into())
        }
        _ => return None,
    })
}

fn unexpected() -> ParquetError {
    ParquetError::General("a column has a type that no lake has".into())
}
