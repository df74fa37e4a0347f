//! `stateguard completions`

use crate::{
    cli::{Answer, output},
    error::Result,
};

/// Print completions for a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard completions bash > ~/.local/share/bash-completion/completions/stateguard
  stateguard completions fish > ~/.config/fish/completions/stateguard.fish")]
pub struct Args {
    shell: clap_complete::Shell,
}

impl Args {
    pub(super) fn run(self, mut parser: clap::Command) -> Result<Answer> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut parser, "stateguard", &mut script);
        output::print_bytes(&script).map(|()| Answer::Yes)
    }
}
