//! The decoder that an IDL makes.

use std::fmt;

use kb_sol_engine::{Call, Decoded, DecodedEvent, Decoder, Digest, Pubkey};
use serde_json::Value;

use super::error::IdlError;
use super::load::{IdlEvent, IdlInstruction, Interface, load};
use super::origin;
use crate::anchor;
use crate::layout::{DataError, read_prefix};
use crate::payload::{Object, address};

/// Part of every decoder's version. Raise it when the same IDL would give other events, so that stores decode again.
const LOGIC_VERSION: u32 = 2;

/// Decodes the instructions and events of one Anchor program.
///
/// ```
/// use kb_sol_decoders::{IdlDecoder, IdlError};
/// use kb_sol_engine::{Decoder, Pubkey};
///
/// let idl = r#"{"name": "counter", "instructions": [
///     {"name": "add", "accounts": [{"name": "counter"}], "args": [{"name": "step", "type": "u64"}]}
/// ]}"#;
/// assert_eq!(IdlDecoder::from_json(idl, None).unwrap_err(), IdlError::NeedsProgramId);
///
/// let decoder = IdlDecoder::from_json(idl, Some(Pubkey::from([7; 32])))?;
/// assert_eq!(decoder.surface(), "counter");
/// # Ok::<(), IdlError>(())
/// ```
pub struct IdlDecoder {
    name: String,
    version: String,
    surface: String,
    program: Pubkey,
    declared_program: Option<Pubkey>,
    interface: Interface,
}

impl IdlDecoder {
    /// Loads an IDL in Anchor's current or legacy format. `program` takes the place of the address in it.
    ///
    /// The decoder's name is `idl:<program id>`, and its surface comes from the IDL's name. Its version is a
    /// hash of the JSON and of this crate's rules for reading it. Spacing and the order of keys do not change it.
    pub fn from_json(json: &str, program: Option<Pubkey>) -> Result<Self, IdlError> {
        let mut idl: Value =
            serde_json::from_str(json.trim_start_matches('\u{feff}')).map_err(IdlError::invalid)?;
        let declared_program = match (declared_address(&idl), program) {
            (Ok(declared), _) => declared,
            // A placeholder in the IDL does no harm where the program is given.
            (Err(_), Some(_)) => None,
            (Err(error), None) => return Err(error),
        };
        let program = program.or(declared_program);
        origin::check(&idl, program.as_ref())?;
        let interface = load(idl.clone())?;
        let program = program.ok_or(IdlError::NeedsProgramId)?;
        normalize(&mut idl);
        Ok(Self {
            name: format!("idl:{program}"),
            version: Digest::of(format!("{LOGIC_VERSION}:{idl}")).to_string(),
            surface: surface(&idl).unwrap_or_else(|| program.to_string()),
            program,
            declared_program,
            interface,
        })
    }

    /// The address in the IDL itself, which may differ from the program given to [`Self::from_json`].
    pub fn declared_program(&self) -> Option<Pubkey> {
        self.declared_program
    }

    /// The instruction, then the events that it only logged.
    fn instruction(
        &self,
        layout: &IdlInstruction,
        data: &[u8],
        call: Call<'_>,
    ) -> Result<Vec<DecodedEvent>, DataError> {
        let body = read_prefix(&self.interface.definitions, &layout.args, data);
        let mut body = body.map_err(|error| error.within(&layout.name))?;
        let mut keys = call.accounts().map(|key| &key.pubkey);
        let mut accounts = Object::new();
        for (account, key) in layout.accounts.iter().zip(&mut keys) {
            // Anchor passes the program's own id for an optional account that is left out.
            let is_left_out = account.is_optional && key == call.program_id();
            accounts.insert(account.name.clone(), if is_left_out { Value::Null } else { address(key) });
        }
        body.is_partial |= layout.accounts[accounts.len()..].iter().any(|missing| !missing.is_optional);
        let instruction = body.into_instruction(&layout.name, accounts, keys);
        let logged = anchor::only_logged(call).filter_map(|line| {
            let (event, fields) = self.interface.events.find(&line.bytes)?;
            // A word can be valid base64, and could match a short discriminator by chance.
            let is_event = !line.is_text || line.bytes.len() - fields.len() >= anchor::WIDTH;
            is_event.then(|| self.event(event, fields))
        });
        std::iter::once(Ok(instruction)).chain(logged).collect()
    }

    fn event(&self, event: &IdlEvent, data: &[u8]) -> Result<DecodedEvent, DataError> {
        let body = read_prefix(&self.interface.definitions, &event.fields, data);
        Ok(body.map_err(|error| error.within(&event.name))?.into_event(&event.name))
    }
}

/// Gives an IDL one spelling. No float bears on decoding, and one may change when it is written and read.
fn normalize(value: &mut Value) {
    match value {
        Value::Number(number) if number.is_f64() => *value = Value::Null,
        Value::Array(items) => items.iter_mut().for_each(normalize),
        Value::Object(entries) => {
            // Another crate of the build may have made serde_json keep the order.
            entries.sort_keys();
            entries.values_mut().for_each(normalize);
        }
        _ => {}
    }
}

fn declared_address(idl: &Value) -> Result<Option<Pubkey>, IdlError> {
    let addresses = [&idl["address"], &idl["metadata"]["address"]];
    let address = addresses.into_iter().filter_map(Value::as_str).find(|address| !address.is_empty());
    address.map(str::parse).transpose().map_err(|error| IdlError::invalid(error).within("`address`"))
}

/// The IDL's name, cut to the length and the characters that the port allows.
fn surface(idl: &Value) -> Option<String> {
    let name = idl["metadata"]["name"].as_str().or(idl["name"].as_str()).filter(|name| !name.is_empty())?;
    let fit = |found: char| if found.is_ascii_alphanumeric() || ".:+-".contains(found) { found } else { '_' };
    Some(name.chars().take(100).map(fit).collect())
}

impl Decoder for IdlDecoder {
    fn name(&self) -> &str {
        &self.name
    }

    fn version(&self) -> &str {
        &self.version
    }

    fn surface(&self) -> &str {
        &self.surface
    }

    fn programs(&self) -> &[Pubkey] {
        std::slice::from_ref(&self.program)
    }

    fn discriminator_width(&self) -> u8 {
        // A greater width would count some instruction's arguments.
        self.interface.instructions.least_width().unwrap_or(8)
    }

    fn error_name(&self, code: u32) -> Option<&str> {
        self.interface.errors.get(&code).map(String::as_str)
    }

    fn decode(&self, call: Call<'_>) -> Decoded {
        let events = match anchor::sent_event(call) {
            Some(data) => {
                let found = self.interface.events.find(data);
                found.map(|(event, data)| self.event(event, data).map(|event| vec![event]))
            }
            None => {
                let found = self.interface.instructions.find(call.data());
                found.map(|(layout, data)| self.instruction(layout, data, call))
            }
        };
        events.map_or(Decoded::Unknown, |events| events.map_or_else(Decoded::from, Decoded::Events))
    }
}

impl fmt::Debug for IdlDecoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("IdlDecoder");
        fields.field("name", &self.name).field("version", &self.version).finish_non_exhaustive()
    }
}
