// A project two days into its work, with something in every view.
import { appendFileSync } from "node:fs";
import { playSession } from "../continuity/support.ts";
import { AS_AGENT, evaluate, scriptEvaluator } from "../support/evaluator.ts";
import { createProject, createSandbox, writeFiles } from "../support/sandbox.ts";

/** Id, title, and the ids that it comes after. */
const TASKS = [
  ["schema", "Design the orders schema"],
  ["auth", "Sign in with a magic link"],
  ["catalog", "List products with paging", "schema"],
  ["cart", "Keep the cart across visits", "schema"],
  ["accounts", "Let customers edit their addresses", "auth"],
  ["limits", "Rate-limit sign-in attempts", "auth"],
  ["search", "Search products by name and tag", "catalog"],
  ["stock", "Reserve stock during checkout", "catalog", "cart"],
  ["checkout", "Build the checkout page", "cart", "accounts"],
  ["tax", "Work out sales tax by region", "accounts"],
  ["wishlist", "Save products for later", "search"],
  ["payments", "Take card payments", "checkout", "stock"],
  ["receipts", "Email a receipt after each order", "checkout", "tax"],
  ["refunds", "Refund part of an order", "payments"],
  ["launch", "Open the shop to the public", "payments", "receipts"],
  ["legacy", "Support the old XML feed"],
];

const CLOCK = `const Real = Date, back = process.env.HOURS_AGO * 3600000;
Date = class extends Real {
  constructor(...given) { super(...(given.length ? given : [Real.now() - back])); }
  static now() { return Real.now() - back; }
};`;

export async function sampleProject(screenshot) {
  const sandbox = createSandbox();
  const { root, env } = sandbox;
  writeFiles(root, { "clock.cjs": CLOCK });
  const hoursAgo = (hours) => {
    const time = new Date(Date.now() - hours * 3_600_000).toISOString();
    Object.assign(env, { NODE_OPTIONS: `--require ${root}/clock.cjs`, HOURS_AGO: String(hours) });
    Object.assign(env, { GIT_AUTHOR_DATE: time, GIT_COMMITTER_DATE: time });
  };
  hoursAgo(50);
  const files = { "README.md": "# App\n", "page.png": screenshot };
  const project = await createProject({ name: "storefront", files, sandbox });
  for (const [index, [id, title, ...after]] of TASKS.entries()) {
    const created = new Date(Date.now() - (index < 10 ? 48 : 60 - 3 * index) * 3_600_000).toISOString();
    const fields = `status: todo\ncreated: ${created}\nafter: [${after.map((earlier) => `t-${earlier}`)}]`;
    const shot = id === "cart" ? "- check: `cp page.png $AGENTSTATE_EVIDENCE/cart.png`\n" : "";
    const criteria = `- Bad input gets a clear message\n- check: \`test -f src/${id}.js\`\n${shot}`;
    const body = "Follow the flow in docs/shop.md, and keep the public API as it is.";
    project.write({
      [`.agentstate/tasks/t-${id}.md`]: `---\n${fields}\n---\n# ${title}\n\n${body}\n\n## Acceptance\n${criteria}`,
    });
  }
  await project.ok(
    "progress",
    "--section",
    "goal",
    "Open an online shop where a customer can find, buy and return a product.",
  );

  const judge = (_, { fs }) => {
    const [file] = fs.readFileSync(".evidence/changes.diff", "utf8").match(/src\/\w+\.js/);
    const reason = "An empty request is refused with a message that names the field.";
    return file.includes("limits")
      ? { pass: false, reason: "The sixth attempt gets a bare 500.", evidence: [] }
      : { pass: true, reason, evidence: [{ file, quote: 'throw new InputError("id is required")' }] };
  };
  const code = (id) => `export function ${id}({ id }) {\n  if (!id) throw new InputError("id is required");\n}\n`;
  const built = { schema: 44, auth: 38, catalog: 27, cart: 21, accounts: 12, limits: 6, search: 2 };
  for (const [id, hours] of Object.entries(built)) {
    hoursAgo(hours);
    await project.ok("task", "start", `t-${id}`);
    await project.commit(TASKS.find(([each]) => each === id)[1], { [`src/${id}.js`]: code(id) });
    await project.ok("task", "done", `t-${id}`);
    hoursAgo(hours - 1.5);
    if (id !== "search") await evaluate(project, ...scriptEvaluator(project, judge).flags);
    const run = `status: finished\ncost: ${3 + (hours % 7) * 0.83}\ncreated: ${env.GIT_AUTHOR_DATE}`;
    if (hours > 2) project.write({ [`.agentstate/runs/run-${id}.md`]: `---\n${run}\n---\n# Build t-${id}\n` });
  }
  for (const name of ["NODE_OPTIONS", "GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"]) delete env[name];

  await project.ok("task", "block", "t-tax", "--why", "Do we charge tax on shipping in the EU?");
  await project.ok("task", "start", "t-legacy");
  await project.ok("task", "drop", "t-legacy", "--why", "No partner reads the feed any more.", AS_AGENT);
  const seats = [
    ["backend", "API and data", "t-stock", "Reserve stock while the customer pays", 84_000],
    ["frontend", "Pages and forms", "t-checkout", "Build the checkout page from the mock-up", 37_000],
  ];
  for (const [seat, role, task, prompt, tokens] of seats) {
    await project.ok("seats", "add", seat, "--role", role);
    const session = playSession(project, seat, { AGENTSTATE_SEAT: seat, CLAUDE_CODE_AUTO_COMPACT_WINDOW: "133000" });
    await session.start();
    await session.prompt(prompt);
    await session.run("task", "start", task);
    const message = { model: "claude", usage: { input_tokens: tokens } };
    appendFileSync(session.transcript, `${JSON.stringify({ type: "assistant", message })}\n`);
    await session.edit(`src/${task.slice(2)}.js`, code(seat));
    await session.send("PostToolUse", { tool_name: "Read", context_window: { context_window_size: 1_000_000 } });
    if (seat !== "backend") continue;
    await session.run(
      "decide",
      "Reservations expire after 15 minutes",
      "--why",
      "Abandoned carts must free their stock.",
    );
    await session.run(
      ...["handoff", "--did", "Added reservations to src/stock.js", "--open", "Two buyers can race for the last item"],
      ...["--next", "Lock the stock row in src/stock.js, then run npm test"],
      ...["--dead-end", "Advisory locks are lost behind the connection pool"],
    );
    await session.stop("The race for the last item is next.");
  }
  return project;
}
