//! Reads the object out of text that an agent fenced, commented or cut short, so that its new work can be salvaged.

use serde_json::Value;

use super::{MAX_DEPTH, scan};

pub fn rescue(text: &str) -> Option<Value> {
    let text = text.split('\0').next()?;
    // Counting every bracket is the only bound on depth that quotes in a comment cannot fool.
    let deepest = text.bytes().try_fold(0_usize, |depth, byte| match byte {
        b'{' | b'[' => (depth < MAX_DEPTH).then_some(depth + 1),
        b'}' | b']' => Some(depth.saturating_sub(1)),
        _ => Some(depth),
    });
    deepest?;
    let text = scan::parsable(&text[text.find('{')?..]);
    let read = |text: &str| {
        jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default())
            .ok()?
            .value
            .map(Value::from)
    };
    read(&text).or_else(|| read(&whole_part(&text)?))
}

/// The text up to the end of its first object. If that never ends, its complete fields, closed. An unfinished array
/// is dropped whole: kept, it would pass for one that was shortened on purpose.
fn whole_part(text: &str) -> Option<String> {
    let (mut open, mut cut) = (Vec::new(), None);
    for (at, byte) in scan::structure(text) {
        match byte {
            b'{' | b'[' => open.push(byte),
            b'}' | b']' => drop(open.pop()),
            _ => {}
        }
        if open.is_empty() {
            return Some(text[..=at].to_owned());
        }
        if matches!(byte, b',' | b'}' | b']') && !open.contains(&b'[') {
            cut = Some((at + 1, open.len()));
        }
    }
    cut.map(|(end, depth)| text[..end].to_owned() + &"}".repeat(depth))
}
