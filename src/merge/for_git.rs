//! Merges two branches' versions of a file into the text that git leaves in the work tree.

use similar::{Algorithm, DiffTag};

use super::{
    combine::combine_as,
    merged::{Conflict, ConflictKind, Merged},
    text::{Texts, to_document},
    versions::{Settlement, Side, Versions},
};
use crate::{
    document::{Document, Encoding, Format, split_lines},
    edit::{self, EditError},
    policy::{Policy, Rule},
    rules,
};

/// How git wants a conflict to be marked.
pub struct Markers<'a> {
    pub size: usize,
    pub our_label: &'a str,
    pub their_label: &'a str,
}

/// Why git's own merge of lines will do better.
#[derive(Debug, thiserror::Error)]
pub enum Unmergeable {
    #[error("both sides replaced the same task or lines")]
    BothRewrote,
    #[error("their version changes more than values and comments")]
    NotOnlyValues,
    #[error("one side wrote a comment on what the other removed")]
    CommentHasNoPlace,
    #[error("one of its versions is not UTF-8")]
    NotUtf8,
    #[error("once merged, {0}")]
    Edit(#[from] EditError),
}

/// The merged file in the layout of ours, with markers around the lines of each conflict.
pub fn merge_for_git(
    policy: &Policy,
    base: Option<&Document>,
    [ours, theirs]: [&Document; 2],
    markers: &Markers,
) -> Result<(Vec<u8>, Merged), Unmergeable> {
    let mut sides = base.into_iter().chain([ours, theirs]);
    if sides.any(|side| side.encoding() == Encoding::Other) {
        return Err(Unmergeable::NotUtf8);
    }
    let versions = Versions {
        base: base.map(Document::root),
        ours: ours.root(),
        theirs: theirs.root(),
    };
    let combine = |versions, winner| {
        let keeps_both = false;
        combine_as(Settlement { winner, keeps_both }, policy, versions)
    };
    let mut merged = combine(versions, Side::Ours);
    let their_source = [theirs.source()];
    let texts = Texts {
        base,
        theirs: &their_source,
        former: None,
    };
    let write = |merged: &mut Merged, layout: &Document| to_document(policy, merged, layout, texts);
    if merged
        .conflicts
        .iter()
        .any(|conflict| conflict.kind == ConflictKind::BothRewrote)
    {
        return Err(Unmergeable::BothRewrote);
    }
    if !can_be_replayed(policy, base.unwrap_or(ours), theirs) {
        return Err(Unmergeable::NotOnlyValues);
    }
    if merged.conflicts.is_empty() {
        let document = write(&mut merged, ours)?;
        if !merged.lost.is_empty() {
            return Err(Unmergeable::CommentHasNoPlace);
        }
        merged.conflicts = against_schema(policy, [ours, theirs], &document);
        return Ok((document.bytes().to_vec(), merged));
    }

    // The merge is made once in favour of each side, so that the two differ only in the conflicts.
    // The order of a list always follows ours, so for their order the sides change places.
    let is_reordered = |conflict: &Conflict| conflict.kind == ConflictKind::BothReordered;
    let mut their_way = if merged.conflicts.iter().any(is_reordered) {
        let swapped = Versions {
            ours: versions.theirs,
            theirs: versions.ours,
            ..versions
        };
        combine(swapped, Side::Ours)
    } else {
        combine(versions, Side::Theirs)
    };
    // Markers go around whole lines, so a file on one line is spread out.
    let is_one_line = ours.format().is_json() && !ours.root().raw().contains(&b'\n');
    let brackets = if ours.root().is_array() {
        b"[]\n"
    } else {
        b"{}\n"
    };
    let spread_out = Document::parse(brackets).map_err(EditError::from)?;
    let layout = if is_one_line { &spread_out } else { ours };
    let our_text = write(&mut merged, layout)?;
    let their_text = write(&mut their_way, layout)?;
    // Where the result is the same either way, all that the two versions differ in is marked.
    let [our_text, their_text] = match our_text.source() == their_text.source() {
        true => [
            edit::rewrite(layout, ours.root())?,
            write(&mut Merged::of(theirs.tree()), layout)?,
        ],
        false => [our_text, their_text],
    };
    let marked = markers.around_differences(our_text.source(), their_text.source());
    Ok((layout.to_bytes(marked), merged))
}

/// Tags and anchors are not part of the tree. If making their changes again on the base does not
/// give their text, but for spaces and quotes, a merge of values would drop some of what they did.
fn can_be_replayed(policy: &Policy, base: &Document, theirs: &Document) -> bool {
    if matches!(theirs.format(), Format::Json | Format::Jsonl) {
        return true;
    }
    let signs = |document: &Document| {
        let mut text = document.source().to_vec();
        text.retain(|byte| !byte.is_ascii_whitespace() && !b"\"'".contains(byte));
        text
    };
    let texts = Texts {
        base: Some(base),
        theirs: &[theirs.source()],
        former: None,
    };
    let replayed = to_document(policy, &mut Merged::of(theirs.tree()), base, texts);
    replayed.is_ok_and(|replayed| signs(&replayed) == signs(theirs))
}

/// Two versions that each fit the schema can merge into one that does not.
fn against_schema(policy: &Policy, sides: [&Document; 2], merged: &Document) -> Vec<Conflict> {
    if policy.validator.is_none() {
        return Vec::new();
    }
    let [from_ours, from_theirs] =
        sides.map(|side| rules::judge(policy, side, Ok(merged)).violations);
    from_ours
        .into_iter()
        .filter(|violation| {
            violation.rule == Rule::SchemaViolated && from_theirs.contains(violation)
        })
        .map(|violation| Conflict {
            path: violation.path,
            kind: ConflictKind::BreaksSchema,
            task: None,
        })
        .collect()
}

impl Markers<'_> {
    fn around_differences(&self, ours: &[u8], theirs: &[u8]) -> Vec<u8> {
        let has_crlf = memchr::memmem::find(ours, b"\r\n").is_some();
        let newline = if has_crlf { "\r\n" } else { "\n" };
        let marker = |sign: &str, label: &str| {
            let line = format!("{} {label}", sign.repeat(self.size));
            format!("{}{newline}", line.trim_end()).into_bytes()
        };
        let [ours, theirs] = [ours, theirs].map(|text| split_lines(text).collect::<Vec<_>>());

        let mut text = Vec::new();
        for part in similar::capture_diff_slices(Algorithm::Myers, &ours, &theirs) {
            let (tag, our_lines, their_lines) = part.as_tag_tuple();
            if tag == DiffTag::Equal {
                text.extend(ours[our_lines].concat());
                continue;
            }
            text.extend(marker("<", self.our_label));
            for (lines, next_marker) in [
                (&ours[our_lines], marker("=", "")),
                (&theirs[their_lines], marker(">", self.their_label)),
            ] {
                text.extend(lines.concat());
                if !text.ends_with(b"\n") {
                    text.extend(newline.as_bytes());
                }
                text.extend(next_marker);
            }
        }
        text
    }
}
