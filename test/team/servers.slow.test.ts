import { expect, test, vi } from "vitest";
import { createProject } from "../support/sandbox.ts";
import { syncAll, treeOf } from "./clones.ts";
import { startHttpServer, startSilentServer, startSshServer } from "./servers.ts";

/** Two machines share a task through `url`, after the first was turned away. */
async function shareAfterRefusal(a, url, signIn) {
  const b = await createProject({ sandbox: a.sandbox, name: "other" });
  const { id } = await a.json("task", "add", "Made while locked out");
  const refused = await a.run("--json", "sync", "--remote", url);
  expect([refused.code, JSON.parse(refused.stdout).error.code]).toEqual([1, "remote-refused"]);
  await Promise.all([a, b].map(signIn));
  await a.ok("sync");
  await b.ok("sync", "--remote", url);
  await b.ok("task", "done", id);
  await syncAll(b, a);
  expect([(await a.json("task", "show", id)).status, await treeOf(a)]).toEqual(["done", await treeOf(b)]);
}

test("over ssh, with the key that the project's git settings name", async () => {
  const project = await createProject();
  const { url, sshWith } = await startSshServer(project.sandbox);
  await project.git("config", "core.sshCommand", sshWith("unknown"));
  await shareAfterRefusal(project, url, (clone) => clone.git("config", "core.sshCommand", sshWith("known")));
});

test.each(["no", "the wrong"])("over HTTP, with a credential helper, after %s password", async (which) => {
  const project = await createProject();
  await project.git("init", "-q", "--bare", "../state.git");
  const url = `${await startHttpServer(project.sandbox, "user:right")}/state.git`;
  const helper = (password) => `!f() { echo username=user; echo password=${password}; }; f`;
  if (which !== "no") await project.git("config", "--global", "credential.helper", helper("wrong"));
  await shareAfterRefusal(
    project,
    url,
    (clone) => clone === project && clone.git("config", "--global", "credential.helper", helper("right")),
  );
});

test.each(["http", "ssh"])("a %s server that hangs is given up on, and holds up no write meanwhile", async (scheme) => {
  const project = await createProject();
  const { port, sockets } = await startSilentServer();
  project.sandbox.addProgram("ssh");
  await project.git("config", "core.sshCommand", "ssh -F /dev/null");
  await project.ok("config", "remote", `${scheme}://127.0.0.1:${port}/state.git`);
  const connections = (count) => vi.waitFor(() => expect(sockets.size).toBe(count), 30_000);

  await project.ok("config", "sync-timeout-seconds", "600");
  const waiting = project.run("sync");
  await connections(1);
  await project.ok("task", "add", "Written during the sync");
  waiting.child.kill("SIGINT");
  expect((await waiting).code).toBe(130);
  await connections(0);

  await project.ok("config", "sync-timeout-seconds", "1");
  expect(await project.run("sync")).toMatchObject({ code: 1, stderr: expect.stringContaining("gave no answer") });
  await connections(0);
});
