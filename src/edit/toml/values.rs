//! Changes and makes what stands to the right of `=`: scalars, arrays and inline tables.

use std::collections::HashMap;

use toml_edit::{Array, InlineTable, Key, Value};

use super::spacing::{Margins, Spacing, text_of};
use crate::{
    diff::{Matching, Pairing},
    document::{Kind, Node},
};

/// Each child of `new`, with the index of the child of `old` whose layout it gets.
pub fn pair<'a>(old: Node<'a>, new: Node<'a>) -> Pairing<'a> {
    let mut pairing = Matching::ContentOrPlace.pair(old, new).reversed();
    if old.is_array() && pairing.left_count() == pairing.right_count() {
        // An entry whose id was changed counts as another one, but should not lose its comments.
        let place = |index, _| Some(index as u64);
        pairing.join_where(place, place);
    }
    pairing
}

pub fn update(value: &mut Value, old: Node, new: Node) -> Option<()> {
    if old.raw() == new.raw() || (!old.is_container() && old.has_same_value(new)) {
        return Some(());
    }
    match value {
        Value::Array(array) if new.is_array() => update_array(array, old, new),
        Value::InlineTable(table) if new.is_object() => update_inline_table(table, old, new),
        _ => {
            let mut replacement = in_style_of(value, new).or_else(|| fresh(new))?;
            *replacement.decor_mut() = value.decor().clone();
            *value = replacement;
            Some(())
        }
    }
}

/// `None` if it holds a null or too large a number.
pub fn fresh(new: Node) -> Option<Value> {
    match new.kind() {
        Kind::Null => None,
        Kind::Boolean | Kind::Number => str::from_utf8(new.raw()).ok()?.parse().ok(),
        Kind::String => {
            // Escapes keep the string on one line, where the file's line ends cannot change it.
            let quoted = serde_json::to_string(&new.as_str()?).ok()?;
            quoted.replace('\u{7f}', "\\u007F").parse().ok()
        }
        Kind::Array => new.entries().map(fresh).collect(),
        Kind::Object => new
            .children()
            .map(|field| Some((Key::new(field.name()?), fresh(field.value)?)))
            .collect(),
    }
}

/// A new string, written as `old` is: in the same quotes, or as a date, `inf` or `nan`.
fn in_style_of(old: &Value, new: Node) -> Option<Value> {
    let string = new.as_str()?;
    let Value::String(old_string) = old else {
        let value: Value = string.parse().ok()?;
        let is_bare = value.is_datetime() || value.as_float().is_some_and(|n| !n.is_finite());
        let is_alike = value.type_name() == old.type_name();
        return (is_bare && is_alike && string.trim() == string).then_some(value);
    };
    let written = old_string.display_repr();
    let openings = ["'''\n", "\"\"\"\n", "'''", "\"\"\"", "'"];
    let written_with_lf = written.replace("\r\n", "\n");
    let opening = openings
        .into_iter()
        .find(|opening| written_with_lf.starts_with(opening))?;
    // Line breaks get the file's line ends later, which must be the ones that the string has.
    let has_crlf = written.contains("\r\n");
    if string.contains('\n') && (!written.contains('\n') || has_crlf != string.contains("\r\n")) {
        return None;
    }
    let closing = opening.trim_end();
    let value: Value = format!("{opening}{string}{closing}").parse().ok()?;
    (value.as_str() == Some(&string)).then_some(value)
}

