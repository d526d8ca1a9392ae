// Usage: node tests/page/screenshots.mjs FOLDER
// Saves a picture of each view: empty and full, light and dark, wide and narrow.

import { join } from "node:path";
import { launch, open, openRow, show, VIEWS } from "./browser.mjs";
import { Machine } from "./machine.mjs";
import { shop } from "./shop.mjs";

const ROWS = { Memories: "SDK_ROOT", History: "main" };

const machine = new Machine();
const browser = await launch();
try {
  const full = await machine.serve(shop(machine));
  const empty = await machine.serve(machine.project("fresh", "newcomer"));
  for (const [name, { address }, options] of [
    ["light", full, {}],
    ["dark", full, { colorScheme: "dark" }],
    ["narrow", full, { viewport: { width: 400, height: 800 } }],
    ["empty", empty, {}],
  ]) {
    const page = await open(browser, address, options);
    for (const [number, view] of VIEWS.entries()) {
      await show(page, view);
      if (ROWS[view] && name !== "empty") await openRow(page, ROWS[view]);
      await page.mouse.move(0, 0);
      await page.screenshot({ path: join(process.argv[2], `${name}-${number + 1}.png`) });
    }
  }
} finally {
  await browser.close();
  machine.remove();
}
