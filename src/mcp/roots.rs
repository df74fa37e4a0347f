//! Asks the client for its project's folders, which the protocol calls roots.
#![expect(
    deprecated,
    reason = "the protocol is phasing roots out, but some clients have no other way to name the project"
)]

use std::{path::PathBuf, time::Duration};

use percent_encoding::percent_decode_str;
use rmcp::{RoleServer, service::RequestContext};

/// A client that never answers must not hold up the tool for ever.
const TIMEOUT: Duration = Duration::from_secs(5);

/// Empty if the client has none, or does not answer.
pub async fn ask(context: &RequestContext<RoleServer>) -> Vec<PathBuf> {
    let capabilities = context.client_capabilities();
    if capabilities.is_none_or(|capabilities| capabilities.roots.is_none()) {
        return Vec::new();
    }
    let Ok(Ok(answer)) = tokio::time::timeout(TIMEOUT, context.peer.list_roots()).await else {
        return Vec::new();
    };
    let roots = answer.roots.iter();
    roots.filter_map(|root| local_path(&root.uri)).collect()
}

/// Nothing for a URI of another scheme or host.
fn local_path(uri: &str) -> Option<PathBuf> {
    let path = uri
        .strip_prefix("file:///")
        .or(uri.strip_prefix("file://localhost/"))?;
    let path = percent_decode_str(path).decode_utf8().ok()?;
    // On Windows the path starts with its drive, as in `file:///C:/shop`.
    let top = if cfg!(windows) { "" } else { "/" };
    Some(format!("{top}{path}").into())
}
