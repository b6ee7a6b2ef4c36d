import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { changeStamp } from "../records/change-stamp.ts";
import { reopen, type State } from "../records/state.ts";
import { packIfNeeded } from "../store/pack.ts";
import { asUserError, errorCode, UserError } from "../system/errors.ts";
import { redact } from "../system/redact.ts";
import { takingTurns } from "../system/time.ts";
import { contentPolicy, pageHtml } from "./document.ts";
import { ACTIONS, QUERIES } from "./operations.ts";

const MAX_BODY_BYTES = 200_000;

type Reply = [status: number, body: string, type?: string];
type Operation = (state: State, ...words: string[]) => unknown;

const refusal = (status: number, message: string): Reply => [status, JSON.stringify({ error: message })];

const named = (table: Record<string, Operation>, name: string): Operation | undefined =>
  Object.hasOwn(table, name) ? table[name] : undefined;

/** Host stops a site whose name was pointed at loopback, and Origin stops any other page in the same browser. */
function isOwn({ headers: { host = "", origin }, method, socket }: IncomingMessage): boolean {
  const hosts = ["127.0.0.1", "localhost"].map((name) => new URL(`http://${name}:${socket.localPort}`).host);
  return hosts.includes(host) && (origin === undefined ? method === "GET" : origin === `http://${host}`);
}

/** Serves the dashboard on loopback until the process ends, and gives its address. It acts as whoever started it. */
export async function serveDashboard(launched: State, port: number): Promise<string> {
  const token = Buffer.from(randomBytes(24).toString("hex"));
  const policy = `${contentPolicy("'self'")}; frame-ancestors 'none'`;
  const inTurn = takingTurns();

  /** One at a time, each on a fresh view, as commands run. */
  const perform = (operation: (state: State) => unknown): Promise<Reply> =>
    inTurn(async (): Promise<Reply> => {
      const state = await reopen(launched);
      const answer = await operation(state);
      if (state.committed) await packIfNeeded(state);
      return [200, JSON.stringify(answer ?? null)];
    });

  async function reply(request: IncomingMessage): Promise<Reply> {
    if (!isOwn(request)) return refusal(403, "The dashboard answers only its own page, at the address it printed.");
    const { pathname, searchParams } = new URL(request.url ?? "/", "http://127.0.0.1");
    const given = Buffer.from(searchParams.get("token") ?? "");
    if (given.length !== token.length || !timingSafeEqual(given, token))
      return refusal(401, "Each launch has its own token. Open the whole address that `agentstate ui` printed.");
    const name = pathname.slice(1);
    const query = request.method === "GET" && named(QUERIES, name);
    const action = request.method === "POST" && named(ACTIONS, name);
    if (name === "") return [200, pageHtml(), "text/html"];
    if (name === "stamp") return [200, JSON.stringify(await changeStamp(launched))];
    if (query) return perform((state) => query(state, ...searchParams.getAll("word")));
    if (!action) return refusal(404, "There is nothing at that address.");
    if (!(Number(request.headers["content-length"]) <= MAX_BODY_BYTES)) return refusal(413, "The text is too long.");
    const typed = await text(request);
    return perform(async (state) => void (await action(state, searchParams.get("word") ?? "", typed)));
  }

  const server = createServer(async (request, response) => {
    const [status, body, type = "application/json"] = await reply(request).catch((error) => {
      const { message, hint } = asUserError(error);
      return refusal(error instanceof UserError ? 400 : 500, redact(`${message} ${hint}`));
    });
    response.writeHead(status, {
      "Content-Type": `${type}; charset=utf-8`,
      "Content-Security-Policy": policy,
      "Cache-Control": "no-store",
      "Referrer-Policy": "same-origin",
      "X-Content-Type-Options": "nosniff",
    });
    response.end(body);
  });
  await once(server.listen(port, "127.0.0.1"), "listening").catch((error) => {
    const why = errorCode(error) === "EADDRINUSE" ? "is in use" : `cannot be used (${errorCode(error)})`;
    throw new UserError("port-unavailable", `Port ${port} ${why}.`, "Leave out --port, and a free one is chosen.");
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/?token=${token}`;
}
