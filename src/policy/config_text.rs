//! Changes the text of `stateguard.toml`, and keeps its comments and its layout.

use std::{collections::BTreeMap, ops::Range};

use toml_edit::{Array, Document, DocumentMut, Item, Table, Value};
use toml_parser::{Source, lexer::TokenKind};

use super::FilePath;

const FILE: &str = "file";
const EXCLUDE: &str = "exclude";

/// With these lines at its end.
pub fn with_table(text: &str, table: &str) -> String {
    let line_break = if text.is_empty() || text.ends_with('\n') {
        ""
    } else {
        "\n"
    };
    format!("{text}{}", like(text, format!("{line_break}{table}")))
}

/// Without the keys and headers of the `[[file]]` with this index. Nothing if it is not written as a table.
pub fn without_table(text: &str, index: usize) -> Option<String> {
    let document = Document::parse(text).ok()?;
    let tables = document.get(FILE)?.as_array_of_tables()?;
    let start = tables.get(index)?.span()?.start;
    let next = tables.get(index + 1).and_then(Table::span);
    let Range { start, end } = start..next.map_or(text.len(), |next| next.start);
    let (before, table, after) = (&text[..start], &text[start..end], &text[end..]);

    // What follows its last value may be about the next table, and stays as it is.
    let tokens = Vec::from_iter(Source::new(table).lex());
    let is_filler = |kind| {
        matches!(
            kind,
            TokenKind::Whitespace | TokenKind::Newline | TokenKind::Comment | TokenKind::Eof
        )
    };
    let last = tokens.iter().rposition(|token| !is_filler(token.kind()))?;
    let last = last
        + tokens[last..]
            .iter()
            .position(|token| matches!(token.kind(), TokenKind::Newline | TokenKind::Eof))?;
    let comments = tokens[..last]
        .iter()
        .filter(|token| token.kind() == TokenKind::Comment);
    let comments =
        comments.map(|token| format!("{}\n", &table[token.span().start()..token.span().end()]));
    let comments = like(text, comments.collect());
    let blank_line = like(text, "\n\n".into());
    let before = match before.strip_suffix(&blank_line) {
        Some(rest) if comments.is_empty() => &before[..rest.len() + blank_line.len() / 2],
        _ => before,
    };
    Some(format!(
        "{before}{comments}{}{after}",
        &table[tokens[last].span().end()..]
    ))
}

/// With `path` among those that are excluded.
pub fn with_exclusion(text: &str, path: &str) -> Option<String> {
    edited(text, |top| {
        let list = top.entry(EXCLUDE).or_insert(toml_edit::value(Array::new()));
        list.as_array_mut()?.push(path);
        Some(())
    })
}

/// With this among its `tools`, and the folders that it has moved. What is there already stays.
pub fn with_tool(text: &str, name: &str, moved: &BTreeMap<String, FilePath>) -> Option<String> {
    edited(text, |top| {
        let list = top.entry("tools").or_insert(toml_edit::value(Array::new()));
        let list = list.as_array_mut()?;
        if !list.iter().any(|listed| listed.as_str() == Some(name)) {
            list.push(name);
        }
        for (usual, actual) in moved {
            let empty = Item::Value(Value::InlineTable(Default::default()));
            let folders = top.entry("folders").or_insert(empty).as_table_like_mut()?;
            folders
                .entry(usual)
                .or_insert(toml_edit::value(FilePath::escape(actual.as_str())));
        }
        Some(())
    })
}

/// With `repair` as the remedy for every file whose table names none.
pub fn with_repair(text: &str) -> Option<String> {
    edited(text, |top| {
        top.insert("on_violation", toml_edit::value("repair"));
        Some(())
    })
}

pub fn without_exclusion(text: &str, path: &str) -> Option<String> {
    edited(text, |top| {
        let list = top.get_mut(EXCLUDE)?.as_array_mut()?;
        let index = list.iter().position(|entry| entry.as_str() == Some(path))?;
        list.remove(index);
        let is_bare = |line: &str| line == format!("{EXCLUDE} = []");
        let above = top
            .key(EXCLUDE)?
            .leaf_decor()
            .prefix()
            .and_then(|prefix| prefix.as_str());
        if top.to_string().lines().any(is_bare) && above.is_none_or(|text| !text.contains('#')) {
            top.remove(EXCLUDE);
        }
        Some(())
    })
}

