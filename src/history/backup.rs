//! A good version, read from the store.

use std::sync::Arc;

use super::Version;
use crate::document::Document;

#[derive(Debug, Clone)]
pub struct Backup {
    pub version: Version,
    pub document: Arc<Document>,
}
