//! Changes a document. A change is first made to its tree, with no regard for layout, and `rewrite`
//! then carries it over to the text of the file, in that file's format.

mod error;
mod layout;
mod lines;
mod operations;
mod patch;
mod spelling;
#[cfg(test)]
mod tests;
mod toml;
mod yaml;

pub use self::{
    error::EditError,
    layout::rewritten_bytes,
    operations::{apply_patch, remove, replace_all, set},
    patch::Patch,
    spelling::with_spelling_of,
};
use crate::document::{Document, Format, MAX_BYTES, Node, ParseError, decode, without_marks};

/// The document, changed to hold `new`. What did not change keeps its bytes.
pub fn rewrite(document: &Document, new: Node) -> Result<Document, EditError> {
    let source = match document.format() {
        Format::Json | Format::Jsonc | Format::JsonOrText => {
            // A merge can be twice the limit, and laying that out would take much memory in vain.
            if new.raw().len() as u64 > MAX_BYTES {
                return Err(ParseError::TooLarge.into());
            }
            let bytes = rewritten_bytes(document, new).into();
            return Ok(Document::read(document.format(), bytes)?);
        }
        _ if document.root().raw() == new.raw() => document.source().to_vec(),
        Format::Jsonl => lines::rewrite_json_lines(document, new)?,
        Format::Markdown | Format::Text => lines::rewrite_text(document, new)?,
        Format::Yaml => rewrite_as_text(document, new, yaml::rewrite)?,
        Format::Toml => rewrite_as_text(document, new, toml::rewrite)?,
    };
    Ok(document.read_next(document.to_bytes(source).into())?)
}

fn rewrite_as_text(
    document: &Document,
    new: Node,
    rewrite: fn(&str, Node, Node) -> Option<String>,
) -> Result<Vec<u8>, EditError> {
    let (source, encoding) = (document.source(), document.encoding());
    let body = without_marks(source);
    let text = decode(body);
    // Text in two encodings at once would come back in one.
    if encoding.encode(&text).as_deref() != Some(body) {
        return Err(EditError::Unsafe);
    }
    let edited = rewrite(&text, document.root(), new).and_then(|text| encoding.encode(&text));
    Ok([
        &source[..source.len() - body.len()],
        &edited.ok_or(EditError::Unsafe)?,
    ]
    .concat())
}
