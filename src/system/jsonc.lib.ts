export { parse, parseTree } from "jsonc-parser";
