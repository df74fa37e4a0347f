//! Fits the sections of a screen into a terminal. Each gets a few items first, and the earlier ones get
//! the lines that are left.

use anstyle::Style;
use unicode_truncate::UnicodeTruncateStr;
use unicode_width::UnicodeWidthStr;

use crate::report::{paint, unpainted};

const LABEL_WIDTH: usize = 9;

#[derive(Clone, Copy)]
pub struct Size {
    pub columns: usize,
    pub rows: usize,
}

impl Size {
    /// The width that is left beside a label.
    pub fn text_width(self) -> usize {
        self.columns.saturating_sub(LABEL_WIDTH + 1).max(20)
    }

    /// How many rows the text takes once the terminal has wrapped it.
    pub fn rows_of(self, text: &str) -> usize {
        let rows = |line: &str| line.width().div_ceil(self.columns.max(1)).max(1);
        unpainted(text).lines().map(rows).sum()
    }
}

/// The text, or its start and an ellipsis.
pub fn cut(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.into();
    }
    format!("{}…", text.unicode_truncate(width.saturating_sub(1)).0)
}

/// A label, and lines beside it.
pub fn item(style: Style, label: &str, lines: &[String]) -> String {
    let mut text = String::new();
    for (index, line) in lines.iter().enumerate() {
        let label = if index == 0 { label } else { "" };
        text += &format!("{} {line}\n", paint(style, format!("{label:LABEL_WIDTH$}")));
    }
    text
}

/// A line under an item.
pub fn note(line: String) -> String {
    item(Style::new(), "", &[line])
}

pub struct Section<'a> {
    /// The most important first.
    pub items: Vec<String>,
    /// So many are shown before an earlier section gets any more than its own least.
    pub least: usize,
    /// What follows them, given how many are left out.
    pub ending: Box<dyn Fn(usize) -> String + 'a>,
}

impl Section<'_> {
    /// All of it is always shown.
    pub fn whole(items: Vec<String>) -> Self {
        Self {
            least: items.len(),
            items,
            ending: Box::new(|_| String::new()),
        }
    }

    fn text(&self, shown: usize) -> String {
        if self.items.is_empty() {
            return String::new();
        }
        self.items[..shown].concat() + &(self.ending)(self.items.len() - shown)
    }
}

/// With no size, everything is shown.
pub fn fit(sections: &[Section], size: Option<Size>) -> String {
    let mut shown = Vec::from_iter(sections.iter().map(|section| section.items.len()));
    let text = |shown: &[usize]| -> String {
        let pairs = sections.iter().zip(shown);
        pairs.map(|(section, &shown)| section.text(shown)).collect()
    };
    let Some(size) = size else {
        return text(&shown);
    };
    let limits: [fn(&Section) -> usize; 2] = [|it| it.least, |it| it.items.len()];
    shown.iter_mut().for_each(|shown| *shown = (*shown).min(1));
    for limit in limits {
        for (index, section) in sections.iter().enumerate() {
            while shown[index] < limit(section).min(section.items.len()) {
                shown[index] += 1;
                if size.rows_of(&text(&shown)) > size.rows {
                    shown[index] -= 1;
                    break;
                }
            }
        }
    }
    text(&shown)
}

/// Orders the items of several groups so that each group's first comes before any group's second.
pub fn in_turns<T>(groups: impl IntoIterator<Item = Vec<T>>) -> Vec<T> {
    let numbered = groups
        .into_iter()
        .flat_map(|group| group.into_iter().enumerate());
    let mut all = Vec::from_iter(numbered);
    all.sort_by_key(|(turn, _)| *turn);
    all.into_iter().map(|(_, item)| item).collect()
}
