// Packs one npm package into the folder OUT. GoReleaser runs it.
//
//   node pack.mjs OUT SHARE VERSION                      mcpgate: the launcher and the man pages
//   node pack.mjs OUT SHARE VERSION GOOS GOARCH BINARY   @mcpgate/<os>-<cpu>: one binary
//
// The first names the others as optional dependencies, so npm fetches the one binary that fits.
import { execSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

const systems = { linux: "linux", darwin: "darwin", windows: "win32" };
const cpus = { amd64: "x64", arm64: "arm64" };

const [out, share, version, goos, goarch, binary] = process.argv.slice(2);
const stage = fs.mkdtempSync(path.join(os.tmpdir(), "mcpgate-npm-"));
const add = (from, to) => fs.cpSync(from, path.join(stage, to), { recursive: true });
const common = { version, license: "Apache-2.0", repository: { type: "git", url: "git+https://github.com/mcpgate/mcpgate.git" } };

function launcherPackage() {
  add("packaging/npm/launcher.js", "bin/mcpgate");
  add("packaging/npm/README.md", "README.md");
  add(path.join(share, "man"), "man");
  const binaries = Object.values(systems).flatMap((system) => Object.values(cpus).map((cpu) => `@mcpgate/${system}-${cpu}`));
  return {
    name: "mcpgate",
    ...common,
    description: "Declare, lock and enforce what AI agents may use and do in a repository",
    type: "commonjs",
    bin: { mcpgate: "bin/mcpgate" },
    man: fs.readdirSync(path.join(share, "man")).sort().map((page) => `man/${page}`),
    engines: { node: ">=18" },
    optionalDependencies: Object.fromEntries(binaries.map((name) => [name, version])),
  };
}

function binaryPackage(system, cpu) {
  if (!system || !cpu) throw new Error(`${goos}/${goarch} is not among the systems of pack.mjs`);
  add(binary, `bin/${path.basename(binary)}`);
  add(path.join(share, "NOTICES"), "NOTICES");
  return {
    name: `@mcpgate/${system}-${cpu}`,
    ...common,
    description: `The mcpgate binary for ${system} on ${cpu}`,
    os: [system],
    cpu: [cpu],
    preferUnplugged: true, // Yarn cannot start a program that is inside a zip file
  };
}

try {
  add("LICENSE", "LICENSE");
  const manifest = binary ? binaryPackage(systems[goos], cpus[goarch]) : launcherPackage();
  fs.writeFileSync(path.join(stage, "package.json"), JSON.stringify(manifest, null, 2) + "\n");
  fs.mkdirSync(out, { recursive: true });
  // With a cache of its own, npm keeps no copy of each build.
  const env = { ...process.env, npm_config_pack_destination: path.resolve(out), npm_config_cache: `${stage}-cache` };
  execSync("npm pack --offline --loglevel=error", { cwd: stage, env, stdio: "inherit" });
} finally {
  for (const dir of [stage, `${stage}-cache`]) fs.rmSync(dir, { recursive: true, force: true });
}
