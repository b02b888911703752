//! The token metadata and token group interfaces, which Token-2022 implements under tags of eight bytes.

use crate::native::field::Field::{Bool, MetadataKey, Optional, Text, U64, ZeroableKey};
use crate::native::layout::{Arg, Layout, layout};

const NEW_AUTHORITY: Arg = ("new_authority", ZeroableKey);
const MAX_SIZE: Arg = ("max_size", U64);

const ON_METADATA: &[&str] = &["metadata", "update_authority"];
const ON_GROUP: &[&str] = &["group", "update_authority"];

pub(super) const LAYOUTS: &[Layout] = &[
    layout(
        &[210, 225, 30, 162, 88, 184, 77, 141],
        "initialize_token_metadata",
        &["metadata", "update_authority", "mint", "mint_authority"],
        &[("name", Text(4)), ("symbol", Text(4)), ("uri", Text(4))],
    ),
    layout(
        &[221, 233, 49, 45, 181, 202, 220, 200],
        "update_token_metadata_field",
        ON_METADATA,
        &[("field", MetadataKey), ("value", Text(4))],
    ),
    layout(
        &[234, 18, 32, 56, 89, 141, 37, 181],
        "remove_token_metadata_key",
        ON_METADATA,
        &[("idempotent", Bool), ("key", Text(4))],
    ),
    layout(
        &[215, 228, 166, 228, 84, 100, 86, 123],
        "update_token_metadata_authority",
        ON_METADATA,
        &[NEW_AUTHORITY],
    ),
    layout(
        &[250, 166, 180, 250, 13, 12, 184, 70],
        "emit_token_metadata",
        &["metadata"],
        &[("start", Optional(&U64)), ("end", Optional(&U64))],
    ),
    layout(
        &[121, 113, 108, 39, 54, 51, 0, 4],
        "initialize_token_group",
        &["group", "mint", "mint_authority"],
        &[("update_authority", ZeroableKey), MAX_SIZE],
    ),
    layout(&[108, 37, 171, 143, 248, 30, 18, 110], "update_token_group_max_size", ON_GROUP, &[MAX_SIZE]),
    layout(
        &[161, 105, 88, 1, 237, 221, 216, 203],
        "update_token_group_authority",
        ON_GROUP,
        &[NEW_AUTHORITY],
    ),
    layout(
        &[152, 32, 222, 176, 223, 237, 116, 134],
        "initialize_token_group_member",
        &["member", "member_mint", "member_mint_authority", "group", "group_update_authority"],
        &[],
    ),
];
