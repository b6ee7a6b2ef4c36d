/** The first `count` items in an order, without the cost of sorting the rest. */
export function firstBy<Item>(items: Item[], count: number, order: (a: Item, b: Item) => number): Item[] {
  const first: Item[] = [];
  items.forEach((item) => {
    if (first.length === count && order(item, first[count - 1] as Item) >= 0) return;
    first.push(item);
    first.sort(order).splice(count);
  });
  return first;
}
