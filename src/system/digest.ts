import { createHash } from "node:crypto";

/** A fingerprint that cannot be matched on purpose, for approvals and verdicts. */
export const digest = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 24);

/** An id that follows from what it names, so that every clone gives an imported record the same one. */
export const derivedId = (prefix: string, identity: string): string => `${prefix}-${digest(identity).slice(0, 10)}`;
