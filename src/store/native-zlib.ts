// The build gives this to isomorphic-git in place of pako, which takes ten times as long on a large tree.
import { deflateSync, inflateSync } from "node:zlib";

export default {
  // A tree is mostly hashes, which do not compress.
  deflate: (bytes: Uint8Array): Buffer =>
    deflateSync(bytes, {
      level: String.fromCharCode(...bytes.subarray(0, 4)) === "tree" ? 0 : 1,
      chunkSize: bytes.length + 1024,
    }),
  inflate: (bytes: Uint8Array): Buffer => inflateSync(bytes),
};
