//! The API's description, made from its endpoints, their parameters and the rows' columns.

use kb_sol_engine::store::{Column, ColumnType};
use kb_sol_views::{Record, Sheet};
use serde_json::{Map, Value, json};

use super::{Answer, Endpoint};
use crate::parameters::{Kind, Parameter};
use crate::reply::JSON;

const FAILURES: [(&str, &str); 6] = [
    ("400", "A parameter is wrong"),
    ("401", "The token is missing or wrong"),
    ("403", "The Host header is foreign"),
    ("404", "There is no such thing"),
    ("410", "The feed cannot go on from this cursor"),
    ("503", "A limit is reached, or the store cannot be read"),
];

pub(super) fn describe(endpoints: &[Endpoint]) -> Value {
    let paths = endpoints
        .iter()
        .map(|endpoint| (format!("/api/v1/{}", endpoint.path), json!({ "get": operation(endpoint) })));
    json!({
        "openapi": "3.1.0",
        "info": { "title": "kb-sol", "version": env!("CARGO_PKG_VERSION") },
        "paths": Map::from_iter(paths),
        "security": [{}, { "token": [] }],
        "components": {
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
            "schemas": { "Error": object([("error", json!({ "type": "string" }))], 1) },
        },
    })
}

fn operation(endpoint: &Endpoint) -> Value {
    let variables =
        endpoint.path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'));
    let in_path = variables
        .map(|name| json!({ "name": name, "in": "path", "required": true, "schema": { "type": "string" } }));
    let mut parameters = Vec::from_iter(in_path.chain(endpoint.parameters.iter().map(parameter)));
    let is_feed = matches!(endpoint.answer, Answer::Feed);
    parameters.extend(
        is_feed.then(|| json!({ "name": "Last-Event-ID", "in": "header", "schema": { "type": "string" } })),
    );

    let response = |description: &str, media: &str, schema: &Value| json!({ "description": description, "content": { media: { "schema": schema } } });
    let error = json!({ "$ref": "#/components/schemas/Error" });
    let failures = FAILURES.iter().filter(|(status, _)| is_feed || *status != "410");
    let mut responses =
        Map::from_iter(failures.map(|(status, cause)| (status.to_string(), response(cause, JSON, &error))));
    let media = if is_feed { super::feed::MEDIA_TYPE } else { JSON };
    responses.insert("200".into(), response(endpoint.summary, media, &endpoint.schema));
    json!({
        "operationId": endpoint.path.replace(['{', '}'], "").replace(['/', '.'], "_"),
        "summary": endpoint.summary,
        "parameters": parameters,
        "responses": responses,
    })
}

fn parameter(Parameter { name, kind, description }: &Parameter) -> Value {
    let schema = match kind {
        Kind::Text => json!({ "type": "string" }),
        Kind::Flag => json!({ "type": "boolean", "default": false }),
        Kind::OneOf(choices) => json!({ "type": "string", "enum": choices }),
        Kind::UpTo(most) => json!({ "type": "integer", "minimum": 0, "maximum": most }),
        Kind::Count { default, most } => {
            json!({ "type": "integer", "minimum": 1, "maximum": most, "default": default })
        }
    };
    json!({ "name": name, "in": "query", "description": description, "schema": schema })
}

/// The first `required` members are always there.
fn object(members: impl IntoIterator<Item = (&'static str, Value)>, required: usize) -> Value {
    let members = Vec::from_iter(members.into_iter().map(|(name, schema)| (name.to_owned(), schema)));
    let required = Vec::from_iter(members.iter().take(required).map(|(name, _)| name.clone()));
    json!({ "type": "object", "required": required, "properties": Map::from_iter(members) })
}

pub(super) fn page_of(item: Value) -> Value {
    object(
        [
            ("items", json!({ "type": "array", "items": item })),
            ("next", json!({ "type": ["string", "null"] })),
        ],
        2,
    )
}

pub(super) fn row<R: Record>() -> Value {
    let always = Sheet::columns::<R>(false);
    let on_request = Sheet::columns::<R>(true).into_iter().filter(|column| !always.contains(column));
    object(always.iter().copied().chain(on_request).map(|column| (column.name, member(column))), always.len())
}

pub(super) fn either(first: Value, second: Value) -> Value {
    json!({ "anyOf": [first, second] })
}

/// For what has no declared columns.
pub(super) fn same_as(what: &str) -> Value {
    json!({ "type": "object", "description": format!("The same as {what} with --json") })
}

fn member(column: Column) -> Value {
    let kind = match column.kind {
        ColumnType::Bool => "boolean",
        ColumnType::Integer | ColumnType::Time => "integer",
        ColumnType::Float => "number",
        ColumnType::Amount | ColumnType::Total | ColumnType::Text | ColumnType::Bytes => "string",
        ColumnType::ByteList => "array",
        ColumnType::Json => return json!({}),
    };
    let mut schema = json!({ "type": if column.is_nullable { json!([kind, "null"]) } else { json!(kind) } });
    if matches!(column.kind, ColumnType::Amount | ColumnType::Total) {
        schema["pattern"] = "^-?[0-9]+$".into();
    }
    schema
}
