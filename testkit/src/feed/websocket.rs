//! Helius's side of one connection.

use std::net::TcpStream;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use serde_json::{Value, json};
use tungstenite::handshake::server::{ErrorResponse, Request, Response};
use tungstenite::{Message, WebSocket};

use super::{API_KEY, Shared, Step, Subscription, excuse};

pub(super) fn serve(stream: TcpStream, shared: &Arc<Shared>) -> Option<()> {
    let mut socket = tungstenite::accept_hdr(stream, check_key).ok()?;
    let params = &answer(&mut socket, "transactionSubscribe")?["params"];
    let (filter, options) = (&params[0], &params[1]);
    assert_eq!(
        [&options["encoding"], &options["transactionDetails"], &options["maxSupportedTransactionVersion"]],
        [&json!("base64"), &json!("full"), &json!(1)]
    );
    answer(&mut socket, "slotSubscribe")?;

    for step in shared.subscribe(Subscription {
        number: 0,
        from_slot: None,
        commitment: options["commitment"].as_str()?.into(),
        vote: filter["vote"].as_bool(),
        failed: filter["failed"].as_bool(),
        account_include: serde_json::from_value(filter["accountInclude"].clone()).unwrap_or_default(),
    }) {
        match step {
            Step::Send(bytes) => {
                let message = String::from_utf8(bytes)
                    .map_or_else(|error| Message::binary(error.into_bytes()), Message::text);
                socket.send(message).ok()?;
                shared.sent.fetch_add(1, Ordering::Relaxed);
            }
            Step::Until(time) => std::thread::sleep(time.saturating_duration_since(Instant::now())),
            Step::Fail(code) => {
                socket
                    .send(Message::text(
                        json!({"id": 1, "error": {"code": code, "message": excuse()}}).to_string(),
                    ))
                    .ok()?;
            }
            // Closing with a ping unread would reset the connection, and lose what was sent.
            Step::Drop => socket.get_ref().shutdown(std::net::Shutdown::Write).ok()?,
        }
    }
    loop {
        shared.pings.fetch_add(socket.read().ok()?.is_ping().into(), Ordering::Relaxed);
    }
}

fn check_key(request: &Request, response: Response) -> Result<Response, ErrorResponse> {
    if request.uri().query() == Some(&format!("api-key={API_KEY}")) {
        return Ok(response);
    }
    Err(Response::builder()
        .status(401)
        .body(Some(format!("{} is not valid", request.uri())))
        .expect("it is a response"))
}

/// Accepts the next request, which must be for `method`.
fn answer(socket: &mut WebSocket<TcpStream>, method: &str) -> Option<Value> {
    let message = std::iter::from_fn(|| socket.read().ok()).find(Message::is_text)?;
    let request: Value = serde_json::from_slice(&message.into_data()).expect("a request is JSON");
    assert_eq!(request["method"], method);
    socket
        .send(Message::text(json!({"jsonrpc": "2.0", "id": request["id"], "result": 7}).to_string()))
        .ok()?;
    Some(request)
}
