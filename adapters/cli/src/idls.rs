//! The decoders of a run: the built-in ones, and one for each IDL in the database or on the command line.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use encoding_rs_io::DecodeReaderBytes;
use kb_sol_decoders::{IdlDecoder, IdlError};
use kb_sol_diesel::Store;
use kb_sol_engine::{Decoder, Pubkey, keep_idl};

use crate::args::Idls;
use crate::{inputs, output};

const MAX_IDL_BYTES: u64 = 16 << 20;

/// IDLs by program, each with its text.
#[derive(Default)]
pub(crate) struct IdlSet {
    idls: BTreeMap<Pubkey, (IdlDecoder, String)>,
    /// How many were refused. Each has been reported.
    pub(crate) refused: u64,
}

impl IdlSet {
    pub(crate) fn read(args: &Idls) -> Result<Self> {
        let files = inputs::files(&args.idl, &["json"])?;
        ensure!(args.idl_program.is_none() || files.len() == 1, "--idl-program needs exactly one IDL file");
        let mut set = Self::default();
        for path in files {
            if let Err(error) = set.add_file(&path, args.idl_program) {
                set.refuse(path.display(), format_args!("{error:#}"));
            }
        }
        Ok(set)
    }

    fn add_file(&mut self, path: &Path, program: Option<Pubkey>) -> Result<()> {
        let mut file = DecodeReaderBytes::new(File::open(path)?).take(MAX_IDL_BYTES + 1);
        let mut text = Vec::new();
        file.read_to_end(&mut text)?;
        ensure!(file.limit() > 0, "an IDL may have {} MiB at most", MAX_IDL_BYTES >> 20);
        let text = String::from_utf8(text).context("it is not text in UTF-8 or UTF-16")?;

        let decoder = match IdlDecoder::from_json(&text, program) {
            Err(IdlError::NeedsProgramId) => {
                match path.file_stem().and_then(|stem| stem.to_str()?.parse().ok()) {
                    Some(named) => IdlDecoder::from_json(&text, Some(named))?,
                    None => {
                        bail!("it does not name its program; give --idl-program ID, or name the file ID.json")
                    }
                }
            }
            result => result?,
        };
        let program = decoder.programs()[0];
        if let Some(declared) = decoder.declared_program().filter(|declared| *declared != program) {
            let note = format_args!(
                "{}: the IDL is of {declared}, and is used for {program} as asked",
                path.display()
            );
            output::message("note", note);
        }
        let is_rival = self.idls.get(&program).is_some_and(|(other, _)| other.version() != decoder.version());
        ensure!(!is_rival, "an earlier file has another IDL of {program}; give only one");
        self.idls.insert(program, (decoder, text));
        Ok(())
    }

    fn refuse(&mut self, what: impl std::fmt::Display, why: impl std::fmt::Display) {
        output::message("refused", format_args!("{what}: {why}"));
        self.refused += 1;
    }

    pub(crate) fn keep_in(&self, store: &Store<'_>) -> Result<()> {
        for (program, (decoder, text)) in &self.idls {
            keep_idl(store, *program, text)?;
            output::message("note", format_args!("{program} is decoded by the IDL of {}", decoder.surface()));
        }
        Ok(())
    }

    /// Adds the database's IDLs of other programs.
    pub(crate) fn with_kept(mut self, kept: Vec<(Pubkey, String)>) -> Self {
        for (program, text) in kept {
            match IdlDecoder::from_json(&text, Some(program)) {
                Ok(decoder) => drop(self.idls.entry(program).or_insert((decoder, text))),
                Err(error) => self.refuse(format_args!("the stored IDL of {program}"), error),
            }
        }
        self
    }

    pub(crate) fn into_decoders(self) -> Vec<Box<dyn Decoder>> {
        kb_sol_decoders::built_in().into_iter().chain(self.into_idl_decoders()).collect()
    }

    pub(crate) fn into_idl_decoders(self) -> impl Iterator<Item = Box<dyn Decoder>> {
        self.idls.into_values().map(|(decoder, _)| Box::new(decoder) as Box<dyn Decoder>)
    }
}
