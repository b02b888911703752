//! The tables that a writer fills, and the check that it leaves out nothing that the lake has.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::Path;

use kb_sol_engine::store::{Row, Table};
use kb_sol_engine::{Digest, EXTRACTOR_VERSION, Pipeline};
use serde::{Deserialize, Serialize};

use crate::disk;
use crate::error::{At, LakeError, Result};
use crate::index::{DocumentRow, IndexRow};
use crate::layout::{self, PARTITION_KEY, Partition, RECORDS};
use crate::parquet::{FileWriter, Schema};

const LIST: &str = "contents.json";
const EMPTY_PREFIX: &str = "empty-";

/// All that a lake was ever written with.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Listed {
    tables: BTreeSet<String>,
    processors: BTreeSet<String>,
    /// The tables and processors of each pipeline, by its fingerprint.
    pipelines: BTreeMap<String, BTreeSet<String>>,
}

impl Listed {
    pub(crate) fn read(root: &Path) -> Result<Self> {
        let list = root.join(RECORDS).join(LIST);
        let listed = if list.is_file() { disk::read_record(&list)? } else { None };
        listed.ok_or_else(|| LakeError::NotALake(root.into()))
    }

    /// The tables and processors that were added since the pipeline with this fingerprint.
    pub(crate) fn added_since(&self, fingerprint: &str) -> Vec<String> {
        let Some(had) = self.pipelines.get(fingerprint) else { return Vec::new() };
        self.names().filter(|name| !had.contains(*name)).cloned().collect()
    }

    fn names(&self) -> impl Iterator<Item = &String> {
        self.tables.union(&self.processors)
    }
}

pub(crate) struct Output {
    pub(crate) table: Table<'static>,
    pub(crate) folder: &'static str,
    pub(crate) schema: Schema,
}

pub(crate) struct Contents {
    pub(crate) pipeline: Pipeline,
    /// The pipeline's tables, then the documents if they are kept, and the index.
    pub(crate) outputs: Vec<Output>,
    pub(crate) keeps_documents: bool,
    /// It changes whenever a transaction might give other files than before.
    pub(crate) fingerprint: String,
}

impl Contents {
    /// Creates the lake if there is none. One that has documents goes on keeping them.
    pub(crate) fn establish(root: &Path, pipeline: Pipeline, keeps_documents: bool) -> Result<Self> {
        let mut tables = pipeline.tables().map_err(|error| LakeError::Pipeline(error.to_string()))?;
        check_names(&tables)?;
        let _lock = disk::lock(&root.join(RECORDS).join("lock"), || ())?;
        let list = root.join(RECORDS).join(LIST);
        let before: Listed = disk::read_record(&list)?.unwrap_or_default();
        let keeps_documents =
            keeps_documents || before.tables.contains(layout::folder_of(DocumentRow::TABLE.name));
        tables.extend(keeps_documents.then_some(DocumentRow::TABLE));

        let mut listed = Listed {
            tables: tables.iter().map(|table| layout::folder_of(table.name).into()).collect(),
            processors: pipeline.processors().map(|processor| processor.name.clone()).collect(),
            pipelines: before.pipelines.clone(),
        };
        let lacking =
            before.tables.difference(&listed.tables).chain(before.processors.difference(&listed.processors));
        let names = Vec::from_iter(lacking.cloned().collect::<BTreeSet<_>>());
        if !names.is_empty() {
            return Err(LakeError::Lacking { names, list });
        }

        let output = |table: Table<'static>| {
            let schema = Schema::of(table).map_err(|error| LakeError::Pipeline(error.to_string()))?;
            Ok(Output { table, folder: layout::folder_of(table.name), schema })
        };
        let outputs: Vec<_> =
            tables.into_iter().chain([IndexRow::TABLE]).map(output).collect::<Result<_>>()?;
        let (fingerprint, names) = (fingerprint(&pipeline, &outputs), listed.names().cloned().collect());
        listed.pipelines.insert(fingerprint.clone(), names);
        if listed != before {
            disk::write_record(&list, &listed)?;
        }
        for output in outputs.iter().filter(|output| output.folder != RECORDS) {
            write_empty_file(root, output)?;
        }
        Ok(Self { fingerprint, pipeline, outputs, keeps_documents })
    }
}

fn check_names(tables: &[Table<'_>]) -> Result<()> {
    let mut folders = HashSet::from([layout::folder_of(DocumentRow::TABLE.name).to_owned()]);
    for table in tables {
        let folder = layout::folder_of(table.name);
        let fault = if !layout::is_plain(folder) || folder.starts_with('_') {
            "cannot name a folder"
        } else if !folders.insert(folder.to_ascii_lowercase()) {
            "would share its folder with another table"
        } else if table.columns.iter().any(|column| column.name == PARTITION_KEY) {
            "has a column with the name of the partitions"
        } else {
            continue;
        };
        return Err(LakeError::Pipeline(format!("{} {fault}", table.name)));
    }
    Ok(())
}

fn fingerprint(pipeline: &Pipeline, outputs: &[Output]) -> String {
    let processors = pipeline.processors().map(|own| format!("{} {} {}", own.stage, own.name, own.version));
    let columns = outputs.iter().flat_map(|Output { table, .. }| {
        table.columns.iter().map(|column| format!("{} {} {:?}", table.name, column.name, column.kind))
    });
    let facts: BTreeSet<_> = processors.chain(columns).chain([EXTRACTOR_VERSION.to_string()]).collect();
    const_hex::encode(&Digest::of(Vec::from_iter(facts).join("\n")).as_bytes()[..8])
}

/// Gives a table a file with today's columns and no rows, since a query on no file at all is an error.
fn write_empty_file(root: &Path, output: &Output) -> Result<()> {
    let (folder, draft) =
        (Partition::new(root, 0).within(output.folder), root.join(RECORDS).join("empty.new"));
    let name = format!(
        "{EMPTY_PREFIX}{}.parquet",
        FileWriter::create(draft.clone(), &output.schema)?.finish()?.hash
    );
    // It is not synced, since every writer checks it.
    if fs::read(folder.join(&name)).ok() == Some(fs::read(&draft).at(&draft)?) {
        return fs::remove_file(&draft).at(&draft);
    }
    let present = disk::names_in(&folder)?;
    disk::move_into(&draft, &folder, &name)?;
    let mut outdated = present.iter().filter(|other| other.starts_with(EMPTY_PREFIX) && **other != name);
    outdated.try_for_each(|name| fs::remove_file(folder.join(name)).at(&folder))
}
