//! The styles and scripts, which are part of the binary.

use std::sync::LazyLock;

use hyper::header::{CACHE_CONTROL, HeaderValue};
use kb_sol_engine::Digest;

use crate::reply::{self, Failure, Response, Result};

const SCRIPT: &str = "text/javascript; charset=utf-8";
const TEXT: &str = "text/plain; charset=utf-8";

/// Each has a name, a type and its content. The vendor's folder is left out of the names.
const ASSETS: [(&str, &str, &str); 6] = [
    ("explorer.css", "text/css; charset=utf-8", include_str!("../assets/explorer.css")),
    ("explorer.js", SCRIPT, include_str!("../assets/explorer.js")),
    ("chart.js", SCRIPT, include_str!("../assets/chart.js")),
    ("icon.svg", "image/svg+xml", include_str!("../assets/icon.svg")),
    ("lightweight-charts.mjs", SCRIPT, include_str!("../assets/vendor/lightweight-charts.mjs")),
    (
        "lightweight-charts.txt",
        TEXT,
        concat!(include_str!("../assets/vendor/NOTICE"), "\n", include_str!("../assets/vendor/LICENSE")),
    ),
];

/// It is in every asset's path, so a browser may keep them for good.
static VERSION: LazyLock<String> =
    LazyLock::new(|| Digest::of(ASSETS.map(|(.., content)| content).concat()).to_string()[..12].to_owned());

pub(crate) fn path(name: &str) -> String {
    format!("/assets/{}/{name}", *VERSION)
}

pub(crate) fn get(version: &str, name: &str) -> Result<Response> {
    let asset = ASSETS.iter().find(|(own, ..)| *own == name && version == *VERSION);
    let (_, content_type, content) =
        asset.ok_or_else(|| Failure::not_found("there is no such file; reload the page"))?;
    let mut response = reply::whole(content_type, *content);
    response
        .headers_mut()
        .insert(CACHE_CONTROL, HeaderValue::from_static("private, max-age=31536000, immutable"));
    Ok(response)
}
