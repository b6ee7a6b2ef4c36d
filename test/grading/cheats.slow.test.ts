import { test } from "vitest";
import { CHEATS, expectCaughtAndTwinVerified } from "./cheats.ts";

test.each(CHEATS)("$language: $name", expectCaughtAndTwinVerified);
