//! Generic types as Anchor wrote them before 0.30, unless it ran with `idl-build`.
//!
//! A use is Rust's own text, `{"defined": "Pair<u8,Vec<u16>>"}`. The definition of `Pair` lists no parameters, and
//! refers to each as a defined type. Both are rewritten here into the forms that `idl-build` writes.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::json::MAX_NAME;

/// Where the legacy format defines types.
const DEFINITIONS: [&str; 2] = ["types", "accounts"];

pub(super) fn rewrite(idl: &mut Value) {
    let definitions = DEFINITIONS.iter().filter_map(|key| idl[key].as_array()).flatten();
    let defined =
        definitions.filter_map(|definition| Some(definition["name"].as_str()?.to_owned())).collect();
    let mut rewriter = Rewriter { defined, argument_counts: HashMap::new() };
    rewriter.rewrite_uses(idl);
    for key in DEFINITIONS {
        for definition in idl.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten() {
            rewriter.add_parameters(definition);
        }
    }
}

struct Rewriter {
    defined: HashSet<String>,
    /// For each type that is used with arguments, how many.
    argument_counts: HashMap<String, usize>,
}

impl Rewriter {
    fn rewrite_uses(&mut self, value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.rewrite_uses(item)),
            Value::Object(entries) => match entries.get("defined").and_then(Value::as_str) {
                // The limit also bounds how deep the text nests.
                Some(text) if text.len() <= MAX_NAME => *value = self.parse(text),
                _ => entries.values_mut().for_each(|entry| self.rewrite_uses(entry)),
            },
            _ => {}
        }
    }

    fn parse(&mut self, text: &str) -> Value {
        let text = text.trim();
        if self.defined.contains(text) {
            return json!({"defined": text});
        }
        if let Some((element, len)) = enclosed(text, '[', ']').and_then(|inner| inner.rsplit_once(';')) {
            return json!({"array": [self.parse(element), len.trim().replace('_', "")]});
        }
        if let Some(items) = enclosed(text, '(', ')') {
            return json!({"tuple": self.parse_list(items)});
        }
        let (path, arguments) =
            text.strip_suffix('>').and_then(|text| text.split_once('<')).unwrap_or((text, ""));
        let (name, arguments) = (path.rsplit("::").next().unwrap_or(path), self.parse_list(arguments));
        match (name, arguments.as_slice()) {
            // Two modules may each have a type of one name, so a path alone is not taken for its last part.
            (_, []) if path != name && !is_built_in(name) => json!({"defined": text}),
            (_, []) if self.defined.contains(name) => json!({"defined": name}),
            (_, [_, ..]) if self.defined.contains(name) => {
                self.argument_counts.insert(name.to_owned(), arguments.len());
                let arguments: Value = arguments.into_iter().map(|kind| json!({"type": kind})).collect();
                json!({"definedWithTypeArgs": {"name": name, "args": arguments}})
            }
            ("Pubkey", []) => "publicKey".into(),
            (_, []) if is_built_in(name) => name.to_lowercase().into(),
            ("Box", [inner]) => inner.clone(),
            ("Option", [inner]) => json!({"option": inner}),
            ("Vec" | "VecDeque" | "HashSet" | "BTreeSet", [element]) => json!({"vec": element}),
            ("HashMap" | "BTreeMap", pair @ [_, _]) => json!({"vec": {"tuple": pair}}),
            _ => json!({"defined": text}),
        }
    }

    /// The types between the outermost commas, without lifetimes.
    fn parse_list(&mut self, text: &str) -> Vec<Value> {
        let mut depth = 0;
        let is_separator = |character| {
            depth += i32::from("<[(".contains(character)) - i32::from(">])".contains(character));
            character == ',' && depth == 0
        };
        let items = text.split(is_separator).map(str::trim);
        items
            .filter(|item| !item.is_empty() && !item.starts_with('\''))
            .map(|item| self.parse(item))
            .collect()
    }

    /// Takes the names that a generic type uses, and that nothing defines, for its parameters.
    ///
    /// Their order is not recorded, and a wrong one would give wrong values. So several count only if they are
    /// first used in alphabetical order, like `T, U` or `K, V`.
    fn add_parameters(&self, definition: &mut Value) {
        let Some(&count) = definition["name"].as_str().and_then(|name| self.argument_counts.get(name)) else {
            return;
        };
        let mut names = Vec::new();
        self.collect_undefined(&definition["type"], &mut names);
        let mut seen = HashSet::new();
        names.retain(|name| seen.insert(*name));
        if definition["generics"].is_null() && names.len() == count && names.is_sorted() {
            definition["generics"] = names.into();
        }
    }

    fn collect_undefined<'v>(&self, value: &'v Value, names: &mut Vec<&'v str>) {
        names.extend(value["defined"].as_str().filter(|name| !self.defined.contains(*name)));
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.collect_undefined(item, names)),
            Value::Object(entries) => entries.values().for_each(|entry| self.collect_undefined(entry, names)),
            _ => {}
        }
    }
}

fn enclosed(text: &str, open: char, close: char) -> Option<&str> {
    text.strip_prefix(open)?.strip_suffix(close)
}

fn is_built_in(name: &str) -> bool {
    let is_number = name.strip_prefix(['u', 'i', 'f']).is_some_and(|bits| bits.parse::<u16>().is_ok());
    is_number || ["bool", "String", "Pubkey"].contains(&name)
}
