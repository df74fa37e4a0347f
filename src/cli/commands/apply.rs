//! `stateguard apply`

use json_patch::Patch;
use serde_json::Value;

use crate::{
    cli::{
        Answer, Context, choice,
        writing::{self, Misfit},
    },
    document::{Kind, parse_value, text_of},
    edit,
    error::{Error, IoContext, Result},
    file::read_to_limit,
    history::Event,
    text,
};

/// Change the file safely, with a JSON Merge Patch or a JSON Patch
///
/// It reads, patches, judges and writes under a lock, and keeps the layout of the file. A patch that breaks a rule, or
/// whose `test` fails, changes nothing and exits with 1.
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  stateguard apply '{"checkpoints": {"scout": {"files": ["a.md"]}}}'
  stateguard apply '[{"op": "add", "path": "/engines/-", "value": "codex"}]'
  stateguard apply - < patch.json"#)]
pub struct Args {
    /// An object to merge, an array of operations, or - for standard input
    patch: String,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        // An error repeats the command for each candidate, which a long patch would drown.
        let request = match self.patch.len() {
            ..=80 => format!("apply {}", text::shell_word(&self.patch)),
            _ => "apply PATCH".into(),
        };
        let guarded = choice::main_file(context, &request)?;
        let bytes = match self.patch.as_str() {
            "-" => read_to_limit(std::io::stdin()).cannot("read", "standard input".as_ref())?,
            inline => inline.into(),
        };
        let malformed = |cause: &dyn std::fmt::Display| {
            let cause = cause.to_string().replace("the file", "it");
            Error::new(
                format!("cannot read the patch for {}: {cause}", guarded.name()),
                "give a JSON object to merge, or an array of JSON Patch operations",
            )
        };
        let patch = parse_value(&bytes).map_err(|error| malformed(&error))?;
        // Refuse a patch that serde_json reads differently from our parser, since other programs
        // would also misread or reject it.
        let strictly_read = serde_json::from_str::<Value>(&text_of(&bytes)).ok();
        if strictly_read != Some(patch.root().to_value()) {
            return Err(malformed(
                &"it has half of a surrogate pair, or a key that serde_json reserves",
            ));
        }
        let operations: Option<Patch> = match patch.root().kind() {
            Kind::Object => None,
            Kind::Array => Some(
                serde_json::from_str(&text::json(&patch.root()))
                    .map_err(|error| malformed(&error))?,
            ),
            _ => return Err(malformed(&"it is neither an object nor an array")),
        };
        let misfit = Misfit {
            opening: "the patch does not fit",
            hint: "read the file again; nothing was changed",
        };
        writing::edit(
            context,
            &guarded,
            Event::Applied,
            misfit,
            &|_, tree| match &operations {
                None => edit::merge_patch(tree, patch.root()),
                Some(operations) => edit::apply_patch(tree, operations),
            },
        )
    }
}
