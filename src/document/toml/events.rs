//! Runs `toml_parser` over a text a piece at a time, since a list of all tokens would take up to
//! 24 times the memory of the text.
//!
//! A piece ends after a line, or after a comma inside a value. In the second case the parser gets
//! it with the open brackets closed, and gets the next piece with the same brackets opened again.

use std::{cell::OnceCell, collections::VecDeque};

use toml_parser::{
    Source, Span,
    lexer::{Lexer, TokenKind},
    parser::{Event, EventKind, RecursionGuard, parse_document},
};

use super::errors;
use crate::document::{MAX_DEPTH, ParseError};

/// A piece ends as soon as it can after this many tokens. Tests cut often, to try every place.
const PIECE_TOKENS: usize = if cfg!(test) { 5 } else { 1000 };
/// A piece that has found no place to end after this many tokens is refused.
const MOST_TOKENS: usize = 30_000;

pub struct Events<'a> {
    text: &'a str,
    lexer: Lexer<'a>,
    /// Where the last piece ended, and the brackets that are open there.
    end: usize,
    open: Vec<TokenKind>,
    /// The events of the last piece that have not been taken, and the error that follows them.
    waiting: VecDeque<Event>,
    error: Option<ParseError>,
}

impl<'a> Events<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            lexer: Source::new(text).lex(),
            end: 0,
            open: Vec::new(),
            waiting: VecDeque::new(),
            error: None,
        }
    }

    /// The next key, scalar, bracket or `=`. Spaces, comments, dots and commas are left out.
    pub fn next(&mut self) -> Result<Option<Event>, ParseError> {
        loop {
            let Some(event) = self.waiting.pop_front() else {
                if let Some(error) = self.error.take() {
                    return Err(error);
                }
                if self.end == self.text.len() {
                    return Ok(None);
                }
                self.parse_piece();
                continue;
            };
            match event.kind() {
                EventKind::Comment | EventKind::Newline => self.check_characters(event)?,
                EventKind::Whitespace | EventKind::KeySep | EventKind::ValueSep => {}
                _ => return Ok(Some(event)),
            }
        }
    }

    fn check_characters(&self, event: Event) -> Result<(), ParseError> {
        let Some(raw) = Source::new(self.text).get(event) else {
            return Ok(());
        };
        let mut error = None;
        if event.kind() == EventKind::Comment {
            raw.decode_comment(&mut error);
        } else if &self.text[event.span().start()..] == "\r" {
            return Err(errors::cut_short(self.text));
        } else {
            raw.decode_newline(&mut error);
        }
        match error {
            Some(error) => Err(errors::in_token(&error, self.text, event)),
            None => Ok(()),
        }
    }

    fn parse_piece(&mut self) {
        let start = self.end;
        let opening = self.opening();
        let has_found_end = self.find_end();
        let mut piece = [&opening, &self.text[start..self.end]].concat();
        let own_part = opening.len()..=piece.len();
        if has_found_end && self.end < self.text.len() {
            piece.extend(self.closing());
        }
        let in_text = |at: usize| (start + at.saturating_sub(opening.len())).min(self.end);

        // After an error the parser goes on with guesses, which are of no use here.
        let first_error = OnceCell::new();
        let mut keep = |event: Event| {
            let (from, to) = (event.span().start(), event.span().end());
            if first_error.get().is_none() && own_part.contains(&from) && own_part.contains(&to) {
                let span = Span::new_unchecked(in_text(from), in_text(to));
                let event = Event::new_unchecked(event.kind(), event.encoding(), span);
                self.waiting.push_back(event);
            }
        };
        let tokens: Vec<_> = Source::new(&piece).lex().collect();
        let mut guard = RecursionGuard::new(&mut keep, MAX_DEPTH as u32);
        parse_document(&tokens, &mut guard, &mut |error| {
            first_error.get_or_init(|| error);
        });

        let text = &self.text[..self.end];
        self.error = first_error
            .get()
            .map(|error| errors::in_syntax(error, text, in_text(errors::offset(error))));
        if matches!(self.error, Some(ParseError::Unfinished(_))) {
            // The parser makes up empty events for the missing rest of an inline table's field.
            while self
                .waiting
                .back()
                .is_some_and(|last| last.span().is_empty())
            {
                self.waiting.pop_back();
            }
        }
        if !has_found_end && !matches!(self.error, Some(ParseError::Malformed(_))) {
            let cause = "a value that goes on for too long without a comma";
            self.error = Some(errors::malformed(cause, self.text, self.end));
        }
    }

    /// Moves `end` on to the end of the next piece, and says whether a piece may end there.
    fn find_end(&mut self) -> bool {
        for (count, token) in self.lexer.by_ref().enumerate() {
            self.end = token.span().end();
            let may_end = match token.kind() {
                TokenKind::LeftSquareBracket | TokenKind::LeftCurlyBracket => {
                    self.open.push(token.kind());
                    false
                }
                TokenKind::RightSquareBracket | TokenKind::RightCurlyBracket => {
                    self.open.pop();
                    false
                }
                TokenKind::Newline => self.open.is_empty(),
                TokenKind::Comma => true,
                _ => false,
            };
            if may_end && count >= PIECE_TOKENS {
                return true;
            }
            if count >= MOST_TOKENS {
                return false;
            }
        }
        true
    }

    /// Text that leaves the parser inside the open brackets, as it is after a comma.
    fn opening(&self) -> String {
        // The lexer would skip a byte order mark at the very start of a piece.
        let mut opening = String::from(" ");
        let mut needs_key = true;
        for &bracket in &self.open {
            if needs_key {
                opening.push_str("k=");
            }
            needs_key = bracket == TokenKind::LeftCurlyBracket;
            opening.push(if needs_key { '{' } else { '[' });
        }
        opening
    }

    fn closing(&self) -> impl Iterator<Item = char> {
        self.open.iter().rev().map(|bracket| match bracket {
            TokenKind::LeftCurlyBracket => '}',
            _ => ']',
        })
    }
}
