// Usage: node pack.mjs PROGRAM FOLDER
// Makes two npm packages in FOLDER: one that holds PROGRAM, which must run on this computer, and the main one, which
// is the same on every platform.
import { execFileSync, execSync } from "node:child_process";
import { chmodSync, copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const PLATFORMS = ["linux-x64", "linux-arm64", "darwin-x64", "darwin-arm64", "win32-x64"];

const [program, out] = process.argv.slice(2).map((path) => resolve(path));
const platform = `${process.platform}-${process.arch}`;
if (!out) throw new Error("usage: node pack.mjs PROGRAM FOLDER");
if (!PLATFORMS.includes(platform)) throw new Error(`the main package does not list ${platform}`);

const version = execFileSync(program, ["--version"], { encoding: "utf8" }).trim().split(" ")[1];
const common = {
  version,
  description: "Guards the files in which AI coding agents keep their progress",
  license: "MIT",
};

/**
 * @param {object} manifest What package.json has beyond the common fields.
 * @param {string} source The one file that the package runs.
 * @param {string} name That file's name in the package.
 */
function pack(manifest, source, name) {
  const folder = mkdtempSync(join(tmpdir(), "stateguard-npm-"));
  try {
    writeFileSync(join(folder, "package.json"), `${JSON.stringify({ ...manifest, ...common }, null, 2)}\n`);
    copyFileSync(join(import.meta.dirname, "../../LICENSE"), join(folder, "LICENSE"));
    copyFileSync(source, join(folder, name));
    chmodSync(join(folder, name), 0o755);
    // On Windows npm is a batch file and needs a shell, so no path goes into its command line.
    const env = { ...process.env, npm_config_pack_destination: out };
    execSync("npm pack --loglevel=warn", { cwd: folder, env, stdio: "inherit" });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

mkdirSync(out, { recursive: true });
pack(
  // Yarn would otherwise keep the program inside an archive, where it cannot run.
  { name: `stateguard-${platform}`, os: [process.platform], cpu: [process.arch], preferUnplugged: true },
  program,
  process.platform === "win32" ? "stateguard.exe" : "stateguard",
);
pack(
  {
    name: "stateguard",
    bin: { stateguard: "launcher.mjs" },
    engines: { node: ">=18" },
    optionalDependencies: Object.fromEntries(PLATFORMS.map((name) => [`stateguard-${name}`, version])),
  },
  join(import.meta.dirname, "launcher.mjs"),
  "launcher.mjs",
);
