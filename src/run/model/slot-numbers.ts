// Gives each live attempt the lowest numbers that no other has: one in the run, and one in its pool.

interface Numbers {
  readonly used: Set<number>;
  /** None below it is free. */
  lowest: number;
}

/** By pool. The run's own are under the empty name, which no pool has. */
export type SlotNumbers = Map<string, Numbers>;

export interface Seat {
  readonly slot: number;
  readonly pool?: { readonly name: string; readonly slot: number } | undefined;
}

function take(all: SlotNumbers, name: string): number {
  const numbers = all.get(name) ?? { used: new Set(), lowest: 0 };
  all.set(name, numbers);
  while (numbers.used.has(numbers.lowest)) numbers.lowest++;
  numbers.used.add(numbers.lowest);
  return numbers.lowest;
}

function giveBack(numbers: Numbers | undefined, slot: number): void {
  if (numbers?.used.delete(slot)) numbers.lowest = Math.min(numbers.lowest, slot);
}

export function takeSeat(all: SlotNumbers, name: string | undefined): Seat {
  return { slot: take(all, ""), pool: name === undefined ? undefined : { name, slot: take(all, name) } };
}

export function leaveSeat(all: SlotNumbers, { slot, pool }: Seat): void {
  giveBack(all.get(""), slot);
  if (pool) giveBack(all.get(pool.name), pool.slot);
}
