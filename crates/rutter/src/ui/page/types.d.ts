// The shapes that the server sends, and what the views share. This file is only for the type checker.

export interface Setup {
  projects: { id: string; name: string; path: string }[];
  is_agent: boolean;
  hosts: { id: string; title: string; is_set_up: boolean }[];
  kinds: string[];
  origins: string[];
}

export interface Status {
  revision: string;
  now: string;
  is_paused: boolean;
  stores: string[];
  warnings: string[];
}

export interface Failure {
  status: number;
  error: string;
  hint: string | null;
}

export interface Memory {
  id: string;
  kind: string;
  title: string;
  body: string;
  summary?: string;
  tags: string[];
  paths: string[];
  store: string;
  origin: string;
  author?: string;
  state: string;
  created: string;
  updated: string;
  said?: string;
  until?: string;
  ended?: boolean;
  hidden?: boolean;
  stale: boolean;
  stale_because?: string;
  evidence: { session: string; call: string }[];
  conflicts?: { author?: string; at: string }[];
  replaced_by?: { id: string; title: string }[];
  authority?: string;
  category?: string;
  priority?: number;
  scopes?: string[];
}

export interface Card {
  memory: Memory;
  seen: string;
  is_users_words: boolean;
  guard: string[];
  hazard: string | null;
  retires: Card[];
}

export interface Piece {
  change: "same" | "removed" | "added";
  text: string;
}

export type Group = "proposed" | "conflict" | "pulled" | "suggested" | "stale" | "new";

export interface Item {
  group: Group;
  proposed: "new" | "promotion" | "change" | "retirement" | "demotion" | "removal" | null;
  card: Card;
  difference: Piece[] | null;
  rivals: Piece[][];
}

export interface Inbox {
  items: Item[];
  counts: Record<Group, number>;
  warnings: string[];
}

export interface Fields {
  title: string;
  body: string;
  kind: string;
  tags: string[];
  paths: string[];
  authority: string;
}

export type Draft = Partial<Fields>;

export interface Decision {
  id: string;
  seen: string;
  action: string;
  draft?: Draft;
  edit?: number;
  version?: number;
}

export type Outcome = { card: Card } | { failure: Failure };

export interface Rows {
  rows: Card[];
  remaining: number;
  warnings: string[];
}

export interface Passage {
  session: string;
  host: string;
  at: string;
  branch: string | null;
  text: string;
}

export interface Detail {
  card: Card;
  has_proposal: boolean;
  is_the_teams: boolean;
  versions: {
    number: number;
    at: string;
    author: string | null;
    origin: string;
    is_current: boolean;
    difference: Piece[];
    guard: string[];
  }[];
  turn: Passage | null;
  injections: { at: string; session: string; cue: string; score: number | null }[];
  stops: { at: string; session: string; offence: string }[];
}

export interface LeftOut {
  id: string;
  kind: string;
  title: string;
  why: string;
}

export interface Opening {
  messages: { arrival: "start" | "first_prompt" | "later"; text: string; tokens: number }[];
  rules: {
    given: number;
    tokens: number;
    budget: number;
    warning: string | null;
    left_out: LeftOut[];
  } | null;
  pending: LeftOut[];
  memories: { given: number; tokens: number; left_out: LeftOut[]; unexplained: number } | null;
}

export interface SessionRow {
  session: string;
  host: string;
  branch: string | null;
  prompt: string;
  at: string;
  turns: number;
}

export interface HandoffRow {
  id: string;
  branch: string | null;
  host: string;
  at: string;
  task: string;
  is_mid_turn: boolean;
}

export interface History {
  handoffs: HandoffRow[];
  sessions?: SessionRow[];
  remaining?: number;
  passages?: Passage[];
}

export interface Turn {
  host: string;
  at: string;
  branch?: string;
  prompt: string;
  comments?: string[];
  replies?: string[];
  commands?: string[];
  files?: string[];
}

export interface Conversation {
  turns: Turn[];
  earlier: number;
  resume: string | null;
}

export interface Handoff {
  session: string;
  host: string;
  branch: string | null;
  at: string;
  task: string;
  later_prompts: string[];
  plan: string;
  todos: { text: string; state: "open" | "begun" | "done" | "dropped" }[];
  closing_words: string;
  later_words: string;
  is_mid_turn: boolean;
  files: string[];
  runs: { command: string; state: string; error: string; is_outdated: boolean }[];
  since: { commits: string[]; is_rewritten: boolean; files: string[] };
}

export interface Day {
  tokens: number;
  other_tokens: number;
  warned: number;
  unwarned: number;
  stops: number;
}

export interface Effect {
  today: string;
  totals: { since: string | null };
  days: Record<string, Day>;
  asked: number;
  answered: number;
  unheeded: { id: string; title: string; count: number }[];
}

/** What a view is given. */
export interface Context {
  api: import("./api.js").Api;
  setup: Setup;
  status: Status;
  /** Fetches the view and the inbox's count anew. */
  refresh(): Promise<void>;
}

export interface View {
  element: HTMLElement;
  /** Shows what the address asks for, as it is now. */
  refresh(): Promise<void>;
  keys?: Keys;
}

/** What each key does, by the name that the browser gives it. */
export type Keys = Record<string, () => void>;

export type Child = Node | string | false | null | undefined | Child[];
