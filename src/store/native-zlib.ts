// The build gives this to isomorphic-git in place of pako, which takes ten times as long on a large tree.
import { deflateSync, inflateSync } from "node:zlib";

export default {
  deflate: (bytes: Uint8Array): Buffer => deflateSync(bytes, { level: 1 }),
  inflate: (bytes: Uint8Array): Buffer => inflateSync(bytes),
};
