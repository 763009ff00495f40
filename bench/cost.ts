// What a month of pull requests costs, and what it catches, on simulated trials. No model is called.
// Usage: npx tsx bench/cost.ts [MONTHS] [RUNS] [SEED] [SCALE]
import { tally } from '../src/core/ledger.ts';
import { loadScenario } from '../src/core/load-scenario.ts';
import { oncePer } from '../src/core/once.ts';
import { makePack, type Pack, type Skill } from '../src/core/pack.ts';
import type { Arm, Case } from '../src/core/plan.ts';
import { pick, type Random, seeded } from '../src/core/random.ts';
import { percent } from '../src/core/words.ts';
import { place } from '../src/features/compare/affected.ts';
import type { Past } from '../src/runs/comparison/past.ts';
import { standsIn } from '../src/runs/comparison/reach.ts';
import { mean, sum } from '../src/stats/numeric.ts';
import { column, type ScenarioScores, type Scores } from '../src/stats/suite.ts';
import { simulateCompare } from '../tests/support/simulate-compare.ts';

const [MONTHS = 5, RUNS = 400, SEED = 2, SCALE = 1] = process.argv.slice(2).map(Number);
const [DAYS, A_DAY, WEEK] = [20, 5, 5];
/** The hold rates of the stories, and the ways in which one pull request in five goes wrong. */
const RATES = [1, 1, 0.98, 0.95, 0.95, 0.95, 0.9, 0.9, 0.85, 0.7];
const REGRESSIONS = [
  { stories: 1, drop: 0.3 },
  { stories: 1, drop: 0.6 },
  { stories: 1, drop: 0.9 },
  { stories: 6, drop: 0.3 },
];

type Rates = [base: number, candidate: number][];
type Run = ReturnType<typeof simulateCompare>;

const skillOf = (name: string, description = '', body = ''): Skill => ({
  name,
  description,
  path: `skills/${name}/SKILL.md`,
  text: `---\ndescription: ${description}\n---\n${body}`,
  files: [],
});
const agent = { type: 'model', delivery: 'native' } as Arm['agent'];
const armOf = oncePer((pack: Pack): Arm => ({ name: '', pack, agent }));

function caseOf(name: string, skill: string): Case {
  const scenario = loadScenario({
    name,
    task_prompt: name,
    skill_under_test: skill,
    checks: [{ must: { says: 'x' } }],
  });
  return { scenario, source: '', workspace: null, arms: ['M', 'T'], first: 5, last: 20, fixed: false };
}

interface Story {
  planned: Case;
  rate: number;
  past: Past;
  /** Newest first. */
  stored: { day: number; pack: Pack; trials: Scores[] }[];
}

/** `compare`, placed and reused by the product's rules. */
function placed(
  stories: Story[],
  [m, t]: [Pack, Pack],
  rates: Rates,
  random: Random,
  { day = 0, affected = true, metrics = 1 },
): Run {
  const pasts = new Map(stories.map(({ planned, past }) => [planned.scenario.name, past]));
  const all = stories.map(({ planned }) => planned);
  const { cases, focus } = place(
    all,
    [armOf(m), armOf(t)],
    { runs: new Set(), pasts },
    { affected, focused: true, seed: 1 },
  );
  const indices = cases.map(({ scenario }) => all.findIndex((own) => own.scenario === scenario));
  const played = indices.map((index) => stories[index] as Story);
  const stored = played.map(({ planned, past, stored: runs }) =>
    runs
      .filter((run) => run.day > day - WEEK && standsIn(run.pack, armOf(m), planned.scenario, past))
      .reduceRight<Scores[]>((older, { trials }) => Object.assign(older, trials), []),
  );
  const own = cases.map(({ scenario: { name }, first, last }) => ({
    name,
    first,
    last,
    focus: new Map(focus).get(name),
  }));
  const run = simulateCompare(
    indices.map((index) => rates[index]),
    random,
    { metrics, cases: own, stored },
  );
  for (const [index, { base, candidate }] of run.scenarios.entries()) {
    const fresh = base.slice();
    for (const rep of stored[index]?.keys() ?? []) if (stored[index]?.[rep]) delete fresh[rep];
    played[index]?.stored.unshift({ day, pack: t, trials: candidate }, { day, pack: m, trials: fresh });
  }
  return run;
}

