//! Why an instruction gives no trade although it may be one.

use kb_sol_engine::Diagnostic;
use kb_sol_engine::materialize::UNKNOWN_MINT;

#[derive(Debug, thiserror::Error)]
pub(super) enum SwapError {
    #[error("it has no `{0}` account")]
    MissingAccount(&'static str),
    #[error("neither an event nor its transfers give the {0}")]
    UnresolvedSwap(&'static str),
    #[error("neither its events nor its transfers give the {0}")]
    UnresolvedRoute(&'static str),
    #[error("the transaction does not name the mint of its {0}")]
    UnknownMint(&'static str),
    #[error("it moves tokens both ways or emits a trade, and its discriminator is not known")]
    UnknownSwap,
}

impl SwapError {
    pub(super) fn into_diagnostic(self, instruction: &str) -> Diagnostic {
        let code = match self {
            Self::MissingAccount(_) => "missing_account",
            Self::UnresolvedSwap(_) => "unresolved_swap",
            Self::UnresolvedRoute(_) => "unresolved_route",
            Self::UnknownMint(_) => UNKNOWN_MINT,
            Self::UnknownSwap => "unknown_swap",
        };
        Diagnostic::new(code, format!("{instruction}: {self}"))
    }
}
