//! Binary layouts, and the one interpreter that reads them as JSON. Core programs and venues declare theirs as
//! constants, and IDLs at run time.

#[macro_use]
mod types;

mod error;
mod interpreter;
mod reader;

pub(crate) use error::DataError;
pub(crate) use interpreter::{read, read_prefix};
pub(crate) use reader::Reader;
pub(crate) use types::{Layout, MaybeStatic, Type, kinds};
