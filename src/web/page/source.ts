// Where the page's data comes from: the server, or the file itself.
import type { Saved } from "../document.ts";
import type { ActionName, Answer, QueryName } from "../operations.ts";

export const saved: Saved | null = JSON.parse(document.getElementById("saved")?.textContent ?? "null");

const token = new URLSearchParams(location.search).get("token") ?? "";
const answers = new Map<string, Promise<unknown>>();
let stamp: unknown;

async function request(name: string, words: string[] = [], init?: RequestInit): Promise<unknown> {
  const query = new URLSearchParams([["token", token], ...words.map((word) => ["word", word])]);
  const response = await fetch(`/${name}?${query}`, init).catch(() => {
    throw new Error("The dashboard has stopped. Run `agentstate ui`, and open the address that it prints.");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

export async function ask<Name extends QueryName>(name: Name, ...words: string[]): Promise<Answer<Name>> {
  const key = JSON.stringify([name, ...words]);
  if (!saved && !answers.has(key)) answers.set(key, request(name, words));
  const answer = saved ? saved.answers[key] : await answers.get(key);
  if (answer === undefined) throw new Error("This copy does not hold these details. They are in `agentstate ui`.");
  return answer as Answer<Name>;
}

export async function act(name: ActionName, about: string, text: string): Promise<void> {
  await request(name, [about], { method: "POST", body: text });
  answers.clear();
}

/** Whether the state has changed since this was last asked. If so, every answer is asked for again. */
export async function hasChanged(): Promise<boolean> {
  const last = stamp;
  stamp = undefined;
  stamp = await request("stamp");
  if (stamp !== last) answers.clear();
  return stamp !== last;
}
