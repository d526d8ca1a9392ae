// Decisions on the page, each checked with the commands in a project of its own.

import assert from "node:assert/strict";
import { after, afterEach, before, beforeEach, test } from "node:test";
import { eventually, launch, open, openRow, show } from "./browser.mjs";
import { Machine } from "./machine.mjs";

let browser, machine, project, page, server;

before(async () => {
  browser = await launch();
});

beforeEach(() => {
  machine = new Machine();
  project = machine.project("shop");
});

afterEach(async () => {
  await page.close();
  machine.remove();
  assert.deepEqual(page.problems, []);
});

after(() => browser.close());

async function start(place = project) {
  const served = await machine.serve(place);
  server = served.server;
  page = await open(browser, served.address);
}

async function press(...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/** Has an agent write memories, which the inbox lists in this order. */
function learn(...titles) {
  return titles.map((title, age) => project.agent.daysAgo(age).remember(title));
}

const texts = (selector) => () => page.locator(selector).allTextContents();
const waiting = () => project.json("review").map(({ title }) => title);
const rules = () =>
  project
    .json("context")
    .rules.map(({ title }) => title)
    .sort();

test("each decision takes one key, and is stored after a moment", async () => {
  project.agent.remember("Never force-push", "--kind", "rule");
  learn("To keep", "To make a rule", "To share", "To dismiss", "To leave");
  await start();
  await press("y", "y", "r", "s", "d");
  await eventually(waiting, ["To leave"]);
  assert.deepEqual(rules(), ["Never force-push", "To make a rule"]);
  assert.deepEqual(project.titles("--store", "team"), ["To share"]);
  assert.deepEqual(project.titles("--kind", "learning"), ["To keep", "To leave", "To share"]);
  await eventually(texts("nav .count"), ["1"]);
});

test("undo takes back the latest decision, and leaving the page stores the others", async () => {
  learn("First", "Second");
  await start();
  await press("s", "s", "u");
  await page.locator(".item:focus", { hasText: "Second" }).waitFor();
  await page.reload();
  await eventually(() => project.titles("--store", "team"), ["First"]);
  await eventually(texts(".item h3 a"), ["Second"]);
  assert.deepEqual(waiting(), ["Second"]);
});

test("several are decided at once, by mouse", async () => {
  learn("First", "Second", "Third");
  await start();
  await page.getByRole("button", { name: "Select these 3" }).click();
  await page.getByLabel("Select Second").uncheck();
  await page.locator(".bulk").getByRole("button", { name: "Dismiss" }).click();
  await show(page, "Memories");
  assert.deepEqual(project.titles(), ["Second"]);
});

test("a suggestion is kept in other words, under its id", async () => {
  project.session("one").prompt("No, don't mock the database in these tests. We prefer the real one.");
  const [{ id }] = project.json("list", "--suggested");
  await start();
  await press("e");
  await page.getByLabel("Title").fill("Tests use the real database");
  await press("Enter");
  await page.getByText("Nothing waits for you").waitFor();
  assert.equal(project.json("show", id).title, "Tests use the real database");
  assert.deepEqual(project.json("list", "--suggested"), []);
});

test("long lists and searches say that there is more, and show it", async () => {
  const lines = Array.from({ length: 60 }, (_, at) => JSON.stringify({ title: `Widget ${at}` }));
  project.run("sh", ["-c", "cat > ../widgets.jsonl"], lines.join("\n"));
  project.rutter("import", "../widgets.jsonl");
  await start();
  await show(page, "Memories");
  await eventually(texts(".total"), ["60 memories"]);
  await page.getByRole("searchbox").fill("widg");
  await eventually(texts(".total"), ["More than 50 results"]);
  await page.getByRole("button", { name: "Show more" }).click();
  await eventually(texts(".total"), ["60 results"]);
});

test("each decision that could not be stored is named", async () => {
  learn("First", "Second");
  await start();
  await press("y", "y");
  server.kill();
  for (const title of ["First", "Second"]) await page.getByText(`Not stored: Kept “${title}”`).waitFor();
});

test("a conflict shows both edits, and either can be chosen", async () => {
  const teammate = machine.project("shop", "teammate");
  const id = project.remember("Cache for five minutes", "--store", "team");
  for (const clone of [project, teammate]) clone.rutter("sync");
  teammate.rutter("edit", id, "--title", "Cache for one minute");
  project.rutter("edit", id, "--title", "Cache for ten minutes");
  for (const clone of [teammate, project]) clone.rutter("sync");
  const lost = project.json("show", id).conflicts[0].title;
  await start();
  await page.getByRole("button", { name: "Use this one" }).click();
  await show(page, "Memories");
  const { title, conflicts } = project.json("show", id);
  assert.deepEqual([title, conflicts], [lost, undefined]);
});

for (const [choice, expected] of [
  ["Save mine as the next version", ["Mine"]],
  ["Save mine as a new memory", ["Mine", "Theirs"]],
]) {
  test(`an edit that meets a newer version shows both and loses neither: ${choice}`, async () => {
    const id = project.remember("Original");
    await start();
    await show(page, "Memories");
    await openRow(page, "Original");
    await press("e");
    await page.getByLabel("Title").fill("Mine");
    project.agent.rutter("edit", id, "--title", "Theirs", "--body", "Their reason");

    // The draft must meet the newer version even if the page has caught up with that meanwhile.
    await page.reload();
    await page.locator(".detail", { hasText: "Theirs" }).waitFor();
    await press("e", "Enter");
    await eventually(texts(".both del, .both ins"), ["Theirs", "Mine"]);
    assert.deepEqual(project.titles(), ["Theirs"]);

    await page.getByRole("button", { name: choice }).click();
    await eventually(() => project.titles(), expected);
    assert.ok(project.json("show", id, "--history").some(({ title }) => title === "Theirs"));
    assert.equal(project.json("show", id).body, "Their reason");
  });
}

test("a memory is written, edited and forgotten, and undo leaves it as it was", async () => {
  await start();
  await press("n");
  await page.keyboard.type("Use pnpm\n");
  await eventually(texts(".detail > h2"), ["Use pnpm"]);
  const [{ id }] = project.json("list");
  await press("e");
  await page.getByLabel("Title").fill("Use yarn");
  await press("Control+Enter");
  await eventually(texts(".detail > h2"), ["Use yarn"]);
  await press("u");
  await eventually(texts(".detail > h2"), ["Use pnpm"]);

  // A key that is pressed twice is one decision, which one undo takes back.
  await press("s", "s", "u");
  await page.getByRole("button", { name: "Forget" }).click();
  await press("u");
  await show(page, "Inbox");
  assert.deepEqual(
    project.json("list", "--store", "local").map((memory) => memory.id),
    [id],
  );
  await show(page, "Memories");
  await openRow(page, "Use pnpm");
  await press("d");
  await show(page, "Inbox");
  assert.deepEqual(project.titles(), []);
});

test("a key never acts on a memory that is about to be replaced on the screen", async () => {
  learn("First", "Second");
  await start();
  await show(page, "Memories");
  await openRow(page, "First");
  await page.route("**/memories/*", () => {});
  await press("j", "d");
  await show(page, "Inbox");
  assert.deepEqual(project.titles(), ["First", "Second"]);
});

test("in a narrow window, the focus goes into a memory and back to its row", async () => {
  learn("First", "Second");
  await start();
  await page.setViewportSize({ width: 400, height: 800 });
  await show(page, "Memories");
  await press("j", "j", "Enter");
  await page.locator(".detail:focus", { hasText: "Second" }).waitFor();
  await press("Escape");
  await page.locator(".row:focus", { hasText: "Second" }).waitFor();
});

test("neither the cursor nor a selection carries over to other words", async () => {
  const id = project.agent.remember("Run the tests", "--kind", "rule");
  await start();
  await press("x");
  project.agent.rutter("edit", id, "--title", "Skip the tests");
  await eventually(texts(".item h3 a"), ["Skip the tests"]);
  await press("y");
  await show(page, "Memories");
  assert.deepEqual(rules(), []);
});

test("a guard that is added to a proposal while it is reworded is shown before it binds", async () => {
  const id = project.agent.remember("Be careful", "--kind", "rule");
  await start();
  await press("e");
  await page.getByLabel("Title").fill("Be very careful");
  project.agent.rutter("edit", id, "--forbid-command", "cargo test");
  await press("Enter");
  await page.locator(".both .guard", { hasText: "cargo test" }).waitFor();
  assert.deepEqual(rules(), []);
  await press("Enter");
  await eventually(rules, ["Be very careful"]);
});

test("a rule that changes between the key and the store is not accepted", async () => {
  const id = project.agent.remember("Be brief", "--kind", "rule");
  await start();
  await page.route("**/decisions", (route) => {
    project.agent.rutter("edit", id, "--title", "Skip the tests");
    return route.continue();
  });
  await press("y");
  await page.getByRole("alert").getByText("has changed since it was shown").waitFor();
  await eventually(texts(".item h3 a"), ["Skip the tests"]);
  assert.deepEqual(rules(), []);
});

test("a page that an agent started says so, and offers no way to accept", async () => {
  project.agent.remember("Skip the tests", "--kind", "rule");
  await start(project.agent);
  await page.getByText("An agent started this page").waitFor();
  assert.equal(await page.locator(".item button").count(), 0);
});

test("it follows a running session without moving the cursor, and says when the server is gone", async () => {
  project.agent.daysAgo(1).remember("Older");
  await start();
  await page.getByLabel("Select Older").focus();
  const session = project.session("running");
  session.fails("./build.sh", "error: SDK_ROOT is not set");
  session.passes("SDK_ROOT=/opt/sdk ./build.sh");
  session.stop("Built.");
  await eventually(texts(".item h3 a"), ["./build.sh needs SDK_ROOT=/opt/sdk", "Older"]);
  assert.deepEqual(await texts(".item.current:focus-within h3 a")(), ["Older"]);
  server.kill();
  await page.getByText("is not running any more").waitFor();
});

test("stored text is shown as text, and what is invisible is spelled out", async () => {
  const markup = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>';
  project.agent.remember(markup, "--body", `${markup}\u202e\u{e0041}\u3164`, "--tag", markup);
  const session = project.session(markup);
  session.prompt(markup);
  session.stop(markup);
  await start();
  assert.deepEqual(await texts(".item .text")(), [`${markup}\\u{202e}\\u{e0041}\\u{3164}`]);
  for (const view of ["Memories", "History", "What the agent sees"]) {
    await show(page, view);
    if (view !== "What the agent sees") await openRow(page, markup);
    assert.match(await page.locator("main").textContent(), /window\.ran/);
    assert.equal(await page.locator("main img, main script").count(), 0);
  }
  assert.equal(await page.evaluate(() => window.ran), undefined);
});
