//! `stateguard apply`

use json_patch::Patch;
use serde_json::Value;

use crate::{
    cli::{Answer, Context, writing},
    document::{parse_value, reads_exactly},
    error::{Error, IoContext, Result},
    file::read_to_limit,
    history::Event,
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
        let guarded = context.guarded_file()?;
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
        if !reads_exactly(&bytes) {
            return Err(malformed(
                &"it has half of a surrogate pair, or the key that serde_json reserves for numbers",
            ));
        }
        let operations: Option<Patch> = match &patch {
            Value::Object(_) => None,
            Value::Array(_) => {
                Some(serde_json::from_str(&patch.to_string()).map_err(|error| malformed(&error))?)
            }
            _ => return Err(malformed(&"it is neither an object nor an array")),
        };
        writing::edit(context, &guarded, Event::Applied, &|_, value| {
            let mut value = value.clone();
            match &operations {
                None => json_patch::merge(&mut value, &patch),
                Some(operations) => json_patch::patch(&mut value, operations).map_err(|error| {
                    Error::new(
                        format!("the patch does not fit {}: {error}", guarded.name()),
                        "read the file again; nothing was changed",
                    )
                })?,
            }
            Ok(value)
        })
    }
}
