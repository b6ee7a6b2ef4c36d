// `npm run soak` runs these at full size. Times are reported, and never asserted.
import { expect, test } from "vitest";
import { expectExit, processesIn, standIn } from "./support.ts";

const what = process.env.AGENTSTATE_SOAK ?? "20";
const numbered = (count) => Array.from({ length: count }, (_, index) => `t${String(index).padStart(5, "0")}`);
const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)];

/** Each task takes four sessions: a handoff, a crash, a false "done" and a true one. Each leaves a process behind. */
const WORKER = `started=$(date +%s%3N); setsid sleep 9999 > /dev/null 2>&1 &
echo $N >> $T.log
case $N in
  1) agentstate handoff --did "Began the log in $T.log" --next "Create the file $T.txt holding the id";;
  3) agentstate task done $T;;
  4) build;;
esac
runner=$(sed 's/.*"pid":\\([0-9]*\\),"started":[0-9]*,"limits".*/\\1/' $APP/.git/agentstate/runs/main/run.json)
echo $started $(date +%s%3N) $(awk '/VmRSS/ { print $2 }' /proc/$runner/status) $(ls /proc/$runner/fd | wc -l) >> $OUT/times
[ $N != 2 ] || kill -9 $$`;

test.skipIf(what === "seats")(
  "a long run loses nothing, leaves no process, and does not grow",
  { timeout: 0 },
  async () => {
    const ids = numbered(Math.ceil(Number(what) / 4));
    const project = await standIn(
      WORKER,
      Object.fromEntries(ids.map((id, index) => [id, { after: ids.slice(Math.max(0, index - 1), index) }])),
    );

    expectExit(await project.start("--max-sessions", String(ids.length * 4), "--until", "1d"), 0);

    const rows = project
      .output("times")
      .trim()
      .split("\n")
      .map((line) => line.split(" ").map(Number));
    const sessions = rows.slice(1).map(([started, , memory, files], index) => ({
      gap: started - rows[index][1],
      evaluated: index % 4 >= 2,
      memory: memory / 1024,
      files,
    }));
    const fifths = [0, 1, 2, 3, 4].map((fifth) => {
      const some = sessions.slice((fifth * sessions.length) / 5, ((fifth + 1) * sessions.length) / 5);
      const gaps = (evaluated) => some.filter((one) => one.evaluated === evaluated).map(({ gap }) => gap);
      return {
        "median ms between sessions": quantile(gaps(false), 0.5),
        "with an evaluation": quantile(gaps(true), 0.5),
        megabytes: Math.round(
          quantile(
            some.map(({ memory }) => memory),
            0.5,
          ),
        ),
        "open files": quantile(
          some.map(({ files }) => files),
          0.5,
        ),
      };
    });
    console.table(fifths);
    const mean = (some) => Math.round(some.reduce((sum, { gap }) => sum + gap, 0) / some.length);
    const [first, last] = [sessions.slice(0, sessions.length / 5), sessions.slice(-sessions.length / 5)];
    console.log(
      `${rows.length} sessions. The runner's own time a session, evaluation included: ${mean(sessions)} ms on average, ${mean(first)} in the first fifth and ${mean(last)} in the last.`,
    );

    expect(project.sessions()).toEqual(ids.flatMap((id) => [id, id, id, id]));
    expect(await project.subjects()).toEqual(ids.map((id) => `Make ${id}`));
    for (const id of ids) expect(project.read(`${id}.log`)).toBe("1\n2\n3\n4\n");
    expect(new Set(Object.values(await project.statuses()))).toEqual(new Set(["verified"]));
    expect((await project.stateGit("ls-files", "sessions")).split("\n")).toHaveLength(ids.length * 4);
    expect((await project.stateGit("ls-files", "handoffs")).split("\n")).toHaveLength(ids.length);
    expect(await project.git("status", "--porcelain")).toBe("");
    await project.stateGit("fsck", "--strict");
    expect(processesIn(project.sandbox).filter((command) => command.includes("sleep"))).toEqual([]);
    expect(fifths[4].megabytes).toBeLessThan(fifths[1].megabytes * 1.5);
    expect(fifths[4]["open files"]).toBeLessThan(fifths[1]["open files"] + 5);
  },
);

test.runIf(what === "seats")("4 seats and one each finish 8 tasks that wait for 20 seconds", async () => {
  const seconds = {};
  for (const seats of [1, 4]) {
    const project = await standIn("sleep 20; build", Object.fromEntries(numbered(8).map((id) => [id, {}])));
    const start = performance.now();
    expectExit(await project.start("--seats", String(seats)), 0);
    seconds[seats] = (performance.now() - start) / 1000;
    expect(await project.subjects()).toHaveLength(8);
  }
  console.log(
    `1 seat: ${seconds[1].toFixed(1)} s. 4 seats: ${seconds[4].toFixed(1)} s. ${(seconds[1] / seconds[4]).toFixed(2)} times as fast.`,
  );
  expect(seconds[1] / seconds[4]).toBeGreaterThanOrEqual(3);
});
