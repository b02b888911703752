//! The token metadata and token group interfaces, which Token-2022 implements under tags of eight bytes.

use crate::layout::MaybeStatic::Static;
use crate::layout::Type;
use crate::native::instruction::{CoreInstruction, NO_ARGS, instruction};

pub(crate) const INITIALIZE_TOKEN_METADATA: [u8; 8] = [210, 225, 30, 162, 88, 184, 77, 141];
pub(crate) const UPDATE_TOKEN_METADATA_FIELD: [u8; 8] = [221, 233, 49, 45, 181, 202, 220, 200];

/// One of the three fixed fields, or a key of the user's.
const METADATA_FIELD: Type = Type::Enum(Static(&[
    (Static("name"), None),
    (Static("symbol"), None),
    (Static("uri"), None),
    (Static("key"), Some(Type::Text(4))),
]));

const ON_METADATA: &[&str] = &["metadata", "update_authority"];
const ON_GROUP: &[&str] = &["group", "update_authority"];

pub(super) const INSTRUCTIONS: &[CoreInstruction] = &[
    instruction(
        &INITIALIZE_TOKEN_METADATA,
        "initialize_token_metadata",
        &["metadata", "update_authority", "mint", "mint_authority"],
        fields! { name: Text(4), symbol: Text(4), uri: Text(4) },
    ),
    instruction(
        &UPDATE_TOKEN_METADATA_FIELD,
        "update_token_metadata_field",
        ON_METADATA,
        fields! { field: METADATA_FIELD, value: Text(4) },
    ),
    instruction(
        &[234, 18, 32, 56, 89, 141, 37, 181],
        "remove_token_metadata_key",
        ON_METADATA,
        fields! { idempotent: Bool, key: Text(4) },
    ),
    instruction(
        &[215, 228, 166, 228, 84, 100, 86, 123],
        "update_token_metadata_authority",
        ON_METADATA,
        fields! { new_authority: ZeroableKey },
    ),
    instruction(
        &[250, 166, 180, 250, 13, 12, 184, 70],
        "emit_token_metadata",
        &["metadata"],
        fields! { start: optional(&U64), end: optional(&U64) },
    ),
    instruction(
        &[121, 113, 108, 39, 54, 51, 0, 4],
        "initialize_token_group",
        &["group", "mint", "mint_authority"],
        fields! { update_authority: ZeroableKey, max_size: U64 },
    ),
    instruction(
        &[108, 37, 171, 143, 248, 30, 18, 110],
        "update_token_group_max_size",
        ON_GROUP,
        fields! { max_size: U64 },
    ),
    instruction(
        &[161, 105, 88, 1, 237, 221, 216, 203],
        "update_token_group_authority",
        ON_GROUP,
        fields! { new_authority: ZeroableKey },
    ),
    instruction(
        &[152, 32, 222, 176, 223, 237, 116, 134],
        "initialize_token_group_member",
        &["member", "member_mint", "member_mint_authority", "group", "group_update_authority"],
        NO_ARGS,
    ),
];
