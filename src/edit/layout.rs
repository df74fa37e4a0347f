//! Writes a new tree in the layout of an old JSON document. What did not change keeps its bytes, and so
//! do comments and keys that are there twice.
//!
//! jsonc-parser has such an editor too, but it keeps a node for each token, which is far beyond the
//! bound on memory.

use std::{collections::HashSet, ops::Range};

use crate::{
    diff::{Matching, Pairing},
    document::{Child, Document, MAX_BYTES, Node, hash},
};

/// The bytes of a JSON document, changed to hold `new`.
pub fn rewritten_bytes(document: &Document, new: Node) -> Vec<u8> {
    let (mut writer, root) = (writer_for(document), document.root());
    writer.copy(0..root.span().start);
    writer.changed(root, new, 0);
    writer.copy(root.span().end..document.source().len());
    document.to_bytes(writer.out)
}

/// Another value, spaced like the document.
pub fn in_layout_of(document: &Document, value: Node) -> Vec<u8> {
    let mut writer = writer_for(document);
    writer.fresh(value, 0);
    writer.out
}

fn writer_for(document: &Document) -> Writer<'_> {
    let (source, root) = (document.source(), document.root());
    let first = root.children().next();
    let lead = first.map_or(&b"\n  "[..], |first| {
        &source[root.span().start..first.start()]
    });
    let last_line = lead
        .iter()
        .rposition(|&byte| byte == b'\n')
        .map(|end| &lead[end + 1..]);
    let first_field = root.entries().next().unwrap_or(root).children().next();
    let has_tight_colon =
        first_field.is_some_and(|field| source[field.value.span().start - 1] == b':');
    Writer {
        source,
        json: document.tree().json(),
        newline: if memchr::memmem::find(source, b"\r\n").is_some() {
            b"\r\n"
        } else {
            b"\n"
        },
        indent: last_line.map(|line| &line[..line.len() - line.trim_ascii_start().len()]),
        space: if has_tight_colon { b"" } else { b" " },
        out: Vec::with_capacity(source.len()),
    }
}

struct Writer<'a> {
    source: &'a [u8],
    /// The same text with spaces in the place of comments and trailing commas.
    json: &'a [u8],
    newline: &'static [u8],
    /// One level of indentation. A document on one line has none.
    indent: Option<&'a [u8]>,
    /// What follows a colon, and a comma that does not end a line.
    space: &'static [u8],
    out: Vec<u8>,
}

/// The old text between two children, or between a child and a bracket.
struct Gap {
    whole: Range<usize>,
    /// Where its last comment ends; its start if it has none.
    comments_end: usize,
}

impl Gap {
    fn has_comments(&self) -> bool {
        self.comments_end > self.whole.start
    }
}

/// What has been written of one container.
struct List {
    /// The spacing before its first child, between two children, and before its closing bracket.
    opening: Vec<u8>,
    between: Vec<u8>,
    closing: Vec<u8>,
    is_empty: bool,
    /// Where the last child ends in the output, which is where a comma goes.
    last_end: usize,
    /// Whether a comment has been written since, so that the line must end.
    after_comment: bool,
}

