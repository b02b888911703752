//! Responses, and requests that fail.

use std::fmt::Display;

use http_body_util::{Either, Full};
use hyper::StatusCode;
use hyper::body::Bytes;
use hyper::header::{self, HeaderName, HeaderValue};
use kb_sol_engine::feed::FeedError;
use kb_sol_engine::{StoreError, StoreErrorKind};

use crate::api::Events;

pub(crate) type Result<T> = std::result::Result<T, Failure>;
pub(crate) type Response = hyper::Response<Either<Full<Bytes>, Events>>;

/// No inline script or style, and nothing from another origin.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

const HEADERS: [(HeaderName, &str); 5] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "no-referrer"),
    (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

pub(crate) const JSON: &str = "application/json";

/// Every response is made here.
pub(crate) fn with_body(content_type: &'static str, body: Either<Full<Bytes>, Events>) -> Response {
    let mut response = Response::new(body);
    let headers = HEADERS.into_iter().chain([(header::CONTENT_TYPE, content_type)]);
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

pub(crate) fn whole(content_type: &'static str, body: impl Into<Bytes>) -> Response {
    with_body(content_type, Either::Left(Full::new(body.into())))
}

pub(crate) fn json(value: &impl serde::Serialize) -> Result<Response> {
    Ok(whole(JSON, serde_json::to_vec(value).map_err(Failure::internal)?))
}

/// `path` is made of the store's own addresses and of numbers.
pub(crate) fn redirect(path: &str) -> Result<Response> {
    let mut response = whole("text/plain", "");
    *response.status_mut() = StatusCode::SEE_OTHER;
    response.headers_mut().insert(header::LOCATION, path.parse().map_err(Failure::internal)?);
    Ok(response)
}

/// Why a request gets no result. The message says what to do, with commands in backticks.
#[derive(Debug, Clone)]
pub(crate) struct Failure {
    pub(crate) status: StatusCode,
    pub(crate) message: String,
    /// The store may be able to try again.
    pub(crate) cause: Option<StoreError>,
}

impl Failure {
    pub(crate) fn new(status: StatusCode, message: impl Display) -> Self {
        Self { status, message: message.to_string(), cause: None }
    }

    pub(crate) fn bad_request(message: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub(crate) fn not_found(message: impl Display) -> Self {
        Self::new(StatusCode::NOT_FOUND, message)
    }

    pub(crate) fn unavailable(message: impl Display) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, message)
    }

    pub(crate) fn too_slow() -> Self {
        Self::unavailable("that took too long; narrow the filter, or raise `kb-sol serve --query-timeout`")
    }

    pub(crate) fn internal(cause: impl Display) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, cause)
    }

    /// Gives `response`, which describes it, its status and the headers that the status calls for.
    pub(crate) fn mark(&self, mut response: Response) -> Response {
        let header = match self.status {
            StatusCode::METHOD_NOT_ALLOWED => Some((header::ALLOW, "GET, HEAD")),
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, "Basic realm=\"kb-sol\"")),
            StatusCode::SERVICE_UNAVAILABLE => Some((header::RETRY_AFTER, "1")),
            _ => None,
        };
        response.headers_mut().extend(header.map(|(name, value)| (name, HeaderValue::from_static(value))));
        *response.status_mut() = self.status;
        response
    }

    /// Whether it needed a table that the store does not keep. A page then does without that part.
    pub(crate) fn is_not_kept(&self) -> bool {
        self.cause.as_ref().is_some_and(|cause| cause.kind() == StoreErrorKind::NotKept)
    }

    pub(crate) fn to_json(&self) -> String {
        serde_json::json!({ "error": self.message }).to_string()
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        let status = match error.kind() {
            StoreErrorKind::Rejected => StatusCode::BAD_REQUEST,
            StoreErrorKind::NotKept => StatusCode::CONFLICT,
            StoreErrorKind::Corrupt => StatusCode::INTERNAL_SERVER_ERROR,
            _ => StatusCode::SERVICE_UNAVAILABLE,
        };
        Self { status, message: error.to_string(), cause: Some(error) }
    }
}

impl From<FeedError> for Failure {
    fn from(error: FeedError) -> Self {
        match error {
            FeedError::Store(error) => error.into(),
            FeedError::Expired | FeedError::Diverged => Self::new(StatusCode::GONE, error),
            FeedError::OtherStore => Self::bad_request(error),
            _ => Self::unavailable(error),
        }
    }
}
