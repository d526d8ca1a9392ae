// Headless Chromium, on a page that the real binary serves.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { setTimeout } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { chromium } from "playwright-core";

export const VIEWS = ["Inbox", "Memories", "What the agent sees", "History", "Is it helping?"];

export function launch() {
  const executablePath =
    process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath });
}

/** Opens `address`. The page's `problems` gathers script errors, breaches of its policy and foreign requests. */
export async function open(browser, address, options = {}) {
  const page = await browser.newPage({
    viewport: { width: 1360, height: 860 },
    locale: "en-GB",
    timezoneId: "UTC",
    ...options,
  });
  page.problems = [];
  page.on("pageerror", (error) => page.problems.push(error.stack));
  page.on(
    "console",
    (message) =>
      /Content.Security.Policy|Trusted/i.test(message.text()) && page.problems.push(message.text()),
  );
  page.on(
    "request",
    (request) =>
      new URL(request.url()).origin !== new URL(address).origin && page.problems.push(request.url()),
  );
  await page.goto(address);
  await page.locator(".item, .empty").first().waitFor();
  return page;
}

/** Goes to a view, and waits until it has drawn its data. */
export async function show(page, view) {
  await page.getByRole("navigation").getByRole("link", { name: view }).click();
  await page.getByRole("heading", { level: 1, name: view }).waitFor();
  await page.locator(".feed > *, .list > *").first().waitFor();
}

/** Opens the row of a list that has `text`. */
export async function openRow(page, text) {
  await page.locator(".row", { hasText: text }).first().click();
  await page.locator(".detail", { hasText: text }).waitFor();
}

/** Waits until `read` gives `expected`. */
export async function eventually(read, expected) {
  for (let tries = 0; tries < 300 && !isDeepStrictEqual(await read(), expected); tries++)
    await setTimeout(100);
  assert.deepEqual(await read(), expected);
}
