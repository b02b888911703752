//! `kb_sol_ops_processors` and `kb_sol_ops_work_queue`.

use diesel::prelude::*;
use kb_sol_engine::Signature;
use kb_sol_engine::internal::{Processor, Stage, label};

use super::{Result, load, parse, store};
use crate::error::{corrupt, rejected};
use crate::schema::{processors, work_queue};
use crate::sql_types::JsonText;

#[derive(Insertable, AsChangeset, Queryable, Selectable)]
#[diesel(table_name = processors)]
pub(crate) struct ProcessorRow {
    stage: String,
    name: String,
    version: String,
    surface: String,
    discriminator_width: i16,
    programs: JsonText<'static>,
}

impl ProcessorRow {
    pub(crate) fn new(processor: &Processor) -> Result<Self> {
        Ok(Self {
            stage: processor.stage.to_string(),
            name: processor.name.clone(),
            version: processor.version.clone(),
            surface: processor.surface.clone(),
            discriminator_width: processor.discriminator_width.into(),
            programs: JsonText(serde_json::to_string(&processor.programs).map_err(rejected)?.into()),
        })
    }

    pub(crate) fn load(self) -> Result<Processor> {
        let checked = |text: &str| label(text).map(String::from).map_err(corrupt);
        Ok(Processor {
            stage: parse(self.stage)?,
            name: checked(&self.name)?,
            version: checked(&self.version)?,
            surface: checked(&self.surface)?,
            discriminator_width: load(self.discriminator_width)?,
            programs: serde_json::from_str(&self.programs.0).map_err(corrupt)?,
        })
    }
}

#[derive(Insertable)]
#[diesel(table_name = work_queue, treat_none_as_default_value = false)]
pub(crate) struct QueueRow<'a> {
    stage: &'a str,
    processor_name: Option<&'a str>,
    signature: &'a str,
    slot: i64,
}

impl<'a> QueueRow<'a> {
    /// With no processor, it is for the first to come, which hands the transaction on to the others.
    pub(crate) fn new(signature: &'a Signature, slot: u64, processor: Option<&'a Processor>) -> Result<Self> {
        Ok(Self {
            stage: processor.map_or(Stage::Decode, |processor| processor.stage).as_str(),
            processor_name: processor.map(|processor| processor.name.as_str()),
            signature: signature.as_str(),
            slot: store(slot)?,
        })
    }
}
