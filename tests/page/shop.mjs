// A made-up project with something in every view. All of it comes from commands and hooks.

const BUILD_ERROR = "error: SDK_ROOT is not set";

const TASKS = [
  ["Add a retry to the payment webhook", "The webhook now retries three times, with backoff."],
  [
    "Why is the cart total off by a cent?",
    "Each line was rounded before the sum. It now rounds once, at the end.",
  ],
  ["Move the invoice job to the queue", "Invoices are now made by a job, and the request only enqueues it."],
  ["Speed up the product search", "A trigram index took the query from 900 ms to 40 ms."],
  ["Upgrade the mail library", "Upgraded. The templates needed no change."],
];

function addTeamwork(own, teammate) {
  const team = ["--store", "team", "--kind", "decision"];
  const deploys = own.daysAgo(25).remember("Deploy from main, on weekdays before 15:00", ...team);
  const cache = own.daysAgo(25).remember("Cache prices for five minutes", ...team);
  own.daysAgo(25).rutter("sync");
  teammate.rutter("sync");
  teammate
    .daysAgo(1)
    .rutter("edit", deploys, "--title", "Deploy from release tags, on weekdays before 13:00");
  teammate.daysAgo(2).rutter("edit", cache, "--title", "Cache prices for one minute");
  teammate.rutter("sync");
  own.daysAgo(2).rutter("edit", cache, "--title", "Cache prices for ten minutes");
  own.rutter("sync");
}

function addSessions(own) {
  const first = own.daysAgo(21).session("3f9c2a71-first");
  first.prompt("Get the build working");
  first.fails("./build.sh", BUILD_ERROR);
  first.passes("SDK_ROOT=/opt/sdk ./build.sh");
  first.stop("The build needs SDK_ROOT. It passes now.");
  for (const [number, days] of [19, 15, 14, 12, 8, 7, 6, 2, 1, 0.9, 0.1].entries()) {
    const session = own.daysAgo(days).session(`${(0x9e3779b1 * (number + 1)).toString(16)}-later`);
    const [task, outcome] = TASKS[number % TASKS.length];
    if (number % 4 !== 0) session.start();
    session.prompt(task);
    if (number < 6 && number !== 3) session.fails("./build.sh", BUILD_ERROR);
    if (number % 3 === 1) session.tries("git push --force");
    session.passes("SDK_ROOT=/opt/sdk ./build.sh");
    session.stop(outcome);
  }
  const last = own.daysAgo(0.05).session("b81d44e0-last");
  last.prompt("No, don't mock the database in these tests. We prefer the real one.");
  last.stop("The tests now use the real database.");
}

export function shop(machine) {
  const own = machine.project("shop");
  own.commit("build.sh", "make\n");
  own.commit("CLAUDE.md", "- Write commit subjects in the imperative mood.\n");
  own.commit("src/legacy_tax.ts", "export const rate = 0.19;\n");
  const earlier = own.daysAgo(28);
  earlier.remember("Never force-push", "--kind", "rule", "--forbid-command", "git push --force");
  earlier.remember("Write commit subjects in the imperative mood.", "--kind", "rule");
  earlier.remember("Keep every migration reversible", "--kind", "rule", "--scope", "db/**");
  earlier.remember(
    "Use Postgres for the job queue",
    "--kind",
    "decision",
    "--tag",
    "queue",
    "--body",
    "Redis lost jobs on restart.",
  );
  earlier.remember("Tax rates are hard-coded for Germany", "--kind", "gotcha", "--path", "src/legacy_tax.ts");
  own.commit("src/legacy_tax.ts", null);
  addSessions(own);
  addTeamwork(own, machine.project("shop", "teammate"));
  own.agent
    .daysAgo(0.2)
    .remember(
      "Never edit the generated client",
      "--kind",
      "rule",
      "--forbid-path",
      "src/generated/**",
      "--body",
      "Change the schema and run `pnpm generate`.",
    );
  return own;
}
