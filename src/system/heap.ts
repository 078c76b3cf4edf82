// A binary heap: the item with the lowest key comes out first.

export class Heap<T> {
  private readonly entries: { readonly key: number; readonly item: T }[] = [];

  get lowestKey(): number | undefined {
    return this.entries[0]?.key;
  }

  push(key: number, item: T): void {
    const { entries } = this;
    let place = entries.length;
    for (let parent = entries[(place - 1) >> 1]; parent && parent.key > key; parent = entries[(place - 1) >> 1]) {
      entries[place] = parent;
      place = (place - 1) >> 1;
    }
    entries[place] = { key, item };
  }

  pop(): T | undefined {
    const { entries } = this;
    const [first, last] = [entries[0], entries.pop()];
    if (!last || last === first) return first?.item;
    let place = 0;
    for (;;) {
      const left = 2 * place + 1;
      const lower = (entries[left + 1]?.key ?? Infinity) < (entries[left]?.key ?? Infinity) ? left + 1 : left;
      const child = entries[lower];
      if (!child || child.key >= last.key) break;
      entries[place] = child;
      place = lower;
    }
    entries[place] = last;
    return first?.item;
  }
}
