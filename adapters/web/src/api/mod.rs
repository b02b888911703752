//! `/api/v1/`. One table of endpoints gives both the routes and their description.

mod feed;
mod lists;
mod openapi;
mod reports;

use std::sync::LazyLock;

use hyper::header::AGE;
use hyper::http::request::Parts;
use serde_json::Value;

pub(crate) use feed::{AFTER as FEED_AFTER, Events, KIND as FEED_KIND};

use crate::parameters::{Arguments, Parameter};
use crate::reply::{self, Failure, Response, Result};
use crate::routes::{Client, Site};
use crate::snapshot::Snapshot;

static ENDPOINTS: LazyLock<Vec<Endpoint>> = LazyLock::new(|| {
    let description = Endpoint {
        path: "openapi.json",
        summary: "This description",
        parameters: Vec::new(),
        schema: serde_json::json!({ "type": "object" }),
        answer: Answer::Description,
    };
    lists::endpoints()
        .into_iter()
        .chain(reports::endpoints())
        .chain([feed::endpoint(), description])
        .collect()
});

struct Endpoint {
    /// At most one segment is a `{variable}`.
    path: &'static str,
    summary: &'static str,
    parameters: Vec<Parameter>,
    /// That of its result.
    schema: Value,
    answer: Answer,
}

enum Answer {
    Read(fn(&Snapshot<'_>, &Call) -> Result<Response>),
    Feed,
    Description,
}

struct Call {
    /// The value of the path's variable.
    subject: String,
    arguments: Arguments,
}

impl Endpoint {
    /// If `path` is its own, the value of its variable, which is empty if it has none.
    fn subject_in<'a>(&self, path: &[&'a str]) -> Option<&'a str> {
        let own = Vec::from_iter(self.path.split('/'));
        let is_variable = |segment: &str| segment.starts_with('{');
        let is_own = own.len() == path.len()
            && own.iter().zip(path).all(|(own, given)| own == given || is_variable(own));
        is_own.then(|| own.iter().position(|segment| is_variable(segment)).map_or("", |index| path[index]))
    }
}

pub(crate) fn no_such_endpoint() -> Failure {
    Failure::not_found("there is no such endpoint; /api/v1/openapi.json lists them")
}

pub(crate) async fn answer(site: &Site, request: &Parts, path: &[&str], client: &Client) -> Result<Response> {
    let found = ENDPOINTS.iter().find_map(|endpoint| Some((endpoint, endpoint.subject_in(path)?)));
    let (endpoint, subject) = found.ok_or_else(no_such_endpoint)?;
    let arguments = Arguments::parse(request.uri.query().unwrap_or_default(), &endpoint.parameters)?;
    match endpoint.answer {
        Answer::Read(answer) => {
            let call = Call { subject: subject.into(), arguments };
            let with_age = move |store: &Snapshot<'_>| {
                let mut response = answer(store, &call)?;
                response.headers_mut().extend(store.staleness().map(|age| (AGE, age.as_secs().into())));
                Ok(response)
            };
            site.readers.read(with_age).await
        }
        Answer::Feed => feed::follow(site, request, arguments, client).await,
        Answer::Description => reply::json(&openapi::describe(&ENDPOINTS)),
    }
}
