//! The MCP server, which gives an agent tools that read and safely change the guarded files. No
//! tool overrules the guard. `docs/mcp.md` describes them.

mod failure;
mod files;
mod roots;
mod server;
mod tool;
mod tools;

use std::{fmt::Display, time::Duration};

use rmcp::{ServiceExt, service::ServerInitializeError};

pub use self::files::Start;
use self::server::Server;
use crate::error::{Error, Result};

/// How long a tool that is still at work may go on once the client has left.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(2);

/// Answers a client on standard input and output, until standard input closes.
pub fn serve(start: Start) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .map_err(stopped)?;
    let outcome = runtime.block_on(async {
        match Server::new(start).serve(rmcp::transport::stdio()).await {
            Ok(service) => {
                service.waiting().await.map_err(stopped)?;
                Ok(())
            }
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(stopped(error)),
        }
    });
    runtime.shutdown_timeout(SHUTDOWN_TIMEOUT);
    outcome
}

fn stopped(cause: impl Display) -> Error {
    Error::new(
        format!("the MCP server stopped: {cause}"),
        "have an agent start it, as docs/mcp.md shows",
    )
}
