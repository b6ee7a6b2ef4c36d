import type { Adapter } from "../adapter.ts";
import { asides } from "./asides.ts";
import { contextUsage, recentWords } from "./context.ts";
import { readEvent, writeReply } from "./events.ts";
import { headless } from "./headless.ts";
import { install } from "./install.ts";
import { interactive } from "./interactive.ts";

export const claude: Adapter = {
  id: "claude",
  name: "Claude Code",
  program: "claude",
  readEvent,
  writeReply,
  contextUsage,
  recentWords,
  asides,
  headless,
  interactive,
  install,
};
