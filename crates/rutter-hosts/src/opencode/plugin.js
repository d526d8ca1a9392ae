// Rutter's plugin for OpenCode. It reports events to `rutter hook opencode`, and applies the replies.
// (Written by `rutter init`. Remove this line to keep changes of your own.)
//
// OpenCode waits for a plugin without limit, and fails the prompt if one throws. So every wait here
// has a limit, and only a guard's denial is thrown.

import { spawn } from "node:child_process";
import { homedir } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";

/** @import { Plugin } from "@opencode-ai/plugin" */
/** @typedef {{ context?: string, notice?: string, deny?: string }} Reply */
/** @typedef {{ parentID?: string, agent?: string }} SessionInfo */
/**
 * @typedef {object} Session
 * @property {string} root The id of the main agent's session, which is its own unless it is a subagent's.
 * @property {(event: string, fields?: object) => Promise<Reply>} report
 * @property {number} openedAt
 * @property {Reply} opening The rules and the brief. OpenCode does not store them, so each request needs them.
 * @property {Map<string, Reply>} failures The reply to each failed call, which is not stored either.
 * @property {boolean} isInTurn
 * @property {Promise<Reply>} [turnEnd]
 */

const PROGRAM = "rutter";
const TIMEOUT_MS = 5000;
/** How long output is read after the exit. A process that was left behind can keep the pipe open. */
const DRAIN_MS = 250;
const MAX_REPLY_BYTES = 1 << 20;
const GUARDED_TOOLS = ["bash", "edit", "write", "apply_patch"];
const WATCHED_TOOLS = [...GUARDED_TOOLS, "read", "webfetch"];

/** @type {(input: string) => Promise<string>} */
const run = (input) =>
  new Promise((resolve) => {
    const child = spawn(PROGRAM, ["hook", "opencode"], { stdio: ["pipe", "pipe", "ignore"], windowsHide: true });
    let output = Buffer.alloc(0);
    const finish = () => {
      resolve(output.toString());
      timers.forEach(clearTimeout);
      child.kill("SIGKILL");
      child.stdin?.destroy();
      child.stdout?.destroy();
    };
    const timers = [setTimeout(finish, TIMEOUT_MS)];
    child.on("error", finish).on("close", finish);
    child.on("exit", () => timers.push(setTimeout(finish, DRAIN_MS)));
    child.stdout.on("error", finish).on("data", (/** @type {Buffer} */ chunk) => {
      if (output.length + chunk.length > MAX_REPLY_BYTES) finish();
      else output = Buffer.concat([output, chunk]);
    });
    child.stdin.on("error", () => {}).end(input);
  });

/** @type {(payload: object) => Promise<Reply>} */
const callHook = async (payload) => {
  try {
    const reply = JSON.parse(await run(JSON.stringify(payload)));
    return Object.fromEntries(Object.entries(reply).filter(([, value]) => typeof value === "string"));
  } catch {
    return {};
  }
};

/** @type {<A extends unknown[]>(hook: (...args: A) => Promise<void>) => (...args: A) => Promise<void>} */
const safely = (hook) => (...args) => hook(...args).catch(() => {});

/**
 * A session also goes idle without a prompt, and twice after an interrupt.
 * @type {(session: Session) => Promise<Reply> | undefined}
 */
const endTurn = (session) => {
  if (session.isInTurn) session.turnEnd = session.report("turn_end");
  session.isInTurn = false;
  return session.turnEnd;
};

/** @type {(id: string, session: Session) => Promise<void>} */
const end = async (id, session) => {
  if (session.root !== id) return;
  await endTurn(session);
  await session.report("end");
};

