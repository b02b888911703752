//! `serve`.

use anyhow::{Result, anyhow};
use kb_sol_diesel::Store;
use kb_sol_web::{ServeError, Server};
use tracing::level_filters::LevelFilter;

use crate::args::{Global, Serve};
use crate::{Exit, interrupt, monitor, output};

pub(super) fn run(global: &Global, args: Serve) -> Result<Exit> {
    let server = Server::bind(args.options(), || Store::open_existing(&global.database)).map_err(
        |error| match error {
            ServeError::NeedsToken => anyhow!("{error}; set KB_SOL_SERVE_TOKEN, or give --token"),
            error => error.into(),
        },
    )?;
    monitor::log(LevelFilter::WARN);
    let (cancel, url) = (interrupt::install_quietly()?, format!("http://{}", server.address()));
    output::result(global.json, &serde_json::json!({ "url": url }), &url)?;
    output::message(
        "note",
        "open that in a browser; /api/v1/openapi.json describes the API, and Ctrl-C stops both",
    );
    server.run(|| cancel.is_cancelled())?;
    Ok(Exit::after(0))
}
