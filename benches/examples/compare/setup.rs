//! The workload, the server and the scratch folder of a run.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use kb_sol_benches::{Workload, server_settings};
use kb_sol_testkit::databases::{Cluster, TestDatabase};
use tempfile::TempDir;

const USUAL_SIZE: usize = 10_000;

pub(crate) struct Setup {
    pub(crate) workload: Workload,
    pub(crate) cluster: Cluster,
    /// How many transactions a database run has. A large one has ten times as many.
    pub(crate) size: usize,
    folder: TempDir,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Layout {
    Lines,
    Array,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Backend {
    Postgres,
    Sqlite,
}

impl Backend {
    pub(crate) const BOTH: [Self; 2] = [Self::Postgres, Self::Sqlite];
}

impl Setup {
    pub(crate) fn new() -> Self {
        let size = std::env::var("KB_SOL_BENCH_SIZE").map(|text| text.parse().expect("the size is a number"));
        Self {
            workload: Workload::load(),
            cluster: Cluster::start(&[&server_settings()]),
            size: size.unwrap_or(USUAL_SIZE),
            folder: tempfile::tempdir().expect("there is a temporary folder"),
        }
    }

    /// One with the schema and no rows.
    pub(crate) fn database(&self, backend: Backend) -> TestDatabase {
        let database = self.empty_database(backend);
        crate::binary::kb_sol(&database, &["migrate"]);
        database
    }

    /// An empty database, after a checkpoint, so that no run pays for the writes that came before it.
    pub(crate) fn empty_database(&self, backend: Backend) -> TestDatabase {
        self.cluster.database().execute("CHECKPOINT");
        match backend {
            Backend::Postgres => self.cluster.database(),
            Backend::Sqlite => TestDatabase::sqlite(),
        }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.path(name);
        std::fs::write(&path, text).expect("the scratch folder has room");
        path
    }

    /// A file of `count` different transactions.
    pub(crate) fn input_file(&self, count: usize, layout: Layout) -> PathBuf {
        let path = self.path(&format!("{layout:?}-{count}.json"));
        let [open, between, close] = if layout == Layout::Array { ["[", ",", "]"] } else { ["", "\n", "\n"] };
        let write = || -> io::Result<()> {
            let mut file = BufWriter::new(File::create(&path)?);
            for (position, reply) in self.workload.endless().take(count).enumerate() {
                write!(file, "{}{reply}", if position == 0 { open } else { between })?;
            }
            file.write_all(close.as_bytes())?;
            // Otherwise the kernel would write it back during a measurement.
            file.into_inner()?.sync_all()
        };
        if !path.exists() {
            write().expect("the scratch folder has room");
        }
        path
    }
}

/// The path of a program that `scripts/compare` has built.
pub(crate) fn program(variable: &str) -> PathBuf {
    std::env::var_os(variable).unwrap_or_else(|| panic!("{variable} is not set; run scripts/compare")).into()
}
