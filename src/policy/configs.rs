//! Lets workspaces with the same `stateguard.toml` share one parsed copy of it. `setup` writes the
//! same file into every project of a tool, and its rules and compiled globs take some 80 KB.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
};

use super::{Config, config::ReadSchema, preset::Presets, syntax::ConfigError};
use crate::document::Digest;

/// The configurations that are in use, and the presets that they build on. Clones share them.
#[derive(Debug, Clone, Default)]
pub struct Configs {
    pub presets: Presets,
    /// By the digest of their text.
    in_use: Arc<Mutex<HashMap<Digest, Weak<Config>>>>,
}

impl Configs {
    pub fn parse(&self, text: &str, read_schema: ReadSchema) -> Result<Arc<Config>, ConfigError> {
        let digest = Digest::of(text.as_bytes());
        if let Some(config) = self.in_use().get(&digest).and_then(Weak::upgrade) {
            return Ok(config);
        }
        let config = Arc::new(Config::parse(text, &self.presets, read_schema)?);
        // A schema is in a file of its own, so the same text may have other rules elsewhere.
        let mut sections = config.sections.iter();
        if sections.all(|section| section.policy.schema.is_none()) {
            let mut in_use = self.in_use();
            in_use.retain(|_, config| config.strong_count() > 0);
            in_use.insert(digest, Arc::downgrade(&config));
        }
        Ok(config)
    }

    fn in_use(&self) -> MutexGuard<'_, HashMap<Digest, Weak<Config>>> {
        self.in_use.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(configs: &Configs, keys: &str) -> Arc<Config> {
        let text = format!("[[file]]\n{keys}");
        configs.parse(&text, &mut |_| Ok(b"{}".into())).unwrap()
    }

    #[test]
    fn only_the_same_text_with_no_schema_is_shared() {
        let configs = Configs::default();
        let are_shared = |a, b| Arc::ptr_eq(&parse(&configs, a), &parse(&configs.clone(), b));
        assert!(are_shared("path = 'a'", "path = 'a'"));
        assert!(!are_shared("path = 'a'", "path = 'b'"));
        let with_schema = "path = 'a'\nschema = 's.json'";
        assert!(!are_shared(with_schema, with_schema));
    }

    #[test]
    fn one_that_is_no_longer_used_is_forgotten() {
        let configs = Configs::default();
        drop(parse(&configs, "path = 'a'"));
        let _kept = parse(&configs, "path = 'b'");
        assert_eq!(configs.in_use().len(), 1);
    }
}
