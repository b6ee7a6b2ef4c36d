import { defineConfig } from "vitest/config";

const project = (name: string, include: string, exclude: string[], testTimeout: number) => ({
  test: {
    name,
    include: [include],
    exclude: ["**/node_modules/**", ...exclude],
    testTimeout,
    hookTimeout: 300_000,
    // Real terminals and browsers have time limits of their own, which a pause of a shared machine can trip.
    retry: process.env.CI && name !== "main" ? 1 : 0,
  },
});

export default defineConfig({
  test: {
    // Tests mostly wait for child processes, so one worker a core is not too many.
    maxWorkers: "100%",
    projects: [
      project("main", "test/**/*.test.ts", ["**/*.clients.test.ts", "**/*.slow.test.ts"], 120_000),
      project("clients", "test/**/*.clients.test.ts", [], 600_000),
      project("slow", "test/**/*.slow.test.ts", [], 1_800_000),
    ],
  },
});
