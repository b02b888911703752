//! The instructions and events of an IDL.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use super::discriminators::DiscriminatorMap;
use super::error::IdlError;
use super::json::{Format, UniqueKeys, checked, list, name};
use super::rust_types;
use super::types::TypeParser;
use crate::anchor::anchor_discriminator;
use crate::layout::Type;

pub(super) struct Interface {
    pub(super) definitions: Vec<Type>,
    pub(super) instructions: DiscriminatorMap<IdlInstruction>,
    pub(super) events: DiscriminatorMap<IdlEvent>,
    pub(super) errors: HashMap<u32, String>,
}

pub(super) struct IdlInstruction {
    pub(super) name: String,
    pub(super) accounts: Vec<IdlAccount>,
    pub(super) args: Type,
}

pub(super) struct IdlAccount {
    /// `group.name` in a group.
    pub(super) name: String,
    pub(super) is_optional: bool,
}

pub(super) struct IdlEvent {
    pub(super) name: String,
    pub(super) fields: Type,
}

pub(super) fn load(mut idl: Value) -> Result<Interface, IdlError> {
    if !idl["instructions"].is_array() {
        return Err(IdlError::invalid("it has no list of `instructions`"));
    }
    let format = Format::of(&idl);
    if format == Format::Legacy {
        rust_types::rewrite(&mut idl);
    }
    let idl = &idl;
    let (types, definitions) = TypeParser::of(idl, format)?;
    let instructions = by_discriminator(list(idl, "instructions")?, |source, name| {
        let name = format.normalize(name);
        let discriminators = discriminators(source, "global", &rust_names(&name))?;
        let mut accounts = Vec::new();
        flatten(source, "", format, &mut UniqueKeys::default(), &mut accounts)?;
        Ok((discriminators, IdlInstruction { name, accounts, args: types.fields(list(source, "args")?)? }))
    })?;
    let events = by_discriminator(list(idl, "events")?, |source, name| {
        let fields = match source.get("fields") {
            Some(_) => types.fields(list(source, "fields")?)?,
            None => types.defined(name, Vec::new()),
        };
        Ok((discriminators(source, "event", &[name.to_owned()])?, IdlEvent { name: name.to_owned(), fields }))
    })?;
    // An error that cannot be read costs only its name.
    let error =
        |source: &Value| Some((source["code"].as_u64()?.try_into().ok()?, name(source).ok()?.to_owned()));
    let errors = idl["errors"].as_array().into_iter().flatten().filter_map(error).collect();
    Ok(Interface { definitions, instructions, events, errors })
}

fn by_discriminator<T>(
    sources: &[Value],
    entry: impl Fn(&Value, &str) -> Result<(Vec<Vec<u8>>, T), IdlError>,
) -> Result<DiscriminatorMap<T>, IdlError> {
    let mut map = DiscriminatorMap::new();
    for source in sources {
        let name = name(source)?;
        let added = entry(source, name).and_then(|(discriminators, entry)| map.add(discriminators, entry));
        added.map_err(|error| error.within(name))?;
    }
    Ok(map)
}

/// The listed discriminator or else, for each name, the one that Anchor derives.
fn discriminators(source: &Value, namespace: &str, names: &[String]) -> Result<Vec<Vec<u8>>, IdlError> {
    let hash = |name: &String| anchor_discriminator(namespace, name).to_vec();
    match &source["discriminator"] {
        Value::Null => Ok(names.iter().map(hash).collect()),
        listed => Vec::deserialize(listed)
            .map(|bytes| vec![bytes])
            .map_err(|_| IdlError::invalid("`discriminator` is not a list of bytes")),
    }
}

/// What an instruction may be called in the program. Camel case spells `mint_2` and `mint2` alike.
fn rust_names(name: &str) -> Vec<String> {
    let mut separated = String::new();
    for character in name.chars() {
        if character.is_ascii_digit() && separated.ends_with(char::is_alphabetic) {
            separated.push('_');
        }
        separated.push(character);
    }
    let mut names = vec![name.to_owned(), separated];
    names.dedup();
    names
}

fn flatten(
    group: &Value,
    prefix: &str,
    format: Format,
    keys: &mut UniqueKeys,
    accounts: &mut Vec<IdlAccount>,
) -> Result<(), IdlError> {
    for source in list(group, "accounts")? {
        let name = format!("{prefix}{}", format.normalize(name(source)?));
        if source["accounts"].is_null() {
            let is_optional = source["optional"] == true || source["isOptional"] == true;
            accounts.push(IdlAccount { name: keys.add(name)?, is_optional });
        } else {
            flatten(source, &format!("{}.", checked(&name)?), format, keys, accounts)?;
        }
    }
    Ok(())
}
