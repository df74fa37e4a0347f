#!/usr/bin/env node
// Starts the program from this platform's package. Node is slow to start, so `stateguard setup` never puts this
// launcher into a hook.
import { spawn } from "node:child_process";
import { createRequire } from "node:module";

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  process.stderr.write(`error: ${message}\n`);
  process.exit(2);
}

/** @returns {string} */
function findProgram() {
  const name = `stateguard-${process.platform}-${process.arch}`;
  const file = process.platform === "win32" ? "stateguard.exe" : "stateguard";
  try {
    return createRequire(import.meta.url).resolve(`${name}/${file}`);
  } catch {
    return fail(
      `the package ${name} is not installed\n` +
        "hint: install stateguard again with its optional dependencies; if there is no such package, use cargo",
    );
  }
}

const child = spawn(findProgram(), process.argv.slice(2), { stdio: "inherit" });
child.on("error", (error) => fail(`cannot start stateguard: ${error.message}`));

for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
  // On Windows the console tells the program itself, and `kill` would end it by force.
  process.on(signal, () => process.platform === "win32" || child.kill(signal));
}

child.on("exit", (code, signal) => {
  process.exitCode = code ?? 2;
  if (signal) {
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  }
});
