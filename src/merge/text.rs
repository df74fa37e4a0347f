//! Turns the result of a merge into the text of the file.

use super::{
    comments::with_merged_comments,
    merged::{Merged, add_new},
};
use crate::{
    document::{Document, Format},
    edit::{self, EditError},
    policy::Policy,
};

/// The texts that a merge's values came from. The tree holds neither comments nor spellings.
#[derive(Clone, Copy, Default)]
pub struct Texts<'a> {
    /// If it is known for sure. Then a comment that theirs has removed goes; otherwise all stay.
    pub base: Option<&'a Document>,
    /// The bytes of each version that work was taken from.
    pub theirs: &'a [&'a [u8]],
    /// The version that a salvage goes back to. If the result has just its values, it gets its bytes.
    pub former: Option<&'a Document>,
}

/// `ours`, changed to hold the result. A comment that has no place in it is added to `lost`.
pub fn to_document(
    policy: &Policy,
    merged: &mut Merged,
    ours: &Document,
    texts: Texts,
) -> Result<Document, EditError> {
    let is_result = |version: &&Document| version.root().has_same_value(merged.tree.root());
    let former = texts.former.filter(is_result).filter(|_| !is_result(&ours));
    let (edited, layout, others) = match former {
        Some(former) => (former.clone(), former, &[ours.source()][..]),
        None => (
            edit::carry_over(ours, merged.tree.root(), texts.theirs)?,
            ours,
            texts.theirs,
        ),
    };
    if !matches!(ours.format(), Format::Jsonc | Format::Yaml | Format::Toml) {
        return Ok(edited);
    }
    let others = others
        .iter()
        .filter_map(|bytes| ours.read_next(bytes.to_vec().into()).ok());
    let (document, lost) = with_merged_comments(
        policy,
        edited,
        texts.base,
        texts.former.unwrap_or(ours),
        layout,
        &Vec::from_iter(others),
    );
    add_new(&mut merged.lost, lost);
    Ok(document)
}
