// What the views show of one project, which no test here changes.

import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import axe from "axe-core";
import { eventually, launch, open, openRow, show, VIEWS } from "./browser.mjs";
import { Machine } from "./machine.mjs";
import { shop } from "./shop.mjs";

const machine = new Machine();
let browser, project, address, page;

before(async () => {
  project = shop(machine);
  machine.project("blog").remember("Posts are written in Markdown");
  ({ address } = await machine.serve(project));
  browser = await launch();
});

afterEach(async () => {
  await page.close();
  assert.deepEqual(page.problems, []);
});

after(async () => {
  await browser.close();
  machine.remove();
});

const texts = (selector) => () => page.locator(selector).allTextContents();

async function assertAccessible(where) {
  await page.evaluate(axe.source);
  const { violations, passes } = await page.evaluate(() => axe.run());
  const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  assert.deepEqual(found, [], where);
  assert.ok(passes.some(({ id }) => id === "color-contrast"));
  const overflows = (element) => element.scrollWidth > element.clientWidth;
  for (const pane of await page.locator("html, .scroll, .list, .detail, dialog").all()) {
    assert.equal(await pane.evaluate(overflows), false, `${where} scrolls sideways`);
  }
}

for (const [name, options] of Object.entries({
  light: {},
  dark: { colorScheme: "dark" },
  narrow: { viewport: { width: 360, height: 740 } },
})) {
  test(`every view and dialog is accessible: ${name}`, async () => {
    page = await open(browser, address, options);
    for (const view of VIEWS) {
      await show(page, view);
      await assertAccessible(view);
    }
    for (const [view, row] of [
      ["History", "main"],
      ["Memories", "SDK_ROOT"],
      ["History", "Get the build working"],
      ["Memories", "Never force-push"],
    ]) {
      await show(page, view);
      await openRow(page, row);
      await assertAccessible(row);
    }
    for (const key of ["e", "?"]) {
      await page.keyboard.press(key);
      await page.getByRole("dialog").waitFor();
      await assertAccessible(`the dialog of ${key}`);
      await page.keyboard.press("Escape");
    }
  });
}

test("every view of an empty project says what to do, and is accessible", async () => {
  page = await open(browser, (await machine.serve(machine.project("fresh", "newcomer"))).address);
  for (const view of VIEWS) {
    await show(page, view);
    assert.match(await page.locator(".empty").textContent(), /rutter \w+/);
    await assertAccessible(view);
  }
});

test("the inbox has each kind of thing that waits, with differences and guards", async () => {
  page = await open(browser, address);
  const groups = [
    "Rules and guards 1",
    "Conflicts 1",
    "From others 1",
    "Suggestions 1",
    "Stale 1",
    "Newly learned 1",
  ];
  assert.deepEqual(await texts(".group h2")(), groups);
  await eventually(texts("nav .count"), ["6"]);
  assert.match(await page.locator(".guard").textContent(), /blocks any write to src\/generated/);
  const pulled = page.locator(".item", { hasText: "Deploy from" });
  assert.deepEqual(await pulled.locator("del").allTextContents(), ["main,", "15:00"]);
  assert.match(await pulled.textContent(), /by teammate <teammate@example.com>/);
});

test("memories are searched while typing, and the address survives a reload", async () => {
  page = await open(browser, address);
  await page.keyboard.press("2");
  await page.locator(".row").first().waitFor();
  await page.keyboard.type("/postg");
  await eventually(texts(".row .title"), ["Use Postgres for the job queue"]);
  await page.keyboard.press("ArrowDown");
  await eventually(texts(".detail > h2"), ["Use Postgres for the job queue"]);
  await page.reload();
  await eventually(texts(".detail > h2"), ["Use Postgres for the job queue"]);
  assert.equal(await page.getByRole("searchbox").inputValue(), "postg");

  await page.getByRole("searchbox").fill("");
  await page.getByLabel("Store").selectOption("team");
  await eventually(() => page.locator(".row").count(), project.titles("--store", "team").length);
});

test("a memory shows its evidence, and each time that it was injected", async () => {
  page = await open(browser, address);
  await show(page, "Memories");
  await openRow(page, "SDK_ROOT");
  const { injections } = project.json("why", project.json("recall", "SDK_ROOT")[0].id);
  assert.ok(injections.length > 1);
  assert.equal(await page.locator(".detail td.wide").count(), injections.length);
  await page.getByRole("link", { name: "3f9c2a71" }).click();
  await page.locator(".turn", { hasText: "Get the build working" }).waitFor();
});

test("the agent's view has each host's text, and why a rule is left out", async () => {
  page = await open(browser, address);
  await show(page, "What the agent sees");
  assert.ok((await page.locator("pre").textContent()).startsWith(project.rutter("context").trim()));
  await page.getByRole("heading", { name: "A file that the host loads says it" }).waitFor();
  assert.doesNotMatch(await page.locator("pre").textContent(), /imperative mood/);
  await page.getByLabel("Host").selectOption("codex");
  await page.locator("pre", { hasText: "imperative mood" }).waitFor();
});

test("the history has a timeline, a search and the branch's hand-off", async () => {
  page = await open(browser, address);
  await show(page, "History");
  assert.equal(await page.locator(".timeline .row").count(), 13);
  await openRow(page, "main");
  await page.locator(".detail").getByText(project.json("handoff").task).waitFor();
  await page.getByRole("searchbox").fill("trigram index");
  await page.locator(".passage", { hasText: "900 ms" }).first().click();
  await page.locator(".turn.found", { hasText: "Speed up the product search" }).waitFor();
});

test("the charts add up to what `rutter stats` counts", async () => {
  page = await open(browser, address);
  await show(page, "Is it helping?");
  const stats = project.json("stats");
  assert.ok(
    stats.recurred_with_warning &&
      stats.recurred_without_warning &&
      stats.stops &&
      stats.asks &&
      stats.other_tokens,
  );
  assert.deepEqual(await texts(".figure")(), [
    `${stats.recurred_with_warning} with a warning, ${stats.recurred_without_warning} without`,
    `${stats.stops}`,
    `About ${(stats.tokens + stats.other_tokens).toLocaleString("en")}`,
    `${stats.answers} of ${stats.asks}`,
  ]);
});

test("another project can be chosen, and stays chosen", async () => {
  page = await open(browser, address);
  await show(page, "Memories");
  await page.getByLabel("Project").selectOption({ label: "blog" });
  await eventually(texts(".row .title"), ["Posts are written in Markdown"]);
  await page.reload();
  await eventually(texts(".row .title"), ["Posts are written in Markdown"]);
});
