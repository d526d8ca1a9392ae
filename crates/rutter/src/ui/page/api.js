// Calls to the server.

/** @import { Decision, Failure, Outcome } from "./types.js" */

const token = new URLSearchParams(location.search).get("token");

/** A browser lets a request outlive its page only up to 64 KiB. */
const MAX_KEEPALIVE_CHARS = 20_000;

export class CallError extends Error {
  /** @param {Failure} failure */
  constructor({ status, error, hint }) {
    super(hint ? `${error}; ${hint}` : error);
    this.status = status;
  }
}

/**
 * @param {string} path
 * @param {unknown} [json] With this, the call is a POST.
 * @returns {Promise<any>}
 */
export async function call(path, json) {
  const body = json === undefined ? null : JSON.stringify(json);
  const response = await fetch(`/api/${path}`, {
    method: body ? "POST" : "GET",
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
    body,
    keepalive: body !== null && body.length < MAX_KEEPALIVE_CHARS,
  }).catch(() => {
    throw new CallError({ status: 0, error: "`rutter ui` is not running any more", hint: null });
  });
  if (response.ok) return response.json();
  const isJson = response.headers.get("content-type") === "application/json";
  const text = await response.text();
  throw new CallError(isJson ? JSON.parse(text) : { status: response.status, error: text, hint: null });
}

/** The calls about one project. */
export class Api {
  /** @param {string} project */
  constructor(project) {
    this.project = project;
  }

  /**
   * @param {string} path
   * @param {Record<string, string | number>} [query] Empty values are left out.
   * @returns {Promise<any>}
   */
  get(path, query = {}) {
    const given = Object.entries(query).filter(([, value]) => value !== "");
    const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
    return call(`projects/${this.project}/${path}?${search}`);
  }

  /**
   * @param {string} path
   * @param {unknown} json
   * @returns {Promise<any>}
   */
  post(path, json) {
    return call(`projects/${this.project}/${path}`, json);
  }

  /**
   * Carries out all that it can, and then throws the first failure.
   * @param {Decision[]} decisions
   */
  async decide(decisions) {
    /** @type {Outcome[]} */
    const outcomes = await this.post("decisions", decisions);
    const failures = outcomes.flatMap((outcome) => ("failure" in outcome ? [outcome.failure] : []));
    const [first] = failures;
    if (first) {
      const share = decisions.length > 1 ? `${failures.length} of ${decisions.length} failed: ` : "";
      throw new CallError({ ...first, error: share + first.error });
    }
    return outcomes.flatMap((outcome) => ("card" in outcome ? [outcome.card] : []));
  }
}