impl Writer<'_> {
    /// Indentation can multiply the size of a deep value, so writing stops well past the limit.
    fn write(&mut self, bytes: &[u8]) {
        if self.out.len() as u64 <= 2 * MAX_BYTES {
            self.out.extend_from_slice(bytes);
        }
    }

    fn copy(&mut self, range: Range<usize>) {
        self.write(&self.source[range]);
    }

    fn changed(&mut self, old: Node, new: Node, depth: usize) {
        // A patch gives back `1E3` as `1e+3`, and a string with other escapes.
        let is_respelt =
            || !old.is_container() && old.kind() == new.kind() && old.to_value() == new.to_value();
        if old.raw() == new.raw() || is_respelt() {
            self.copy(old.span());
        } else if old.is_container_like(new) {
            self.container(old, new, depth);
        } else {
            self.fresh(new, depth);
        }
    }

    fn container(&mut self, old: Node, new: Node, depth: usize) {
        let pairing = Matching::ContentOrPlace.pair(old, new).reversed();
        let mut list = self.list_like(old, depth);
        let mut hidden = hidden_to_keep(old, &pairing).peekable();
        let end = old.span().end - 1;
        let last_gap = self.gap_before(end);
        let mut has_left_the_end = false;
        let is_one_line_record =
            |entry: Node| entry.is_object() && !entry.is_blank() && !entry.raw().contains(&b'\n');
        let has_one_line_records = old.entries().next().is_some_and(is_one_line_record);
        let last_kept = (0..pairing.left_count()).rfind(|&index| pairing.partner(index).is_some());

        self.copy(old.span().start..old.span().start + 1);
        for (index, (child, partner)) in pairing.pairs().enumerate() {
            let Some(old_index) = partner else {
                // Comments at the end belong to the old children, so they come before added ones.
                if Some(index) > last_kept && !has_left_the_end {
                    self.end_old_children(&mut list, &pairing, &last_gap);
                    has_left_the_end = true;
                }
                self.start_child(&mut list, None);
                let indent = self.indent;
                if has_one_line_records {
                    self.indent = None;
                }
                self.fresh_child(child, depth + 1);
                self.indent = indent;
                list.last_end = self.out.len();
                continue;
            };
            let old_child = pairing.right_child(old_index);
            self.keep_comments_of_removed(&mut list, &pairing, old_index);
            while let Some(field) = hidden.next_if(|field| field.start() < old_child.start()) {
                self.start_child(&mut list, Some(self.gap_before(field.start())));
                self.copy(field.start()..field.value.span().end);
                list.last_end = self.out.len();
            }
            self.start_child(&mut list, Some(self.gap_before(old_child.start())));
            self.copy(old_child.start()..old_child.value.span().start);
            self.changed(old_child.value, child.value, depth + 1);
            list.last_end = self.out.len();
        }
        if !has_left_the_end {
            self.end_old_children(&mut list, &pairing, &last_gap);
        }

        let has_trailing_comma = last_gap
            .whole
            .clone()
            .any(|at| self.is_comma(at, &last_gap));
        if has_trailing_comma && !list.is_empty {
            self.out.insert(list.last_end, b',');
        }
        if old.is_blank() && list.is_empty {
            self.copy(last_gap.comments_end..end);
        } else if !list.is_empty || list.after_comment {
            self.write_spacing(&list, &list.closing, depth);
        }
        self.copy(end..end + 1);
    }

    /// An empty list with the spacing that the children of `old` have.
    fn list_like(&self, old: Node, depth: usize) -> List {
        let spacing_before = |at: usize| {
            let gap = self.gap_before(at);
            let spacing = &self.source[gap.comments_end..gap.whole.end];
            spacing
                .rsplit(|&byte| byte == b',')
                .next()
                .unwrap_or_default()
                .to_vec()
        };
        let mut children = old.written_children();
        let (opening, closing) = match children.next() {
            Some(first) => (
                spacing_before(first.start()),
                spacing_before(old.span().end - 1),
            ),
            None => (self.line(depth + 1), self.line(depth)),
        };
        let between = match children.last() {
            Some(last) => spacing_before(last.start()),
            None if opening.contains(&b'\n') => opening.clone(),
            None => self.space.to_vec(),
        };
        // A blank line sets off the child that follows it, and is not the rule for new ones.
        let line_start = between.iter().rposition(|&byte| byte == b'\n');
        let between = line_start.map_or(between.clone(), |at| {
            [self.newline, &between[at + 1..]].concat()
        });
        List {
            opening,
            between,
            closing,
            is_empty: true,
            last_end: 0,
            after_comment: false,
        }
    }

    /// Writes what comes before a child: the gap that it had, where that still fits.
    fn start_child(&mut self, list: &mut List, gap: Option<Gap>) {
        let was_first = |gap: &Gap| matches!(self.json[gap.whole.start - 1], b'{' | b'[');
        match gap {
            Some(gap) if was_first(&gap) == list.is_empty && !list.after_comment => {
                self.copy(gap.whole)
            }
            gap => {
                if let Some(gap) = gap {
                    self.keep_comments(list, &gap);
                }
                if !list.is_empty {
                    self.out.insert(list.last_end, b',');
                }
                let spacing = if list.is_empty {
                    &list.opening
                } else {
                    &list.between
                };
                self.write_spacing(list, spacing, 1);
            }
        }
        list.is_empty = false;
        list.after_comment = false;
    }

    /// After a comment the line must end, or a line comment would swallow what follows.
    fn write_spacing(&mut self, list: &List, spacing: &[u8], depth: usize) {
        let ends_in_block_comment = self.out.ends_with(b"*/");
        if list.after_comment && !ends_in_block_comment && !spacing.contains(&b'\n') {
            self.write(self.newline);
            self.write(&self.indent.unwrap_or_default().repeat(depth));
        } else {
            self.write(spacing);
        }
    }

    fn end_old_children(&mut self, list: &mut List, pairing: &Pairing, last_gap: &Gap) {
        self.keep_comments_of_removed(list, pairing, pairing.right_count());
        self.keep_comments(list, last_gap);
    }

    /// Keeps the comments in front of the removed children that stood directly before `old_index`.
    fn keep_comments_of_removed(&mut self, list: &mut List, pairing: &Pairing, old_index: usize) {
        for removed in pairing.unpaired_before(old_index) {
            self.keep_comments(list, &self.gap_before(pairing.right_child(removed).start()));
        }
    }

    fn keep_comments(&mut self, list: &mut List, gap: &Gap) {
        if !gap.has_comments() {
            return;
        }
        let comments = gap.whole.start..gap.comments_end;
        let kept: Vec<_> = comments
            .filter(|&at| !self.is_comma(at, gap))
            .map(|at| self.source[at])
            .collect();
        if list.after_comment
            && !kept.trim_ascii_start().is_empty()
            && !kept.starts_with(self.newline)
        {
            self.write(self.newline);
        }
        self.write(&kept);
        list.after_comment = true;
    }

    /// Whether this byte of a gap is its comma, and not part of a comment. A trailing comma has
    /// been blanked like a comment, and is known by coming before any.
    fn is_comma(&self, at: usize, gap: &Gap) -> bool {
        let is_first = || self.source[gap.whole.start..at].trim_ascii().is_empty();
        self.json[at] == b',' || (self.source[at] == b',' && is_first())
    }

    fn gap_before(&self, end: usize) -> Gap {
        let is_filler = |byte: &&u8| matches!(byte, b',' | ..=b' ');
        let start = end - self.json[..end].iter().rev().take_while(is_filler).count();
        let mut gap = Gap {
            whole: start..end,
            comments_end: start,
        };
        let is_comment =
            |at: &usize| self.source[*at] != self.json[*at] && !self.is_comma(*at, &gap);
        gap.comments_end = (start..end)
            .rfind(is_comment)
            .map_or(start, |last| last + 1);
        gap
    }

    /// The start of a new line at this depth; nothing in a document on one line.
    fn line(&self, depth: usize) -> Vec<u8> {
        self.indent.map_or(Vec::new(), |indent| {
            [self.newline, &indent.repeat(depth)].concat()
        })
    }

    fn fresh_child(&mut self, child: Child, depth: usize) {
        if let Some(key) = child.key {
            self.fresh(key, depth);
            self.write(b":");
            self.write(self.space);
        }
        self.fresh(child.value, depth);
    }

    fn fresh(&mut self, value: Node, depth: usize) {
        if !value.is_container() {
            return self.write(value.raw());
        }
        let brackets = if value.is_object() { b"{}" } else { b"[]" };
        let line = self.line(depth + 1);
        self.write(&brackets[..1]);
        for (index, child) in value.children().enumerate() {
            if index > 0 {
                self.write(b",");
                self.write(if line.is_empty() { self.space } else { b"" });
            }
            self.write(&line);
            self.fresh_child(child, depth + 1);
        }
        if !value.is_blank() {
            self.write(&self.line(depth));
        }
        self.write(&brackets[1..]);
    }
}

/// The fields of `old` that a later one hides, and which may hold somebody's work. If the later one
/// is removed they must go too, or one of them would take its place.
fn hidden_to_keep<'a>(
    old: Node<'a>,
    new_to_old: &Pairing<'_>,
) -> impl Iterator<Item = Child<'a>> + use<'a> {
    let has_hidden = old.has_hidden_keys();
    let removed = new_to_old.unpaired_right().take_while(|_| has_hidden);
    let removed: HashSet<_> = removed
        .map(|index| hash(new_to_old.right_child(index).name()))
        .collect();
    let fields = old.written_children().take_while(move |_| has_hidden);
    fields.filter(move |field| field.is_hidden() && !removed.contains(&hash(field.name())))
}
