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
    // The text goes in as arguments, so it is never read as AppleScript.
    let script = [
        "on run argv",
        "display notification (item 2 of argv) with title (item 1 of argv)",
        "end run",
    ];
    let mut osascript = std::process::Command::new("/usr/bin/osascript");
    osascript
        .args(script.into_iter().flat_map(|line| ["-e", line]))
        .args(["--", title, body]);
    osascript
        .output()
        .map(drop)
        .map_err(|error| error.to_string())
}

#[cfg(windows)]
pub fn notify(_: &str, _: &str) -> Result<(), String> {
    Err("Windows has none yet; set `on_rejection` instead".into())
}
