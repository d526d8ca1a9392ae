// A throwaway home with real repositories, in which the real binary runs.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";

const RUTTER = resolve(process.env.RUTTER_BINARY ?? "target/debug/rutter");
const NOW = Date.parse("2026-03-31T15:00:00Z");

/** A folder and an environment. */
export class Place {
  constructor(cwd, env) {
    this.cwd = cwd;
    this.env = env;
  }

  with(variables) {
    return new Place(this.cwd, { ...this.env, ...variables });
  }

  get agent() {
    return this.with({ CLAUDECODE: "1", CLAUDE_CODE_CHILD_SESSION: "1" });
  }

  daysAgo(days) {
    return this.with({ RUTTER_NOW: new Date(NOW - days * 86_400_000).toISOString() });
  }

  run(program, args, input = "") {
    return execFileSync(program, args, {
      cwd: this.cwd,
      env: this.env,
      input,
      encoding: "utf8",
      stdio: "pipe",
    });
  }

  rutter(...args) {
    return this.run(RUTTER, args);
  }

  json(command, ...args) {
    return JSON.parse(this.rutter(command, "--json", ...args));
  }

  titles(...args) {
    return this.json("list", ...args)
      .map(({ title }) => title)
      .sort();
  }

  remember(title, ...options) {
    return this.json("remember", ...options, "--", title).id;
  }

  commit(path, text) {
    mkdirSync(dirname(join(this.cwd, path)), { recursive: true });
    if (text === null) rmSync(join(this.cwd, path));
    else writeFileSync(join(this.cwd, path), text);
    this.run("git", ["add", "--all"]);
    this.run("git", ["commit", "--quiet", "--message", `Change ${path}`]);
  }

  /** A session of Claude Code, as its hooks see it. */
  session(id) {
    let calls = 0;
    const hook = (event, payload) => {
      const input = { hook_event_name: event, session_id: id, cwd: this.cwd, ...payload };
      const reply = this.run(RUTTER, ["hook", "claude"], JSON.stringify(input));
      return JSON.parse(reply || "{}").hookSpecificOutput?.additionalContext;
    };
    const shell = (event, command, result) =>
      hook(event, { tool_name: "Bash", tool_input: { command }, tool_use_id: `call_${calls++}`, ...result });
    return {
      start: () => hook("SessionStart", { source: "startup" }),
      prompt: (prompt) => hook("UserPromptSubmit", { prompt }),
      tries: (command) => shell("PreToolUse", command, {}),
      passes: (command) => shell("PostToolUse", command, { tool_response: { stdout: "ok" } }),
      fails: (command, output) => shell("PostToolUseFailure", command, { error: `Exit code 1\n${output}` }),
      stop: (words) => hook("Stop", { last_assistant_message: words }),
    };
  }
}

export class Machine {
  root = realpathSync(mkdtempSync(join(tmpdir(), "rutter-page-")));
  #servers = [];

  /** A repository whose remote is shared by all of that name, in the home of `user`. */
  project(name, user = "you") {
    const [home, remote] = [join(this.root, user), join(this.root, `${name}.git`)];
    const place = new Place(join(home, name), {
      PATH: process.env.PATH,
      HOME: home,
      GIT_CONFIG_NOSYSTEM: "1",
      RUTTER_NOW: new Date(NOW).toISOString(),
    });
    mkdirSync(place.cwd, { recursive: true });
    writeFileSync(join(home, ".gitconfig"), `[user]\nname = ${user}\nemail = ${user}@example.com\n`);
    place.run("git", ["init", "--quiet", "--bare", remote]);
    place.run("git", ["init", "--quiet", "--initial-branch=main"]);
    place.run("git", ["remote", "add", "origin", remote]);
    place.commit("README.md", `# ${name}\n`);
    return place;
  }

  /** Starts `rutter ui` in `place`, and gives its address and its process. */
  async serve({ cwd, env }) {
    const server = spawn(RUTTER, ["ui", "--no-open"], { cwd, env, stdio: ["ignore", "pipe", "ignore"] });
    this.#servers.push(server);
    const [address] = await once(createInterface(server.stdout), "line");
    return { address, server };
  }

  remove() {
    for (const server of this.#servers) server.kill();
    rmSync(this.root, { recursive: true, maxRetries: 5 });
  }
}
