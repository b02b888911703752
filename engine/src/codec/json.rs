//! JSON errors that say where the fault is.

use serde::Deserialize;

/// Parses JSON, and on failure names the path of the value at fault.
pub(crate) fn parse_json<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, (String, serde_json::Error)> {
    // Tracking the path is slow, so only a failure pays for it.
    serde_json::from_str(json).map_err(|error| {
        match serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_str(json)) {
            Err(located) if located.path().iter().len() > 0 => (located.path().to_string(), error),
            _ => (String::new(), error),
        }
    })
}
