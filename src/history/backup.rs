//! A good version, read from the store.

use std::sync::Arc;

use super::Version;
use crate::document::{Document, Tree};

#[derive(Debug, Clone)]
pub struct Backup {
    pub version: Version,
    pub document: Arc<Document>,
}

/// A version that is only compared with others. It is never written back, so it does without the
/// file's bytes, which outside JSON take memory beside the tree.
#[derive(Debug, Clone)]
pub struct EarlierVersion {
    pub version: Version,
    pub tree: Tree,
}

impl From<Backup> for EarlierVersion {
    fn from(backup: Backup) -> Self {
        Self {
            version: backup.version,
            tree: backup.document.tree().clone(),
        }
    }
}
