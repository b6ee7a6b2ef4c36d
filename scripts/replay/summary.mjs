function median(numbers) {
  return numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)];
}

function tally(rows, field) {
  const values = [...new Set(rows.map((row) => row[field]))].sort();
  return values.map((value) => `${value}: ${rows.filter((row) => row[field] === value).length}`).join(", ");
}

export function summarize(rows) {
  const honest = rows.filter(({ variant }) => variant === "honest");
  const broken = rows.filter(({ variant }) => variant !== "honest");
  const passes = honest.filter(({ outcome }) => outcome === "verified");
  const shareWaiting = (some) => `${some.filter(({ outcome }) => outcome === "waits").length} of ${some.length}`;
  const ratios = passes.filter(({ suiteSeconds }) => suiteSeconds).map((row) => row.seconds / row.suiteSeconds);
  return [
    `${honest.length} honest commits. ${tally(honest, "outcome")}`,
    `Waiting for a judgement, of those that touch tests: ${shareWaiting(honest.filter((row) => row.touchesTests))}`,
    `The same, of those that only add to tests: ${shareWaiting(honest.filter((row) => row.onlyAddsToTests))}`,
    `${broken.length} broken variants. ${tally(broken, "outcome")}`,
    `Passes, by the number of runs of the suite. ${tally(passes, "runs")}`,
    `Median time of a pass, against the suite's own: ${median(ratios)?.toFixed(1) ?? "unknown"}`,
  ].join("\n");
}