fn update_array(array: &mut Array, old: Node, new: Node) -> Option<()> {
    let pairing = pair(old, new);
    let margins = |value: &Value| Margins {
        before: text_of(value.decor().prefix()).to_owned(),
        after: text_of(value.decor().suffix()).to_owned(),
    };
    let origins: Vec<_> = pairing.pairs().map(|(_, origin)| origin).collect();
    let spacing = Spacing {
        entries: array.iter().map(margins).collect(),
        trailing: text_of(Some(array.trailing())).to_owned(),
        has_trailing_comma: array.trailing_comma(),
    };
    let spacing = spacing.rearranged(&origins);

    let decor = array.decor().clone();
    let mut old_values: Vec<_> = std::mem::take(array).into_iter().map(Some).collect();
    *array.decor_mut() = decor;
    for ((child, origin), margins) in pairing.pairs().zip(spacing.entries) {
        let value = match origin {
            Some(index) => {
                let mut value = old_values.get_mut(index)?.take()?;
                update(&mut value, pairing.right_child(index).value, child.value)?;
                value
            }
            None => {
                let neighbour = array.iter().next().or(old_values.iter().flatten().next());
                let styled = neighbour.and_then(|other| in_style_of(other, child.value));
                styled.or_else(|| fresh(child.value))?
            }
        };
        array.push_formatted(value.decorated(margins.before, margins.after));
    }
    array.set_trailing(spacing.trailing);
    array.set_trailing_comma(spacing.has_trailing_comma);
    Some(())
}

fn update_inline_table(table: &mut InlineTable, old: Node, new: Node) -> Option<()> {
    let mut old_indexes = HashMap::new();
    let mut entries = Vec::new();
    for (path, value) in table.get_values() {
        old_indexes.insert(names(&path), entries.len());
        entries.push(Margins {
            before: text_of(path.last()?.leaf_decor().prefix()).to_owned(),
            after: text_of(value.decor().suffix()).to_owned(),
        });
    }
    let mut spacing = Spacing {
        trailing: text_of(Some(table.trailing())).to_owned(),
        has_trailing_comma: table.trailing_comma(),
        entries,
    };
    if table.is_empty() && spacing.trailing.is_empty() {
        spacing.trailing.push(' ');
    }

    update_fields(table, old, new)?;

    let fields = table.get_values();
    let paths: Vec<_> = fields.iter().map(|(path, _)| names(path)).collect();
    let origin_of = |path| old_indexes.get(path).copied();
    let spacing = spacing.rearranged(&paths.iter().map(origin_of).collect::<Vec<_>>());
    for (path, margins) in paths.iter().zip(spacing.entries) {
        let (name, parents) = path.split_last()?;
        let mut parent = &mut *table;
        for name in parents {
            parent = parent.get_mut(name)?.as_inline_table_mut()?;
        }
        let (mut key, item) = parent.get_key_value_mut(name)?;
        key.leaf_decor_mut().set_prefix(margins.before);
        item.as_value_mut()?.decor_mut().set_suffix(margins.after);
    }
    table.set_trailing(spacing.trailing);
    table.set_trailing_comma(spacing.has_trailing_comma);
    Some(())
}

fn update_fields(table: &mut InlineTable, old: Node, new: Node) -> Option<()> {
    let pairing = pair(old, new);
    let mut fields = Vec::new();
    for (child, origin) in pairing.pairs() {
        let name = child.name()?;
        let Some(index) = origin else {
            fields.push((Key::new(name), fresh(child.value)?));
            continue;
        };
        let mut key = table.key(&name)?.clone();
        let mut value = std::mem::replace(table.get_mut(&name)?, false.into());
        let old_value = pairing.right_child(index).value;
        match value
            .as_inline_table_mut()
            .filter(|inner| inner.is_dotted())
        {
            Some(dotted) if child.value.is_object() && !child.value.is_blank() => {
                update_fields(dotted, old_value, child.value)?;
            }
            Some(_) => {
                key.leaf_decor_mut().clear();
                value = fresh(child.value)?;
            }
            None => update(&mut value, old_value, child.value)?,
        }
        fields.push((key, value));
    }
    table.clear();
    for (key, value) in fields {
        table.insert_formatted(&key, value);
    }
    Some(())
}

fn names(path: &[&Key]) -> Vec<String> {
    path.iter().map(|key| key.get().to_owned()).collect()
}
