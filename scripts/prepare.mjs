// Builds on a fresh clone. Installing from a git URL, npm may run this without the development dependencies.
import { installDependencies } from "./dependencies.mjs";

installDependencies("esbuild");
await import("./build.mjs");
