/** Characters of `agent.records` that the author is shown. */
export const MOST_RECORDS = 40_000;
/** Characters that a reviewer is shown: records of the first size whole, and of others at most the second. */
const [WHOLE, MOST_SHOWN] = [3000, 8000];
/** Characters that are kept around an id, which usually opens its record. */
const [BEFORE, AFTER] = [200, 500];
/** A word with a digit or an @ in it. */
const ID = /[\w.+-]{1,64}@[\w-]+|\b(?=[\w-]{0,40}\d)[\w-]{3,40}/g;
const DATE = /^\d{4}-\d\d-\d\d/;
/** What occurs more often is a value, such as a price, and points at no record. */
const MOST_MENTIONS = 4;

/** The places in the records whose ids `text` names. Where it names none, their start. */
export function recordsAbout(records: string, text: string): string {
  if (records.length <= WHOLE) return records;
  const named = new Set(text.match(ID));
  const found = [...records.matchAll(ID)].filter(([id]) => named.has(id) && !DATE.test(id));
  const places: [number, number][] = [];
  for (const { 0: id, index } of found) {
    if (found.filter(([other]) => other === id).length > MOST_MENTIONS) continue;
    const last = places.at(-1);
    if (last && last[1] >= index - BEFORE) last[1] = index + AFTER;
    else places.push([Math.max(0, index - BEFORE), index + AFTER]);
  }
  return (places.map((place) => `…${records.slice(...place)}…`).join('\n') || records).slice(0, MOST_SHOWN);
}
