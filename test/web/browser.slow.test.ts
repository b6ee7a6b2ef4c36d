// Set AGENTSTATE_TEST_SCREENSHOTS to a folder to get a picture of every view, in light and dark.
import { pathToFileURL } from "node:url";
import { type Browser, chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { standIn, taskFile, until } from "../runner/support.ts";
import { statusOf } from "../support/evaluator.ts";
import { createProject, findProgram } from "../support/sandbox.ts";
import { sampleProject } from "./sample.ts";
import { startDashboard } from "./support.ts";

let browser: Browser;
beforeAll(async () => {
  const executablePath = findProgram("chromium");
  if (!executablePath) throw new Error("These tests need `chromium` on PATH.");
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
  browser = await chromium.launch({ executablePath, args });
});
afterAll(() => browser?.close());

/** A page that fails its test on any error, any refusal by the content policy, and any request to elsewhere. */
async function open(url) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 860 } });
  page.setDefaultTimeout(60_000);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on(
    "console",
    (line) => line.type() === "error" && !/Failed to load/.test(line.text()) && faults.push(line.text()),
  );
  page.on("request", (request) => new URL(request.url()).origin !== url.origin && faults.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url.href);
  await page.waitForSelector("main");
  return page;
}

const see = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
const go = async (page, view) => {
  await page.click(`nav a[href="#view=${view}"]`);
  await page.waitForSelector(`main#${view}`);
};
const shared = async (project) => {
  await project.ok("ui", "--html", "../shared.html");
  return open(pathToFileURL(`${project.sandbox.root}/shared.html`));
};

async function photograph(page, name) {
  const folder = process.env.AGENTSTATE_TEST_SCREENSHOTS;
  for (const colorScheme of folder ? ["dark", "light"] : []) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: `${folder}/${name}-${colorScheme}.png` });
  }
}

test("every view shows a real project, live and as a shared file", async () => {
  const shop = await browser.newPage({ viewport: { width: 600, height: 200 } });
  await shop.setContent("<h1>Your cart</h1><p>2 × Enamel mug, $24.00</p><button>Check out</button>");
  const project = await sampleProject(await shop.screenshot());
  await shop.close();
  const live = await open((await startDashboard(project)).url);
  const copy = await shared(project);

  for (const page of [live, copy]) {
    const shows = async (name, expected) => {
      for (const [selector, text] of Object.entries(expected)) await see(page, selector, text);
      if (page === live) await photograph(page, name);
    };
    await shows("overview", { ".tile": "5verified", ".goal": "online shop", h2: /Cost\$\d\d\.\d\d/ });
    expect(await page.locator("main").innerText()).not.toContain("waits for you");
    await go(page, "graph");
    expect(await page.locator(".edge").count()).toBe(18);
    await shows("graph", { '.canvas [data-tone="blocked"]': "sales tax", ".loose": "XML feed" });
    await page.click("#card-t-checkout");
    await shows("task", { "aside code": "test -f src/checkout.js", "aside .task": "Take card payments" });
    await go(page, "board");
    await shows("board", { '[aria-label="Done, not verified"]': "Search products" });
    await go(page, "seats");
    await shows("seats", { ".seat": "Lock the stock row" });
    // A running session is not part of the shared file.
    expect(await page.locator('[aria-label^="Context 84% full"]').count()).toBe(page === live ? 1 : 0);
    await go(page, "timeline");
    await shows("timeline", { ".row": "Reservations expire" });
    await page.click('a.row[href*="open=handoff"]');
    await shows("handoff", {
      "aside li": "Advisory locks",
      "aside header": "src/stock.js+3",
      ".change": "todo → doing",
    });
    await go(page, "verdicts");
    await page.locator("a.row", { hasText: "Keep the cart" }).click();
    await shows("verdict", { blockquote: "id is required", figcaption: "cart.png" });
    expect(await page.locator("figure img").evaluate((image) => image.decode().then(() => image.naturalWidth))).toBe(
      600,
    );
    await go(page, "review");
    await shows("review", { ".card": "No partner reads", ".text": "tax on shipping" });
    expect(await page.locator("button").count()).toBe(page === live ? 3 : 0);
    await go(page, "search");
    await page.keyboard.type("reservations");
    await page.click('a.row[href*="open=decision"]');
    await shows("search", { aside: "Abandoned carts" });
  }

  await go(live, "timeline");
  await live.locator('a.row[href*="open=session"]', { hasText: "Reserve stock" }).click();
  await see(live, "aside li", "Reserve stock while the customer pays");
  await photograph(live, "session");
  const background = async (colorScheme) => {
    await live.emulateMedia({ colorScheme });
    return live.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
  };
  expect([await background("dark"), await background("light")]).toEqual(["rgb(14, 17, 22)", "rgb(246, 247, 249)"]);

  await go(live, "review");
  await live.click("button[value=reject]");
  await see(live, "#toast span", "Rejected.");
  await live.getByLabel("Your answer").fill("Yes, at the product's rate");
  await live.keyboard.press("Enter");
  await see(live, "main", "Nothing waits for you.");
  expect(await statusOf(project, "t-legacy")).toBe("todo");
  expect(project.read(".agentstate/tasks/t-tax.md")).toContain("the person: Yes, at the product's rate");
});

