//! Turns JSON with comments into plain JSON in which every value has the same offset.

use bytes::Bytes;
use jsonc_parser::{Scanner, tokens::Token};

use super::without_marks;

/// Puts spaces in the place of comments and trailing commas. Any other fault is left for the parser.
pub fn blank_out(source: &Bytes) -> Bytes {
    // The scanner takes only UTF-8. Any other byte is inside a string or a comment, where a letter
    // does as well.
    let body = without_marks(source);
    let as_ascii = |&byte: &u8| {
        if byte.is_ascii() {
            char::from(byte)
        } else {
            'x'
        }
    };
    let text: String = body.iter().map(as_ascii).collect();
    let mut json = source.to_vec();
    let after_mark = &mut json[source.len() - body.len()..];
    let mut scanner = Scanner::new(&text, &Default::default());
    let mut last_comma = None;
    while let Ok(Some(token)) = scanner.scan() {
        match token {
            Token::CommentLine(_) | Token::CommentBlock(_) => {
                let comment = &mut after_mark[scanner.token_start()..scanner.token_end()];
                for byte in comment
                    .iter_mut()
                    .filter(|byte| !matches!(byte, b'\r' | b'\n'))
                {
                    *byte = b' ';
                }
            }
            Token::Comma => last_comma = Some(scanner.token_start()),
            Token::CloseBrace | Token::CloseBracket => {
                if let Some(comma) = last_comma.take() {
                    after_mark[comma] = b' ';
                }
            }
            _ => last_comma = None,
        }
    }
    json.into()
}
