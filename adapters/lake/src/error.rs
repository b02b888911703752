//! Why a lake cannot be written or read.

use std::path::{Path, PathBuf};

/// Why a lake cannot be written or read. What was committed before stays whole.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says it")]
pub enum LakeError {
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: Box<dyn std::error::Error + Send + Sync> },
    #[error("the pipeline cannot be written to a lake: {0}")]
    Pipeline(String),
    #[error(
        "the lake was written with {}, which this run lacks; add the same datasets and IDLs, or remove the names from {}",
        names.join(", "),
        list.display()
    )]
    Lacking { names: Vec<String>, list: PathBuf },
    #[error("{} is not a lake", .0.display())]
    NotALake(PathBuf),
    #[error("{} has files that the lake has no record of; restore its _lake folder, or write to an empty one", .0.display())]
    Unrecorded(PathBuf),
    #[error("{} was written by a later release; upgrade kb-sol", .0.display())]
    LaterFormat(PathBuf),
    #[error("the writer has stopped after an error")]
    Stopped,
}

pub(crate) type Result<T> = std::result::Result<T, LakeError>;

pub(crate) trait At<T> {
    /// Names the file that an error is about.
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<Box<dyn std::error::Error + Send + Sync>>> At<T> for std::result::Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| LakeError::File { path: path.into(), cause: cause.into() })
    }
}
