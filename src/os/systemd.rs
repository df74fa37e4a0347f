//! What a service tells systemd. Elsewhere, and outside a service, these do nothing.

pub use self::platform::*;

#[cfg(target_os = "linux")]
mod platform {
    use std::time::Duration;

    use sd_notify::NotifyState;

    pub fn ready(status: &str) {
        sd_notify::notify(&[NotifyState::Ready, NotifyState::Status(status)]).ok();
    }

    pub fn alive() {
        sd_notify::notify(&[NotifyState::Watchdog]).ok();
    }

    pub fn watchdog_period() -> Option<Duration> {
        sd_notify::watchdog_enabled()
    }

    /// A journald layer, if standard error goes to journald. `JOURNAL_STREAM` may be inherited from
    /// a parent, so it is compared with the real standard error.
    pub fn journal() -> Option<tracing_journald::Layer> {
        let stderr = rustix::fs::fstat(std::io::stderr()).ok()?;
        (std::env::var("JOURNAL_STREAM").ok()? == format!("{}:{}", stderr.st_dev, stderr.st_ino))
            .then_some(())?;
        let layer = tracing_journald::layer().ok()?;
        Some(
            layer
                .with_field_prefix(Some("STATEGUARD".into()))
                .with_syslog_identifier("stateguard".into()),
        )
    }
}

#[cfg(not(target_os = "linux"))]
mod platform {
    pub fn ready(_: &str) {}

    pub fn alive() {}

    pub fn watchdog_period() -> Option<std::time::Duration> {
        None
    }

    pub fn journal() -> Option<tracing_subscriber::layer::Identity> {
        None
    }
}
