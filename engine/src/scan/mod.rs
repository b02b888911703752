//! Reads JSON on one line, in its usual spelling, straight into structs. The sources share it, and it is no stable interface.
//!
//! A type that is read here also has `Deserialize`, which defines what is valid. A scan gives either the value that
//! serde would, or `None`. Then the caller asks serde, which knows the rare spellings and words every error.

mod cursor;
mod values;
pub mod words;

pub use cursor::Cursor;
pub use values::list_like;

pub use crate::codec::decode_base64;

/// A value that can be read from its usual JSON.
pub trait Scan<'a>: Sized {
    /// How many of them to make room for, in a list whose first is at the cursor.
    #[inline]
    fn room(_: &Cursor<'a>) -> usize {
        4
    }

    /// Reads the value at the cursor.
    fn scan(json: &mut Cursor<'a>) -> Option<Self>;

    /// The value of a member that is left out, if it may be.
    #[inline]
    fn absent() -> Option<Self> {
        None
    }
}

/// Reads text that is one value.
#[inline]
pub fn whole<'a, T: Scan<'a>>(text: &'a str) -> Option<T> {
    let mut json = Cursor::new(text);
    T::scan(&mut json).filter(|_| json.is_at_end())
}

/// Implements [`Scan`] for structs from their fields. One that is left out does not compile.
///
/// After a field, `= "name"` gives its member another name, `with` names its reader, `like` names an earlier list whose
/// items it mostly repeats, and `* N` is its list's first capacity. With `..` at the end, unknown members are passed
/// over, so a struct with serde aliases must not have it. Without it, an unknown member ends the scan.
#[doc(hidden)]
#[macro_export]
macro_rules! scan_objects {
    (@name $field:ident) => { concat!('"', stringify!($field), '"') };
    (@name $field:ident $member:literal) => { concat!('"', $member, '"') };
    (@read $json:ident $texts:ident) => { $crate::scan::Scan::scan($json) };
    (@read $json:ident $texts:ident with $read:path) => { $read($json) };
    (@read $json:ident $texts:ident like $twin:ident) => { $crate::scan::list_like($json, &$twin, &mut $texts) };
    (@absent) => { $crate::scan::Scan::absent() };
    (@absent $read:path) => { None };
    (@unknown $json:ident) => { return None };
    (@unknown $json:ident ..) => { $json.member().and_then(|_| $json.raw())? };
    ($($name:ident $(<$lifetime:lifetime>)? $(* $count:literal)? {
        $($field:ident $(= $member:literal)? $(like $twin:ident)? $(with $read:path)?),* $(; $rest:tt)?
    })*) => {$(
        impl<'a> $crate::scan::Scan<'a> for $name $(<$lifetime>)? {
            $(#[inline] fn room(_: &$crate::scan::Cursor<'a>) -> usize { $count })?

            #[inline]
            fn scan(json: &mut $crate::scan::Cursor<'a>) -> Option<Self> {
                $(let mut $field = None;)*
                let mut _texts = Vec::<&str>::new();
                let mut has_more = json.open(b'{', b'}')?;
                while has_more {
                    $(if json.take($crate::scan_objects!(@name $field $($member)?)) {
                        json.expect(b':').filter(|()| $field.is_none())?;
                        $field = Some($crate::scan_objects!(@read json _texts $(like $twin)? $(with $read)?)?);
                    } else)* {
                        $crate::scan_objects!(@unknown json $($rest)?);
                    }
                    has_more = json.more(b'}')?;
                }
                Some(Self {$(
                    $field: match $field {
                        Some(value) => value,
                        None => $crate::scan_objects!(@absent $($read)?)?,
                    }
                ),*})
            }
        }
    )*};
}
