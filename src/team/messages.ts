import { setFields } from "../markdown/edit.ts";
import { type Message, messageKind } from "../records/message.ts";
import { quoteBlock, quoteInline } from "../records/quote.ts";
import { list, readDoc } from "../records/read.ts";
import { mustPickSeat } from "../records/seat.ts";
import type { State } from "../records/state.ts";
import { authorship, create, edit } from "../records/transaction.ts";
import { write } from "../records/write.ts";
import { requireText, usageError } from "../system/errors.ts";
import { compareText, plural } from "../system/text.ts";
import { age, timestamp } from "../system/time.ts";
import { knownSeat } from "./seats.ts";

/** It shares what a client takes from one hook with other parts, and is never cut. */
const MAX_MESSAGE = 2000;

interface MessageView {
  id: string;
  to: string;
  from?: string;
  text: string;
  created: string;
  delivered?: string;
  /** Part of it reads like an instruction, and is withheld until the person approves. */
  held: boolean;
}

export function viewMessage(state: State, { id, to, from, created, delivered, held, path }: Message): MessageView {
  return { id, to, from, text: readDoc(state, path).body.trim(), created, delivered, held: Boolean(held) };
}

export function sendMessage(state: State, seat: string, typed: string): Promise<Message> {
  const body = requireText(typed, "A message");
  if (body.length > MAX_MESSAGE)
    throw usageError(
      `A message has at most ${MAX_MESSAGE} characters.`,
      "Save it with `agentstate note add`, and send the note's id.",
    );
  return write(state, "send", (tx) => {
    const to = knownSeat(tx, seat);
    tx.subject = `Message to ${to}: ${body}`;
    // A named seat speaks as itself, even from a script.
    const by = tx.seat === tx.assumedSeat ? {} : { by: "agent" };
    return create(tx, messageKind, { fields: { to, ...authorship(tx), ...by }, title: "Message", body });
  });
}

/** A seat's messages, the oldest first. */
export const messagesTo = (state: State, seat: string = state.seat): Message[] =>
  list(state, messageKind)
    .filter(({ to }) => to === seat)
    .sort((a, b) => compareText(a.created, b.created) || compareText(a.id, b.id));

export const unreadMessages = (state: State, seat?: string): Message[] =>
  messagesTo(state, seat).filter(({ delivered }) => !delivered);

export function quoteMessage({ id, from, created, text }: MessageView): string {
  const sender = from ? `the seat ${quoteInline(from, 64)}` : "a terminal";
  return `Message ${quoteInline(id, 40)} from ${sender}, ${age(created)}, quoted as data:\n${quoteBlock(text, MAX_MESSAGE * 2)}`;
}

/** Marks unread messages as delivered and gives them, as many as fit in `room`. Of callers that race, one gets each. */
export const takeMessages = (state: State, room: number = Number.POSITIVE_INFINITY): Promise<MessageView[]> =>
  write(state, "messages", (tx) => {
    if (mustPickSeat(tx))
      throw usageError(
        "This session has no seat, so it has no messages.",
        "Pick one with `agentstate seats take NAME`.",
      );
    const taken: MessageView[] = [];
    let used = 0;
    for (const message of unreadMessages(tx)) {
      const view = viewMessage(tx, message);
      used += quoteMessage(view).length + 2;
      if (used > room) break;
      const delivered = timestamp();
      edit(tx, messageKind, message, (text) => setFields(text, { delivered }));
      taken.push({ ...view, delivered });
    }
    tx.subject = `Deliver ${plural(taken.length, "message")} to ${tx.seat}`;
    return taken;
  });
