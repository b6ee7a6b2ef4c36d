export const EXIT = { ok: 0, refused: 1, usage: 2, notGraded: 3 } as const;

/** A failure that the user can act on. Doors print the message and the hint, and exit with `exitCode`. */
export class UserError extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly hint: string,
    readonly exitCode: number = EXIT.refused,
  ) {
    super(message);
  }
}

export const usageError = (message: string, hint: string): UserError =>
  new UserError("usage", message, hint, EXIT.usage);

/** Why a file's content cannot be read, and where. Whoever knows the file's name adds it. */
export class ContentError extends Error {
  constructor(
    message: string,
    readonly line: number = 1,
  ) {
    super(message);
  }
}

export const errorCode = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;

export const errorMessage = (error: unknown): string => (error instanceof Error ? error.message : String(error));

const READ_ONLY_CURE = "That path is read-only here. In a sandbox, add .agentstate/ to its writable folders.";

const CURES: Record<string, string> = {
  ENOSPC: "Free some disk space, then try again.",
  EDQUOT: "Free some disk space, then try again.",
  EACCES: "Check the owner and permissions of that path, then try again.",
  EPERM: "Check the owner and permissions of that path, then try again.",
  EROFS: READ_ONLY_CURE,
};

/** Gives any thrown value a cause and a next thing to try. */
export function asUserError(error: unknown): UserError {
  if (error instanceof UserError) return error;
  // Node reports a folder that it may not make, with its parents, as one that does not exist.
  if (errorCode(error) === "ENOENT" && (error as NodeJS.ErrnoException).syscall === "mkdir")
    return new UserError(
      "EROFS",
      `The folder ${(error as NodeJS.ErrnoException).path} could not be made.`,
      READ_ONLY_CURE,
    );
  const code = errorCode(error) ?? "unexpected";
  return new UserError(code, errorMessage(error), CURES[code] ?? "Run `agentstate doctor` to check the set-up.");
}

/** The text without the space around it, or a refusal where nothing is left. */
export function requireText(text: string | undefined, what: string): string {
  const trimmed = text?.trim();
  if (!trimmed) throw usageError(`${what} cannot be empty.`, "Give some text.");
  return trimmed;
}
