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
    widgets::{Block, Borders, Paragraph, Wrap},
};
use unicode_truncate::{Alignment, UnicodeTruncateStr};
use unicode_width::UnicodeWidthStr;

use super::{
    chart,
    model::{Browser, Prompt},
};
use crate::{
    cli::{output, time},
    report::{
        BAD, BOLD, paint,
        screen::{self, Screen, cut},
        unpainted,
    },
    text::{self, count, plain},
};

const KEYS: &str = "s salvage  d dismiss  a accept  r restore  t go back  / find  ? keys  q quit";
/// From this width on, an entry's details are beside the list and not under it.
const WIDE: u16 = 150;

pub fn draw(frame: &mut Frame, browser: &mut Browser, colour: bool) {
    let text = |painted: &str| -> Text<'static> {
        let coloured = painted.into_text().ok().filter(|_| colour);
        coloured.unwrap_or_else(|| unpainted(painted).into())
    };
    let width = usize::from(frame.area().width);
    let (header, footer) = (header(browser, width), footer(browser));
    let footer_rows = unpainted(&footer)
        .width()
        .div_ceil(width.max(1))
        .clamp(1, 3);
    let heights = [
        Length(header.len() as u16),
        Fill(1),
        Length(footer_rows as u16),
    ];
    let [head, body, foot] = Layout::vertical(heights).areas(frame.area());
    let is_wide = frame.area().width >= WIDE;
    let halves = if is_wide {
        Layout::horizontal([Fill(1); 2])
    } else {
        Layout::vertical([Fill(1); 2])
    };
    let [list, details] = halves.areas(body);

    frame.render_widget(text(&header.join("\n")), head);
    let block = Block::new().borders(Borders::TOP).title(title(browser));
    let mut rows = text(&rows(browser, block.inner(list)));
    if let Some(line) = rows.lines.get_mut(browser.selected - browser.top) {
        *line = std::mem::take(line).reversed();
    }
    frame.render_widget(Paragraph::new(rows).block(block), list);

    // Limit scrolling by an estimate of the wrapped height. Word wrapping can only add lines to it,
    // so the pane is never left empty.
    let block = Block::new().borders(if is_wide {
        Borders::TOP | Borders::LEFT
    } else {
        Borders::TOP
    });
    let detail = text(&browser.detail);
    let room = usize::from(block.inner(details).width.max(1));
    let heights = detail.iter().map(|line| line.width().div_ceil(room).max(1));
    let most = heights
        .sum::<usize>()
        .saturating_sub(usize::from(details.height) / 2);
    browser.scroll = browser.scroll.min(most.try_into().unwrap_or(u16::MAX));
    let detail = Paragraph::new(detail).wrap(Wrap { trim: false });
    frame.render_widget(detail.scroll((browser.scroll, 0)).block(block), details);
    frame.render_widget(
        Paragraph::new(text(&footer)).wrap(Wrap { trim: true }),
        foot,
    );
}

/// How the project stands, and the progress of the selected entry's workspace.
fn header(browser: &Browser, width: usize) -> Vec<String> {
    let screen = Screen {
        workspaces: &browser.reports,
        command: Some(String::new()),
        since: None,
        clock: time::clock(),
        size: output::screen_size(),
        is_full: false,
    };
    let mut lines = vec![screen::headline(&screen)];
    let statuses = || {
        browser
            .reports
            .iter()
            .flat_map(|it| &it.files)
            .map(|it| &it.status)
    };
    lines.extend(
        statuses()
            .find_map(|status| status.problem.as_ref())
            .map(|it| paint(BAD, it)),
    );
    let (root, points) = &browser.progress;
    let with_phases =
        statuses().find(|status| *root == status.workspace && !status.steps.is_empty());
    lines.extend(with_phases.map(|status| status.phases()));
    let selected = browser.shown.get(browser.selected).copied();
    let mut chart = chart::draw(points, &browser.timeline.rows, selected, width);
    if let Some(first) = chart.first_mut().filter(|_| browser.reports.len() > 1) {
        *first += &format!("  in {}", text::folder_name(root));
    }
    [lines, chart].concat()
}

fn title(browser: &Browser) -> String {
    let mut title = count(browser.timeline.rows.len(), "entry");
    if browser.shown.len() != browser.timeline.rows.len() {
        title = format!("{} of {title}", browser.shown.len());
    }
    title.extend(
        (browser.missing > 0).then(|| format!(", first the {} with missing work", browser.missing)),
    );
    title.extend(browser.only_trouble.then_some(", only trouble"));
    title.extend(
        browser
            .only_file
            .map(|file| format!(", only {}", browser.timeline.files[file].audience.file)),
    );
    title.extend((!browser.filter.is_empty()).then(|| format!(", /{}", plain(&browser.filter))));
    format!("─ {title} ")
}

/// Only the rows on the screen are formatted, so a long history draws as fast as a short one.
fn rows(browser: &mut Browser, area: Rect) -> String {
    let (height, width) = (usize::from(area.height).max(1), usize::from(area.width));
    let selected = browser.selected;
    browser.top = browser
        .top
        .clamp((selected + 1).saturating_sub(height), selected);
    let (files, clock) = (&browser.timeline.files, time::clock());
    let line = |(position, &at): (usize, &usize)| {
        let row = &browser.timeline.rows[at];
        let audience = &files[row.file].audience;
        let cursor = if position == selected { '>' } else { ' ' };
        let mark = if position < browser.missing { '!' } else { ' ' };
        let what = match files.len() {
            1 => format!("{} {}", row.event, audience.name(row.id)),
            _ => format!("{:9} {}", row.event, shortened(&audience.file, width / 3)),
        };
        let line = cut(
            &format!(
                "{cursor}{mark}{} {what}  {}",
                clock.say(row.time),
                row.summary
            ),
            width,
        );
        paint(row.tone, line.unicode_pad(width, Alignment::Left, true)) + "\n"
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

/// A file is known by its workspace and by the end of its path, so it is the middle that goes.
fn shortened(name: &str, width: usize) -> String {
    let (label, path) = name
        .split_once(": ")
        .map_or((String::new(), name), |(label, path)| {
            (format!("{label}: "), path)
        });
    let room = width.saturating_sub(label.width()).max(9);
    let name = match path.width() > room {
        true => format!("{label}…{}", path.unicode_truncate_start(room - 1).0),
        false => name.to_owned(),
    };
    name.unicode_pad(width, Alignment::Left, false).into()
}

fn footer(browser: &Browser) -> String {
    match &browser.prompt {
        Prompt::None => KEYS.into(),
        Prompt::Filter => format!(
            "Filter: {}_   (Enter keeps it, Esc clears it)",
            plain(&browser.filter)
        ),
        Prompt::Confirm(_, question) => paint(BOLD, format!("{question} y/n")),
        Prompt::Notice(notice) => notice.clone(),
    }
}
