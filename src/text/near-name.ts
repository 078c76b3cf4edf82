// Finds the name that a typo was meant to be.

/** The closest candidate within a typo or two, whatever its letter case; the first of equals. */
export function nearName(name: string, candidates: Iterable<string>): string | undefined {
  const typed = name.toLowerCase();
  let nearest: string | undefined;
  let editsToBeat = Number.POSITIVE_INFINITY;
  for (const candidate of candidates) {
    const allowed = Math.min(editsAllowed(Math.max(name.length, candidate.length)), editsToBeat - 1);
    if (Math.abs(name.length - candidate.length) > allowed) continue;
    const meant = candidate.toLowerCase();
    for (let edits = allowed; edits >= 0 && isWithin(edits, typed, 0, meant, 0); edits--) {
      nearest = candidate;
      editsToBeat = edits;
    }
  }
  return nearest;
}

/** Any short name is an edit or two from any other. */
function editsAllowed(length: number): number {
  if (length < 3) return 0;
  return length < 7 ? 1 : 2;
}

/** With so few edits, trying each at the first difference takes linear time and no table. */
function isWithin(edits: number, a: string, fromA: number, b: string, fromB: number): boolean {
  let i = fromA;
  let j = fromB;
  if (Math.abs(a.length - i - (b.length - j)) > edits) return false;
  while (i < a.length && a[i] === b[j]) {
    i++;
    j++;
  }
  if (i >= a.length || j >= b.length) return true;
  if (edits === 0) return false;
  const swapped = a[i] === b[j + 1] && a[i + 1] === b[j];
  return (
    isWithin(edits - 1, a, i + 1, b, j + 1) ||
    isWithin(edits - 1, a, i + 1, b, j) ||
    isWithin(edits - 1, a, i, b, j + 1) ||
    (swapped && isWithin(edits - 1, a, i + 2, b, j + 2))
  );
}