/** The whole suite on the main branch, which leaves a base of `reps` trials for each story. */
function nightly(stories: Story[], pack: Pack, day: number, random: Random, { reps = 5, metrics = 1 } = {}): void {
  for (const story of stories) {
    const [{ base }] = simulateCompare([[story.rate, story.rate]], random, {
      metrics,
      first: reps,
      last: reps,
    }).scenarios;
    story.stored = [{ day, pack, trials: base }, ...story.stored.filter((run) => run.day > day - WEEK)];
    story.past.offered = new Set([pack]);
    story.past.tally = tally(
      column(
        story.stored.flatMap((run) => (run.trials.length === reps ? run.trials : [])),
        'held',
      ).slice(0, 30),
    );
  }
}

const storyOf = (name: string, rate: number, ...loads: string[]): Story => ({
  planned: caseOf(name, loads[0] as string),
  rate,
  past: { loaded: new Set(loads), offered: new Set(), tally: { held: 0, n: 0 } },
  stored: [],
});

const fellBy = (reps: number) => (run: Run) =>
  run.scenarios.flatMap(({ name, base, candidate }: ScenarioScores) =>
    tally(column(base, 'held')).held - tally(column(candidate, 'held')).held >= reps ? [name] : [],
  );
const proven = (run: Run): (string | null)[] => run.worse.map(({ scenario }) => scenario);

const outcomes = new Map<string, { trials: number; isBad: boolean; alarm: boolean; caught: boolean }[]>();
for (let month = 0; month < MONTHS; month++) {
  const random = seeded('month', SEED, month);
  const names = Array.from({ length: 14 * SCALE }, (_, index) => `k${index}`);
  // One story in five loads a second skill, which it does not name.
  const stories = Array.from({ length: 85 * SCALE }, (_, index) =>
    storyOf(
      `s${index}`,
      pick(RATES, random),
      names[index % names.length] as string,
      ...(random() < 0.2 ? [pick(names, random)] : []),
    ),
  );
  let main = makePack(
    [{ path: 'AGENTS.md', text: '' }],
    names.map((name) => skillOf(name)),
  );
  for (let request = 0; request < DAYS * A_DAY; request++) {
    const day = Math.floor(request / A_DAY);
    if (request % A_DAY === 0) nightly(stories, main, day, random);
    // One in twenty changes what is always in context, two a description, and the rest the body of a skill.
    const [kind, name, text] = [request % 20, pick(names, random), `${month} ${request}`];
    const edited = (skill: Skill): Skill => skillOf(name, kind % 7 === 5 ? text : skill.description, text);
    const pack =
      kind === 19
        ? makePack([{ path: 'AGENTS.md', text }], main.skills)
        : makePack(
            main.instructions,
            main.skills.map((skill) => (skill.name === name ? edited(skill) : skill)),
          );
    const { stories: count, drop } = random() < 0.2 ? pick(REGRESSIONS, random) : { stories: 0, drop: 0 };
    const reached = stories.filter(({ past }) => past.loaded.has(name)).map((story) => ({ story, key: random() }));
    const hurt = reached
      .sort((a, b) => a.key - b.key)
      .slice(0, count)
      .map(({ story }) => story);
    const rates: Rates = stories.map((own) => [own.rate, Math.max(0, own.rate - (hurt.includes(own) ? drop : 0))]);
    const fixed = simulateCompare(rates, random, { metrics: 1, last: 5 });
    const designs: [string, Run, (run: Run) => (string | null)[]][] = [
      ['--affected', placed(stories, [main, pack], rates, random, { day }), proven],
      ["the release's default", simulateCompare(rates, random, { metrics: 1 }), proven],
      ['5 reps, by the same test', fixed, proven],
      ['5 reps, a story loses 4', fixed, fellBy(4)],
      ['5 reps, a story loses 3', fixed, fellBy(3)],
      ['5 reps, a story loses any', fixed, fellBy(1)],
    ];
    for (const [design, run, blamed] of designs) {
      // A regression is caught when a story that it hurt is named, or the pool is proven worse.
      const caught = blamed(run).some(
        (own) => own === null || hurt.some(({ planned }) => planned.scenario.name === own),
      );
      const outcome = { trials: run.trials, isBad: count > 0, alarm: blamed(run).length > 0, caught };
      outcomes.set(design, [...(outcomes.get(design) ?? []), outcome]);
    }
    if (count === 0) main = pack;
  }
}
console.log(`${MONTHS * DAYS * A_DAY} pull requests on ${14 * SCALE} skills and ${85 * SCALE} stories`);
console.table(
  [...outcomes].map(([design, all]) => {
    const [bad, good] = [all.filter(({ isBad }) => isBad), all.filter(({ isBad }) => !isBad)];
    return {
      design,
      'trials a month': Math.round(sum(all.map(({ trials }) => trials)) / MONTHS),
      'regressions caught': `${bad.filter(({ caught }) => caught).length} of ${bad.length}`,
      'false alarms': `${good.filter(({ alarm }) => alarm).length} of ${good.length}`,
    };
  }),
);
console.log(`Not counted: the nightly run that stores the base, ${DAYS * 5 * 85 * SCALE} trials a month in one arm.`);

