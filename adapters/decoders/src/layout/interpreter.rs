//! Reads data as a type.

use serde_json::Value;

use super::error::{Cause, DataError};
use super::reader::Reader;
use super::types::{Field, Layout, MaybeStatic, Type};
use crate::payload::{Body, Object, binary};

/// Each level adds at most one to the depth of the JSON, and serde_json reads back 128.
const MAX_DEPTH: u32 = 64;

/// Types that take no bytes can nest into exponentially many values, so their number is limited.
const FREE_VALUES: usize = 256;
const VALUES_PER_BYTE: usize = 16;

/// Reads all of the layout's required fields, and then those appended ones that fit.
pub(crate) fn read(layout: Layout, data: &[u8]) -> Result<Body<'_>, DataError> {
    let (mut interpreter, context) = (Interpreter::new(&[], data), Context::root(false));
    let mut fields = interpreter.fields(layout.required, context)?;
    for (name, kind) in layout.appended {
        let rest = interpreter.data.0;
        let Ok(value) = interpreter.value(kind, context) else {
            interpreter.data.0 = rest;
            break;
        };
        fields.insert(name.to_string(), value);
    }
    Ok(interpreter.finish(fields.into()))
}

/// Reads `kind`, whose data may end between two fields: an IDL does not say which of them came later.
pub(crate) fn read_prefix<'a>(
    definitions: &[Type],
    kind: &Type,
    data: &'a [u8],
) -> Result<Body<'a>, DataError> {
    let mut interpreter = Interpreter::new(definitions, data);
    let fields = interpreter.value(kind, Context::root(true))?;
    Ok(interpreter.finish(fields))
}

/// The generic arguments of a definition, and those of the definition in which they were written.
struct Generics<'g> {
    arguments: &'g [Type],
    outer: Option<&'g Generics<'g>>,
}

/// What holds where a value is read.
#[derive(Clone, Copy)]
struct Context<'g> {
    generics: Option<&'g Generics<'g>>,
    depth: u32,
    /// Only structs and tuples lead here, so data from before the IDL gained a field may end here.
    may_end: bool,
}

impl<'g> Context<'g> {
    fn root(may_end: bool) -> Self {
        Self { generics: None, depth: 0, may_end }
    }

    /// What `kind` stands for, if it is a generic parameter.
    fn resolve(mut self, mut kind: &'g Type) -> (&'g Type, Self) {
        while let (Type::Parameter(position), Some(generics)) = (kind, self.generics)
            && let Some(argument) = generics.arguments.get(*position)
        {
            (kind, self.generics) = (argument, generics.outer);
        }
        (kind, self)
    }

    fn strict(self) -> Self {
        Self { may_end: false, ..self }
    }
}

struct Interpreter<'d, 'a> {
    definitions: &'d [Type],
    data: Reader<'a>,
    values_left: usize,
    is_partial: bool,
}

impl<'d, 'a> Interpreter<'d, 'a> {
    fn new(definitions: &'d [Type], data: &'a [u8]) -> Self {
        let values_left = FREE_VALUES + VALUES_PER_BYTE * data.len();
        Self { definitions, data: Reader(data), values_left, is_partial: false }
    }