/** @type {Plugin} */
export const Rutter = async ({ client, directory }) => {
  const { XDG_DATA_HOME, OPENCODE_DB } = process.env;
  const place = { cwd: directory, home: homedir(), variables: { XDG_DATA_HOME, OPENCODE_DB } };
  /** @type {Map<string, SessionInfo>} */
  const created = new Map();
  /** @type {Map<string, Promise<Session>>} */
  const sessions = new Map();

  const toast = safely(async (/** @type {string} */ message) => {
    await client.tui.showToast({ body: { message, variant: "info" } });
  });

  /** @type {(id: string) => Promise<SessionInfo>} */
  const lookUp = async (id) => {
    const found = client.session.get({ path: { id } }).catch(() => {});
    return (await Promise.race([found, sleep(TIMEOUT_MS, undefined, { ref: false })]))?.data ?? {};
  };

  /** @type {(id: string) => Promise<Session>} */
  const start = async (id) => {
    const { parentID, agent } = created.get(id) ?? (await lookUp(id));
    const root = parentID ? (await open(parentID)).root : id;
    const subagent = parentID ? { agent: id, agent_type: agent } : {};
    /** @type {Session["report"]} */
    const report = async (event, fields) => {
      const reply = await callHook({ event, session: root, ...subagent, ...place, ...fields });
      if (reply.notice) void toast(reply.notice);
      return reply;
    };
    const opening = await report(created.delete(id) ? "start" : "resume");
    return { root, report, opening, openedAt: Date.now(), failures: new Map(), isInTurn: false };
  };

  /**
   * OpenCode has no event for a resumed session, so a session starts when it is first used.
   * @type {(id: string) => Promise<Session>}
   */
  const open = (id) => {
    const session = sessions.get(id) ?? start(id);
    sessions.set(id, session);
    return session;
  };

  return {
    "experimental.chat.system.transform": safely(async ({ sessionID }, { system }) => {
      if (!sessionID || system[0]?.startsWith("You are a title generator")) return;
      const { context } = (await open(sessionID)).opening;
      if (context) system.push(context);
    }),

    "experimental.session.compacting": safely(async ({ sessionID }) => {
      const session = await open(sessionID);
      const opening = await session.report("compact");
      if (opening.context) session.opening = opening;
    }),

    // A command reaches the prompt as its template, and nothing else tells that from the user's words.
    "command.execute.before": safely(async ({ command, arguments: words }, { parts }) => {
      for (const part of parts) {
        if (part.type === "text") part.metadata = { ...part.metadata, rutterTyped: `/${command} ${words}` };
      }
    }),

    "chat.message": safely(async ({ sessionID }, { message, parts }) => {
      const session = await open(sessionID);
      const last = parts.at(-1);
      await session.turnEnd;
      session.isInTurn = true;
      const texts = parts.filter((part) => part.type === "text");
      const { context: text } = await session.report("prompt", { id: message.id, parts: texts });
      if (!text || !last) return;
      // Parts are stored in the order of their ids.
      parts.push({ id: `${last.id}r`, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    }),

    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      if (!GUARDED_TOOLS.includes(tool)) return;
      const part = { tool, callID, state: { status: "running", input: args } };
      const reply = await open(sessionID).then((session) => session.report("attempt", { part }), () => {});
      if (reply?.deny) throw new Error(reply.deny);
    },

    "tool.execute.after": safely(async ({ tool, sessionID, callID, args }, result) => {
      if (!WATCHED_TOOLS.includes(tool)) return;
      const state = { status: "completed", input: args, output: result.output, metadata: result.metadata };
      const { context } = await (await open(sessionID)).report("call", { part: { tool, callID, state } });
      if (context) result.output += context;
    }),

    // No hook follows a call that throws, as a failed read or edit does. The next request shows it.
    "experimental.chat.messages.transform": safely(async (_, { messages }) => {
      for (const part of messages.flatMap((message) => message.parts)) {
        if (part.type !== "tool" || part.state.status !== "error") continue;
        const { failures, openedAt, report } = await open(part.sessionID);
        if (part.state.time.end < openedAt) continue;
        const reply = failures.get(part.id) ?? (await report("call", { part }));
        failures.set(part.id, reply);
        part.state.error += reply.context ?? "";
      }
    }),

    "shell.env": safely(async ({ sessionID }, { env }) => {
      if (sessionID) env.OPENCODE_SESSION_ID = (await open(sessionID)).root;
    }),

    event: safely(async ({ event }) => {
      if (event.type === "session.created") created.set(event.properties.info.id, event.properties.info);
      if (event.type !== "session.idle") return;
      const id = event.properties.sessionID;
      const session = await sessions.get(id);
      if (session?.root === id) await endTurn(session);
      else sessions.delete(id);
    }),

    dispose: safely(async () => {
      await Promise.all([...sessions].map(async ([id, session]) => end(id, await session)));
    }),
  };
};
