//! Rebuilds the call tree from the flat list and its stack heights.

use super::InstructionPath;
use super::calls::Call;
use crate::{DocumentError, ErrorCode};

/// Gives each call's path. A call whose caller cannot be named loses its height.
pub(super) fn place(calls: &mut [Call<'_>]) -> Result<Vec<InstructionPath>, DocumentError> {
    let mut paths: Vec<InstructionPath> = Vec::with_capacity(calls.len());
    // The chain of callers of the next call: the position of each, and how many calls it has made.
    let mut callers: Vec<(usize, usize)> = Vec::with_capacity(8);
    let mut after_unknown = false;
    for (index, call) in calls.iter_mut().enumerate() {
        // A call of unknown height could be the caller of any deeper call that follows it.
        after_unknown = call.height.is_none_or(|height| after_unknown && height > 2);
        if after_unknown {
            call.height = None;
        }
        let depth = usize::from(call.height.unwrap_or(2)) - 1;
        if depth > callers.len() {
            let message = format!("the height rises from {} to {}", callers.len(), depth + 1);
            return Err(DocumentError::new(
                ErrorCode::StackHeightJump,
                call.json_path("stack_height"),
                message,
            ));
        }
        callers.truncate(depth);
        paths.push(match callers.last_mut() {
            None => InstructionPath::top_level(call.top_level),
            Some((caller, made)) => {
                *made += 1;
                paths[*caller].child(*made - 1)
            }
        });
        callers.push((index, 0));
    }
    Ok(paths)
}
