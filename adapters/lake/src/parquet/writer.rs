//! A file that grows by row groups, and is hashed as it does.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use parquet::column::writer::ColumnCloseResult;
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::reader::ChunkReader;
use parquet::file::writer::SerializedFileWriter;
use sha2::{Digest, Sha256};

use super::{Chunk, Schema};
use crate::error::{At, Result};

/// How much of its SHA-256 a file's name has.
const HASH_BYTES: usize = 12;

pub(crate) struct FileWriter {
    path: PathBuf,
    writer: SerializedFileWriter<Hashing>,
}

pub(crate) struct Finished {
    pub(crate) path: PathBuf,
    pub(crate) hash: String,
    pub(crate) bytes: u64,
    file: File,
}

impl FileWriter {
    pub(crate) fn create(path: PathBuf, schema: &Schema) -> Result<Self> {
        let out = Hashing { file: File::create(&path).at(&path)?, hasher: Sha256::new(), bytes: 0 };
        let writer =
            SerializedFileWriter::new(out, schema.descriptor.root_schema_ptr(), schema.properties.clone());
        Ok(Self { writer: writer.at(&path)?, path })
    }

    pub(crate) fn append(&mut self, columns: Vec<Chunk>) -> Result<()> {
        let (bytes, descriptions): (Vec<_>, Vec<_>) =
            columns.into_iter().map(|chunk| (chunk.bytes, chunk.description)).unzip();
        self.splice(bytes.iter().zip(descriptions))
    }

    /// Copies a row group of another file, as it is encoded.
    pub(super) fn copy(&mut self, from: &File, group: &RowGroupMetaData) -> Result<()> {
        self.splice(group.columns().iter().map(|column| {
            let description = ColumnCloseResult {
                bytes_written: column.compressed_size().cast_unsigned(),
                rows_written: group.num_rows().cast_unsigned(),
                metadata: column.clone(),
                bloom_filter: None,
                column_index: None,
                offset_index: None,
            };
            (from, description)
        }))
    }

    fn splice<'a, R: ChunkReader + 'a>(
        &mut self,
        columns: impl Iterator<Item = (&'a R, ColumnCloseResult)>,
    ) -> Result<()> {
        let mut group = self.writer.next_row_group().at(&self.path)?;
        for (bytes, description) in columns {
            group.append_column(bytes, description).at(&self.path)?;
        }
        group.close().map(drop).at(&self.path)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.writer.flushed_row_groups().is_empty()
    }

    pub(crate) fn finish(self) -> Result<Finished> {
        let Hashing { file, hasher, bytes } = self.writer.into_inner().at(&self.path)?;
        Ok(Finished {
            path: self.path,
            hash: const_hex::encode(&hasher.finalize()[..HASH_BYTES]),
            bytes,
            file,
        })
    }
}

impl Finished {
    pub(crate) fn sync(&self) -> Result<()> {
        self.file.sync_all().at(&self.path)
    }
}

struct Hashing {
    file: File,
    hasher: Sha256,
    bytes: u64,
}

impl Write for Hashing {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.file.write(bytes)?;
        self.hasher.update(&bytes[..count]);
        self.bytes += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
