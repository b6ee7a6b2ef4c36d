import { readFileSync } from "node:fs";
import { join } from "node:path";

/** This file and the bundles both lie two folders below the package's root. */
export const packageRoot: string = join(__dirname, "..", "..");

export const executable: string = join(packageRoot, "dist", "agentstate.cjs");

export const packageVersion = (): string => JSON.parse(readFileSync(join(packageRoot, "package.json"), "utf8")).version;

/** The version and a digest of the build, such as `0.1.0+3f9a0c1d2e4b`. */
export const buildStamp = (): string => readFileSync(join(packageRoot, "dist", "bundles", "stamp"), "utf8");
