/** Sentences for people, which may be reworded. */
const PROSE = new Set(['headline', 'advice', 'sections', 'untrusted', 'warnings', 'next', 'error', 'reasons', 'url']);
/** What a command decides. These must come out the same even when it plays new trials. */
const VERDICTS = new Set(
  `code format kind name scenario arm status result verdict outcome passed valid dry_run seed unconfined identical rate
   owner act returned duplicates findings planned personal`.split(/\s+/),
);
/** These too, where the number of reps is given. */
const COUNTS = new Set(['trials', 'held', 'failed', 'min_reps', 'max_reps', 'reused']);

/** Results that the release got wrong. */
const CORRECTED = [
  // `compare --without` gave T's version as the agent's.
  /version: was "7aefea9a6d9c", is "3876390ceb81"$/,
  // An interrupted stress run lost the finding of its finished conversation.
  /^inbox[^.]*\.json\.totals\.findings: (was 7, is 8|was 4, is 5)$/,
  // A conversation dated in the future, and judged before a fix, reopened its issue at once.
  /\/fix\.json\.(status: was "open", is "fixed"|returned: was true, is false)$/,
  // A surface stayed failed after its issue was fixed.
  /(map(\.json)?\.surfaces|coverage\.json\.items)\.2\.(status: was "failed", is "retest"|tested: was true, is false)$/,
  /(map\.json|coverage\.json\.map)\.tested: was 3, is 2$/,
  // A conversation whose finding was dismissed went missing from that finding's surface.
  /(map\.json\.surfaces|coverage\.json\.items)\.1\.production: was null, is \{"seen":2,"failed":0,/,
  /^evidence --dry-run\.json\.surfaces\.1\.seen: was 0, is 2$/,
  // A trend joined the runs of two configurations in one line.
  /^GET \/trends\?agent=shop\.json\.(items: was \[|total: was 6, is 7$)/,
  // In the heat map, a later run of one trial took the place of a run of six.
  /\/instructions\.json\.documents\.1\.tests\.1\.(run: was "20261225-165228-8e2c"|held: was 1, is 6$)/,
];

const typeOf = (value) => (value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value);
const close = (old, now) => old === now || (typeof old === 'number' && Math.abs(old - now) < 1e-9);

function walk(old, now, path, rules) {
  const key = path.findLast((part) => typeof part === 'string');
  const differs = () => [
    `${path.join('.')}: was ${JSON.stringify(old)?.slice(0, 200)}, is ${JSON.stringify(now)?.slice(0, 200)}`,
  ];
  if (now === undefined) return differs();
  if (PROSE.has(key) && typeof old !== 'number') {
    return old === null || now === null || typeOf(old) === typeOf(now) ? [] : differs();
  }
  if (old === null && !rules.same(key)) return [];
  if (typeOf(old) !== typeOf(now)) return differs();
  if (Array.isArray(old)) {
    if (rules.inOrder(key) && old.length !== now.length) return differs();
    return old.flatMap((item, index) => {
      const against = (other) => walk(item, other, [...path, index], rules);
      const found = against(now[index]);
      return found.length > 0 && !rules.inOrder(key) && now.some((other) => against(other).length === 0) ? [] : found;
    });
  }
  if (typeOf(old) === 'object')
    return Object.keys(old).flatMap((own) => walk(old[own], now[own], [...path, own], rules));
  return rules.same(key) && !close(old, now) ? differs() : [];
}

const compare = (rulesOf) => (old, now) =>
  Object.keys(old)
    .flatMap((label) => walk(old[label], now[label], [label], rulesOf(label)))
    .filter((line) => !CORRECTED.some((wrong) => wrong.test(line)));

/** Where stored things read differently than on the release. Fields and comparisons may be added. */
export const changedFacts = compare(() => ({ same: () => true, inOrder: (key) => key !== 'comparisons' }));

/** Where new work lacks a field that it had on the release, or comes to another verdict. */
export const changedFields = compare((label) => ({
  same: (key) => VERDICTS.has(key) || (COUNTS.has(key) && /^(test|prove|compare|ablate) .*--reps/.test(label)),
  inOrder: () => false,
}));
