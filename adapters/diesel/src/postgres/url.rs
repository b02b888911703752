//! libpq's URLs, which are not those of RFC 3986: they may name several hosts or none, and a password may hold `?`.

/// The hosts with the database's name, and the parameters.
pub(super) fn place_and_query(url: &str) -> (&str, Option<&str>) {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let rest = rest.split_once('@').filter(|(user, _)| !user.contains('/')).map_or(rest, |(_, rest)| rest);
    rest.split_once('?').map_or((rest, None), |(place, query)| (place, Some(query)))
}

/// Appends parameters. Of two with one name, libpq takes the last.
pub(super) fn with_parameters(url: &str, added: &str) -> String {
    let separator = match place_and_query(url).1 {
        _ if added.is_empty() => "",
        None => "?",
        Some(query) if query.is_empty() || query.ends_with('&') => "",
        Some(_) => "&",
    };
    format!("{url}{separator}{added}")
}
