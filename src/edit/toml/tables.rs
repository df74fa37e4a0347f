//! Changes and makes `[tables]`, `[[arrays of tables]]` and dotted keys.
//!
//! `toml_edit` writes headers in the order of their positions. Headers of equal position keep the
//! order of the tree, and a new one, which has none, follows the one before it in the tree.

use std::collections::HashMap;

use toml_edit::{ArrayOfTables, DocumentMut, Item, Key, Table};

use super::{
    lines,
    spacing::{indent_of, text_of},
    values::{self, pair},
};
use crate::document::Node;

pub fn update(table: &mut Table, old: Node, new: Node) -> Option<()> {
    if old.raw() == new.raw() {
        return Some(());
    }
    let pairing = pair(old, new);
    let with_headers = prefers_headers(table);
    let last_key = table
        .get_values()
        .pop()
        .and_then(|(mut path, _)| path.pop());
    let indent = last_key.map_or("", |key| indent_of(key.leaf_decor()));
    let indent = indent.to_owned();

    let mut fields = Vec::new();
    for (child, origin) in pairing.pairs() {
        let name = child.name()?;
        if let Some(index) = origin {
            let mut key = table.key(&name)?.clone();
            let mut item = std::mem::take(table.get_mut(&name)?);
            let old_value = pairing.right_child(index).value;
            update_item(&mut key, &mut item, old_value, child.value)?;
            fields.push((key, item));
        } else {
            let mut key = Key::new(name);
            let item = fresh(child.value, with_headers)?;
            if item.is_value() {
                key.leaf_decor_mut().set_prefix(&indent);
            }
            fields.push((key, item));
        }
    }
    table.clear();
    for (key, item) in fields {
        table.insert_formatted(&key, item);
    }
    if table.is_empty() {
        // Without a header of its own, an empty table would not be written at all.
        table.set_implicit(false);
    }
    Some(())
}

/// Whether a new object in this table gets a header. It does unless its neighbours are inline.
fn prefers_headers(table: &Table) -> bool {
    let has_header = |item: &Item| {
        item.is_array_of_tables() || item.as_table().is_some_and(|inner| !inner.is_dotted())
    };
    let items = || table.iter().map(|(_, item)| item);
    items().any(has_header) || !(table.is_dotted() || items().any(Item::is_table_like))
}

fn update_item(key: &mut Key, item: &mut Item, old: Node, new: Node) -> Option<()> {
    match item {
        Item::Value(value) => values::update(value, old, new),
        Item::Table(table) if new.is_object() && !(table.is_dotted() && new.is_blank()) => {
            update(table, old, new)
        }
        Item::ArrayOfTables(array) if is_list_of_objects(new) => update_array(array, old, new),
        _ => {
            // The lines that had the comments are gone, so the comments go above the new one.
            key.leaf_decor_mut().clear();
            let comments = comment_lines(std::mem::take(item));
            key.leaf_decor_mut().set_prefix(comments);
            *item = Item::Value(values::fresh(new)?);
            Some(())
        }
    }
}

fn comment_lines(item: Item) -> String {
    let mut document = DocumentMut::new();
    document.insert("item", item);
    let text = document.to_string();
    lines::comments(&text)
        .flat_map(|(_, comment)| [comment, "\n"])
        .collect()
}

fn update_array(array: &mut ArrayOfTables, old: Node, new: Node) -> Option<()> {
    let pairing = pair(old, new);
    let first_position = array.get(0)?.position();
    let first_gap = blank_lines(array.get(0)?).to_owned();
    let usual_gap = array.get(1).map_or("\n", blank_lines).to_owned();

    let mut old_tables: Vec<_> = std::mem::take(array).into_iter().map(Some).collect();
    let mut kept = Vec::new();
    for index in pairing.pairs().filter_map(|(_, origin)| origin) {
        kept.push(old_tables.get_mut(index)?.take()?);
    }
    let last_position = put_in_order(&mut kept).or(first_position);

    let mut kept = kept.into_iter().peekable();
    for (child, origin) in pairing.pairs() {
        let mut table;
        if let Some(index) = origin {
            table = kept.next()?;
            update(&mut table, pairing.right_child(index).value, child.value)?;
        } else {
            table = fresh_table(child.value)?;
            table.set_position(kept.peek().map_or(last_position, Table::position));
        }
        if array.is_empty() && table.position() == first_position {
            set_blank_lines(&mut table, &first_gap);
        } else if matches!(origin, None | Some(0)) {
            set_blank_lines(&mut table, &usual_gap);
        }
        array.push(table);
    }
    Some(())
}

/// Deals out the positions that the entries and their inner tables have, so that the entries are
/// written in this order. Returns the last position.
fn put_in_order(entries: &mut [Table]) -> Option<isize> {
    let mut wanted_order = Vec::new();
    for entry in entries.iter_mut() {
        let start = wanted_order.len();
        each_table(entry, &mut |table| wanted_order.extend(table.position()));
        wanted_order[start..].sort_unstable();
    }
    let mut positions = wanted_order.clone();
    positions.sort_unstable();
    let last = positions.last().copied();
    let moves: HashMap<_, _> = wanted_order.into_iter().zip(positions).collect();
    for entry in entries {
        each_table(entry, &mut |table| {
            table.set_position(table.position().and_then(|old| moves.get(&old).copied()));
        });
    }
    last
}

fn each_table(table: &mut Table, visit: &mut dyn FnMut(&mut Table)) {
    visit(table);
    for (_, item) in table.iter_mut() {
        match item {
            Item::Table(inner) => each_table(inner, visit),
            Item::ArrayOfTables(array) => {
                for entry in array.iter_mut() {
                    each_table(entry, visit);
                }
            }
            Item::None | Item::Value(_) => {}
        }
    }
}

/// The empty lines above a table's header and its comments.
fn blank_lines(table: &Table) -> &str {
    let above = text_of(table.decor().prefix());
    &above[..above.len() - above.trim_start_matches(['\r', '\n']).len()]
}

fn set_blank_lines(table: &mut Table, lines: &str) {
    let comments = &text_of(table.decor().prefix())[blank_lines(table).len()..];
    let above = [lines, comments].concat();
    table.decor_mut().set_prefix(above);
}

fn is_list_of_objects(node: Node) -> bool {
    node.is_array() && !node.is_blank() && node.entries().all(Node::is_object)
}

fn fresh(new: Node, with_headers: bool) -> Option<Item> {
    if with_headers && new.is_object() {
        return fresh_table(new).map(Item::Table);
    }
    if with_headers && is_list_of_objects(new) {
        let tables: Option<_> = new.entries().map(fresh_table).collect();
        return tables.map(Item::ArrayOfTables);
    }
    values::fresh(new).map(Item::Value)
}

fn fresh_table(new: Node) -> Option<Table> {
    let mut table = Table::new();
    // A table that holds only other tables needs no header.
    table.set_implicit(!new.is_blank());
    for field in new.children() {
        table.insert(&field.name()?, fresh(field.value, true)?);
    }
    Some(table)
}
