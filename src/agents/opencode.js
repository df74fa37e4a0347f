// Written by `stateguard hooks install`; `stateguard hooks uninstall` removes it.
import { execFile } from "node:child_process";

const PROGRAM = "stateguard";
/** @type {Record<string, string>} */
const ENVIRONMENT = {};

/**
 * @typedef {{ decision?: string, reason?: string, additional_context?: string }} Answer
 * @typedef {{ sessionID?: string }} Input
 */

/** @param {{ directory: string }} project */
export const Stateguard = async ({ directory }) => {
  /**
   * An exception would block the tool, so a missing or broken stateguard answers with nothing.
   * @param {string} event
   * @param {Input} input
   * @param {object} [output]
   * @returns {Promise<Answer>}
   */
  const ask = (event, input, output) =>
    new Promise((resolve) => {
      const options = { timeout: 15000, env: { ...process.env, ...ENVIRONMENT } };
      const child = execFile(PROGRAM, ["hook", "opencode"], options, (_, stdout) => resolve(stdout));
      child.stdin?.on("error", () => {});
      child.stdin?.end(JSON.stringify({ hook_event_name: event, cwd: directory, input, output }));
    })
      .then((stdout) => JSON.parse(stdout) ?? {})
      .catch(() => ({}));

  /**
   * OpenCode builds the system prompt anew for each request. Keeping the brief keeps the model's cache warm.
   * @type {Map<string | undefined, string | undefined>}
   */
  const briefs = new Map();

  return {
    /** @type {(input: Input, output: { args: object }) => Promise<void>} */
    "tool.execute.before": async (input, output) => {
      const answer = await ask("tool.execute.before", input, output);
      if (answer.decision === "deny") throw new Error(answer.reason);
    },
    /** @type {(input: Input, output?: { output: string }) => Promise<void>} */
    "tool.execute.after": async (input, output) => {
      const answer = await ask("tool.execute.after", input);
      if (output && answer.additional_context) output.output += `\n\n${answer.additional_context}`;
    },
    /** @type {(input: Input, output: { system: string[] }) => Promise<void>} */
    "experimental.chat.system.transform": async (input, output) => {
      if (!briefs.has(input.sessionID)) {
        briefs.set(input.sessionID, (await ask("experimental.chat.system.transform", input)).additional_context);
      }
      const brief = briefs.get(input.sessionID);
      if (brief) output.system.push(brief);
    },
    /** @type {(input: Input) => Promise<void>} */
    "experimental.session.compacting": async (input) => {
      await ask("experimental.session.compacting", input);
      briefs.delete(input.sessionID);
    },
  };
};
