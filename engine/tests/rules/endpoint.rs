//! What is shown of a server's URL, and what is hidden in its replies.

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE};
use kb_sol_engine::sources::{Endpoint, SourceErrorKind};

const URL: &str = "https://al%40ice:p%26ss%2F%C3%A9@node.test/v2/0a1b2c3d-4e5f-6a7b?api-key=k3y+/Zq==&x=1";

fn parse(url: &str) -> Option<Endpoint> {
    Endpoint::parse(url, ["http", "https"])
}

fn shown(endpoint: &Endpoint, cause: &str) -> String {
    let error = endpoint.error(SourceErrorKind::Fatal, "code".into(), cause, "", endpoint.source().clone());
    error.message.strip_prefix("node.test: ").unwrap().into()
}

#[test]
fn only_scheme_host_and_port_are_shown() {
    for (url, expected) in [
        (URL, Some("https://node.test")),
        ("HTTP://[::1]:8899?key#part", Some("http://[::1]:8899")),
        ("https://node.test&api-key=secret", None),
        ("https://alice:secret/more@node.test", None),
        ("https://node.test:secret", None),
        ("https://secret@", None),
        ("https:///secret", None),
        ("wss://node.test", None),
        ("node.test/secret", None),
    ] {
        assert_eq!(
            parse(url).and_then(|endpoint| endpoint.source().endpoint.clone()).as_deref(),
            expected,
            "{url}"
        );
    }
    assert_eq!(format!("{:?}", parse(URL).unwrap()), r#"Endpoint { provider: "node.test", .. }"#);
}

#[test]
fn a_secret_is_hidden_however_it_is_escaped() {
    let mut endpoint = parse(URL).unwrap();
    endpoint.hide("t0k");
    for secret in [
        "al@ice",
        "p%26ss%2F%C3%A9",
        "p&ss/é",
        "p%2526ss%252f%25c3%25a9",
        r"p\u0026ss\/\u00e9",
        "p&amp;ss&#x2F;&#233;",
        "k3y%2B%2FZq%3D%3D",
        "k3y /Zq==",
        "6b33792b2f5a713d3d",
        "0A1B2C3D-4E5F-6A7B",
        "0a1b2c3d-4e5f",
        "t0k",
        &BASE64_STANDARD.encode("al@ice:p&ss/é").replace('=', ""),
        &BASE64_STANDARD.encode("al%40ice:p%26ss%2F%C3%A9"),
    ] {
        assert_eq!(shown(&endpoint, &format!("v2 refused <{secret}>")), "v2 refused <***>", "{secret}");
    }
    assert_eq!(shown(&endpoint, "a\0b"), "a\u{fffd}b");
}

#[test]
fn a_secret_within_longer_base64_is_hidden_but_for_its_edges() {
    for before in ["", "/", "v/"] {
        let encoded = BASE64_URL_SAFE.encode(format!("{before}0a1b2c3d-4e5f-6a7b?"));
        let left = shown(&parse(URL).unwrap(), &encoded).replace("***", "");
        assert!(left.len() <= 8, "{left} of {encoded}");
    }
}
