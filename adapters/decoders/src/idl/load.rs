//! The instructions and events of an IDL.

use serde::Deserialize;
use serde_json::Value;

use super::IdlError;
use super::catalog::Catalog;
use super::json::{Format, Keys, checked, list, name};
use super::types::{Type, TypeParser};
use crate::anchor;

pub(super) struct Interface {
    pub(super) definitions: Vec<Type>,
    pub(super) instructions: Catalog<Instruction>,
    pub(super) events: Catalog<Event>,
}

pub(super) struct Instruction {
    pub(super) name: String,
    pub(super) accounts: Vec<Account>,
    pub(super) args: Type,
}

pub(super) struct Account {
    /// `group.name` in a group.
    pub(super) name: String,
    pub(super) is_optional: bool,
}

pub(super) struct Event {
    pub(super) name: String,
    pub(super) fields: Type,
}

pub(super) fn load(idl: &Value) -> Result<Interface, IdlError> {
    if !idl["instructions"].is_array() {
        return Err(IdlError::invalid("it has no list of `instructions`"));
    }
    let format = Format::of(idl);
    let (types, definitions) = TypeParser::of(idl, format)?;
    let instructions = catalog(list(idl, "instructions")?, |source, name| {
        let name = format.spell(name);
        let discriminators = discriminators(source, "global", &rust_names(&name))?;
        let mut accounts = Vec::new();
        flatten(source, "", format, &mut Keys::default(), &mut accounts)?;
        Ok((discriminators, Instruction { name, accounts, args: types.fields(list(source, "args")?)? }))
    })?;
    let events = catalog(list(idl, "events")?, |source, name| {
        let fields = match source.get("fields") {
            Some(_) => types.fields(list(source, "fields")?)?,
            None => types.defined(name, Vec::new()),
        };
        Ok((discriminators(source, "event", &[name.to_owned()])?, Event { name: name.to_owned(), fields }))
    })?;
    Ok(Interface { definitions, instructions, events })
}

fn catalog<T>(
    sources: &[Value],
    entry: impl Fn(&Value, &str) -> Result<(Vec<Vec<u8>>, T), IdlError>,
) -> Result<Catalog<T>, IdlError> {
    let mut catalog = Catalog::new();
    for source in sources {
        let name = name(source)?;
        let added =
            entry(source, name).and_then(|(discriminators, entry)| catalog.add(discriminators, entry));
        added.map_err(|error| error.within(name))?;
    }
    Ok(catalog)
}

/// The listed discriminator or else, for each name, the one that Anchor derives.
fn discriminators(source: &Value, namespace: &str, names: &[String]) -> Result<Vec<Vec<u8>>, IdlError> {
    let hash = |name: &String| anchor::discriminator(namespace, name);
    match &source["discriminator"] {
        Value::Null => Ok(names.iter().map(hash).collect()),
        listed => Vec::deserialize(listed)
            .map(|bytes| vec![bytes])
            .map_err(|_| IdlError::invalid("`discriminator` is not a list of bytes")),
    }
}

/// What an instruction may be called in the program. Camel case spells `mint_2` and `mint2` alike.
fn rust_names(name: &str) -> Vec<String> {
    let mut parted = String::new();
    for character in name.chars() {
        if character.is_ascii_digit() && parted.ends_with(char::is_alphabetic) {
            parted.push('_');
        }
        parted.push(character);
    }
    let mut names = vec![name.to_owned(), parted];
    names.dedup();
    names
}

fn flatten(
    group: &Value,
    prefix: &str,
    format: Format,
    keys: &mut Keys,
    accounts: &mut Vec<Account>,
) -> Result<(), IdlError> {
    for source in list(group, "accounts")? {
        let name = format!("{prefix}{}", format.spell(name(source)?));
        if source["accounts"].is_null() {
            let is_optional = source["optional"] == true || source["isOptional"] == true;
            accounts.push(Account { name: keys.claim(name)?, is_optional });
        } else {
            flatten(source, &format!("{}.", checked(&name)?), format, keys, accounts)?;
        }
    }
    Ok(())
}
