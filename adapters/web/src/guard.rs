//! Whom the server answers.

use std::net::IpAddr;

use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::header::{AUTHORIZATION, HOST};
use hyper::http::request::Parts;
use hyper::http::uri::Authority;
use hyper::{Method, StatusCode};
use kb_sol_engine::Digest;

use crate::options::Options;
use crate::reply::{Failure, Result};

pub(crate) struct Guard {
    is_on_loopback: bool,
    hosts: Vec<String>,
    /// Hashes are compared, so the time that a comparison takes says nothing of the token.
    token: Option<Digest>,
}

impl Guard {
    pub(crate) fn new(options: &Options) -> Self {
        let name = |host: &String| host.parse::<Authority>().map_or(host.clone(), |host| host.host().into());
        Self {
            is_on_loopback: options.is_on_loopback(),
            hosts: options.hosts.iter().map(name).chain(["localhost".into()]).collect(),
            token: options.token.as_ref().map(Digest::of),
        }
    }

    pub(crate) fn admit(&self, request: &Parts) -> Result<()> {
        let named =
            request.headers.get_all(HOST).iter().map(|host| Authority::try_from(host.as_bytes()).ok());
        let named = Vec::from_iter(named.chain(request.uri.authority().cloned().map(Some)));
        if named.is_empty() || !named.iter().all(|host| host.as_ref().is_some_and(|host| self.is_own(host))) {
            let cause =
                "the Host header does not name this server; `kb-sol serve --allow-host NAME` adds a name";
            return Err(Failure::new(StatusCode::FORBIDDEN, cause));
        }
        if self.token.is_some() && token_of(request) != self.token {
            let cause = "this server needs its token, as a bearer token or as the password of any user";
            return Err(Failure::new(StatusCode::UNAUTHORIZED, cause));
        }
        match request.method {
            Method::GET | Method::HEAD => Ok(()),
            _ => Err(Failure::new(StatusCode::METHOD_NOT_ALLOWED, "this server only reads; use GET")),
        }
    }

    /// Any web page can point a name of its own at this server, and would then read it as its own origin. It cannot do
    /// that with an IP address. The port is left alone, as tunnels and containers change it.
    fn is_own(&self, authority: &Authority) -> bool {
        let host = authority.host();
        let is_known = match host.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(address) => !self.is_on_loopback || address.to_canonical().is_loopback(),
            Err(_) => false,
        };
        !authority.as_str().contains('@')
            && (is_known || self.hosts.iter().any(|own| own.eq_ignore_ascii_case(host)))
    }
}

fn token_of(request: &Parts) -> Option<Digest> {
    let (scheme, value) = request.headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    match scheme.to_ascii_lowercase().as_str() {
        "bearer" => Some(Digest::of(value.trim())),
        "basic" => {
            let credentials = String::from_utf8(BASE64_STANDARD.decode(value.trim()).ok()?).ok()?;
            Some(Digest::of(credentials.split_once(':')?.1))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn beyond_loopback_any_address_is_its_own_and_still_no_name() {
        let guard = Guard::new(&Options::new(([0, 0, 0, 0], 0).into()));
        let is_own = |host: &str| guard.is_own(&host.parse().unwrap());
        assert!(is_own("192.0.2.7:8080") && is_own("[2001:db8::1]") && is_own("localhost"));
        assert!(!is_own("example.com") && !is_own("192.0.2.7.example.com"));
    }
}
