//! Markdown, as its front matter and its lines. Headings and tasks are marked among the lines.
//!
//! pulldown-cmark says which lines are headings, code or comments. Tasks are then found in the
//! others, because people tick them in more ways than any Markdown dialect has.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::{
    Builder, Kind, LINES, ParseError,
    lines::{self, LineKind},
    task, yaml,
};

pub const FRONT_MATTER: &str = "front_matter";
/// pulldown-cmark takes up to a hundred times the memory of its text, so it gets this much at a time.
const PART_BYTES: usize = 64 << 10;
/// The tree may be two and a half times as large as the text, and this much more.
const SPARE_BYTES: usize = 2 << 20;

pub struct FrontMatter {
    /// The YAML between the two lines of dashes.
    pub yaml: Range<usize>,
    /// Where the rest of the file starts.
    pub end: usize,
    json: Vec<u8>,
}

impl FrontMatter {
    /// Text between dashes that does not start with a key counts as ordinary lines.
    pub fn of(text: &str) -> Result<Option<Self>, ParseError> {
        let mut lines = text.split_inclusive('\n');
        let Some(first) = lines.next().filter(|line| line.trim_end() == "---") else {
            return Ok(None);
        };
        let mut at = first.len();
        for line in lines {
            if line.trim_end() == "---" {
                return match yaml::to_json(&text[first.len()..at]) {
                    Ok(json) if json.starts_with(b"{") => Ok(Some(Self {
                        yaml: first.len()..at,
                        end: at + line.len(),
                        json,
                    })),
                    Err(error) if error.is_over_a_limit() => Err(error),
                    _ => Ok(loose_fields(&text[first.len()..at]).map(|json| Self {
                        yaml: first.len()..at,
                        end: at + line.len(),
                        json,
                    })),
                };
            }
            at += line.len();
        }
        Ok(None)
    }
}

/// People write `title: Shop: the plan`, which is not YAML, and their tools read it. So such front
/// matter is read one key at a time, and a value that does not parse is its text.
fn loose_fields(text: &str) -> Option<Vec<u8>> {
    let starts_field = |line: &str| line.starts_with(char::is_alphabetic) && line.contains(':');
    if !starts_field(text.lines().next()?) || text.len() > PART_BYTES {
        return None;
    }
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let mut json = Builder::default();
    json.open(Kind::Object);
    for field in lines
        .chunk_by(|_, next| !starts_field(next))
        .map(<[&str]>::concat)
    {
        match yaml::to_json(&field).as_deref() {
            Ok([b'{', inside @ .., b'}']) => json.raw(inside),
            _ => {
                let (key, value) = field.split_once(':')?;
                json.key(key);
                json.string(value.trim());
            }
        }
    }
    json.close(Kind::Object);
    Some(json.into_json())
}

pub(super) fn to_json(text: &str) -> Result<Vec<u8>, ParseError> {
    lines::check_count(text)?;
    let front_matter = FrontMatter::of(text)?;
    let body = &text[front_matter.as_ref().map_or(0, |front| front.end)..];
    let mut json = Builder::with_capacity(text.len());
    json.open(Kind::Object);
    json.key(FRONT_MATTER);
    json.raw(front_matter.as_ref().map_or(b"{}", |front| &front.json));
    json.key(LINES);
    json.open(Kind::Array);

    let most = json.length() + body.len() * 5 / 2 + SPARE_BYTES;
    let mut blocks = Blocks::default();
    let mut lines = body.split_inclusive('\n').peekable();
    let mut at = 0;
    while let Some(line) = lines.next() {
        if at >= blocks.end {
            blocks = blocks.next_part(body, at);
        }
        let span = at..at + line.len();
        at = span.end;
        let line = line.lines().next().unwrap_or_default();
        let is_table_head = lines.peek().is_some_and(|next| is_table_rule(next));
        if blocks.has_heading_in(&span)
            && !(line.starts_with('#') && task::find_mark(line).is_some())
        {
            lines::write_line(&mut json, LineKind::Heading, line, None);
        } else if let Some(mark) =
            task::find_mark(line).filter(|_| !is_table_head && !blocks.hides(&span))
        {
            add_task(&mut json, line, mark);
        } else {
            json.string(line);
        }
        if json.length() > most {
            return Err(ParseError::TooDense);
        }
    }
    json.close(Kind::Array);
    json.close(Kind::Object);
    Ok(json.into_json())
}

fn add_task(json: &mut Builder, line: &str, place: Range<usize>) {
    let mark = &line[place.clone()];
    let done = task::is_done(mark);
    let text = [&line[..place.start], task::OPEN, &line[place.end..]].concat();
    let unusual_mark = Some(mark).filter(|&mark| mark != task::usual_mark(done));
    lines::write_line(json, LineKind::Task { done }, &text, unusual_mark);
}

/// The line of dashes under a table's head.
fn is_table_rule(line: &str) -> bool {
    line.contains('|') && line.contains('-') && line.chars().all(|c| "|-: \t\r\n".contains(c))
}

/// The headings, code and comments in one part of the text.
#[derive(Default)]
struct Blocks<'a> {
    end: usize,
    headings: Vec<usize>,
    hidden: Vec<Range<usize>>,
    /// The first line of the code or comment that is still open at the end.
    still_open: &'a str,
}

impl<'a> Blocks<'a> {
    fn next_part(self, body: &'a str, start: usize) -> Self {
        let end = end_of_part(body, start);
        // A part is parsed after the line that opened its first block, and before a line of its own,
        // which shows whether its last block is still open.
        let own = &body[start..body.floor_char_boundary(end.min(start + 2 * PART_BYTES))];
        let part = format!("{}{own}\nend", self.still_open);
        let in_body = |offset: usize| (start + offset).saturating_sub(self.still_open.len());
        let mut blocks = Self {
            end,
            ..Self::default()
        };
        for (event, span) in Parser::new(&part).into_offset_iter() {
            let is_hidden = match event {
                Event::Start(Tag::Heading { .. }) => {
                    blocks.headings.push(in_body(span.start));
                    false
                }
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => true,
                Event::Start(Tag::HtmlBlock) => part[span.clone()].trim_start().starts_with("<!--"),
                _ => false,
            };
            if !is_hidden {
                continue;
            }
            blocks.hidden.push(in_body(span.start)..in_body(span.end));
            if span.end == part.len() && span.start < self.still_open.len() {
                blocks.still_open = self.still_open;
            } else if span.end == part.len() {
                let block = &own[span.start - self.still_open.len()..];
                blocks.still_open = block.split_inclusive('\n').next().unwrap_or_default();
            }
        }
        blocks
    }

    fn has_heading_in(&self, line: &Range<usize>) -> bool {
        let next = self.headings.partition_point(|&start| start < line.start);
        self.headings
            .get(next)
            .is_some_and(|&start| start < line.end)
    }

    fn hides(&self, line: &Range<usize>) -> bool {
        let next = self.hidden.partition_point(|block| block.end <= line.start);
        self.hidden
            .get(next)
            .is_some_and(|block| block.start <= line.start)
    }
}

/// A part ends with a line, and if it can, before a line that is not indented under a list item.
fn end_of_part(body: &str, start: usize) -> usize {
    let mut end = start;
    for line in body[start..].split_inclusive('\n') {
        let most = if line.starts_with([' ', '\t', '=', '-']) {
            2 * PART_BYTES
        } else {
            PART_BYTES
        };
        if end > start && end - start + line.len() > most {
            break;
        }
        end += line.len();
    }
    end
}
