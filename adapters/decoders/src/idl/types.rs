//! How both IDL formats spell Borsh types.

use std::collections::HashMap;

use serde_json::Value;

use super::error::IdlError;
use super::json::{Format, UniqueKeys, list, name};
use crate::layout::{MaybeStatic, Type};

/// Reads types in the context of one IDL.
pub(super) struct TypeParser<'a> {
    format: Format,
    positions: HashMap<&'a str, usize>,
    parameters: HashMap<&'a str, usize>,
}

impl<'a> TypeParser<'a> {
    /// The parser of `idl`'s types, and its definitions.
    pub(super) fn of(idl: &'a Value, format: Format) -> Result<(Self, Vec<Type>), IdlError> {
        // The legacy format defines an account's type in place.
        let accounts = list(idl, "accounts")?.iter().filter(|account| account["type"].is_object());
        let sources: Vec<_> = list(idl, "types")?.iter().chain(accounts).collect();
        let mut parser = Self { format, positions: HashMap::new(), parameters: HashMap::new() };
        for (position, source) in sources.iter().enumerate() {
            parser.positions.entry(name(source)?).or_insert(position);
        }
        let mut definitions = Vec::new();
        for source in sources {
            let name = name(source)?;
            definitions.push(parser.definition(name, source).map_err(|error| error.within(name))?);
        }
        parser.parameters = HashMap::new();
        Ok((parser, definitions))
    }

    fn definition(&mut self, own_name: &str, source: &'a Value) -> Result<Type, IdlError> {
        let parameters =
            list(source, "generics")?.iter().map(|item| item.as_str().map_or_else(|| name(item), Ok));
        self.parameters = parameters.zip(0..).map(|(name, at)| Ok((name?, at))).collect::<Result<_, _>>()?;
        if source["serialization"].is_object() {
            return Ok(Type::Unreadable(format!("`{own_name}` has a serialization of its own")));
        }
        let body = &source["type"];
        match body["kind"].as_str() {
            Some("struct") => self.fields(list(body, "fields")?),
            Some("enum") => {
                let variants = list(body, "variants")?.iter().map(|variant| self.variant(variant));
                Ok(Type::Enum(MaybeStatic::owned(variants.collect::<Result<Vec<_>, _>>()?)))
            }
            Some("type") => self.parse(&body["alias"]),
            Some("alias") => self.parse(&body["value"]),
            _ => Err(IdlError::invalid("it is not a struct, an enum or an alias")),
        }
    }

    fn variant(&self, variant: &Value) -> Result<(MaybeStatic<str>, Option<Type>), IdlError> {
        let (name, fields) = (name(variant)?, list(variant, "fields")?);
        Ok((MaybeStatic::owned(name), (!fields.is_empty()).then(|| self.fields(fields)).transpose()?))
    }

    /// A struct, or a tuple if the fields have no names.
    pub(super) fn fields(&self, fields: &[Value]) -> Result<Type, IdlError> {
        if fields.first().is_some_and(|field| field["name"].is_null()) {
            return self.tuple(fields);
        }
        let mut keys = UniqueKeys::default();
        let field = |field| {
            let name = keys.add(self.format.normalize(name(field)?))?;
            let kind = self.parse(&field["type"]).map_err(|error| error.within(&name))?;
            Ok((MaybeStatic::owned(name), kind))
        };
        Ok(Type::Struct(MaybeStatic::owned(fields.iter().map(field).collect::<Result<Vec<_>, IdlError>>()?)))
    }

    fn tuple(&self, items: &[Value]) -> Result<Type, IdlError> {
        items.iter().map(|item| self.parse(item)).collect::<Result<_, _>>().map(Type::Tuple)
    }

    fn parse(&self, source: &Value) -> Result<Type, IdlError> {
        let (kind, inner) = match source {
            Value::String(name) => return Ok(primitive(name)),
            Value::Object(entry) if entry.len() == 1 => entry.iter().next().expect("there is one entry"),
            _ => return Err(IdlError::invalid("a type is neither a name nor an object with one key")),
        };
        Ok(match kind.as_str() {
            "option" => Type::Option(MaybeStatic::owned(self.parse(inner)?)),
            "coption" => Type::COption(MaybeStatic::owned(self.parse(inner)?)),
            "vec" | "hashSet" | "bTreeSet" => vector(self.parse(inner)?),
            "hashMap" | "bTreeMap" => vector(self.tuple(list(source, kind)?)?),
            "tuple" => self.tuple(list(source, kind)?)?,
            "nonzero" => self.parse(inner)?,
            "array" | "genericLenArray" => {
                Type::Array(self.parse(&inner[0])?.into(), self.constant(&inner[1])?.into())
            }
            "generic" => self.constant(inner)?,
            "defined" | "definedWithTypeArgs" => {
                let arguments = list(inner, "generics")?.iter().chain(list(inner, "args")?);
                let arguments =
                    arguments.map(|argument| self.argument(argument)).collect::<Result<_, _>>()?;
                self.defined(inner.as_str().map_or_else(|| name(inner), Ok)?, arguments)
            }
            other => undefined(other),
        })
    }

    pub(super) fn defined(&self, name: &str, arguments: Vec<Type>) -> Type {
        match (self.parameters.get(name), self.positions.get(name)) {
            (_, Some(&position)) => Type::Defined(position, arguments),
            (Some(&position), None) => Type::Parameter(position),
            (None, None) => undefined(name),
        }
    }

    fn argument(&self, source: &Value) -> Result<Type, IdlError> {
        match source.get("type") {
            Some(inner) => self.parse(inner),
            None => self.constant(source.get("value").unwrap_or(source)),
        }
    }

    /// A number, or the name of a generic parameter.
    fn constant(&self, source: &Value) -> Result<Type, IdlError> {
        let source = source.get("generic").unwrap_or(source);
        let Some(text) = source.as_str() else {
            let number = source.as_u64().map(Type::Number);
            return number.ok_or_else(|| IdlError::invalid("expected a length or a generic parameter"));
        };
        let parameter = self.parameters.get(text).copied().map(Type::Parameter);
        Ok(parameter.or_else(|| text.parse().ok().map(Type::Number)).unwrap_or_else(|| undefined(text)))
    }
}

fn vector(element: Type) -> Type {
    Type::List(4, MaybeStatic::owned(element))
}

fn primitive(name: &str) -> Type {
    let integer = |width| Type::Integer { width, is_signed: name.starts_with('i') };
    match name {
        "bool" => Type::Bool,
        "u8" | "i8" => integer(1),
        "u16" | "i16" => integer(2),
        "u32" | "i32" => integer(4),
        "u64" | "i64" => integer(8),
        "u128" | "i128" => integer(16),
        "u256" | "i256" => integer(32),
        "f32" => Type::Float { width: 4 },
        "f64" => Type::Float { width: 8 },
        "bytes" => vector(integer(1)),
        "string" => Type::Text(4),
        "pubkey" | "publicKey" => Type::Key,
        other => undefined(other),
    }
}

fn undefined(name: &str) -> Type {
    let start: String = name.chars().take(100).collect();
    Type::Unreadable(format!("the IDL does not define {start:?}"))
}
