//! Draws the browser. Marks and words show every state too, so it is usable without colour.

use ansi_to_tui::IntoText;
use ratatui::{
    Frame,
    layout::{
        Constraint::{Fill, Length},
        Layout, Rect,
    },
    style::Stylize,
    text::Text,
    widgets::{Block, Paragraph, Wrap},
};

use super::model::{Browser, Prompt};
use crate::{
    commands::Recovery,
    report::{BAD, BOLD, paint, unpainted},
    text::{count, plain},
};

const KEYS: &str =
    "↑↓ entry  ←→ diff  / filter  x rejected  w workspace  r restore  a accept  s salvage  q quit";
const SHORT_KEYS: &str =
    "↑↓ ←→  / filter  x rejected  w workspace  r restore  a accept  s salvage  q quit";

pub fn draw(frame: &mut Frame, browser: &mut Browser, colour: bool) {
    let text = |painted: &str| -> Text<'static> {
        let coloured = painted.into_text().ok().filter(|_| colour);
        coloured.unwrap_or_else(|| unpainted(painted).into())
    };
    let footer = footer(browser, frame.area().width);
    let has_notice = matches!(browser.prompt, Prompt::Notice(_));
    let heights = [Length(2), Fill(1), Length(if has_notice { 2 } else { 1 })];
    let [head, body, foot] = Layout::vertical(heights).areas(frame.area());
    let [left, right] = Layout::horizontal([Length(28), Fill(1)]).areas(body);

    frame.render_widget(text(&header(browser, head.width)), head);
    let mut title = count(browser.rows.len(), "entry");
    if browser.shown.len() != browser.rows.len() {
        title = format!("{} of {title}", browser.shown.len());
    }
    let mut filters = String::new();
    if browser.only_rejected {
        filters += " rejected ";
    }
    if !browser.filter.is_empty() {
        filters += &format!(" /{} ", plain(&browser.filter));
    }
    let block = Block::bordered()
        .title(format!(" {title} "))
        .title_bottom(filters);
    let mut timeline = text(&timeline(browser, block.inner(left)));
    if let Some(line) = timeline.lines.get_mut(browser.selected - browser.top) {
        *line = std::mem::take(line).reversed();
    }
    frame.render_widget(Paragraph::new(timeline).block(block), left);

    // Limit scrolling by an estimate of the wrapped height. Word wrapping can only add lines to it,
    // so the pane is never left empty.
    let detail = text(&browser.detail);
    let width = usize::from(right.width.saturating_sub(2).max(1));
    let heights = detail
        .iter()
        .map(|line| line.width().div_ceil(width).max(1));
    let most = heights
        .sum::<usize>()
        .saturating_sub(usize::from(right.height) / 2);
    browser.scroll = browser.scroll.min(most.try_into().unwrap_or(u16::MAX));
    let detail = Paragraph::new(detail).wrap(Wrap { trim: false });
    let detail = detail.scroll((browser.scroll, 0)).block(Block::bordered());
    frame.render_widget(detail, right);
    let footer = Paragraph::new(text(&footer)).wrap(Wrap { trim: true });
    frame.render_widget(footer, foot);
}

fn header(browser: &Browser, width: u16) -> String {
    let (style, word) = browser.status.state_word();
    let place = format!("{} of {}", browser.current + 1, browser.files.len());
    // Cut a long path at its start, since the end identifies the file.
    let file: Vec<_> = plain(&browser.status.file).chars().collect();
    let cut = file
        .len()
        .saturating_sub(usize::from(width).saturating_sub(word.len() + place.len() + 5));
    let file = if cut > 0 { "…" } else { "" }.to_owned() + &String::from_iter(&file[cut..]);
    let second = match &browser.status.problem {
        Some(problem) => paint(BAD, problem),
        None => browser.status.progress(),
    };
    let (word, file) = (paint(style.bold(), word), paint(BOLD, file));
    format!("{word}  {file}  {place}\n{second}")
}

/// Only the rows on the screen are formatted, so a long history draws as fast as a short one.
fn timeline(browser: &mut Browser, area: Rect) -> String {
    let height = usize::from(area.height).max(1);
    let (selected, width) = (browser.selected, usize::from(area.width));
    let highest = (selected + 1).saturating_sub(height);
    browser.top = browser.top.clamp(highest, selected);
    let line = |(position, &at): (usize, &usize)| {
        let row = &browser.rows[at];
        let mark = if position == selected { '>' } else { ' ' };
        paint(row.tone, format!("{mark}{:width$}", row.label)) + "\n"
    };
    let rows = browser.shown.iter().enumerate();
    rows.skip(browser.top).take(height).map(line).collect()
}

fn footer(browser: &Browser, width: u16) -> String {
    let ask = |question: String| paint(BOLD, format!("{question} y/n"));
    match &browser.prompt {
        Prompt::None if usize::from(width) < KEYS.chars().count() => SHORT_KEYS.into(),
        Prompt::None => KEYS.into(),
        Prompt::Filter => format!(
            "Filter: {}_   (Enter keeps it, Esc clears it)",
            plain(&browser.filter)
        ),
        Prompt::Confirm(Recovery::Restore, id) => ask(format!(
            "Restore {id}, in place of what the file holds now?"
        )),
        Prompt::Confirm(Recovery::Accept, id) => {
            ask(format!("Accept {id} whole, with all that it loses?"))
        }
        Prompt::Confirm(Recovery::Salvage, id) => {
            ask(format!("Salvage the harmless part of {id}?"))
        }
        Prompt::Notice(notice) => notice.clone(),
    }
}
