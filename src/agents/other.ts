import type { Adapter } from "./adapter.ts";
import { clientTemplate, SHARED_SKILLS } from "./client-files.ts";
import { speaking } from "./dialect.ts";

/** Any agent without hooks. AGENTS.md asks it to run what they would. */
export const other: Adapter = {
  id: "other",
  name: "Any other agent",
  program: "",
  ...speaking({ events: {} }),
  contextUsage: () => undefined,
  install: {
    files: () => [{ path: "AGENTS.md", format: "text", lines: clientTemplate("agents-section.md") }],
    skillsFolder: SHARED_SKILLS,
  },
};
