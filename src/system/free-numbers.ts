// Gives out the lowest number that nobody has.

export class FreeNumbers {
  private readonly used = new Set<number>();
  /** None below it is free. */
  private lowest = 0;

  take(): number {
    while (this.used.has(this.lowest)) this.lowest++;
    this.used.add(this.lowest);
    return this.lowest;
  }

  giveBack(number: number): void {
    if (this.used.delete(number)) this.lowest = Math.min(this.lowest, number);
  }
}
