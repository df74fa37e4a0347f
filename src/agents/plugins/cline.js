// Written by `stateguard hooks install`; `stateguard hooks uninstall` removes it.
import { execFile } from "node:child_process";

const PROGRAM = "stateguard";
/** @type {Record<string, string>} */
const ENVIRONMENT = {};

/**
 * @typedef {{ agentId: string, parentAgentId?: string | null, conversationId?: string }} Snapshot
 * @typedef {{ snapshot: Snapshot, toolCall?: { toolName: string, toolCallId: string }, input?: unknown }} Context
 */

let cwd = process.cwd();

/**
 * Makes the callback for one event. A missing or broken stateguard answers with nothing, so the tool runs.
 * @param {string} event
 * @returns {(context: Context) => Promise<object | undefined>}
 */
const ask =
  (event) =>
  ({ snapshot, toolCall, input }) =>
    new Promise((resolve) => {
      const payload = {
        event,
        cwd,
        session: snapshot.conversationId ?? snapshot.agentId,
        subagent: snapshot.parentAgentId ? snapshot.agentId : undefined,
        tool: toolCall?.toolName,
        call: toolCall?.toolCallId,
        input,
      };
      const options = { timeout: 15000, env: { ...process.env, ...ENVIRONMENT } };
      const child = execFile(PROGRAM, ["hook", "cline"], options, (_, stdout) => resolve(stdout));
      child.stdin?.on("error", () => {});
      child.stdin?.end(JSON.stringify(payload));
    })
      .then((stdout) => JSON.parse(stdout) ?? undefined)
      .catch(() => undefined);

export default {
  name: "stateguard",
  manifest: { capabilities: ["hooks"] },
  /** @type {(api: unknown, context?: { workspaceInfo?: { rootPath?: string } }) => void} */
  setup(_, context) {
    cwd = context?.workspaceInfo?.rootPath ?? cwd;
  },
  hooks: { beforeRun: ask("beforeRun"), beforeTool: ask("beforeTool"), afterTool: ask("afterTool") },
};
