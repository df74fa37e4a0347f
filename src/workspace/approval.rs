//! An agent can edit `stateguard.toml` too, so the guard obeys a copy that a person approved.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::{Deserialize, Serialize};

use super::{place, resolve};
use crate::{
    document::exact_text_of,
    error::{Error, IoContext, Result},
    file::read_bounded,
    os::optional,
    policy::{Config, Configs},
    report,
    store::{StoreRoot, write_json},
    text,
};

pub const CONFIG: &str = "stateguard.toml";
pub(super) const APPROVED: &str = "approved";

/// A configuration, with the text of each schema that it names.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ConfigSource {
    pub text: String,
    pub schemas: BTreeMap<String, String>,
}

pub fn path(store_root: &StoreRoot, root: &Path) -> PathBuf {
    store_root.path.join(APPROVED).join(name(store_root, root))
}

fn name(store_root: &StoreRoot, root: &Path) -> String {
    format!("{}.json", store_root.key(root))
}

impl ConfigSource {
    /// Reads and validates the workspace's current configuration, whether or not it is approved.
    pub fn read(root: &Path, configs: &Configs) -> Result<Option<Self>> {
        let file = root.join(CONFIG);
        if !file.is_file() {
            return Ok(None);
        }
        let text = exact_text_of(&read_bounded(&file)?).ok_or_else(|| {
            let message = format!("{} is not UTF-8", text::path(&file));
            Error::new(message, "save it as UTF-8")
        })?;
        let mut schemas = BTreeMap::new();
        let mut read_schema = |name: &str| {
            let path = resolve(&root.join(name));
            if !path.starts_with(root) || !path.is_file() {
                return Err("there is no such file inside the workspace".to_owned());
            }
            let bytes = read_bounded(&path).map_err(|error| error.message)?;
            let text = exact_text_of(&bytes).ok_or("it is not UTF-8")?;
            schemas.insert(name.to_owned(), text);
            Ok(bytes)
        };
        configs
            .parse(&text, &mut read_schema)
            .map_err(|error| error.in_file(&file))?;
        Ok(Some(Self { text, schemas }))
    }

    pub fn parse(&self, root: &Path, configs: &Configs) -> Result<Arc<Config>> {
        let mut read_schema = |name: &str| {
            self.schemas
                .get(name)
                .map(|text| text.clone().into_bytes())
                .ok_or("it was not approved".into())
        };
        configs
            .parse(&self.text, &mut read_schema)
            .map_err(|error| error.in_file(&root.join(CONFIG)))
    }

    /// All of it as one text, to compare by lines.
    pub fn listing(&self) -> String {
        let mut all = self.text.clone();
        for (name, text) in &self.schemas {
            all += &format!("\n# {name}\n{text}");
        }
        all.replace("\r\n", "\n")
    }
}

pub(super) fn read(store_root: &StoreRoot, root: &Path) -> Result<Option<ConfigSource>> {
    let path = path(store_root, root);
    let read = store_root
        .open(APPROVED)
        .and_then(|folder| folder.read(name(store_root, root), 64 << 20));
    let Some(bytes) = optional(read).cannot("read", &path)?.flatten() else {
        return Ok(None);
    };
    serde_json::from_slice(&bytes).map(Some).map_err(|_| {
        let (file, command) = (text::path(&root.join(CONFIG)), report::command_in(root));
        Error::new(
            format!("the approved copy of {file} is damaged"),
            format!("read that file, then run `{command} approve`"),
        )
    })
}

pub(super) fn write(
    store_root: &StoreRoot,
    root: &Path,
    draft: Option<&ConfigSource>,
) -> Result<()> {
    let (folder, name) = (store_root.make(APPROVED)?, name(store_root, root));
    place::remember(store_root, root);
    match draft {
        Some(draft) => write_json(&folder, &name, draft)
            .and_then(|()| folder.sync_file(&name).cannot("sync", folder.path())),
        None => folder.remove(&name).cannot("write to", folder.path()),
    }
}
