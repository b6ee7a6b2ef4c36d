import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { awaitsInput } from "../../src/agents/interactive.ts";
import { adapterNamed } from "../../src/agents/registry.ts";

const folder = new URL("recorded/screens/", import.meta.url);

test.each(readdirSync(folder))("the screen %s is taken for what it is", (file) => {
  const [client, state] = file.split(".");

  const isSafe = awaitsInput(adapterNamed(client).interactive, readFileSync(new URL(file, folder), "utf8"));

  expect(isSafe).toBe(state === "fresh" || state === "idle");
});
