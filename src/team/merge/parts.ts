/** A text cut into named parts, in order: fields, sections or list items. */
export type Parts = Map<string, string>;

/** Two versions, and the one that they both came from. A missing version was removed, or never there. */
export interface Sides<Value> {
  base: Value;
  first: Value;
  second: Value;
}

/** Settles true conflicts. A merge is run with `winner`, then with `loser` to make the version that waits in review. */
export interface Referee {
  takes: "winner" | "loser" | "first";
  wasNeeded?: boolean;
}

export function settle<Value>(referee: Referee, { first, second }: Sides<Value>, firstWins = true): Value {
  referee.wasNeeded = true;
  return referee.takes === "first" || firstWins === (referee.takes === "winner") ? first : second;
}

export const mapSides = <From, To>({ base, first, second }: Sides<From>, map: (side: From) => To): Sides<To> => ({
  base: map(base),
  first: map(first),
  second: map(second),
});

/** The side that changed or, where both did and they differ, what `bothChanged` makes of them. */
export function mergeValue<Value>(sides: Sides<Value>, bothChanged: () => Value): Value {
  if (sides.first === sides.second || sides.second === sides.base) return sides.first;
  return sides.first === sides.base ? sides.second : bothChanged();
}

/** Names texts by `keyOf`, counting repeats. */
export function toParts(texts: string[], keyOf: (text: string, index: number) => string = (text) => text): Parts {
  const counts = new Map<string, number>();
  return new Map(
    texts.map((text, index) => {
      const key = keyOf(text, index);
      counts.set(key, (counts.get(key) ?? 0) + 1);
      return [`${counts.get(key)} ${key}`, text];
    }),
  );
}

/** Merges part by part, in the first side's order. A part that only the second has stays before what followed it. */
export function mergeParts(
  sides: Sides<Parts>,
  bothChanged: (versions: Sides<string | undefined>, key: string) => string | undefined,
): string[] {
  const before = new Map<string, string[]>();
  let added: string[] = [];
  for (const key of sides.second.keys()) {
    if (!sides.first.has(key)) added.push(key);
    else {
      before.set(key, added);
      added = [];
    }
  }
  const order = [...[...sides.first.keys()].flatMap((key) => [...(before.get(key) ?? []), key]), ...added];
  return order.flatMap((key) => {
    const versions = mapSides(sides, (parts) => parts.get(key));
    return mergeValue(versions, () => bothChanged(versions, key)) ?? [];
  });
}

/** What either side added, without what either removed. */
export const mergeSets = (sides: Sides<string[]>): string[] =>
  mergeParts(
    mapSides(sides, (items) => toParts(items)),
    ({ first }) => first,
  );

export function without(items: string[], others: string[]): string[] {
  const unwanted = new Set(others);
  return items.filter((item) => !unwanted.has(item));
}
