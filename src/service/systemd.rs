//! The systemd units, and the calls that manage the user unit. The files in `systemd/` are
//! generated from here.

use std::path::PathBuf;

use super::{Launch, call::call};
use crate::{error::Result, os, workspace::home::Home};

pub const UNIT: &str = "stateguard.service";
pub const LOGS: &str = "journalctl --user-unit stateguard";

pub fn user_unit(launch: &Launch) -> String {
    let environment: String = launch
        .environment
        .iter()
        .map(|(name, value)| format!("Environment={}\n", quote(&format!("{name}={value}"))))
        .collect();
    let note = "# A user unit can restrict the file system only in a user namespace, which would hide the owners of shared files.\n";
    unit(
        "Guard AI agents' state files",
        launch,
        &environment,
        note,
        "default.target",
    )
}

/// `stateguard@NAME.service`, for a system's own systemd.
pub fn template_unit(launch: &Launch) -> String {
    let hardening = "# Workspaces may be anywhere but in the system's own folders.\n\
                     ProtectSystem=full\nProtectKernelTunables=yes\nProtectKernelModules=yes\nProtectControlGroups=yes\n\
                     PrivateDevices=yes\nCapabilityBoundingSet=\n";
    unit(
        "Guard AI agents' state files for %i",
        launch,
        "User=%i\n",
        hardening,
        "multi-user.target",
    )
}

fn unit(
    description: &str,
    launch: &Launch,
    identity: &str,
    hardening: &str,
    wanted_by: &str,
) -> String {
    // systemd rejects quotes and backslashes in a program's path, and treats `$` there
    // inconsistently. Start such a program through a shell, with its path as an argument.
    let is_special = |c: char| "\"'\\$".contains(c) || c.is_control();
    let program = quote(&launch.program);
    let start = if launch.program.contains(is_special) {
        let program = program.replace('$', "$$");
        format!("/bin/sh -c 'exec \"$$0\" daemon' {program}")
    } else {
        format!("{program} daemon")
    };
    format!(
        "[Unit]
Description={description}
Documentation=man:stateguard(1)

[Service]
Type=notify
ExecStart={start}
{identity}Restart=on-failure
RestartSec=1
WatchdogSec=60
NoNewPrivileges=yes
LockPersonality=yes
RestrictNamespaces=yes
RestrictRealtime=yes
RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6 AF_NETLINK
SystemCallArchitectures=native
SystemCallFilter=@system-service
SystemCallErrorNumber=EPERM
{hardening}
[Install]
WantedBy={wanted_by}
"
    )
}

/// One word of a unit file, in which `%` would start a specifier.
fn quote(word: &str) -> String {
    let escape = |c: char| match c {
        '%' => "%%".to_owned(),
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_ascii_control() => format!("\\x{:02x}", u32::from(c)),
        _ => c.to_string(),
    };
    let is_plain = word
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "/._-=".contains(c));
    if is_plain {
        word.to_owned()
    } else {
        format!("\"{}\"", word.chars().map(escape).collect::<String>())
    }
}

pub(super) fn definition() -> Result<PathBuf> {
    let chosen = std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from);
    let settings = match chosen.filter(|folder| folder.is_absolute()) {
        Some(folder) => folder,
        None => Home::of_user()?.join(".config"),
    };
    Ok(settings.join("systemd/user").join(UNIT))
}

fn systemctl(arguments: &[&str]) -> Result<String> {
    let hint = format!("`{LOGS}` may say why");
    call("systemctl", &[&["--user"], arguments].concat(), &hint)
}

pub(super) fn check_running() -> Result<()> {
    let hint = "this user has no systemd running; log in directly rather than through su or sudo, or run `stateguard daemon` some other way";
    call("systemctl", &["--user", "show", "--property=Version"], hint).map(drop)
}

pub(super) fn start() -> Result<()> {
    forget();
    systemctl(&["enable", UNIT])?;
    systemctl(&["restart", UNIT]).map(drop)
}

pub(super) fn stop() -> Result<()> {
    systemctl(&["disable", "--now", UNIT]).map(drop)
}

/// Has systemd read the unit again, and forget its failures and how often it was started.
pub(super) fn forget() {
    systemctl(&["daemon-reload"])
        .and_then(|_| systemctl(&["reset-failed", UNIT]))
        .ok();
}

pub(super) fn is_enabled() -> bool {
    systemctl(&["is-enabled", UNIT]).is_ok()
}

pub(super) fn is_running() -> bool {
    systemctl(&["is-active", UNIT]).is_ok()
}

/// Whether the user's services keep running after logout. logind keeps one file for each such user.
pub(super) fn lingers() -> Option<bool> {
    std::path::Path::new("/var/lib/systemd/linger")
        .join(os::process::user_name())
        .try_exists()
        .ok()
}
