//! Says in a person's words why a text is not YAML, and whether more of it could make it whole.

use granit_parser::{ErrorKind, Marker, ScanError};

use crate::{document::ParseError, text};

const FENCE: &str = "```";

pub fn malformed(cause: &str, at: Marker) -> ParseError {
    ParseError::Malformed(locate(cause, at))
}

pub fn diagnose(text: &str, error: &ScanError) -> ParseError {
    let (kind, at) = (error.kind(), *error.marker());
    if *kind == ErrorKind::RecursionLimitExceeded {
        return ParseError::TooDeep;
    }
    let offset = at.byte_offset().unwrap_or(text.len());
    let (before, rest) = text.split_at_checked(offset).unwrap_or((text, ""));
    let line_start = before.rfind(['\n', '\r']).map_or(0, |end| end + 1);
    if text[line_start..].starts_with(FENCE) {
        malformed("a Markdown fence", Marker::new(0, at.line(), 0))
    } else if let Some(line) = text
        .lines()
        .take(at.line())
        .position(|line| line.contains(":\u{a0}"))
    {
        // YAML takes such a line for text, so the parser stumbles only further on.
        ParseError::Malformed(format!(
            "a no-break space after a colon at line {}",
            line + 1
        ))
    } else if let Some(cause) = unclosed(kind) {
        if has_document_marker(rest) {
            return malformed(cause, at);
        }
        ParseError::Unfinished(locate(cause, at))
    } else if is_cut_short(kind, text, rest) {
        ParseError::Unfinished(locate("the file is cut short", at))
    } else {
        malformed(&cause(kind), at)
    }
}

/// The parser counts lines from 1, and columns from 0.
fn locate(cause: &str, at: Marker) -> String {
    format!("{cause} at line {}, column {}", at.line(), at.col() + 1)
}

fn unclosed(kind: &ErrorKind) -> Option<&'static str> {
    match kind {
        ErrorKind::UnclosedQuotedScalar => Some("a quotation mark that is never closed"),
        ErrorKind::UnclosedFlowCollection { .. }
        | ErrorKind::UnexpectedEofFlowSequence
        | ErrorKind::UnexpectedEofFlowMapping
        | ErrorKind::UnexpectedEofImplicitFlowMapping => Some("a bracket that is never closed"),
        _ => None,
    }
}

/// Nothing that is open can be closed after a line of `---` or `...`.
fn has_document_marker(text: &str) -> bool {
    let is_marker =
        |line: &str| matches!(line.split([' ', '\t', '\r']).next(), Some("---" | "..."));
    text.split('\n').any(is_marker)
}

/// Whether the error may be only that the text ends early. `rest` is the text from the error on.
fn is_cut_short(kind: &ErrorKind, text: &str, rest: &str) -> bool {
    let is_in_last_line = !rest.contains(['\n', '\r']);
    let is_in_last_word = !rest.contains(char::is_whitespace);
    match kind {
        ErrorKind::SimpleKeyExpected | ErrorKind::ExpectedDocumentStart => is_in_last_line,
        ErrorKind::UnknownQuotedScalarEscape
        | ErrorKind::InvalidQuotedScalarHexEscape
        | ErrorKind::InvalidLowSurrogateHexEscape
        | ErrorKind::MissingLowSurrogate => ends_in_an_escape(text),
        ErrorKind::MissingDirectiveName
        | ErrorKind::MissingYamlVersion
        | ErrorKind::MissingYamlVersionSeparator
        | ErrorKind::InvalidGlobalTagCharacter
        | ErrorKind::ExpectedTagBang
        | ErrorKind::ExpectedTagDirectiveBang => is_in_last_line,
        ErrorKind::UnknownAnchor
        | ErrorKind::MissingAnchorOrAliasName
        | ErrorKind::MissingTagUri
        | ErrorKind::UnclosedVerbatimTag
        | ErrorKind::InvalidTagEscape => is_in_last_word,
        // A last dash may be the start of a number, a word or a line of three.
        _ => rest.is_empty() || rest == "-",
    }
}

fn ends_in_an_escape(text: &str) -> bool {
    let Some((_, escape)) = text.rsplit_once('\\') else {
        return false;
    };
    let digits = escape.strip_prefix(['x', 'u', 'U']);
    escape.is_empty() || digits.is_some_and(|digits| digits.chars().all(|c| c.is_ascii_hexdigit()))
}

fn cause(kind: &ErrorKind) -> String {
    let cause = match kind {
        ErrorKind::TabNotAllowed
        | ErrorKind::TabInBlockIndentation
        | ErrorKind::TabAtBlockScalarStart
        | ErrorKind::TabInIndentation
        | ErrorKind::TabInPlainScalar => "a tab used for indentation",
        ErrorKind::UnexpectedCharacter { character: '\0' } => "zero bytes",
        ErrorKind::UnexpectedCharacter { character } if character.is_control() => {
            "a control character"
        }
        ErrorKind::UnexpectedCharacter { character } => {
            let character = text::plain(&character.to_string());
            return format!("a value that needs quotation marks because of its {character}");
        }
        ErrorKind::SimpleKeyExpected => "a line with no colon after its key",
        ErrorKind::MappingValueNotAllowed | ErrorKind::InvalidColonPlacement => {
            "a colon in a value with no quotation marks, or wrong indentation,"
        }
        ErrorKind::ExpectedBlockMappingKey => "wrong indentation, or text where a key should be,",
        ErrorKind::ExpectedBlockSequenceEntry => "wrong indentation, or a list entry with no dash,",
        ErrorKind::BlockSequenceEntryNotAllowed => "a list entry that needs a line of its own",
        ErrorKind::InvalidIndentation | ErrorKind::InvalidBlockScalarIndent => "wrong indentation",
        ErrorKind::InvalidQuotedScalarIndent | ErrorKind::DocumentIndicatorInQuotedScalar => {
            "a quotation mark that is not closed in time"
        }
        ErrorKind::ExpectedFlowMappingSeparator | ErrorKind::ExpectedFlowSequenceSeparator => {
            "a missing comma or closing bracket"
        }
        ErrorKind::InvalidTrailingSingleQuotedScalar
        | ErrorKind::InvalidTrailingDoubleQuotedScalar => "text after a closing quotation mark",
        ErrorKind::UnknownQuotedScalarEscape | ErrorKind::InvalidQuotedScalarHexEscape => {
            "a backslash that starts no known escape"
        }
        ErrorKind::UnknownAnchor => "an alias with no anchor, or a value that starts with *,",
        ErrorKind::ExpectedNodeContent => "a missing value",
        ErrorKind::ExpectedDocumentStart => "text after the end",
        // The parser's own messages hold at most two characters of the text.
        other => return text::plain(&other.to_string()),
    };
    cause.to_owned()
}
