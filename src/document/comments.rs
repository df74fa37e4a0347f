//! Turns JSON with comments into plain JSON in which every value has the same offset.

use bytes::Bytes;
use jsonc_parser::{Scanner, tokens::Token};

/// Puts spaces in the place of comments and trailing commas. Any other fault is left for the parser.
pub fn blank_out(text: &str) -> Bytes {
    let mut json = text.as_bytes().to_vec();
    let mut scanner = Scanner::new(text, &Default::default());
    let mut last_comma = None;
    while let Ok(Some(token)) = scanner.scan() {
        match token {
            Token::CommentLine(_) | Token::CommentBlock(_) => {
                let comment = &mut json[scanner.token_start()..scanner.token_end()];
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
                    json[comma] = b' ';
                }
            }
            _ => last_comma = None,
        }
    }
    json.into()
}
