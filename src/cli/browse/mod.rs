//! The full-screen view: reads keys, follows the journal, and redraws.

mod model;
mod view;

use std::{io::IsTerminal, time::Duration};

use ratatui::crossterm::event::{self, Event, KeyEventKind};

use self::model::Browser;
use super::Context;
use crate::{
    error::{Error, Hint, IoContext, Result},
    workspace::main_file,
};

pub fn run(context: &Context) -> Result<()> {
    if !std::io::stdout().is_terminal() || context.json {
        return Err(Error::new(
            "browse needs a terminal",
            Hint::stateguard("log") + " prints the same history",
        ));
    }
    let files = context.all_files()?;
    let here = context
        .workspace()
        .map(|(_, files)| main_file::candidates(files));
    let first = here
        .iter()
        .flatten()
        .find_map(|here| files.iter().position(|guarded| guarded.path == here.path));
    if files.is_empty() {
        return here.and(context.files()).map(drop);
    }
    let mut browser = Browser::new(context, files, first.unwrap_or(0));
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
