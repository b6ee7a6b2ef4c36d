import { fstatSync, statSync, writeSync } from "node:fs";
import { isatty } from "node:tty";
import { errorCode, type UserError } from "../system/errors.ts";
import { randomToken } from "../system/ids.ts";
import { redact } from "../system/redact.ts";
import { printable } from "../system/text.ts";

/** Writes straight to the descriptor: `process.stdout` loads Node's streams, which a short command cannot afford. */
export function emit(descriptor: 1 | 2, content: string | Uint8Array): void {
  const bytes = typeof content === "string" ? Buffer.from(content) : content;
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(descriptor, bytes, written);
    } catch (error) {
      if (errorCode(error) === "EPIPE") return;
      if (errorCode(error) !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

/** Pipes, files and /dev/null are told by a stat, because loading `node:tty` takes a tenth of a short command's time. */
export function isTerminal(descriptor: 0 | 1 | 2): boolean {
  const stats = fstatSync(descriptor);
  return (
    stats.isCharacterDevice() &&
    stats.rdev !== statSync("/dev/null", { throwIfNoEntry: false })?.rdev &&
    isatty(descriptor)
  );
}

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };
/** Styles travel as marks that stored text cannot guess, so that all real escape sequences can be removed. */
const MARK = `\uf8ff${randomToken(6)}`;
let colour: boolean | undefined;

export function styled(style: keyof typeof STYLES, text: string): string {
  colour ??=
    !process.env.NO_COLOR && process.env.TERM !== "dumb" && !process.argv.includes("--no-color") && isTerminal(1);
  return colour ? `${MARK}${STYLES[style]}m${text}${MARK}0m` : text;
}

/** A result, on stdout. */
export const print = (text: string): void => emit(1, `${printable(text).replaceAll(MARK, "\x1b[")}\n`);

/** A message, on stderr. */
export const warn = (text: string): void => emit(2, `${printable(redact(text)).replaceAll(MARK, "\x1b[")}\n`);

export const printJson = (value: unknown): void => emit(1, `${JSON.stringify(value ?? null)}\n`);

export function printError({ code, message, hint }: UserError, asJson: boolean): void {
  if (asJson) printJson({ error: { code, message: redact(message), hint: redact(hint) } });
  warn(`agentstate: ${message}\n${hint}`);
}
