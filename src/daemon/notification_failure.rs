//! Why the daemon's latest notification could not be shown. It is kept in a file, for `doctor`.

use std::fs;

use crate::workspace::home::Home;

const FOLDER: &str = "notifications";
const FILE: &str = "failure";

/// A notification that was shown clears an earlier failure.
pub(super) fn record(home: &Home, shown: &Result<(), String>) {
    // The log has the cause too, so it is no loss if this cannot be written.
    match shown {
        Ok(()) => {
            fs::remove_file(home.store_root.path.join(FOLDER).join(FILE)).ok();
        }
        Err(cause) => {
            if let Ok(folder) = home.store_root.make(FOLDER) {
                folder.write(FILE, cause.as_bytes()).ok();
            }
        }
    }
}

pub fn read(home: &Home) -> Option<String> {
    fs::read_to_string(home.store_root.path.join(FOLDER).join(FILE)).ok()
}