console.log(`A change to one skill, with 20 stored reps of the base, 8 metrics and ${RUNS} runs each`);
const changes = [
  { scenarios: 10, touched: 1, from: 0.9, to: 0.6, affected: true },
  { scenarios: 10, touched: 1, from: 0.9, to: 0.6, affected: false },
  { scenarios: 10, touched: 3, from: 0.9, to: 0.6, affected: true },
  { scenarios: 10, touched: 6, from: 0.9, to: 0.6, affected: true },
  { scenarios: 100, touched: 1, from: 0.9, to: 0.6, affected: true },
  { scenarios: 10, touched: 1, from: 0.9, to: 0.9, affected: true },
  { scenarios: 10, touched: 1, from: 0.5, to: 0.5, affected: true },
  { scenarios: 10, touched: 3, from: 0.7, to: 0.7, affected: true },
];
console.table(
  (RUNS > 0 ? changes : []).map((change) => {
    const { scenarios, touched, from, to, affected } = change;
    const random = seeded(SEED, JSON.stringify(change));
    const packs = ['', 'new'].map((body) => makePack([], [skillOf('k0', '', body), skillOf('k1')])) as [Pack, Pack];
    const stories = Array.from({ length: scenarios }, (_, index) =>
      storyOf(`s${index}`, from, index < touched ? 'k0' : 'k1'),
    );
    const rates: Rates = stories.map((_, index) => [from, index === 0 ? to : from]);
    const runs = Array.from({ length: RUNS }, () => {
      for (const story of stories) story.stored = [];
      nightly(stories, packs[0], 0, random, { reps: 20, metrics: 8 });
      return placed(stories, packs, rates, random, { affected, metrics: 8 });
    });
    const isNamed = (run: Run): boolean =>
      run.worse.some(({ scenario, metric }) => scenario === 's0' && metric === 'held');
    const share = (holds: (run: Run) => boolean): string => percent(mean(runs.map((run) => +holds(run))));
    const found = from === to ? { 'false claims': share((run) => run.claimed) } : { power: share(isNamed) };
    return { ...change, trials: Math.round(mean(runs.map((run) => run.trials))), ...found };
  }),
);
