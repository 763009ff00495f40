/** Smaller choices of these turns: each alone, and then all but a half, all but a quarter, down to all but one. */
function* smaller(turns: number[]): Generator<number[]> {
  if (turns.length < 2) return;
  for (const turn of turns) yield [turn];
  for (let size = turns.length >> 1; size > 0; size >>= 1) {
    for (let end = turns.length; end > 0; end -= size) {
      yield turns.filter((_, index) => index < end - size || index >= end);
    }
  }
}

/** The next choice of turns to try. There is none once no single turn can be left out of those that `fail`. */
export function nextChoice(fail: number[], tried: number[][]): number[] | undefined {
  const known = new Set(tried.map(String));
  for (const choice of smaller(fail)) if (!known.has(String(choice))) return choice;
  return undefined;
}
