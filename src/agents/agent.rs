//! What differs from agent to agent: where its hooks are set, which events it has, and how it is
//! answered.

use serde_json::json;

use crate::text;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
    Opencode,
    Cursor,
}

impl Agent {
    pub const ALL: [Self; 5] = [
        Self::Claude,
        Self::Codex,
        Self::Gemini,
        Self::Opencode,
        Self::Cursor,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Opencode => "opencode",
            Self::Cursor => "cursor",
        }
    }

    /// The file that holds its hooks, under the workspace or under the user's home.
    pub fn settings_file(self, personal: bool) -> &'static str {
        match self {
            Self::Claude => ".claude/settings.json",
            Self::Codex => ".codex/hooks.json",
            Self::Gemini => ".gemini/settings.json",
            Self::Opencode if personal => ".config/opencode/plugins/stateguard.js",
            Self::Opencode => ".opencode/plugins/stateguard.js",
            Self::Cursor => ".cursor/hooks.json",
        }
    }

    /// Files and folders in a workspace that show that this agent is used there.
    pub fn traces(self) -> &'static [&'static str] {
        match self {
            Self::Claude => &[".claude", "CLAUDE.md"],
            Self::Codex => &[".codex"],
            Self::Gemini => &[".gemini", "GEMINI.md"],
            Self::Opencode => &[".opencode", "opencode.json", "opencode.jsonc"],
            Self::Cursor => &[".cursor", ".cursorrules"],
        }
    }

    /// Each event to register, with a pattern for the tools that it applies to. `None` means all
    /// tools.
    pub fn events(self) -> &'static [(&'static str, Option<&'static str>)] {
        match self {
            Self::Claude => &[
                ("PreToolUse", Some("Write|Edit|MultiEdit|Bash")),
                ("PostToolUse", None),
                ("PostToolUseFailure", None),
                ("SessionStart", None),
                ("PreCompact", None),
            ],
            Self::Codex => &[
                ("PreToolUse", Some("apply_patch|Bash")),
                ("PostToolUse", None),
                ("SessionStart", None),
                ("PreCompact", None),
            ],
            Self::Gemini => &[
                ("BeforeTool", Some("write_file|replace|run_shell_command")),
                ("AfterTool", None),
                ("SessionStart", None),
                ("BeforeAgent", None),
                ("PreCompress", None),
            ],
            Self::Cursor => &[
                ("preToolUse", Some("Write|Delete|Shell")),
                ("postToolUse", None),
                ("postToolUseFailure", None),
                ("sessionStart", None),
                ("preCompact", None),
            ],
            Self::Opencode => &[],
        }
    }

    /// What can keep installed hooks from running, and what to do about it.
    pub fn trap(self) -> Option<&'static str> {
        Some(match self {
            Self::Claude => {
                "Claude Code loads a project's hooks only when started in its root; `hooks install --user` works anywhere"
            }
            Self::Codex => {
                "Codex silently skips hooks until the project and each hook are trusted; start `codex` here and use /hooks"
            }
            Self::Gemini => {
                "Gemini CLI loads a project's hooks only when started in its root, and only if that folder is trusted"
            }
            Self::Cursor => {
                "Cursor runs a project's hooks only in a trusted workspace; these follow its documentation and have not been run"
            }
            Self::Opencode => return None,
        })
    }

    /// The answer that blocks a tool call. It must have only this agent's keys: given a mix of
    /// formats, Claude Code and Codex run the tool anyway.
    pub(super) fn denial(self, reason: &str) -> String {
        text::json(&match self {
            Self::Claude | Self::Codex => json!({ "hookSpecificOutput": {
                "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason,
            } }),
            Self::Gemini | Self::Opencode => json!({ "decision": "deny", "reason": reason }),
            Self::Cursor => json!({ "permission": "deny", "agent_message": reason }),
        })
    }

    pub(super) fn context(self, event: &str, context: &str) -> String {
        text::json(&match self {
            Self::Cursor | Self::Opencode => json!({ "additional_context": context }),
            _ => {
                json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": context } })
            }
        })
    }
}
