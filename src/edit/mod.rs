//! Changes a document. A change is first made to its tree, with no regard for layout, and `rewrite`
//! then carries it over to the text of the file, in that file's format.

mod comments;
mod error;
mod layout;
mod lines;
mod operations;
mod patch;
mod spelling;
mod spots;
#[cfg(test)]
mod tests;
mod toml;
mod yaml;

pub use self::{
    comments::{Comment, Comments, Position},
    error::EditError,
    layout::rewritten_bytes,
    operations::{apply_patch, remove, replace_all, set},
    patch::Patch,
};
use crate::document::{
    Document, Encoding, Format, MAX_BYTES, Node, ParseError, as_text, exact_text_of,
};

/// The document, changed to hold `new`. What did not change keeps its bytes.
pub fn rewrite(document: &Document, new: Node) -> Result<Document, EditError> {
    let (old, text) = (document.root(), as_text(document.source()));
    if old.raw() == new.raw() {
        return Ok(document.clone());
    }
    check_editable(document)?;
    let source = match document.format() {
        Format::Json | Format::Jsonc | Format::JsonOrText => {
            // A merge can be twice the limit, and laying that out would take much memory in vain.
            if new.raw().len() as u64 > MAX_BYTES {
                return Err(ParseError::TooLarge.into());
            }
            let bytes = rewritten_bytes(document, new).into();
            return Ok(Document::read(document.format(), bytes)?);
        }
        Format::Jsonl => lines::rewrite_json_lines(document, new)?,
        Format::Markdown | Format::Text => lines::rewrite_text(document, new)?,
        Format::Yaml => yaml::rewrite(&text, old, new)
            .ok_or(EditError::Unsafe)?
            .into(),
        Format::Toml => toml::rewrite(&text, old, new)?.into(),
    };
    Ok(document.read_next(document.to_bytes(source).into())?)
}

/// Like `rewrite`, for a tree with values from other versions, whose bytes are `donors`. Those values
/// keep their spelling.
pub fn carry_over(document: &Document, new: Node, donors: &[&[u8]]) -> Result<Document, EditError> {
    let edited = rewrite(document, new)?;
    let donors: Vec<_> = donors
        .iter()
        .filter_map(|donor| exact_text_of(donor))
        .collect();
    // U+FFFD stands for bytes that could not be read, unless a version has that very character.
    let unknown = |text: &[u8]| memchr::memmem::find_iter(text, "\u{fffd}").count();
    if unknown(edited.source()) > unknown(document.source())
        && donors.iter().all(|donor| unknown(donor.as_bytes()) == 0)
    {
        return Err(EditError::DoesNotFit(
            "the version that it comes from is not UTF-8, so its text would be garbled".into(),
        ));
    }
    Ok(spelling::with_spelling_of(edited, document, &donors))
}

/// Refuses a document whose tree does not hold all that its bytes say.
fn check_editable(document: &Document) -> Result<(), EditError> {
    if document.is_unread() {
        Document::read(document.format(), document.bytes().clone())?;
    }
    if document.encoding() == Encoding::Other {
        return Err(EditError::DoesNotFit(
            "the file is not UTF-8, and is edited only once it is saved as UTF-8".into(),
        ));
    }
    Ok(())
}