test("a title made of HTML stays text in every view, live and shared", async () => {
  const project = await createProject();
  const title = `</script><img src=x onerror="window.ran=1"><b id="made">Bold</b> &amp; <!--`;
  await project.ok("task", "add", title, "--body", title, "--accept", title);
  for (const page of [await open((await startDashboard(project)).url), await shared(project)]) {
    for (const view of ["graph", "board", "search"]) {
      await go(page, view);
      if (view === "search") await page.keyboard.type("bold");
      expect(await page.locator("main a strong").textContent()).toBe(title);
      await page.click("main a strong");
      expect(await page.locator("aside h2").textContent()).toBe(title);
      expect(await page.locator("img, #made").count()).toBe(0);
    }
    expect(await page.evaluate(() => window.ran)).toBeUndefined();
  }
});

test("it follows commands and hand edits without disturbing the keyboard, and says when it has stopped", async () => {
  const project = await createProject();
  project.write({ ".agentstate/tasks/t-a.md": taskFile("a"), ".agentstate/tasks/t-b.md": taskFile("b") });
  const { url, child } = await startDashboard(project);
  const page = await open(url);
  const focused = (id) => page.waitForFunction((id) => document.activeElement.id === id, id);
  const press = async (key, id) => {
    await page.keyboard.press(key);
    await focused(id);
  };
  await press("3", "board");
  await press("Tab", "q-board");
  await page.keyboard.type("ma");
  await project.ok("task", "start", "t-b");
  await see(page, '[aria-label="In progress"] .task', "Make b");
  await page.keyboard.type("ke");
  expect(await page.inputValue("#q-board")).toBe("make");

  await press("Tab", "card-t-a");
  await press("ArrowRight", "card-t-b");
  await press("Enter", "panel-t-b");
  project.write({ ".agentstate/tasks/t-b.md": project.read(".agentstate/tasks/t-b.md").replace("Make b", "Make tea") });
  await see(page, "aside h2", "Make tea");
  await press("Escape", "card-t-b");
  await project.ok("task", "done", "t-b");
  await see(page, '[aria-label="Done, not verified"] .task', "Make tea");
  await press("Enter", "panel-t-b");
  await page.click("button[value=accept]");
  await see(page, '[aria-label="Verified"] .task', "accepted");
  await press("/", "q-search");

  child.kill();
  await see(page, ".warnings", "The dashboard has stopped");
});

test("a run is steered and stopped from the page", async () => {
  const project = await standIn('touch "$OUT/started"; await never', { "t-a": {} });
  const page = await open((await startDashboard(project)).url);
  await go(page, "seats");
  const run = project.start();
  onTestFinished(() => run.child.kill() && run);
  await page.getByLabel("Tell main").fill("Use the existing parser");
  await project.reached("started");
  await page.keyboard.press("Enter");
  await see(page, "#toast span", "Recorded.");
  expect(await project.stateGit("log", "--format=%s")).toContain("Steer: Use the existing parser");
  await photograph(page, "run");
  await page.click("text=Stop after a handoff");
  await see(page, "#toast span", "Stopping after");
  await page.click("text=Stop now");
  await run;
  await see(page, "main", "No run is going");
  expect(await project.json("log", "--kind", "run")).toMatchObject([{ outcome: "stopped" }]);
});

test("10,000 tasks draw a bounded page, from which each can be reached", async () => {
  const project = await createProject({ init: ["--agent", "none"] });
  const after = (n) => (n === 0 ? [] : [...new Set([`t-${n >> 1}`, `t-${Math.floor(n / 3)}`])]);
  const files = Array.from({ length: 10_000 }, (_, n) => [
    `.agentstate/tasks/t-${n}.md`,
    taskFile(`n${n}`, { after: after(n) }),
  ]);
  project.write(Object.fromEntries(files));
  await project.ok("status");
  const page = await open((await startDashboard(project)).url);
  await see(page, ".tile", "10,000to do");
  await go(page, "graph");
  await see(page, "main", "60 of 10,000 tasks");
  await photograph(page, "large");
  await go(page, "board");
  expect(await page.locator(".task").count()).toBe(30);
  await page.fill("#q-board", "n9876");
  await page.click("#card-t-9876");
  await page.click("text=Centre the graph");
  await see(page, "#node-t-4938", "Make n4938");
  await until(async () => (await page.locator(".canvas .task").count()) === 60);
  await photograph(page, "centred");
});

test("a graph where every task waits for every other is cut to what can be laid out", async () => {
  const project = await createProject({ init: ["--agent", "none"] });
  const ids = Array.from({ length: 70 }, (_, n) => `t-${n}`);
  project.write(Object.fromEntries(ids.map((id) => [`.agentstate/tasks/${id}.md`, taskFile(id, { after: ids })])));
  const page = await open((await startDashboard(project)).url);
  await see(page, ".warnings", "wait on each other");
  await go(page, "graph");
  await see(page, ".canvas .task", "linked");
  expect(await page.locator(".edge").count()).toBeLessThanOrEqual(120);
});