    fn finish(self, fields: Value) -> Body<'a> {
        Body { fields, trailing: self.data.0, is_partial: self.is_partial }
    }

    fn value(&mut self, kind: &Type, context: Context<'_>) -> Result<Value, DataError> {
        if context.depth == MAX_DEPTH {
            return Err(DataError::other(format!("types nest more than {MAX_DEPTH} deep")));
        }
        let left = self.values_left.checked_sub(1);
        self.values_left = left.ok_or_else(|| DataError::other("too many values for so few bytes"))?;
        let (kind, context) = Context { depth: context.depth + 1, ..context }.resolve(kind);
        let remaining = self.data.0.len();
        match kind {
            Type::Bool => self.data.flag(1).map(Value::from),
            Type::Integer { width, is_signed } => self.data.integer(*width, *is_signed),
            Type::Float { width } => self.data.float(*width),
            Type::ZeroableKey if self.data.0.starts_with(&[0; 32]) => self.data.take(32).map(|_| Value::Null),
            Type::Key | Type::ZeroableKey => self.data.key(),
            Type::Text(width) => self.data.length(*width).and_then(|len| self.data.text(len)),
            Type::RemainingText => self.data.text(remaining as u64),
            Type::Opaque { leaving } => {
                self.data.take(remaining.checked_sub(*leaving).ok_or(Cause::End)? as u64).map(binary)
            }
            Type::Named(width, names) => {
                let position = self.data.length(*width)?;
                Ok(names.get(position as usize).map_or(position.into(), |&name| name.into()))
            }
            Type::Option(inner) => match self.data.flag(1)? {
                true => self.value(inner, context.strict()),
                false => Ok(Value::Null),
            },
            Type::COption(inner) => match self.data.flag(4)? {
                true => self.value(inner, context.strict()),
                // Where nothing follows, a client need not send the unused room.
                false if self.data.0.is_empty() => Ok(Value::Null),
                false => self.value(inner, context.strict()).map(|_| Value::Null),
            },
            Type::List(width, element) => {
                self.data.length(*width).and_then(|len| self.list(element, len, context))
            }
            Type::Repeated(element) => {
                let next = || (!self.data.0.is_empty()).then(|| self.value(element, context.strict()));
                std::iter::from_fn(next).collect()
            }
            Type::Array(element, len) => match context.resolve(len).0 {
                Type::Number(len) => self.list(element, *len, context),
                _ => Err(DataError::other("the IDL gives this array no length")),
            },
            Type::Tuple(items) => {
                let items = items.iter().enumerate();
                items.map_while(|(at, item)| self.field(at, item, context).transpose()).collect()
            }
            Type::Struct(fields) => self.fields(fields, context).map(Value::from),
            Type::Enum(variants) => self.variant(variants, context),
            Type::Defined(position, arguments) => {
                let generics = Generics { arguments, outer: context.generics };
                self.value(&self.definitions[*position], Context { generics: Some(&generics), ..context })
            }
            Type::Parameter(_) | Type::Number(_) => {
                Err(DataError::other("the IDL gives this parameter no type"))
            }
            Type::Unreadable(reason) => Err(DataError::other(reason)),
        }
    }

    fn fields(&mut self, fields: &[Field], context: Context<'_>) -> Result<Object, DataError> {
        let mut object = Object::new();
        for (name, kind) in fields {
            let Some(value) = self.field(&**name, kind, context)? else { break };
            object.insert(name.to_string(), value);
        }
        Ok(object)
    }

    /// A field's value, or `None` if the data may end before it and does.
    fn field(
        &mut self,
        name: impl ToString,
        kind: &Type,
        context: Context<'_>,
    ) -> Result<Option<Value>, DataError> {
        let is_at_end = context.may_end && self.data.0.is_empty();
        match self.value(kind, if is_at_end { context.strict() } else { context }) {
            Ok(value) => Ok(Some(value)),
            Err(DataError { cause: Cause::End, .. }) if is_at_end => {
                self.is_partial = true;
                Ok(None)
            }
            Err(error) => Err(error.within(name)),
        }
    }

    fn variant(
        &mut self,
        variants: &[(MaybeStatic<str>, Option<Type>)],
        context: Context<'_>,
    ) -> Result<Value, DataError> {
        let tag = self.data.byte()?;
        let (name, fields) = variants.get(usize::from(tag)).ok_or(Cause::Variant(tag))?;
        let name: &str = name;
        let Some(fields) = fields else { return Ok(name.into()) };
        let fields = self.value(fields, context.strict()).map_err(|error| error.within(name))?;
        Ok(Value::from_iter([(name, fields)]))
    }

    /// Each element must take a byte, so the data bounds the list, whatever length it claims.
    fn list(&mut self, element: &Type, len: u64, context: Context<'_>) -> Result<Value, DataError> {
        if let (Type::Integer { width: 1, is_signed: false }, _) = context.resolve(element) {
            return self.data.take(len).map(binary);
        }
        let mut items = Vec::new();
        for position in 0..len {
            let before = self.data.0.len();
            items.push(self.value(element, context.strict()).map_err(|error| error.within(position))?);
            if self.data.0.len() == before {
                return Err(DataError::other("the elements of this list take no bytes"));
            }
        }
        Ok(items.into())
    }
}
