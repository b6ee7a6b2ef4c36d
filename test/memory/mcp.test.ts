import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished, test } from "vitest";
import { cli, createProject } from "../support/sandbox.ts";
import { INJECTION } from "./support.ts";

async function connect(project) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [cli, "mcp"],
      cwd: project.dir,
      env: project.sandbox.env,
    }),
  );
  onTestFinished(() => client.close());
  async function call(name, input = {}) {
    const { content, isError } = await client.callTool({ name, arguments: input });
    return `${isError ? "ERROR " : ""}${content[0].text}`;
  }
  return { client, call };
}

test("the SDK's client can use every tool, and the definitions are small", async () => {
  const project = await createProject();
  const { client, call } = await connect(project);
  const { tools } = await client.listTools();
  expect(tools.length).toBeLessThanOrEqual(8);
  expect(JSON.stringify(tools).length).toBeLessThanOrEqual(6000);

  const [id] = (await call("task", { action: "add", title: "Feed the okapi", check: ["true"] })).split(" ");
  expect(await call("task", { action: "start", id })).toContain("doing");
  expect(await call("task", { action: "show", id })).toContain('"kind":"check"');
  await Promise.all([1, 2, 3].map((n) => call("note", { action: "add", title: `Okapi fact ${n}`, body: "Leaves" })));
  expect(await project.json("note", "list")).toMatchObject([{ by: "agent" }, {}, {}]);
  await call("record", { what: "decision", text: "Use hay", why: "Cheap" });
  expect(await call("handoff", { did: ["Wrote src/feed.ts"], next: ["Make test/feed.test.ts pass"] })).toMatch(
    /^AGENTSTATE-ACK h-/,
  );
  const [artifact] = (await call("artifact", { content: "Long report" })).match(/art-\w+/);
  expect(await call("show", { id: artifact })).toContain("> Long report");
  await project.ok("note", "add", "Written elsewhere");
  expect(await call("search", { query: "elsewhere" })).toContain("«Written elsewhere»");
  expect(await call("brief")).toMatch(/feed.test.ts.*Use hay/s);

  expect(await call("note", { action: "add", title: "Zebra", body: INJECTION })).toContain("is held");
  expect(await call("record", { what: "next", text: INJECTION })).toContain("held");
  expect(
    (await call("search", { query: "zebra" })) + (await call("brief")) + (await call("note", { action: "list" })),
  ).not.toMatch(/zebra/i);
});

test("bad calls get an error that says what to do, and the server goes on", async () => {
  const project = await createProject({ init: false });
  const { call } = await connect(project);
  expect(await call("brief")).toMatch(/^ERROR .*agentstate init/s);
  await project.ok("init");
  expect(await call("task", { action: "verify" })).toMatch(/^ERROR Bad arguments/);
  expect(await call("note", { action: "add", title: "A", proposed: false })).toMatch(/^ERROR Bad arguments/);
  expect(await call("task", { action: "done" })).toMatch(/^ERROR The id/);
  expect(await call("exec")).toMatch(/^ERROR There is no tool/);
  expect(await call("task", { action: "ready" })).toBe("None.");
});
