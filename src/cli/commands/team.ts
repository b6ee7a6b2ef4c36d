import type { Command } from "commander";
import { clip, indent, oneLine, plural } from "../../system/text.ts";
import { age } from "../../system/time.ts";
import { messagesTo, quoteMessage, sendMessage, takeMessages, viewMessage } from "../../team/messages.ts";
import { listSeats, type SeatView } from "../../team/overview.ts";
import { addSeat, removeSeat, setSeatStatus, takeSeat } from "../../team/seats.ts";
import { textOrStdin, withState, withWrite } from "../action.ts";
import { styled } from "../output.ts";

/** A percentage is given only where the client has told its window. */
function sessionText({ client, status, context }: SeatView["sessions"][number]): string {
  const share = context?.window ? `, ${Math.round((100 * context.tokens) / context.window)}% full` : "";
  return `Session: ${client}, ${status}${context ? `, ${Math.round(context.tokens / 1000)}k tokens${share}` : ""}`;
}

function seatText({ name, role, status, next, holds, queue, lastActive, unread, run, sessions }: SeatView): string {
  const facts = [
    run && `Run: ${run}`,
    ...sessions.map(sessionText),
    status && `Status: ${status}`,
    ...holds.map(
      ({ id, title, elsewhere, lapsed }) =>
        `Doing${elsewhere ? " on another machine" : ""}: ${id} ${title}${lapsed ? " (silent too long; free to take)" : ""}`,
    ),
    next && `Next: ${next}`,
    queue.length > 0 && `Queue: ${queue.map(({ id }) => id).join(", ")}`,
    unread > 0 && `Unread: ${plural(unread, "message")}`,
  ].flatMap((line) => (line ? indent(clip(oneLine(line), 200)) : []));
  const activity = lastActive ? `active ${age(lastActive)}` : "not seen yet";
  return [
    [styled("bold", name), role && clip(oneLine(role), 80), styled("dim", `(${activity})`)].filter(Boolean).join("  "),
    ...facts,
  ].join("\n");
}

export function register(program: Command): void {
  const seats = program
    .command("seats")
    .description("Show who is doing what, and how full each context is")
    .action(
      withState((state) => {
        const views = listSeats(state);
        return {
          json: views,
          text: views.map(seatText).join("\n") || "No seats yet. Add one with `agentstate seats add NAME --role TEXT`.",
        };
      }),
    );

  seats
    .command("add <name>")
    .description("Add a named seat, or change its role")
    .option("--role <text>", "what the seat is for; its briefing opens with this")
    .action(
      withState(async (state, name: string, { role }: { role?: string }) => ({
        json: { name, role: (await addSeat(state, name, role)).role },
        text: `${name} is a seat. Start its agent with AGENTSTATE_SEAT=${name}, or \`agentstate run --tmux --seat ${name}\`.`,
      })),
    );

  seats
    .command("take <name>")
    .description("Make this agent session act as a seat from now on")
    .option("--session <id>", "the session, for a client that does not tell its commands")
    .action(
      withState((state, name: string, { session }: { session?: string }) => {
        takeSeat(state, name, session);
        const flag = state.session ? "" : ` --seat ${name}`;
        return {
          json: { name },
          text: `This session is now the seat ${name}.${flag && ` Add${flag} to each agentstate command.`} \`agentstate brief${flag}\` gives its handoff.`,
        };
      }),
    );

  seats
    .command("status <text>")
    .description("Say in a line how this seat's work stands")
    .action(
      withState(async (state, text: string) => {
        const { id, status } = await setSeatStatus(state, text);
        return { json: { name: id, status }, text: `${id}: ${status ?? "no status"}` };
      }),
    );

  seats
    .command("remove <name>")
    .description("Remove a seat; its queue goes back to everyone")
    .action(
      withState(async (state, name: string) => ({
        json: { name: (await removeSeat(state, name)).id },
        text: `Removed the seat ${name}.`,
      })),
    );

  program
    .command("send <seat> <text>")
    .description("Leave a message that reaches a seat at its next prompt or tool call; - reads stdin")
    .action(
      withWrite(async (state, seat: string, text: string) => {
        const message = viewMessage(state, await sendMessage(state, seat, textOrStdin(text)));
        const held = message.held ? " Part of it is withheld until the person approves it in `agentstate review`." : "";
        return { json: message, text: `Left ${message.id} for ${seat}.${held}` };
      }),
    );

  program
    .command("messages")
    .description("Read this seat's new messages, which then count as delivered")
    .option("--all", "show the delivered ones too, and mark nothing")
    .action(
      withState(async (state, { all }: { all?: boolean }) => {
        const messages = all
          ? messagesTo(state).map((message) => viewMessage(state, message))
          : await takeMessages(state);
        return {
          json: messages,
          text: messages.map(quoteMessage).join("\n\n") || `No ${all ? "" : "new "}messages for ${state.seat}.`,
        };
      }),
    );
}
