function distance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) {
      next.push(Math.min((next[j] ?? 0) + 1, (row[j + 1] ?? 0) + 1, (row[j] ?? 0) + (a[i] === b[j] ? 0 : 1)));
    }
    row = next;
  }
  return row[b.length] ?? 0;
}

/** A sentence that helps with a mistyped name: the nearest known one, or else the choices. */
export function suggest(name: string, known: readonly string[]): string {
  const typed = name.toLowerCase().slice(0, 200);
  const [nearest] = known
    .map((choice) => ({ choice, away: distance(typed, choice.toLowerCase()) }))
    .sort((a, b) => a.away - b.away);
  if (!nearest) return 'There are none.';
  if (nearest.away <= Math.max(2, typed.length / 2.5)) return `Did you mean "${nearest.choice}"?`;
  return `Use one of: ${known.slice(0, 30).join(', ')}${known.length > 30 ? ', …' : '.'}`;
}
