//! `kb_sol_ops_slot_coverage`.

use diesel::prelude::*;
use kb_sol_engine::Gap;
use kb_sol_engine::internal::{GapFields, Span};

use super::{Result, load, parse, store};
use crate::schema::slot_coverage;

#[derive(Insertable, Queryable, Selectable)]
#[diesel(table_name = slot_coverage, treat_none_as_default_value = false)]
pub(crate) struct SpanRow {
    scope: String,
    first_slot: i64,
    last_slot: i64,
    state: String,
    reason: Option<String>,
    cursor_signature: Option<String>,
}

impl SpanRow {
    pub(crate) fn new(scope: &str, span: Span) -> Result<Self> {
        Ok(Self {
            scope: scope.into(),
            first_slot: store(*span.slots.start())?,
            last_slot: store(*span.slots.end())?,
            state: span.state.to_string(),
            reason: span.reason,
            cursor_signature: span.cursor.map(|signature| signature.to_string()),
        })
    }

    pub(crate) fn load(self) -> Result<Span> {
        Ok(Span {
            slots: load(self.first_slot)?..=load(self.last_slot)?,
            state: parse(self.state)?,
            reason: self.reason,
            cursor: self.cursor_signature.map(parse).transpose()?,
        })
    }

    pub(crate) fn into_gap(self) -> Gap {
        let [first_slot, last_slot] = [self.first_slot, self.last_slot].map(i64::unsigned_abs);
        GapFields { scope: self.scope, first_slot, last_slot, reason: self.reason.unwrap_or_default() }.into()
    }
}
