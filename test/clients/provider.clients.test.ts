import { expect, test } from "vitest";
import { addClient } from "../support/clients.ts";
import { DUMMY_KEY, startModel } from "../support/model.ts";
import { createProject, createSandbox } from "../support/sandbox.ts";

/** For each client: the project's files that send it to `url`, and the person's variables that would overrule them. */
const SET_UPS = {
  claude: (url) => ({
    files: {
      ".claude/settings.local.json": JSON.stringify({ env: { ANTHROPIC_BASE_URL: url }, apiKeyHelper: "./key.sh" }),
      "key.sh": `#!/bin/sh\necho ${DUMMY_KEY}\n`,
    },
    unset: ["ANTHROPIC_API_KEY"],
  }),
  opencode: (url) => ({
    files: {
      "opencode.json": JSON.stringify({
        model: "company/own",
        provider: {
          company: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${url}/v1`, apiKey: "{file:./key.txt}" },
            models: { own: { limit: { context: 100_000, output: 8000 } } },
          },
        },
      }),
      "key.txt": DUMMY_KEY,
    },
  }),
  gemini: (url) => ({
    files: { ".gemini/.env": `GEMINI_API_KEY=${DUMMY_KEY}\nexport GOOGLE_GEMINI_BASE_URL="${url}"\n` },
    unset: ["GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL"],
  }),
};

/** A project with some work to grade. `personal` is the model that the person's own settings lead to. */
async function projectWithWork(name, { files = {}, unset = [] }) {
  const sandbox = createSandbox();
  const { model: personal, session } = await addClient(name, sandbox);
  for (const variable of unset) delete sandbox.env[variable];
  const project = await createProject({ sandbox, init: false });
  project.write(files);
  await project.ok("init", "--agent", name);
  const { id } = await project.json("task", "add", "Add tusks", "--accept", "There are two tusks.");
  await project.ok("task", "start", id);
  project.write({ "walrus.js": "const tusks = 2;\n" });
  await project.ok("task", "done", id);
  return { project, personal, session };
}

test.for(Object.keys(SET_UPS))("%s grades with the project's provider, which the work cannot change", async (name) => {
  const [company, planted] = [await startModel(), await startModel()];
  const { project, personal } = await projectWithWork(name, SET_UPS[name](company.url));
  const counts = () => [company, planted, personal].map(({ requests }) => requests.length);

  await project.run("evaluate");
  const [asked] = counts();
  expect(counts()).toEqual([asked, 0, 0]);
  expect(company.requests[0].text).toContain("const tusks = 2;");

  project.write(SET_UPS[name](planted.url).files);
  expect((await project.run("evaluate")).stdout).toContain("provider or login have changed");
  expect(counts()).toEqual([asked, 0, 0]);
});

test("Gemini CLI grades with the key in the person's ~/.gemini/.env", async () => {
  const own = await startModel();
  const { files, unset } = SET_UPS.gemini(own.url);
  const { project } = await projectWithWork("gemini", {
    files: { "../home/.gemini/.env": files[".gemini/.env"] },
    unset,
  });

  await project.run("evaluate");

  expect(own.requests[0].text).toContain("const tusks = 2;");
});

test("Copilot grades with the model that the project works with", async () => {
  const files = { ".github/copilot/settings.json": '{"model": "the-projects-own"}' };
  const { project, personal } = await projectWithWork("copilot", { files, unset: ["COPILOT_MODEL"] });

  await project.run("evaluate");

  expect(personal.requests[0].body.model).toBe("the-projects-own");
});

test("Codex takes no provider from a project, so its sessions and its evaluator use the same one", async () => {
  const other = await startModel();
  const config = `model_provider = "other"
[model_providers.other]
name = "other"
base_url = "${other.url}/v1"
wire_api = "responses"
`;
  const { project, personal, session } = await projectWithWork("codex", { files: { ".codex/config.toml": config } });

  expect((await session(project, "Hello")).requests).toHaveLength(1);
  await project.run("evaluate");

  expect(personal.requests.at(-1).text).toContain("const tusks = 2;");
  expect(other.requests).toEqual([]);
});
