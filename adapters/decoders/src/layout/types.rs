//! The types that a layout is made of.

use std::ops::Deref;

/// A constant [`Layout`]. The fields after a `;` were appended by later versions of the program.
macro_rules! fields {
    ($($name:ident: $kind:expr),* $(; $($later:ident: $later_kind:expr),*)?) => {
        const {
            #[allow(unused_imports)]
            use $crate::layout::{MaybeStatic::Static, Type::*, kinds::*};
            $crate::layout::Layout {
                required: &[$((Static(stringify!($name)), $kind)),*],
                appended: &[$($((Static(stringify!($later)), $later_kind)),*)?],
            }
        }
    };
}

/// A constant [`Type`]: a Borsh vector of structs that have these fields.
macro_rules! list_of {
    ($($fields:tt)*) => {
        const {
            use $crate::layout::{MaybeStatic::Static, Type};
            Type::List(4, Static(&Type::Struct(Static(fields! { $($fields)* }.required))))
        }
    };
}

/// The arguments of an instruction, or the fields of an event.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub(crate) required: &'static [Field],
    /// These are read as far as the data holds them.
    pub(crate) appended: &'static [Field],
}

pub(crate) type Field = (MaybeStatic<str>, Type);

/// How a value is encoded. Widths are in bytes, and numbers are little-endian.
pub(crate) enum Type {
    Bool,
    Integer {
        width: u8,
        is_signed: bool,
    },
    Float {
        width: u8,
    },
    Key,
    /// A key whose 32 zeros mean none.
    ZeroableKey,
    /// UTF-8 after a length of this width.
    Text(u8),
    /// UTF-8 to the end of the data.
    RemainingText,
    /// Bytes that are not interpreted: all that remain but the last `leaving`.
    Opaque {
        leaving: usize,
    },
    /// A position of this width in a list of names. One beyond the list stays a number.
    Named(u8, &'static [&'static str]),
    /// A byte, and if that is 1 the value.
    Option(MaybeStatic<Type>),
    /// A `u32`, and room for the value whether or not that is 1.
    COption(MaybeStatic<Type>),
    /// Elements after a count of this width.
    List(u8, MaybeStatic<Type>),
    /// Elements to the end of the data.
    Repeated(&'static Type),
    /// The element and the length.
    Array(Box<Type>, Box<Type>),
    Tuple(Vec<Type>),
    Struct(MaybeStatic<[Field]>),
    /// Variants after a byte, each with its fields if it has any.
    Enum(MaybeStatic<[(MaybeStatic<str>, Option<Type>)]>),
    /// A position among an IDL's definitions, and the generic arguments.
    Defined(usize, Vec<Type>),
    /// A position among the generic parameters of the enclosing definition.
    Parameter(usize),
    /// An array's length or a const argument.
    Number(u64),
    /// Only data that has such a value is refused, for this reason. The rest of the IDL stays usable.
    Unreadable(String),
}

/// Short names for the usual types.
pub(crate) mod kinds {
    use super::{MaybeStatic, Type};

    pub(crate) const U8: Type = Type::Integer { width: 1, is_signed: false };
    pub(crate) const U16: Type = Type::Integer { width: 2, is_signed: false };
    pub(crate) const I16: Type = Type::Integer { width: 2, is_signed: true };
    pub(crate) const U32: Type = Type::Integer { width: 4, is_signed: false };
    pub(crate) const I32: Type = Type::Integer { width: 4, is_signed: true };
    pub(crate) const U64: Type = Type::Integer { width: 8, is_signed: false };
    pub(crate) const I64: Type = Type::Integer { width: 8, is_signed: true };
    pub(crate) const U128: Type = Type::Integer { width: 16, is_signed: false };
    pub(crate) const I128: Type = Type::Integer { width: 16, is_signed: true };
    pub(crate) const F64: Type = Type::Float { width: 8 };

    pub(crate) const fn optional(kind: &'static Type) -> Type {
        Type::Option(MaybeStatic::Static(kind))
    }
}

/// A part of a type: in a constant table, or made from an IDL. `Cow` would not box a recursive type.
pub(crate) enum MaybeStatic<T: ?Sized + 'static> {
    Static(&'static T),
    Owned(Box<T>),
}

impl<T: ?Sized> MaybeStatic<T> {
    pub(crate) fn owned(value: impl Into<Box<T>>) -> Self {
        Self::Owned(value.into())
    }
}

impl<T: ?Sized> Deref for MaybeStatic<T> {
    type Target = T;

    fn deref(&self) -> &T {
        match self {
            Self::Static(value) => value,
            Self::Owned(value) => value,
        }
    }
}
