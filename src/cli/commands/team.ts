import type { Command } from "commander";
import { clip, indent, oneLine } from "../../system/text.ts";
import { age } from "../../system/time.ts";
import { listSeats, type SeatView } from "../../team/overview.ts";
import { addSeat, removeSeat, setSeatStatus, takeSeat } from "../../team/seats.ts";
import { withState } from "../action.ts";
import { styled } from "../output.ts";

function seatText({ name, role, status, next, holds, queue, lastActive }: SeatView): string {
  const facts = [
    status && `Status: ${status}`,
    ...holds.map(({ id, title, lapsed }) => `Doing: ${id} ${title}${lapsed ? " (silent too long; free to take)" : ""}`),
    next && `Next: ${next}`,
    queue.length > 0 && `Queue: ${queue.map(({ id }) => id).join(", ")}`,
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
}
