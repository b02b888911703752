//! `lake`: Parquet files in place of a database.

mod from_node;
mod from_store;
mod status;
mod write;

use anyhow::Result;

use crate::Exit;
use crate::args::{Global, LakeCommand};

pub(super) fn run(global: &Global, command: LakeCommand) -> Result<Exit> {
    match command {
        LakeCommand::Write(args) => write::run(global, &args),
        LakeCommand::Status(args) => status::run(global, args),
    }
}
