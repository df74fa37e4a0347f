// Written by `stateguard hooks install`; `stateguard hooks uninstall` removes it.
import { execFile } from "node:child_process";

const PROGRAM = "stateguard";
/** @type {Record<string, string>} */
const ENVIRONMENT = {};

/**
 * @typedef {{ decision?: string, reason?: string, additional_context?: string }} Answer
 * @typedef {{ sessionID?: string }} Input
 * @typedef {{ session: { get(request: object): Promise<{ data?: { parentID?: string } }> } }} Client
 */

/** @param {{ directory: string, client?: Client }} project */
export const Stateguard = async ({ directory, client }) => {
  /** @type {Map<string | undefined, string | undefined>} */
  const parents = new Map();

  /**
   * A subagent has a session of its own, and only OpenCode knows that it has a parent.
   * @param {string | undefined} id
   */
  const isSubagent = async (id) => {
    try {
      if (id && !parents.has(id)) parents.set(id, (await client?.session.get({ path: { id } }))?.data?.parentID);
    } catch {
      return false;
    }
    return Boolean(parents.get(id));
  };

  /**
   * An exception would block the tool, so a missing or broken stateguard answers with nothing.
   * @param {string} event
   * @param {Input} input
   * @param {object} [output]
   * @returns {Promise<Answer>}
   */
  const ask = async (event, input, output) => {
    const subagent = (await isSubagent(input.sessionID)) ? input.sessionID : undefined;
    return new Promise((resolve) => {
      const options = { timeout: 15000, env: { ...process.env, ...ENVIRONMENT } };
      const child = execFile(PROGRAM, ["hook", "opencode"], options, (_, stdout) => resolve(stdout));
      child.stdin?.on("error", () => {});
      child.stdin?.end(JSON.stringify({ hook_event_name: event, cwd: directory, subagent, input, output }));
    })
      .then((stdout) => JSON.parse(stdout) ?? {})
      .catch(() => ({}));
  };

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
    /** @type {(input: Input, output?: { output?: string, content?: object[] }) => Promise<void>} */
    "tool.execute.after": async (input, output) => {
      const answer = await ask("tool.execute.after", input);
      const text = answer.additional_context;
      if (!output || !text) return;
      // Of an MCP tool's result, OpenCode reads only `content`.
      if (Array.isArray(output.content)) output.content.push({ type: "text", text });
      else output.output = `${output.output ?? ""}\n\n${text}`;
    },
    /** @type {(input: Input, output: { system: string[] }) => Promise<void>} */
    "experimental.chat.system.transform": async (input, output) => {
      if (!briefs.has(input.sessionID)) {
        briefs.set(input.sessionID, (await ask("experimental.chat.system.transform", input)).additional_context);
      }
      const brief = briefs.get(input.sessionID);
      // The project and the user may each have this plugin.
      if (brief && !output.system.includes(brief)) output.system.push(brief);
    },
    /** @type {(input: Input) => Promise<void>} */
    "experimental.session.compacting": async (input) => {
      await ask("experimental.session.compacting", input);
      briefs.delete(input.sessionID);
    },
  };
};
