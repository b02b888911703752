//! Reads little-endian data as JSON values that are safe in JSONB and JavaScript.

use kb_sol_engine::Pubkey;
use serde_json::Value;

use super::error::{Cause, DataError};
use crate::payload::address;

/// The bytes that are still to be read.
pub(crate) struct Reader<'a>(pub(crate) &'a [u8]);

impl<'a> Reader<'a> {
    pub(crate) fn take(&mut self, len: u64) -> Result<&'a [u8], DataError> {
        let len = usize::try_from(len).map_err(|_| Cause::End)?;
        Ok(self.0.split_off(..len).ok_or(Cause::End)?)
    }

    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N], DataError> {
        let (first, rest) = self.0.split_first_chunk().ok_or(Cause::End)?;
        self.0 = rest;
        Ok(*first)
    }

    pub(crate) fn byte(&mut self) -> Result<u8, DataError> {
        self.array().map(u8::from_le_bytes)
    }

    /// A 0 or a 1 of `width` bytes.
    pub(crate) fn flag(&mut self, width: u8) -> Result<bool, DataError> {
        match self.length(width)? {
            flag @ 0..=1 => Ok(flag == 1),
            other => Err(Cause::Flag(other).into()),
        }
    }

    /// An unsigned length of `width` bytes, at most 8.
    pub(crate) fn length(&mut self, width: u8) -> Result<u64, DataError> {
        Ok(widen(self.take(width.into())?, 0) as u64)
    }

    /// An integer of `width` bytes, at most 32. From 8 bytes up it is a string.
    pub(crate) fn integer(&mut self, width: u8, is_signed: bool) -> Result<Value, DataError> {
        let bytes = self.take(width.into())?;
        let is_negative = is_signed && bytes.last().is_some_and(|top| *top >= 0x80);
        Ok(match (width, is_negative) {
            (..8, false) => (widen(bytes, 0) as u64).into(),
            (..8, true) => (widen(bytes, 0xff) as i64).into(),
            (8, false) => (widen(bytes, 0) as u64).to_string().into(),
            (..=16, false) => widen(bytes, 0).to_string().into(),
            (..=16, true) => (widen(bytes, 0xff) as i128).to_string().into(),
            _ => long_decimal(bytes, is_negative).into(),
        })
    }

    /// A float of 4 or 8 bytes, as a string: JSON has no NaN or infinity, and JSONB respells numbers.
    pub(crate) fn float(&mut self, width: u8) -> Result<Value, DataError> {
        Ok(match width {
            4 => format!("{:?}", f32::from_le_bytes(self.array()?)).into(),
            _ => format!("{:?}", f64::from_le_bytes(self.array()?)).into(),
        })
    }

    pub(crate) fn key(&mut self) -> Result<Value, DataError> {
        Ok(address(&Pubkey::from(self.array()?)))
    }

    /// UTF-8 of `len` bytes. NUL, which PostgreSQL refuses, becomes U+FFFD as it does in logs.
    pub(crate) fn text(&mut self, len: u64) -> Result<Value, DataError> {
        let text = str::from_utf8(self.take(len)?).map_err(|_| Cause::Text)?;
        Ok(text.replace('\0', "\u{fffd}").into())
    }
}

fn widen(bytes: &[u8], fill: u8) -> u128 {
    let mut wide = [fill; 16];
    wide[..bytes.len()].copy_from_slice(bytes);
    u128::from_le_bytes(wide)
}

fn long_decimal(bytes: &[u8], is_negative: bool) -> String {
    let mut digits = vec![0];
    let mut scale_and_add = |factor: u32, mut carry: u32| {
        for digit in &mut digits {
            carry += *digit * factor;
            (*digit, carry) = (carry % 10, carry / 10);
        }
        while carry > 0 {
            digits.push(carry % 10);
            carry /= 10;
        }
    };
    // A negative number's magnitude is its complement plus 1.
    for &byte in bytes.iter().rev() {
        scale_and_add(256, if is_negative { !byte } else { byte }.into());
    }
    scale_and_add(1, is_negative.into());
    let digits = digits.into_iter().rev().filter_map(|digit| char::from_digit(digit, 10));
    is_negative.then_some('-').into_iter().chain(digits).collect()
}
