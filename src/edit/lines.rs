//! Writes a new tree into a file that has one entry on each line: JSON Lines, text or Markdown. A
//! line that did not change keeps its bytes.

use super::{EditError, layout, yaml};
use crate::{
    diff::{Matching, Pairing},
    document::{
        Document, FRONT_MATTER, Format, FrontMatter, LINES, Line, MAX_BYTES, Node, ParseError,
        as_text, split_lines,
    },
};

/// Gives the text of an entry, from the line that it had, if it had one.
type Render<'a> = &'a dyn Fn(Option<&[u8]>, Node) -> Result<Vec<u8>, EditError>;

pub fn rewrite_json_lines(document: &Document, new: Node) -> Result<Vec<u8>, EditError> {
    if !new.is_array() {
        return Err(EditError::DoesNotFit(
            "a JSON Lines file is an array of its lines, so add one with the path `/-`".into(),
        ));
    }
    let body = document.source();
    let first_line = body.trim_ascii_start().split(|&byte| byte == b'\n').next();
    let render = |old_line: Option<&[u8]>, entry: Node| {
        // A new line is spaced like the first one.
        let model = old_line
            .or(first_line)
            .and_then(|line| Document::parse(line.trim_ascii()).ok());
        Ok(match model {
            Some(model) if old_line.is_some() => layout::rewritten_bytes(&model, entry),
            Some(model) => layout::in_layout_of(&model, entry),
            None => serde_json::to_vec(&entry).unwrap_or_default(),
        })
    };
    let pairing = Matching::ContentOrPlace.pair(document.root(), new);
    let has_entry = |line: &[u8]| !line.trim_ascii().is_empty();
    rewrite_lines(document, body, has_entry, pairing, &render)
}

pub fn rewrite_text(document: &Document, new: Node) -> Result<Vec<u8>, EditError> {
    let (old, source) = (document.root(), document.source());
    let is_known =
        |name: Option<_>| name.is_some_and(|name: std::borrow::Cow<str>| old.get(&name).is_some());
    let lines = old
        .get(LINES)
        .zip(new.get(LINES).filter(|lines| lines.is_array()));
    let Some((old_lines, new_lines)) =
        lines.filter(|_| new.children().all(|child| is_known(child.name())))
    else {
        let parts = if document.format() == Format::Markdown {
            "`front_matter` and `lines`"
        } else {
            "`lines`"
        };
        return Err(EditError::DoesNotFit(format!(
            "a {} file has only {parts}",
            document.format()
        )));
    };
    let mut body = source;
    let mut out = Vec::new();
    if let Some(old_front) = old.get(FRONT_MATTER) {
        let new_front = new.get(FRONT_MATTER).filter(|front| front.is_object());
        let new_front = new_front
            .ok_or_else(|| EditError::DoesNotFit("`front_matter` must stay an object".into()))?;
        out.extend(rewrite_front_matter(&mut body, old_front, new_front)?);
    }
    let render = |_: Option<&[u8]>, entry: Node| {
        let line = Line::of(entry).ok_or_else(|| {
            EditError::DoesNotFit(format!(
                "{} is not a line, a heading or a task",
                entry.quote()
            ))
        })?;
        Ok(line.written().into_owned().into_bytes())
    };
    let pairing = Matching::Lines(&[]).pair(old_lines, new_lines);
    out.extend(rewrite_lines(document, body, |_| true, pairing, &render)?);
    Ok(out)
}

/// Gives the new front matter with its dashes, and takes the old one off `body`.
fn rewrite_front_matter(body: &mut &[u8], old: Node, new: Node) -> Result<Vec<u8>, EditError> {
    let text = as_text(body);
    let front = FrontMatter::of(&text)?;
    let old_text = &text[..front.as_ref().map_or(0, |front| front.end)];
    let old_lines = split_lines(body).take(old_text.lines().count());
    let (old_bytes, rest) = body.split_at(old_lines.map(<[u8]>::len).sum());
    let newline = newline_of(body);
    *body = rest;
    if old.has_same_value(new) {
        return Ok(old_bytes.to_vec());
    }
    let new_text = match front {
        Some(FrontMatter { yaml: place, .. }) => yaml::rewrite(&text[place.clone()], old, new)
            .map(|yaml| [&old_text[..place.start], &yaml, &old_text[place.end..]].concat()),
        None => yaml::rewrite("", old, new)
            .map(|yaml| format!("---\n{}\n---\n", yaml.trim_end()).replace('\n', newline)),
    };
    new_text.map(String::into_bytes).ok_or(EditError::Unsafe)
}

fn newline_of(text: &[u8]) -> &'static str {
    let first_end = memchr::memchr(b'\n', text);
    if first_end.is_some_and(|end| text[..end].ends_with(b"\r")) {
        "\r\n"
    } else {
        "\n"
    }
}

/// A line with no entry stays after the line before it.
fn rewrite_lines(
    document: &Document,
    body: &[u8],
    has_entry: impl Fn(&[u8]) -> bool,
    old_to_new: Pairing,
    render: Render,
) -> Result<Vec<u8>, EditError> {
    let (mut starts, mut at) = (Vec::new(), 0);
    for line in split_lines(body) {
        if has_entry(line) {
            starts.push(at as u32);
        }
        at += line.len();
    }
    starts.push(at as u32);

    let newline = newline_of(body).as_bytes();
    let new_to_old = old_to_new.reversed();
    // A merge can be twice the limit, and finishing its text would take much memory in vain. The
    // source of a UTF-16 file can be longer than the file.
    let surplus = document
        .source()
        .len()
        .saturating_sub(document.bytes().len());
    let most_bytes = MAX_BYTES as usize + surplus;
    let mut out = body[..starts[0] as usize].to_vec();
    for (entry, partner) in new_to_old.pairs() {
        if out.len() > most_bytes {
            return Err(ParseError::TooLarge.into());
        }
        let Some(index) = partner else {
            out.extend(render(None, entry.value)?);
            out.extend(newline);
            continue;
        };
        let old = &body[starts[index] as usize..starts[index + 1] as usize];
        let line = old.split(|&byte| byte == b'\n').next().unwrap_or_default();
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        if new_to_old.right_child(index).value.raw() == entry.value.raw() {
            out.extend(line);
        } else {
            out.extend(render(Some(line), entry.value)?);
        }
        out.extend(&old[line.len()..]);
        if !old.ends_with(b"\n") {
            out.extend(newline);
        }
    }
    if !body.is_empty() && !body.ends_with(b"\n") && out.ends_with(newline) {
        out.truncate(out.len() - newline.len());
    }
    Ok(out)
}
