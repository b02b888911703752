//! Gives the bundled libpq and OpenSSL the paths that a distribution builds into its own.

use std::path::Path;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::url::{place_and_query, with_parameters};

/// Debian's and Red Hat's, and then PostgreSQL's own. libpq tries each in turn.
const SOCKET_FOLDERS: &str = "/var/run/postgresql,/tmp";

pub(super) fn complete(url: &str) -> String {
    let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    // OpenSSL reads that folder by itself, and libpq takes only a file.
    let roots = openssl_probe::probe().cert_file.filter(|_| variable("SSL_CERT_DIR").is_none());
    with_defaults(url, variable, roots.as_deref())
}

/// Only appends parameters.
fn with_defaults(url: &str, variable: impl Fn(&str) -> Option<String>, roots: Option<&Path>) -> String {
    let (place, query) = place_and_query(url);
    let query = query.unwrap_or_default();
    let setting = |name: &str| {
        let given = query.rsplit('&').filter_map(|pair| pair.split_once('=')).find(|(key, _)| *key == name);
        let given = given.map(|(_, value)| percent_decode_str(value).decode_utf8_lossy().into_owned());
        given.or_else(|| variable(&format!("PG{}", name.to_ascii_uppercase())))
    };

    let mut added = Vec::new();
    let has_host = !(place.is_empty() || place.starts_with(['/', ':']) && !place.contains(','));
    if !has_host && ["host", "hostaddr", "service"].into_iter().all(|name| setting(name).is_none()) {
        added.push(format!("host={SOCKET_FOLDERS}"));
    }
    // `system` implies verify-full. With any other mode it is left for libpq to refuse.
    if setting("sslrootcert").is_some_and(|value| value == "system")
        && setting("sslmode").is_none_or(|mode| mode == "verify-full")
        && let Some(roots) = roots.and_then(Path::to_str)
    {
        added.push(format!(
            "sslmode=verify-full&sslrootcert={}",
            utf8_percent_encode(roots, NON_ALPHANUMERIC)
        ));
    }
    with_parameters(url, &added.join("&"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn added(url: &str, variables: &[(&str, &str)]) -> String {
        let variable = |name: &str| variables.iter().find(|set| set.0 == name).map(|set| set.1.into());
        with_defaults(url, variable, Some(Path::new("/a&b"))).strip_prefix(url).unwrap().into()
    }

    #[test]
    fn socket_folders_are_added_only_where_nothing_names_a_host() {
        for (url, separator) in [
            ("postgres://", "?"),
            ("postgres:///db", "?"),
            ("postgres:///db?", ""),
            ("postgres://me:a?b@:5433/db", "?"),
            ("postgres:///db?user=me@work", "&"),
        ] {
            assert_eq!(added(url, &[]), format!("{separator}host=/var/run/postgresql,/tmp"), "{url}");
            assert_eq!(added(url, &[("PGHOST", "a")]), "");
        }
        for rest in ["me@a/db", "[::1]", "%2Frun/db", ":1,a:2", "/db?host=a", "?hostaddr=::1", "?service=a"] {
            assert_eq!(added(&format!("postgres://{rest}"), &[]), "", "{rest}");
        }
    }

    #[test]
    fn the_systems_roots_come_with_full_verification() {
        let roots = "sslmode=verify-full&sslrootcert=%2Fa%26b";
        assert_eq!(added("postgres://a?sslrootcert=system", &[]), format!("&{roots}"));
        assert_eq!(added("postgres://a", &[("PGSSLROOTCERT", "system")]), format!("?{roots}"));
        assert_eq!(added("postgres://a?sslrootcert=system", &[("PGSSLMODE", "require")]), "");
        assert_eq!(added("postgres://a?sslrootcert=own.crt", &[("PGSSLROOTCERT", "system")]), "");
    }
}
