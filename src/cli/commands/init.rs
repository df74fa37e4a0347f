//! `stateguard init`

use std::{
    fs::File,
    io::{ErrorKind, Write},
};

use serde_json::json;

use crate::{
    cli::{Answer, Context},
    document::Document,
    error::{Error, Result},
    file::read_bounded,
    policy::preset,
    text,
    workspace::{CONFIG, ConfigSource, Workspace},
};

/// Write a commented stateguard.toml here, and approve it
///
/// It names each state file that it finds a preset for.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard init
  stateguard init --preset json --file progress.json")]
pub struct Args {
    /// The rules to start from: reversa, json, task-master or ralph
    #[arg(long, value_name = "NAME")]
    preset: Option<String>,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let root = &context.here;
        let named = match &context.file {
            Some(file) => Some(Workspace::of_file(context.home()?, file)?.1),
            None => None,
        };
        let presets = match (&self.preset, &named) {
            (Some(name), _) => vec![preset::named(name)?],
            (None, Some(guarded)) => {
                let document = read_bounded(&guarded.path)
                    .ok()
                    .and_then(|bytes| Document::from_bytes(bytes.into()).ok());
                vec![guarded.preset(document.as_ref())?]
            }
            (None, None) => preset::ALL
                .into_iter()
                .filter(|preset| root.join(preset.path).exists())
                .collect(),
        };
        if presets.is_empty() {
            let message = format!("found no known state file in {}", text::path(root));
            return Err(Error::new(
                message,
                "name one with --file, or choose rules with --preset",
            ));
        }
        let named = named.map(|guarded| {
            text::path(guarded.path.strip_prefix(root).unwrap_or(&guarded.path)).replace('\\', "/")
        });
        let mut files: Vec<_> = presets
            .iter()
            .map(|preset| (named.as_deref().unwrap_or(preset.path), preset.name))
            .collect();
        // A configuration replaces the default rules, so list the default file too, or it would no
        // longer be guarded.
        let default = preset::DEFAULT;
        if root.join(default.path).exists() && files.iter().all(|(path, _)| *path != default.path) {
            files.push((default.path, default.name));
        }
        let tables: String = files
            .iter()
            .map(|(path, preset)| {
                format!(
                    "\n[[file]]\npath = {}\npreset = \"{preset}\"\n",
                    text::json(path)
                )
            })
            .collect();
        let draft = ConfigSource {
            text: include_str!("init.toml").replace("\n# FILES\n", &tables),
            schemas: Default::default(),
        };
        draft.parse(root)?;

        let file = root.join(CONFIG);
        File::create_new(&file)
            .and_then(|mut new| new.write_all(draft.text.as_bytes()))
            .map_err(|error| match error.kind() {
                ErrorKind::AlreadyExists => Error::new(
                    format!("{} exists already", text::path(&file)),
                    "edit it, then run `stateguard approve`",
                ),
                _ => Error::io("write", &file, &error),
            })?;
        Workspace::unconfigured(context.home()?, root).approve(Some(&draft))?;
        let listed: String = files
            .iter()
            .map(|(path, preset)| format!("  {path}, by the {preset} rules\n"))
            .collect();
        let json: Vec<_> = files
            .iter()
            .map(|(path, preset)| json!({ "path": path, "preset": preset }))
            .collect();
        let words = format!(
            "Wrote and approved {CONFIG}, for:\n{listed}hint: `stateguard watch` or `stateguard add` starts guarding\n"
        );
        context
            .report(
                &json!({ "configuration": file.to_string_lossy(), "files": json }),
                &words,
            )
            .map(|()| Answer::Yes)
    }
}
