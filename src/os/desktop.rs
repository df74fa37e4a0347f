//! Desktop notifications.

#[cfg(target_os = "linux")]
pub fn notify(title: &str, body: &str) -> Result<(), String> {
    // Notification servers read the body as markup.
    let body = body
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;");
    let shown = notify_rust::Notification::new()
        .appname("stateguard")
        .summary(title)
        .body(&body)
        .show();
    shown.map(drop).map_err(|error| error.to_string())
}

#[cfg(target_os = "macos")]
pub fn notify(title: &str, body: &str) -> Result<(), String> {
    run_osascript("/usr/bin/osascript", title, body)
}

#[cfg(any(target_os = "macos", all(test, unix)))]
fn run_osascript(program: &str, title: &str, body: &str) -> Result<(), String> {
    // The text goes in as arguments, so it is never read as AppleScript.
    let script = [
        "on run argv",
        "display notification (item 2 of argv) with title (item 1 of argv)",
        "end run",
    ];
    let output = std::process::Command::new(program)
        .args(script.into_iter().flat_map(|line| ["-e", line]))
        .args(["--", title, body])
        .output()
        .map_err(|error| error.to_string())?;
    if output.status.success() {
        return Ok(());
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    let reason = complaint.trim().lines().next().map(str::to_owned);
    let reason = reason.unwrap_or_else(|| output.status.to_string());
    Err(format!("osascript failed: {reason}"))
}

#[cfg(windows)]
pub fn notify(_: &str, _: &str) -> Result<(), String> {
    Err("Windows has none yet; set `on_rejection` instead".into())
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;

    #[test]
    fn a_notification_fails_if_osascript_does() {
        assert_eq!(run_osascript("true", "title", "body"), Ok(()));
        assert_eq!(
            run_osascript("false", "title", "body"),
            Err("osascript failed: exit status: 1".into())
        );
    }
}
