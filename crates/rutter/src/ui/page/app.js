// Starts the page, shows the view that the address names, and follows the project as it changes.

/** @import { Context, Inbox, Setup, Status, View } from "./types.js" */
import { Api, call } from "./api.js";
import { openEditor } from "./editor.js";
import { listen, showHelp } from "./keys.js";
import { current, to } from "./route.js";
import { Shell } from "./shell.js";
import * as toast from "./toast.js";
import { effectView } from "./views/effect.js";
import { historyView } from "./views/history.js";
import { inboxView } from "./views/inbox.js";
import { memoriesView } from "./views/memories.js";
import { openingView } from "./views/opening.js";

/** How often a page that is in sight asks whether anything has changed. */
const POLL_MS = 1000;

/** @type {{ name: string, title: string, open: (context: Context) => View }[]} */
const VIEWS = [
  { name: "inbox", title: "Inbox", open: inboxView },
  { name: "memories", title: "Memories", open: memoriesView },
  { name: "agent", title: "What the agent sees", open: openingView },
  { name: "history", title: "History", open: historyView },
  { name: "helping", title: "Is it helping?", open: effectView },
];

/** @type {Setup} */
const setup = await call("setup");
const shell = new Shell(setup, VIEWS);

/** @type {{ place: string, context: Context, view: View } | undefined} */
let shown;

function place() {
  const { project, view } = current();
  return `${project}/${view}`;
}

async function refresh() {
  if (!shown) return;
  const { context, view } = shown;
  await view.refresh();
  /** @type {Inbox | undefined} The view has shown any failure already. */
  const inbox = await context.api.get("inbox", { limit: 0 }).catch(() => undefined);
  if (inbox && context === shown.context)
    shell.showCount(Object.values(inbox.counts).reduce((a, b) => a + b, 0));
}

async function navigate() {
  const route = current();
  const project = setup.projects.find(({ id }) => id === route.project) ?? setup.projects[0];
  const wanted = VIEWS.find(({ name }) => name === route.view) ?? VIEWS[0];
  if (!project || !wanted) return;
  const wantedPlace = `${project.id}/${wanted.name}`;
  if (place() !== wantedPlace) history.replaceState(null, "", to(wanted.name, {}, project.id));
  if (shown?.place === wantedPlace) return shown.view.refresh();

  await toast.flush();
  const api = new Api(project.id);
  /** @type {Context} */
  const context = { api, setup, status: await api.get("status", { checks_files: "true" }), refresh };
  if (place() !== wantedPlace || shown?.place === wantedPlace) return;
  shown = { place: wantedPlace, context, view: wanted.open(context) };
  shell.show(shown.view.element);
  shell.showStatus(context.status);
  if (document.activeElement === document.body) shell.main.focus();
  await refresh();
}

/** @param {boolean} isForced The work tree and the settings are not part of the revision. */
async function follow(isForced) {
  if (!shown || document.hidden) return;
  const { context } = shown;
  /** @type {Status | Error} */
  const status = await context.api.get("status", { checks_files: String(isForced) }).catch((error) => error);
  if (context !== shown.context) return;
  shell.showStatus(status);
  if (status instanceof Error) return;
  const hasChanged = status.revision !== context.status.revision;
  context.status = status;
  if (hasChanged || isForced) await refresh();
}

async function poll() {
  await follow(false);
  setTimeout(poll, POLL_MS);
}

listen(() => ({
  ...Object.fromEntries(VIEWS.map(({ name }, at) => [at + 1, () => location.assign(to(name))])),
  "?": showHelp,
  n: () => shown && openEditor(shown.context, "create"),
  p: () => shell.projects.focus(),
  u: toast.undo,
  ...shown?.view.keys,
}));
addEventListener("hashchange", () => navigate().catch(toast.fail));
addEventListener("focus", () => follow(true));
addEventListener("pagehide", toast.flush);
document.addEventListener("visibilitychange", () => document.hidden && toast.flush());
await navigate().catch(toast.fail);
poll();
