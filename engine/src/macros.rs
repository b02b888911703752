//! Declarations that many types share.

/// An enum whose variants have one stable spelling in JSON, in tables and on the command line.
macro_rules! text_enum {
    ($(#[$meta:meta])* $visibility:vis enum $name:ident { $($(#[$doc:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        #[derive(strum::Display, strum::EnumString)]
        #[strum(parse_err_ty = $crate::ParseError, parse_err_fn = $name::unknown)]
        #[non_exhaustive]
        $visibility enum $name { $($(#[$doc])* #[serde(rename = $text)] #[strum(serialize = $text)] $variant,)* }

        impl $name {
            /// The spelling used in JSON and in tables.
            $visibility const fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }

            fn unknown(_: &str) -> $crate::ParseError {
                $crate::ParseError::expected(concat!("one of:", $(" ", $text),*))
            }
        }

        impl $crate::store::Field for $name {
            const TYPE: $crate::store::ColumnType = $crate::store::ColumnType::Text;

            fn to_value(&self) -> $crate::store::Value<'_> {
                $crate::store::Value::Text(self.as_str().into())
            }

            fn from_value(value: $crate::store::Value<'_>) -> ::std::result::Result<Self, $crate::StoreError> {
                $crate::store::parse(value.as_text().unwrap_or_default())
            }
        }
    };
}

/// `Display` and `Debug` from `as_str`, and serde support from that and `FromStr`.
macro_rules! text_value {
    ($name:ident, $expecting:literal) => {
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.as_str())
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                $crate::codec::from_text(deserializer, $expecting, str::parse)
            }
        }
    };
}
