//! Lakes, as the library writes them. `scripts/lake-tests` compares them with a store, through DuckDB.

mod coverage;
mod overlaps;
mod recovery;
mod tables;

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use kb_sol_engine::{Pipeline, Sighting};
use kb_sol_lake::{Options, Summary, Writer};
use kb_sol_rpc::{ReadOptions, read_json};
use kb_sol_testkit::builder::Tx;
use parquet::file::reader::SerializedFileReader;
use tempfile::TempDir;

struct Lake(TempDir);

impl Lake {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn writer(&self, options: &Options) -> Writer {
        Writer::open(self.path(), Pipeline::new(), options.clone(), drop).unwrap()
    }

    fn write(&self, options: &Options, sightings: impl IntoIterator<Item = Sighting>) -> Summary {
        finish(self.writer(options), sightings)
    }

    /// The files of rows, by their paths within the lake.
    fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let files = files_under(self.path())
            .into_iter()
            .filter(|path| path.extension().is_some_and(|end| end == "parquet"));
        files
            .map(|path| (path.strip_prefix(self.path()).unwrap().into(), std::fs::read(path).unwrap()))
            .collect()
    }

    /// A table's rows as text, sorted.
    fn rows(&self, table: &str) -> Vec<String> {
        let read = |path| SerializedFileReader::new(File::open(path).unwrap()).unwrap();
        let rows = files_under(&self.path().join(table)).into_iter().flat_map(read);
        let mut rows: Vec<_> = rows.map(|row| row.unwrap().to_string()).collect();
        rows.sort();
        rows
    }

    fn all_rows(&self) -> BTreeMap<String, Vec<String>> {
        let names =
            self.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names.filter(|name| name != "_lake").map(|name| (name.clone(), self.rows(&name))).collect()
    }
}

fn files_under(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.into()],
    }
}

fn finish(mut writer: Writer, sightings: impl IntoIterator<Item = Sighting>) -> Summary {
    sightings.into_iter().for_each(|seen| writer.add(seen).unwrap());
    writer.finish().unwrap()
}

fn parts_of(size: u64) -> Options {
    let mut options = Options::default();
    options.part_size = size.try_into().unwrap();
    options
}

fn sighting(transaction: Tx) -> Sighting {
    read_json(&transaction.json(), &ReadOptions::default()).remove(0).unwrap()
}

/// Two to a slot, from slot 990 on. So the first twenty are in one partition.
fn transaction(n: u32) -> Tx {
    Tx::full(n).with("/slot", 990 + n / 2)
}

fn numbered(numbers: impl IntoIterator<Item = u32>) -> Vec<Sighting> {
    numbers.into_iter().map(transaction).map(sighting).collect()
}