/// A way to loosen a file's rules.
pub enum Allowance {
    MayRemove(String),
    RuleOff(String),
}

/// The text with these in the `[[file]]` of this index, and that table's lines that now differ.
pub fn with_allowances(
    text: &str,
    index: usize,
    allowances: &[Allowance],
) -> Option<(String, Vec<String>)> {
    let mut lines = Vec::new();
    let text = edited(text, |top| {
        let table = top
            .get_mut(FILE)?
            .as_array_of_tables_mut()?
            .get_mut(index)?;
        let mut keys = Vec::new();
        for allowance in allowances {
            match allowance {
                Allowance::MayRemove(pattern) => {
                    let list = table
                        .entry("may_remove")
                        .or_insert(toml_edit::value(Array::new()));
                    list.as_array_mut()?.push(pattern);
                    keys.push("may_remove");
                }
                Allowance::RuleOff(rule) => {
                    let empty = Item::Value(Value::InlineTable(Default::default()));
                    let levels = table.entry("levels").or_insert(empty).as_table_like_mut()?;
                    levels.insert(rule, toml_edit::value("off"));
                    keys.push("levels");
                }
            }
        }
        keys.sort_unstable();
        keys.dedup();
        for key in keys {
            let value: toml::Value = format!(
                "{}",
                table.get(key)?.clone().into_value().ok()?.decorated("", "")
            )
            .parse()
            .ok()?;
            lines.push(format!("{key} = {value}"));
        }
        Some(())
    })?;
    Some((text, lines))
}

fn edited(text: &str, edit: impl FnOnce(&mut Table) -> Option<()>) -> Option<String> {
    let mut document: DocumentMut = text.parse().ok()?;
    edit(document.as_table_mut())?;
    Some(like(text, document.to_string().replace("\r\n", "\n")))
}

/// `lines`, with the line ends that `text` has.
fn like(text: &str, lines: String) -> String {
    if text.contains("\r\n") {
        lines.replace('\n', "\r\n")
    } else {
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "# Ours\n\n[[file]] # first\npath = 'a#b.md' # the plan\n# why\nlevels = { text-lost = 'off' }\n\n[[file.sequence]]\nfield = '/x'\n\n# About b\n[[file]]\npath = 'b.md'\n";

    #[test]
    fn a_table_goes_and_its_comments_stay() {
        let rest = "# Ours\n\n# first\n# the plan\n# why\n\n# About b\n[[file]]\npath = 'b.md'\n";
        assert_eq!(without_table(TEXT, 0).unwrap(), rest);
        assert_eq!(without_table("file = [{ path = 'a.md' }]", 0), None);
    }

    #[test]
    fn what_is_added_can_be_taken_out_to_the_byte() {
        for text in [TEXT.to_owned(), TEXT.replace('\n', "\r\n")] {
            let longer = with_table(&text, "\n[[file]]\npath = 'c.md'\n");
            assert_eq!(longer.contains("'c.md'\r\n"), text.contains('\r'));
            assert_eq!(without_table(&longer, 2).unwrap(), text);
            let excluded = with_exclusion(&text, "b.md").unwrap();
            assert!(excluded.starts_with("exclude = [\"b.md\"]"));
            assert_eq!(without_exclusion(&excluded, "b.md").unwrap(), text);
        }
    }

    #[test]
    fn an_allowance_is_given_as_the_whole_line() {
        let allowances = [
            Allowance::RuleOff("phase-skipped".into()),
            Allowance::MayRemove("/a/*".into()),
        ];
        let lines = with_allowances(TEXT, 0, &allowances).unwrap().1;
        assert_eq!(
            lines,
            [
                "levels = { text-lost = \"off\", phase-skipped = \"off\" }",
                "may_remove = [\"/a/*\"]"
            ]
        );
    }
}
