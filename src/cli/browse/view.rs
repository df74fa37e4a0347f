//! Draws the browser. Marks and words show every state too, so it is usable without colour.

use ansi_to_tui::IntoText;
use ratatui::{
    Frame,
    layout::{Constraint, Layout, Rect},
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
        painted
            .into_text()
            .ok()
            .filter(|_| colour)
            .unwrap_or_else(|| unpainted(painted).into())
    };
    let footer = footer(browser, frame.area().width);
    let footer_height = if matches!(browser.prompt, Prompt::Notice(_)) {
        2
    } else {
        1
    };
    let [head, body, foot] = Layout::vertical([
        Constraint::Length(2),
        Constraint::Fill(1),
        Constraint::Length(footer_height),
    ])
    .areas(frame.area());
    let [left, right] =
        Layout::horizontal([Constraint::Length(28), Constraint::Fill(1)]).areas(body);

    frame.render_widget(text(&header(browser, head.width)), head);
    let filtered = if browser.shown.len() == browser.rows.len() {
        String::new()
    } else {
        format!("{} of ", browser.shown.len())
    };
    let block = Block::bordered().title(format!(
        " {filtered}{} ",
        count(browser.rows.len(), "entry")
    ));
    let block = block.title_bottom(
        [
            browser.only_rejected.then_some(" rejected ".into()),
            (!browser.filter.is_empty()).then(|| format!(" /{} ", plain(&browser.filter))),
        ]
        .into_iter()
        .flatten()
        .collect::<String>(),
    );
    let mut timeline = text(&timeline(browser, block.inner(left)));
    if let Some(line) = timeline.lines.get_mut(browser.selected - browser.top) {
        *line = std::mem::take(line).reversed();
    }
    frame.render_widget(Paragraph::new(timeline).block(block), left);

    // Limit scrolling by an estimate of the wrapped height. Word wrapping can only add lines to it,
    // so the pane is never left empty.
    let (detail, width) = (
        text(&browser.detail),
        usize::from(right.width.saturating_sub(2).max(1)),
    );
    let height: usize = detail
        .lines
        .iter()
        .map(|line| line.width().div_ceil(width).max(1))
        .sum();
    browser.scroll = browser.scroll.min(
        height
            .saturating_sub(usize::from(right.height) / 2)
            .try_into()
            .unwrap_or(u16::MAX),
    );
    frame.render_widget(
        Paragraph::new(detail)
            .wrap(Wrap { trim: false })
            .scroll((browser.scroll, 0))
            .block(Block::bordered()),
        right,
    );
    frame.render_widget(
        Paragraph::new(text(&footer)).wrap(Wrap { trim: true }),
        foot,
    );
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
    let second = browser
        .status
        .problem
        .as_ref()
        .map_or_else(|| browser.status.progress(), |problem| paint(BAD, problem));
    format!(
        "{}  {}  {place}\n{second}",
        paint(style.bold(), word),
        paint(BOLD, file)
    )
}

/// Only the rows on the screen are formatted, so a long history draws as fast as a short one.
fn timeline(browser: &mut Browser, area: Rect) -> String {
    let height = usize::from(area.height).max(1);
    browser.top = browser.top.clamp(
        (browser.selected + 1).saturating_sub(height),
        browser.selected,
    );
    let line = |(position, &at): (usize, &usize)| {
        let (row, mark) = (
            &browser.rows[at],
            if position == browser.selected {
                '>'
            } else {
                ' '
            },
        );
        paint(
            row.tone,
            format!("{mark}{:width$}", row.label, width = area.width.into()),
        ) + "\n"
    };
    browser
        .shown
        .iter()
        .enumerate()
        .skip(browser.top)
        .take(height)
        .map(line)
        .collect()
}

fn footer(browser: &Browser, width: u16) -> String {
    let ask = |question: String| paint(BOLD, format!("{question} y/n"));
    match &browser.prompt {
        Prompt::None => if usize::from(width) < KEYS.chars().count() {
            SHORT_KEYS
        } else {
            KEYS
        }
        .into(),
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
