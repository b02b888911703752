//! Borsh fields, read in place.

use kb_sol_engine::Pubkey;
use kb_sol_engine::internal::encode_base64;
use serde_json::Value;

/// A [`Layout`]. The fields after a `;` were appended by later versions of the program, and may be missing.
macro_rules! fields {
    ($($name:ident: $kind:expr),* $(; $($later:ident: $later_kind:expr),*)?) => {{
        use $crate::venues::layout::{Kind::*, Layout};
        const {
            Layout {
                required: &[$((stringify!($name), $kind)),*],
                appended: &[$($((stringify!($later), $later_kind)),*)?],
            }
        }
    }};
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Bool,
    U8,
    U16,
    I32,
    U64,
    I64,
    U128,
    I128,
    Key,
    Text,
    Optional(&'static Kind),
    List(Layout),
    /// Bytes that are not interpreted: all that remain but the last `leaving`.
    Opaque {
        leaving: usize,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub(super) required: &'static [(&'static str, Kind)],
    pub(super) appended: &'static [(&'static str, Kind)],
}

/// Bytes that hold at least the required fields of a layout.
#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    layout: Layout,
    bytes: &'a [u8],
}

impl Layout {
    /// Programs ignore bytes after the last field, and so does this. The error names the field that does not
    /// fit.
    pub(super) fn read(self, bytes: &[u8]) -> Result<Record<'_>, &'static str> {
        self.size(bytes).map(|_| self.over(bytes))
    }

    /// For bytes that were [read](Self::read) before.
    pub(super) fn over(self, bytes: &[u8]) -> Record<'_> {
        Record { layout: self, bytes }
    }

    fn size(self, bytes: &[u8]) -> Result<usize, &'static str> {
        self.required.iter().try_fold(0, |at, (name, kind)| Ok(at + kind.size(&bytes[at..]).ok_or(*name)?))
    }

    fn items(self, list: &[u8]) -> impl Iterator<Item = Record<'_>> {
        let mut rest = list.get(4..).unwrap_or_default();
        std::iter::from_fn(move || Some(self.over(rest.split_off(..self.size(rest).ok()?)?)))
    }
}

impl Kind {
    /// How many of `bytes` a value takes, if they start with one.
    fn size(self, bytes: &[u8]) -> Option<usize> {
        let count = || usize::try_from(u32::from_le_bytes(*bytes.first_chunk()?)).ok();
        let flag = || bytes.first().filter(|byte| **byte < 2).map(|byte| *byte == 1);
        let size = match self {
            Self::Bool => flag().map(|_| 1)?,
            Self::U8 => 1,
            Self::U16 => 2,
            Self::I32 => 4,
            Self::U64 | Self::I64 => 8,
            Self::U128 | Self::I128 => 16,
            Self::Key => 32,
            Self::Text => count()?.checked_add(4)?,
            Self::Optional(kind) if flag()? => 1 + kind.size(&bytes[1..])?,
            Self::Optional(_) => 1,
            Self::List(item) => {
                (0..count()?).try_fold(4, |at, _| Some(at + item.size(&bytes[at..]).ok()?))?
            }
            Self::Opaque { leaving } => bytes.len().checked_sub(leaving)?,
        };
        (size <= bytes.len()).then_some(size)
    }

    /// `bytes` are exactly one value.
    fn to_json(self, bytes: &[u8]) -> Option<Value> {
        Some(match self {
            Self::Bool => (bytes == [1]).into(),
            Self::U8 | Self::U16 => unsigned(bytes)?.into(),
            Self::I32 => i32::from_le_bytes(*bytes.first_chunk()?).into(),
            Self::U64 => unsigned(bytes)?.to_string().into(),
            Self::I64 => i64::from_le_bytes(*bytes.first_chunk()?).to_string().into(),
            Self::U128 => u128::from_le_bytes(*bytes.first_chunk()?).to_string().into(),
            Self::I128 => i128::from_le_bytes(*bytes.first_chunk()?).to_string().into(),
            Self::Key => Pubkey::from(*bytes.first_chunk()?).as_str().into(),
            Self::Text => String::from_utf8_lossy(bytes.get(4..)?).replace('\0', "\u{fffd}").into(),
            Self::Optional(kind) => kind.to_json(bytes.strip_prefix(&[1])?)?,
            Self::List(item) => item.items(bytes).map(Record::to_json).collect(),
            Self::Opaque { .. } => encode_base64(bytes).into(),
        })
    }
}

fn unsigned(bytes: &[u8]) -> Option<u64> {
    let mut wide = [0; 8];
    wide.get_mut(..bytes.len())?.copy_from_slice(bytes);
    Some(u64::from_le_bytes(wide))
}

impl<'a> Record<'a> {
    fn fields(self) -> impl Iterator<Item = (&'static str, Kind, &'a [u8])> {
        let mut rest = self.bytes;
        let declared = self.layout.required.iter().chain(self.layout.appended);
        declared.map_while(move |&(name, kind)| Some((name, kind, rest.split_off(..kind.size(rest)?)?)))
    }

    fn field(self, wanted: &str) -> Option<(Kind, &'a [u8])> {
        self.fields().find(|(name, ..)| *name == wanted).map(|(_, kind, bytes)| (kind, bytes))
    }

    pub(super) fn number(self, name: &str) -> Option<u64> {
        unsigned(self.field(name)?.1)
    }

    pub(super) fn flag(self, name: &str) -> Option<bool> {
        self.number(name).map(|byte| byte == 1)
    }

    pub(super) fn key(self, name: &str) -> Option<&'a [u8; 32]> {
        self.field(name)?.1.first_chunk()
    }

    pub(super) fn list(self, name: &str) -> Option<impl Iterator<Item = Self> + use<'a>> {
        let (Kind::List(item), bytes) = self.field(name)? else { return None };
        Some(item.items(bytes))
    }

    pub(super) fn to_json(self) -> Value {
        self.fields().map(|(name, kind, bytes)| (name, kind.to_json(bytes))).collect()
    }
}
