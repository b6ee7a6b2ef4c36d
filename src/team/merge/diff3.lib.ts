export { diff3Merge } from "node-diff3";
