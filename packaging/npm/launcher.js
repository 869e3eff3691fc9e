#!/usr/bin/env node
// Starts the binary that npm installed for this system.
//
// The hook runs on every tool call, and Node takes far longer to start than the hook takes to decide.
// So the first run gives this file two new first lines, which make it a shell script that starts the
// binary directly. It stays valid JavaScript, for a Node that is already starting on it, and for the
// shims of pnpm and Yarn. It cannot be shipped like that: on Windows npm would look for /bin/sh.
const { spawn } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");

const windows = process.platform === "win32";

function findBinary() {
  const name = `@mcpgate/${process.platform}-${process.arch}`;
  try {
    return require.resolve(`${name}/bin/mcpgate${windows ? ".exe" : ""}`);
  } catch {
    fail(`the package ${name} is not installed\nhint: install mcpgate again without --omit=optional; there are binaries for Linux, macOS and Windows, on x64 and arm64`);
  }
}

function bypassNode(binary) {
  // To JavaScript the second line is a string and a comment, which a line break in the path would end.
  if (windows || /[\n\r\u2028\u2029]/.test(binary)) return;
  const word = `'${binary.replaceAll("'", `'\\''`)}'`;
  const head = `#!/bin/sh\n":" //; [ -x ${word} ] && exec ${word} "$@"; exec node "$0" "$@"\n`;
  const temporary = `${__filename}.${process.pid}`;
  try {
    const old = fs.readFileSync(__filename, "utf8");
    if (old.startsWith(head)) return;
    fs.writeFileSync(temporary, head + old.replace(/^#!.*\n(":" .*\n)?/, ""));
    fs.chmodSync(temporary, fs.statSync(__filename).mode);
    fs.renameSync(temporary, __filename);
  } catch {
    fs.rm(temporary, () => {}); // an install that is read-only goes on working through Node
  }
}

// Exit code 2 makes a client deny the call that a hook was asked about.
function fail(message) {
  console.error(`error: ${message}`);
  process.exit(2);
}

const binary = findBinary();
bypassNode(binary);
const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill(signal));
child.on("error", (error) => fail(error.message));
child.on("exit", (code, signal) => process.exit(code ?? 128 + os.constants.signals[signal]));
