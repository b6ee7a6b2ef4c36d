import { createHash } from "node:crypto";

/** A fingerprint that cannot be matched on purpose, for approvals and verdicts. */
export const digest = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 24);
