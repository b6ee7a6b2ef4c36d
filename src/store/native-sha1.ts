// The build gives this to isomorphic-git in place of sha.js.
import { createHash, type Hash } from "node:crypto";

export default class Sha1 {
  update(bytes: Uint8Array): Hash {
    return createHash("sha1").update(bytes);
  }
}
