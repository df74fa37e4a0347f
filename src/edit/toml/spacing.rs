//! Moves the spaces and comments in an array or an inline table along with their entries.
//!
//! `toml_edit` keeps a comment that follows a comma with the next entry, though it is about the
//! one before.

use toml_edit::{Decor, RawString};

/// The text around one entry.
#[derive(Clone, Default)]
pub struct Margins {
    pub before: String,
    /// Up to its comma, or else up to the closing bracket.
    pub after: String,
}

/// The text around all entries, as `toml_edit` keeps it.
pub struct Spacing {
    pub entries: Vec<Margins>,
    /// What is left before the closing bracket.
    pub trailing: String,
    pub has_trailing_comma: bool,
}

pub fn text_of(raw: Option<&RawString>) -> &str {
    raw.and_then(RawString::as_str).unwrap_or_default()
}

/// The spaces at the start of the line of whatever has this decor.
pub fn indent_of(decor: &Decor) -> &str {
    last_line(text_of(decor.prefix()))
}

fn last_line(text: &str) -> &str {
    text.rsplit('\n').next().unwrap_or_default()
}

impl Spacing {
    /// The spacing for a new list of entries. `origins` has the old index of each, if it has one.
    pub fn rearranged(mut self, origins: &[Option<usize>]) -> Self {
        if !self.has_trailing_comma
            && let Some(last) = self.entries.last_mut()
        {
            self.trailing
                .insert_str(0, &std::mem::take(&mut last.after));
        }
        // Gap `i` comes before entry `i`. Its first line ends the line of the entry before that.
        let gaps = self.entries.iter().map(|entry| entry.before.as_str());
        let (line_ends, leads): (Vec<_>, Vec<_>) = gaps
            .chain([self.trailing.as_str()])
            .map(|gap| gap.split_at(gap.find('\n').unwrap_or(0)))
            .unzip();
        let count = self.entries.len();
        let usual = match leads[..count].last() {
            Some(lead) if lead.contains('\n') => format!("\n{}", last_line(lead)),
            Some(lead) if count > 1 => (*lead).to_owned(),
            None if self.trailing.contains('\n') => format!("\n{}  ", last_line(&self.trailing)),
            _ => " ".to_owned(),
        };

        let mut entries = Vec::new();
        let mut line_end = line_ends[0];
        for (index, &origin) in origins.iter().enumerate() {
            let lead = match origin {
                Some(old) if leads[old].contains('\n') || (old > 0 && index > 0) => leads[old],
                _ if index == 0 && !leads[0].contains('\n') => leads[0],
                _ => &usual,
            };
            entries.push(Margins {
                before: join(line_end, lead),
                after: origin.map_or(String::new(), |old| self.entries[old].after.clone()),
            });
            line_end = origin.map_or("", |old| line_ends[old + 1]);
        }
        let mut trailing = join(line_end, leads[count]);
        if entries.is_empty() && !trailing.contains('#') {
            trailing.clear();
        }
        Self {
            has_trailing_comma: self.has_trailing_comma && !entries.is_empty(),
            entries,
            trailing,
        }
    }
}

/// After a comment the line must end, or the comment would swallow what follows.
fn join(line_end: &str, lead: &str) -> String {
    if lead.starts_with('\n') {
        [line_end, lead].concat()
    } else if line_end.contains('#') {
        [line_end, "\n", lead].concat()
    } else {
        lead.to_owned()
    }
}
