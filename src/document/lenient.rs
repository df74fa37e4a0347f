//! Reads what it can of text that an agent fenced, commented or cut short, so that its new work
//! can be salvaged.

use jsonc_parser::{Scanner, tokens::Token};

use super::{
    Builder, Document, Format, Kind, MAX_BYTES, MAX_DEPTH, Node, Tree, json_lines, text_of,
};

/// What could be read of text that is not a document.
pub struct Recovered {
    pub tree: Tree,
    /// If the text was cut short, the length of the tree's text before its added closing brackets.
    pub cut_at: Option<usize>,
    /// Whether nothing but a Markdown fence or a comment comes before the object.
    stands_alone: bool,
}

impl Recovered {
    /// `root` is the kind of value that the file holds.
    pub fn read(format: Format, root: Kind, bytes: &[u8]) -> Option<Self> {
        if bytes.len() as u64 > MAX_BYTES {
            return None;
        }
        let text = text_of(bytes);
        let text = text.split('\0').next()?;
        if format.is_json() {
            return Self::read_json(text, if root == Kind::Array { '[' } else { '{' });
        }
        let read = |text: Vec<u8>| Document::read(format, text.into()).ok();
        let document = if format == Format::Jsonl {
            read(json_lines::whole_lines(text.as_bytes()))?
        } else {
            // A value that was cut off spans a few lines at most.
            let mut line_ends = text.rmatch_indices('\n').take(5);
            line_ends.find_map(|(end, _)| read(text[..=end].into()))?
        };
        Some(Self {
            tree: document.into_tree(),
            cut_at: Some(0),
            stands_alone: true,
        })
    }

    /// Takes the first value that opens with `bracket`. If that never ends, it takes the complete
    /// fields, and the complete entries of the list in which it was cut off.
    fn read_json(text: &str, bracket: char) -> Option<Self> {
        let (before, text) = text.split_at(text.find(bracket)?);
        let is_decoration = |line: &str| line.is_empty() || line.starts_with(['`', '/', '*']);
        let stands_alone = before.lines().map(str::trim).all(is_decoration);

        let mut scanner = Scanner::new(text, &Default::default());
        let mut reader = Reader::default();
        while let Ok(Some(token)) = scanner.scan() {
            let raw = &text[scanner.token_start()..scanner.token_end()];
            if reader.take(token, raw).is_none() {
                break;
            }
            if reader.open.is_empty() {
                let tree = reader.json.finish().ok()?;
                return Some(Self {
                    tree,
                    cut_at: None,
                    stands_alone,
                });
            }
        }
        // A fault with more lines after it, such as a merge marker, is not a cut.
        if text.get(scanner.token_start()..)?.trim().contains('\n') {
            return None;
        }
        let (length, open) = reader.complete?;
        reader.json.truncate(length);
        for kind in open.into_iter().rev() {
            reader.json.close(kind);
        }
        let tree = reader.json.finish().ok()?;
        Some(Self {
            tree,
            cut_at: Some(length),
            stands_alone,
        })
    }

    /// Whether it looks like a damaged version of `root`, and not like some other text.
    pub fn resembles(&self, root: Node) -> bool {
        if root.is_array() {
            return self.stands_alone && self.tree.root().is_array();
        }
        let mut first_fields = self.tree.root().children().take(10);
        first_fields.any(|field| {
            let known = field.name().and_then(|name| root.get(&name));
            // Amid other text, it takes more than a name such as `status` to tell.
            known.is_some_and(|known| {
                known.has_same_value(field.value)
                    || (self.stands_alone && known.kind() == field.value.kind())
            })
        })
    }
}

#[derive(Default)]
struct Reader {
    json: Builder,
    open: Vec<Kind>,
    /// Whether a key has been read, and its value comes next.
    has_key: bool,
    /// The latest point at which the text can be closed with no entry half there, and what is open
    /// at that point.
    complete: Option<(usize, Vec<Kind>)>,
}

impl Reader {
    /// Returns nothing for a token that cannot stand here.
    fn take(&mut self, token: Token, raw: &str) -> Option<()> {
        let wants_key = self.open.last() == Some(&Kind::Object) && !self.has_key;
        match token {
            Token::CommentLine(_) | Token::CommentBlock(_) | Token::Colon => return Some(()),
            // A number is known to be complete only once something follows it.
            Token::Comma if !self.has_key => self.note_complete(),
            Token::CloseBrace | Token::CloseBracket if !self.has_key => {
                self.json.close(self.open.pop()?);
                self.note_complete();
            }
            Token::String(name) if wants_key => self.json.key(&name),
            Token::Word(name) if wants_key => self.json.key(name),
            _ if wants_key || self.open.len() > MAX_DEPTH => return None,
            Token::OpenBrace | Token::OpenBracket => {
                let kind = if raw == "{" {
                    Kind::Object
                } else {
                    Kind::Array
                };
                self.json.open(kind);
                self.open.push(kind);
            }
            Token::String(text) => {
                self.json.string(&text);
                self.note_complete();
            }
            Token::Boolean(_) | Token::Null | Token::Number(_) => self.json.raw(raw.as_bytes()),
            _ => return None,
        }
        self.has_key = wants_key && !matches!(raw, "," | "}" | "]");
        Some(())
    }

    fn note_complete(&mut self) {
        let is_inside_an_entry = self
            .open
            .iter()
            .rev()
            .skip(1)
            .any(|&kind| kind == Kind::Array);
        if !is_inside_an_entry {
            self.complete = Some((self.json.length(), self.open.clone()));
        }
    }
}
