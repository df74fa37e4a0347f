//! Where a field or an entry is written in the text of its file.

use std::ops::Range;

use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use crate::document::Node;

pub struct Spot<'a> {
    pub value: Node<'a>,
    pub parent: Node<'a>,
    /// From its key or dash to the end of its value, or only to the start of what that holds. No
    /// comment is looked for in here.
    pub text: Range<usize>,
}

pub fn in_json<'a>(parent: Node<'a>, spots: &mut Vec<Spot<'a>>) {
    for child in parent.written_children() {
        let value = child.value;
        let end = match value.is_container() {
            true => value.span().start + 1,
            false => value.span().end,
        };
        let text = child.start()..end;
        spots.push(Spot {
            value,
            parent,
            text,
        });
        in_json(value, spots);
    }
}

pub fn in_toml<'a>(text: &str, root: Node<'a>, spots: &mut Vec<Spot<'a>>) -> Option<()> {
    let table = DeValue::Table(DeTable::parse(text).ok()?.into_inner());
    in_toml_value(&table, root, spots);
    // The tables of one array may be scattered over the file.
    spots.sort_by_key(|spot| spot.text.start);
    Some(())
}

fn in_toml_value<'a>(written: &DeValue, parent: Node<'a>, spots: &mut Vec<Spot<'a>>) {
    let children: Vec<(Range<usize>, &Spanned<DeValue>)> = match written {
        DeValue::Table(table) => table
            .iter()
            .map(|(key, field)| (key.span(), field))
            .collect(),
        DeValue::Array(array) => array.iter().map(|entry| (entry.span(), entry)).collect(),
        _ => return,
    };
    for ((head, written), child) in children.into_iter().zip(parent.children()) {
        let value = child.value;
        let end = match child.key {
            _ if !value.is_container() => written.span().end,
            Some(_) => head.end,
            None => head.start + 1,
        };
        let text = head.start..end;
        spots.push(Spot {
            value,
            parent,
            text,
        });
        in_toml_value(written.get_ref(), value, spots);
    }
}
