// The plugin for OpenCode, with a shell script in place of Rutter's binary and a stand-in for OpenCode.
// `clients_opencode.rs` runs it in the real client.
import assert from "node:assert/strict";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

const SOURCE = await readFile(new URL("../../crates/rutter-hosts/src/opencode/plugin.js", import.meta.url), "utf8");
const sessionID = "main";

const get = async (/** @type {{ path: { id: string } }} */ { path }) => ({
  data: path.id === "child" ? { parentID: sessionID, agent: "explore" } : {},
});

/**
 * Loads the plugin with `script` as the binary, or with none.
 * @param {import("node:test").TestContext} context
 * @param {string | null} script
 * @param {{ timeout?: number, client?: object }} [options]
 */
async function load(context, script, { timeout = 60_000, client } = {}) {
  const folder = await mkdtemp(join(tmpdir(), "it's $HOME "));
  context.after(() => rm(folder, { recursive: true }));
  const program = join(folder, "rutter");
  if (script !== null) await writeFile(program, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const source = SOURCE.replace('PROGRAM = "rutter"', () => `PROGRAM = ${JSON.stringify(program)}`);
  await writeFile(`${program}.mjs`, source.replace("TIMEOUT_MS = 5000", `TIMEOUT_MS = ${timeout}`));
  const { Rutter } = await import(pathToFileURL(`${program}.mjs`).href);
  const hooks = await Rutter({ client: client ?? { session: { get } }, directory: folder });
  const payloads = async () =>
    (await readFile(`${program}.log`, "utf8")).trim().split("\n").map((line) => JSON.parse(line));
  return { hooks, payloads };
}

/** Plays one turn, and returns what the model would get of it. */
async function playTurn(/** @type {any} */ hooks) {
  const [system, parts] = [["system"], [{ id: "p", type: "text", text: "prompt" }]];
  // This is more than a pipe holds, so a binary that does not read it breaks the pipe.
  const call = { tool: "write", sessionID, args: { content: "x".repeat(1 << 20) } };
  const result = { output: "result" };
  const state = { status: "error", error: "error", time: { end: Infinity } };
  await hooks["chat.message"]({ sessionID }, { message: { id: "m" }, parts });
  await hooks["experimental.chat.system.transform"]({ sessionID }, { system });
  await hooks["tool.execute.before"](call, call);
  await hooks["tool.execute.after"](call, result);
  const failed = { id: "f", type: "tool", sessionID, state };
  await hooks["experimental.chat.messages.transform"]({}, { messages: [{ parts: [failed] }] });
  await hooks.event({ event: { type: "session.idle", properties: { sessionID } } });
  await hooks.dispose();
  return [...system, ...parts.map((part) => part.text), result.output, state.error];
}

const UNCHANGED = ["system", "prompt", "result", "error"];
const CHANGED = ["system", "!", "prompt", "!", "result!", "error!"];
const REPLY = `echo '{"context": "!", "notice": "There is no screen for this."}'`;
const LOG = `cat >> "$0.log"; echo >> "$0.log"`;

for (const [fault, script] of Object.entries({
  "is missing": null,
  fails: "echo oops >&2; exit 1",
  "is killed": `printf '{"deny": "half'; kill -KILL $$`,
  "prints garbage": String.raw`printf '\377\000{'`,
  "prints null": "echo null",
  "prints other types": `echo '{"context": {}, "deny": true, "notice": 1}'`,
  "prints without end": "exec yes",
  "prints a huge reply": `printf '{"context": "%2000000s"}' x`,
})) {
  test(`a turn is unchanged if the binary ${fault}`, async (context) => {
    assert.deepEqual(await playTurn((await load(context, script)).hooks), UNCHANGED);
  });
}

test("a binary that never ends is killed", async (context) => {
  const { hooks } = await load(context, "trap '' TERM; exec sleep 600", { timeout: 100 });
  assert.deepEqual(await playTurn(hooks), UNCHANGED);
});

test("a reply arrives although a child keeps the pipe open", async (context) => {
  // The child lasts until the plugin closes the pipe, and no time limit comes to the rescue.
  const script = `${REPLY}; while echo; do sleep 0.1; done &`;
  assert.deepEqual(await playTurn((await load(context, script, { timeout: 2 ** 30 })).hooks), CHANGED);
});

test("a turn goes on if OpenCode does not answer or has changed", async (context) => {
  const alive = setInterval(() => {}, 1000);
  context.after(() => clearInterval(alive));
  for (const client of [{ session: { get: () => new Promise(() => {}) } }, {}]) {
    assert.deepEqual(await playTurn((await load(context, "", { timeout: 100, client })).hooks), UNCHANGED);
  }
});

test("only a denial is thrown", async (context) => {
  const { hooks } = await load(context, `echo '{"deny": "Not that."}'`);
  await assert.rejects(hooks["tool.execute.before"]({ tool: "bash", sessionID }, {}), { message: "Not that." });
});

test("a turn ends once, and only the main agent's does", async (context) => {
  const { hooks, payloads } = await load(context, LOG);
  for (const id of [sessionID, "child"]) {
    await hooks["chat.message"]({ sessionID: id }, { message: {}, parts: [] });
  }
  const idle = (/** @type {string} */ id) => hooks.event({ event: { type: "session.idle", properties: { sessionID: id } } });
  await Promise.all([idle("child"), idle(sessionID), idle(sessionID), hooks.dispose()]);
  const events = (await payloads()).map(({ event, session, agent_type: type }) => [event, session, type].join(" ").trim());
  const inChild = ["resume main explore", "prompt main explore"];
  assert.deepEqual(events, ["resume main", "prompt main", ...inChild, "turn_end main", "end main"]);
});
