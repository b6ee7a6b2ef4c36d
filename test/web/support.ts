import { once } from "node:events";
import { request } from "node:http";
import { onTestFinished } from "vitest";

export const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

/** Starts `agentstate ui`. `send` makes one request to it, by default as its own page would. */
export async function startDashboard(project, options = {}) {
  const running = project.run("--json", "ui", options);
  onTestFinished(() => running.child.kill());
  const [line] = await once(running.child.stdout, "data");
  const url = new URL(JSON.parse(line).url);
  const send = (name, { words = [], text, token = url.searchParams.get("token"), headers } = {}) =>
    new Promise((resolve, reject) => {
      const query = new URLSearchParams([["token", token], ...words.map((word) => ["word", word])]);
      const [method, own] = text === undefined ? ["GET", {}] : ["POST", { origin: url.origin }];
      request(`${url.origin}/${name}?${query}`, { method, headers: headers ?? own }, async (response) => {
        const body = Buffer.concat(await response.toArray()).toString();
        resolve({ status: response.statusCode, headers: response.headers, body });
      })
        .on("error", reject)
        .end(text);
    });
  const ask = async (name, ...words) => JSON.parse((await send(name, { words })).body);
  return { url, send, ask, child: running.child };
}
