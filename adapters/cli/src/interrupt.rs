//! Ctrl-C: the first lets the batch under way finish, and the second stops at once.

use std::sync::LazyLock;

use kb_sol_runtime::CancelHandle;

use crate::output;

/// The exit status of a process that SIGINT ended.
pub(crate) const EXIT_STATUS: u8 = 130;

/// A process has one handler of signals.
static CTRL_C: LazyLock<CancelHandle> = LazyLock::new(CancelHandle::new);

/// Gives the handle that Ctrl-C cancels.
pub(crate) fn install() -> anyhow::Result<CancelHandle> {
    install_saying(Some("finishing the batch; Ctrl-C again stops at once, which is safe too"))
}

/// The same for a command that stops without delay.
pub(crate) fn install_quietly() -> anyhow::Result<CancelHandle> {
    install_saying(None)
}

fn install_saying(note: Option<&'static str>) -> anyhow::Result<CancelHandle> {
    ctrlc::set_handler(move || {
        if is_requested() {
            std::process::exit(EXIT_STATUS.into());
        }
        CTRL_C.cancel();
        note.iter().for_each(|note| output::message("note", note));
    })?;
    Ok(CTRL_C.clone())
}

pub(crate) fn is_requested() -> bool {
    CTRL_C.is_cancelled()
}

/// After an interruption, tells the user what to do next.
pub(crate) fn say_how_to_go_on(how: &str) {
    if is_requested() {
        output::message(
            "note",
            format_args!("interrupted, and all that was counted is stored; to go on, {how}"),
        );
    }
}
