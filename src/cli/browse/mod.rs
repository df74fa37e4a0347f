//! The full-screen view: reads keys, follows the journal, and redraws.

mod actions;
mod chart;
mod model;
mod timeline;
mod view;

use std::{io::IsTerminal, time::Duration};

use ratatui::crossterm::event::{self, Event, KeyEventKind};

use self::model::Browser;
use super::{Context, progress, project};
use crate::error::{Error, Hint, IoContext, Result};

pub fn run(context: &Context) -> Result<()> {
    if !std::io::stdout().is_terminal() || context.json {
        return Err(Error::new(
            "browse needs a terminal",
            Hint::stateguard("log") + " prints the same history",
        ));
    }
    // Outside a project, it opens on the first of all.
    let first = |error| {
        project::all(context)?
            .into_iter()
            .next()
            .map(|part| vec![part])
            .ok_or(error)
    };
    let mut browser = Browser::new(context, project::here(context).or_else(first)?);
    progress::turn_off();
    let colour = anstream::AutoStream::choice(&std::io::stdout()) != anstream::ColorChoice::Never;
    let mut terminal = ratatui::try_init().cannot("use", "the terminal".as_ref())?;
    let mut browse = || -> std::io::Result<()> {
        while !browser.done {
            terminal.draw(|frame| view::draw(frame, &mut browser, colour))?;
            match event::poll(Duration::from_millis(250))?
                .then(event::read)
                .transpose()?
            {
                Some(Event::Key(key)) if key.kind != KeyEventKind::Release => browser.press(key),
                _ => browser.follow(),
            }
        }
        Ok(())
    };
    let browsed = browse();
    ratatui::restore();
    browsed.cannot("use", "the terminal".as_ref())
}
