//! What a commit is asked to do.

use std::sync::Arc;

use super::registry::Registry;
use crate::store::state::State;
use crate::{CanonicalTransaction, Diagnostic, ExtractionBundle, Stage};

/// One transaction's part in a commit.
pub(super) struct Job {
    /// As it is to be stored.
    pub(super) state: State,
    /// A document to store.
    pub(super) json: Option<Arc<String>>,
    /// Its present document, if that is in memory. The raw row has its hash.
    pub(super) document: Option<CanonicalTransaction>,
    /// Whether that document disagrees with the stored one, whose rows must then go.
    pub(super) is_replaced: bool,
    /// Whether it is not on the chain, so that its raw row goes too. It is then replaced, by nothing.
    pub(super) is_retracted: bool,
    pub(super) extraction: Extraction,
}

pub(super) enum Extraction {
    Skip,
    Due,
    Done(Result<Box<ExtractionBundle>, Diagnostic>),
}

impl Job {
    pub(super) fn new(state: State) -> Self {
        let (json, document, is_replaced, is_retracted) = Default::default();
        Self { state, json, document, is_replaced, is_retracted, extraction: Extraction::Skip }
    }
}

/// The terms of a commit.
#[derive(Clone, Copy)]
pub(super) struct Terms<'a> {
    pub(super) registry: &'a Registry<'a>,
    pub(super) through: Option<Stage>,
    pub(super) extractor_version: u32,
    pub(super) rejection: Option<&'a Rejection>,
}

/// The store has refused a transaction's rows, so this stage and the later ones fail instead.
pub(super) struct Rejection {
    pub(super) stage: Stage,
    pub(super) diagnostic: Diagnostic,
}
