import { test } from "vitest";
import { playPrivateWork } from "./private-work.ts";

const seeds = Array.from({ length: Number(process.env.PRIVACY_RUNS ?? 3) }, (_, index) => 7919 * (index + 1));

test.each(seeds)("no private text leaves the machine with seed %i", (seed) => playPrivateWork({ seed, rounds: 2 }));
