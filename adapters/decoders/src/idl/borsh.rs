//! Reads Borsh data as an IDL's type.

use serde_json::Value;

use super::types::Type;
use crate::payload::{Body, Cause, Misfit, Object, Reader, binary};

/// Each level adds at most one to the depth of the JSON, and serde_json reads back 128.
const MAX_DEPTH: u32 = 64;

/// Types that take no bytes can nest into exponentially many values, so values are rationed.
const FREE_VALUES: usize = 256;
const VALUES_PER_BYTE: usize = 16;

pub(super) fn read<'a>(definitions: &[Type], kind: &Type, data: &'a [u8]) -> Result<Body<'a>, Misfit> {
    let allowance = FREE_VALUES + VALUES_PER_BYTE * data.len();
    let mut walk = Walk { definitions, data: Reader(data), allowance, is_partial: false };
    let fields = walk.value(kind, Place { scope: None, depth: 0, may_end: true })?;
    Ok(Body { fields, trailing: walk.data.0, is_partial: walk.is_partial })
}

/// The generic arguments of a definition, and the scope in which they were written.
struct Scope<'s> {
    arguments: &'s [Type],
    outer: Option<&'s Scope<'s>>,
}

#[derive(Clone, Copy)]
struct Place<'s> {
    scope: Option<&'s Scope<'s>>,
    depth: u32,
    /// Only structs and tuples lead here, so data from before the IDL gained a field may end here.
    may_end: bool,
}

impl<'s> Place<'s> {
    /// What `kind` stands for, if it is a generic parameter.
    fn resolve(mut self, mut kind: &'s Type) -> (&'s Type, Self) {
        while let (Type::Parameter(position), Some(scope)) = (kind, self.scope)
            && let Some(argument) = scope.arguments.get(*position)
        {
            (kind, self.scope) = (argument, scope.outer);
        }
        (kind, self)
    }

    fn whole(self) -> Self {
        Self { may_end: false, ..self }
    }
}

struct Walk<'d, 'a> {
    definitions: &'d [Type],
    data: Reader<'a>,
    allowance: usize,
    is_partial: bool,
}

impl Walk<'_, '_> {
    fn value(&mut self, kind: &Type, place: Place<'_>) -> Result<Value, Misfit> {
        if place.depth == MAX_DEPTH {
            return Err(Misfit::other(format!("types nest more than {MAX_DEPTH} deep")));
        }
        let allowance = self.allowance.checked_sub(1);
        self.allowance = allowance.ok_or_else(|| Misfit::other("too many values for so few bytes"))?;
        let (kind, place) = Place { depth: place.depth + 1, ..place }.resolve(kind);
        match kind {
            Type::Bool => self.data.flag().map(Value::from),
            Type::Integer { width, is_signed } => self.data.integer(*width, *is_signed),
            Type::Float { width } => self.data.float(*width),
            Type::Text => self.data.length(4).and_then(|len| self.data.text(len)),
            Type::Key => self.data.key(),
            Type::Option(inner) => {
                if self.data.flag()? {
                    self.value(inner, place.whole())
                } else {
                    Ok(Value::Null)
                }
            }
            Type::Vec(element) => self.data.length(4).and_then(|len| self.list(element, len, place)),
            Type::Array(element, len) => match place.resolve(len).0 {
                Type::Number(len) => self.list(element, *len, place),
                _ => Err(Misfit::other("the IDL gives this array no length")),
            },
            Type::Tuple(items) => {
                let items = items.iter().enumerate();
                items.map_while(|(at, item)| self.field(at, item, place).transpose()).collect()
            }
            Type::Struct(fields) => {
                let mut object = Object::new();
                for (name, field) in fields {
                    let Some(value) = self.field(name, field, place)? else { break };
                    object.insert(name.clone(), value);
                }
                Ok(object.into())
            }
            Type::Enum(variants) => self.variant(variants, place),
            Type::Defined(position, arguments) => {
                let scope = Scope { arguments, outer: place.scope };
                self.value(&self.definitions[*position], Place { scope: Some(&scope), ..place })
            }
            Type::Parameter(_) | Type::Number(_) => {
                Err(Misfit::other("the IDL gives this parameter no type"))
            }
            Type::Unreadable(reason) => Err(Misfit::other(reason)),
        }
    }

    /// A field's value, or `None` if the data may end before it and does.
    fn field(&mut self, name: impl ToString, kind: &Type, place: Place<'_>) -> Result<Option<Value>, Misfit> {
        let is_at_end = place.may_end && self.data.0.is_empty();
        match self.value(kind, if is_at_end { place.whole() } else { place }) {
            Ok(value) => Ok(Some(value)),
            Err(Misfit { cause: Cause::End, .. }) if is_at_end => {
                self.is_partial = true;
                Ok(None)
            }
            Err(misfit) => Err(misfit.within(name)),
        }
    }

    fn variant(&mut self, variants: &[(String, Option<Type>)], place: Place<'_>) -> Result<Value, Misfit> {
        let tag = self.data.byte()?;
        match variants.get(usize::from(tag)).ok_or(Cause::Variant(tag))? {
            (name, None) => Ok(name.as_str().into()),
            (name, Some(fields)) => {
                let fields = self.value(fields, place.whole()).map_err(|misfit| misfit.within(name))?;
                Ok(Value::from_iter([(name, fields)]))
            }
        }
    }

    /// Each element must take a byte, so the data bounds the list, whatever length it claims.
    fn list(&mut self, element: &Type, len: u64, place: Place<'_>) -> Result<Value, Misfit> {
        if let (Type::Integer { width: 1, is_signed: false }, _) = place.resolve(element) {
            return self.data.take(len).map(binary);
        }
        let mut items = Vec::new();
        for position in 0..len {
            let before = self.data.0.len();
            items.push(self.value(element, place.whole()).map_err(|misfit| misfit.within(position))?);
            if self.data.0.len() == before {
                return Err(Misfit::other("the elements of this list take no bytes"));
            }
        }
        Ok(items.into())
    }
}
