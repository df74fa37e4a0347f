//! Finds the comments of YAML, TOML and JSON with comments, says which value each is about, and takes
//! them out or puts them in. They are not part of the tree.

use std::{collections::HashMap, ops::Range};

use super::{
    spots::{Spot, in_json, in_toml},
    yaml::in_yaml,
};
use crate::document::{Document, Format, Node};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Position {
    Above,
    Beside,
    Below,
}

#[derive(Clone)]
pub struct Comment<'a> {
    pub text: &'a str,
    /// The field or entry next to it.
    pub neighbour: Node<'a>,
    pub position: Position,
    /// The record, list or entry that it is about.
    pub owner: Node<'a>,
    start: usize,
    /// Its spaces, if it has a line to itself.
    indentation: &'a str,
}

pub struct Comments<'a> {
    pub all: Vec<Comment<'a>>,
    document: &'a Document,
    text: &'a str,
    spots: Vec<Spot<'a>>,
}

impl<'a> Comments<'a> {
    /// Nothing if the format has no comments, or if this text is too unusual to be edited.
    pub fn of(document: &'a Document) -> Option<Self> {
        let (text, root) = (str::from_utf8(document.source()).ok()?, document.root());
        let mut spots = Vec::new();
        match document.format() {
            Format::Jsonc => in_json(root, &mut spots),
            Format::Yaml => in_yaml(text, root, &mut spots)?,
            Format::Toml => in_toml(text, root, &mut spots)?,
            _ => return None,
        }
        let mut comments = Self {
            all: Vec::new(),
            document,
            text,
            spots,
        };
        let mut start = 0;
        for next in 0..=comments.spots.len() {
            let spot = comments.spots.get(next).map(|spot| spot.text.clone());
            let spot = spot.unwrap_or(text.len()..text.len());
            comments.find_in(start..spot.start.max(start), next);
            start = start.max(spot.end);
        }
        Some(comments)
    }

    /// `next` is the index of the spot after this gap.
    fn find_in(&mut self, mut gap: Range<usize>, next: usize) {
        let sign = if self.document.format() == Format::Jsonc {
            '/'
        } else {
            '#'
        };
        let (gap_start, mut found) = (gap.start, Vec::new());
        while let Some(offset) = self.text[gap.clone()].find(sign) {
            let (start, rest) = (gap.start + offset, &self.text[gap.start + offset..gap.end]);
            let length = match rest.strip_prefix("/*") {
                Some(inside) => inside.find("*/").map_or(rest.len(), |end| end + 4),
                None => rest.lines().next().map_or(0, str::len),
            };
            found.push((start, rest[..length].trim_end()));
            gap.start = start + length;
        }
        let Some(&(first, _)) = found.first() else {
            return;
        };
        let (before, after) = (
            next.checked_sub(1).map(|at| &self.spots[at]),
            self.spots.get(next),
        );
        let next_indentation =
            after.map_or(0, |spot| indentation_at(self.text, spot.text.start).len());
        // Comments that follow a value at once, and have a blank line after them, are about that value.
        let has_blank_line =
            |text: &str| text.split('\n').skip(1).any(|line| line.trim().is_empty());
        let lines_of =
            |range: Range<usize>| self.text[range].rsplit_once('\n').unwrap_or_default().0;
        let closes_block = !has_blank_line(lines_of(gap_start..first));
        let block_end = self.text[first..gap.end]
            .match_indices('\n')
            .map(|(at, _)| first + at + 1)
            .find(|&line| {
                let rest = self.text[line..].trim_start_matches([' ', '\t', '\r']);
                rest.starts_with('\n')
            });
        for (start, text) in found {
            let indentation = indentation_at(self.text, start);
            let is_alone = line_start(self.text, start) + indentation.len() == start;
            let is_below = indentation.len() > next_indentation
                || (closes_block && block_end.is_some_and(|end| start < end));
            let (spot, position) = match (before, after) {
                (Some(spot), _) if !is_alone => (spot, Position::Beside),
                (Some(spot), None) => (spot, Position::Below),
                (Some(spot), _) if is_below => (spot, Position::Below),
                (_, Some(spot)) => (spot, Position::Above),
                (None, None) => return,
            };
            let is_owner = spot.value.is_container() || spot.parent.is_array();
            self.all.push(Comment {
                text,
                neighbour: spot.value,
                position,
                owner: if is_owner { spot.value } else { spot.parent },
                start,
                indentation,
            });
        }
    }

    /// The document without `removed`, which are its own, and with each of `added` next to the value
    /// at the given offset of its tree. Nothing if that would change a value.
    pub fn changed(&self, removed: &[&Comment], added: &[(usize, Comment)]) -> Option<Document> {
        let (text, mut edits) = (self.text, Vec::new());
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        for comment in removed {
            let end = comment.start + comment.text.len();
            let before = text[..comment.start].trim_end_matches([' ', '\t']);
            let after = text[end..].trim_start_matches([' ', '\t', '\r']);
            let is_alone = (before.is_empty() || before.ends_with('\n')) && after.starts_with('\n');
            let end = if is_alone {
                text.len() - after.len() + 1
            } else {
                end
            };
            edits.push((before.len()..end, String::new()));
        }
        let spots: HashMap<_, _> = self
            .spots
            .iter()
            .map(|spot| (spot.value.span().start, &spot.text))
            .collect();
        for (offset, comment) in added {
            let spot = spots.get(offset)?;
            let end = spot.end + text[spot.end..].lines().next().map_or(0, str::len);
            let (at, new) = match comment.position {
                Position::Above => {
                    let indentation = indentation_at(text, spot.start);
                    (
                        line_start(text, spot.start),
                        format!("{indentation}{}{newline}", comment.text),
                    )
                }
                Position::Beside => (end, format!(" {}", comment.text)),
                Position::Below => (
                    end,
                    format!("{newline}{}{}", comment.indentation, comment.text),
                ),
            };
            edits.push((at..at, new));
        }
        edits.sort_by_key(|(range, new)| (range.start, range.end, !new.starts_with(' ')));

        let (mut changed, mut at) = (String::new(), 0);
        for (range, new) in edits {
            changed += &text[at..range.start.max(at)];
            changed += &new;
            at = at.max(range.end);
        }
        changed += &text[at..];
        let bytes = self.document.to_bytes(changed.into());
        let changed = self.document.read_next(bytes.into()).ok()?;
        changed
            .root()
            .has_same_value(self.document.root())
            .then_some(changed)
    }
}

fn line_start(text: &str, at: usize) -> usize {
    memchr::memrchr(b'\n', &text.as_bytes()[..at]).map_or(0, |end| end + 1)
}

/// The spaces at the start of the line that holds `at`.
fn indentation_at(text: &str, at: usize) -> &str {
    let line = &text[line_start(text, at)..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}
