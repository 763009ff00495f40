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
import { simulateCompare, simulateTrial } from '../tests/support/simulate-compare.ts';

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
  loads: string[];
  /** What whole runs left, newest first. A pull request's own trials stay in its branch's cache. */
  stored: { day: number; pack: Pack; trials: Scores[] }[];
}

const storyOf = (name: string, rate: number, ...loads: string[]): Story => ({
  planned: caseOf(name, loads[0] as string),
  rate,
  loads,
  stored: [],
});

const pastOf = ({ loads, stored }: Story): Past => ({
  loaded: new Set(stored.length > 0 ? loads : []),
  offered: new Set(stored.map(({ pack }) => pack)),
  tally: tally(column(stored.flatMap(({ trials }) => trials).slice(0, 30), 'held')),
});

/** `compare --reuse`, with the product's choice of scenarios, reps and stored trials. */
function placed(
  stories: Story[],
  [m, t]: [Pack, Pack],
  rates: Rates,
  random: Random,
  { day = 0, affected = true, metrics = 1 },
): Run {
  const pasts = new Map(stories.map((story) => [story.planned.scenario.name, pastOf(story)]));
  const all = stories.map(({ planned }) => planned);
  const placing = { affected, focused: true, seed: 1 };
  const { cases, focus } = place(all, [armOf(m), armOf(t)], { runs: new Set(), pasts }, placing);
  const indices = cases.map(({ scenario }) => all.findIndex((own) => own.scenario === scenario));
  const stored = cases.map(({ scenario }, index) =>
    (stories[indices[index] as number] as Story).stored
      .filter((run) => run.day > day - WEEK)
      .filter(({ pack }) => (affected ? standsIn(pack, armOf(m), scenario, pasts.get(scenario.name)) : pack === m))
      .reduceRight<Scores[]>((older, { trials }) => Object.assign(older, trials), []),
  );
  const foci = new Map(focus);
  const own = cases.map(({ scenario: { name }, first, last }) => ({ name, first, last, focus: foci.get(name) }));
  const played = indices.map((index) => rates[index]);
  return simulateCompare(played, random, { metrics, cases: own, stored });
}

const steady = (stories: Story[]): Rates => stories.map(({ rate }) => [rate, rate]);

function store(stories: Story[], { scenarios }: Run, pack: Pack, day: number): void {
  for (const [index, { candidate }] of scenarios.entries())
    stories[index]?.stored.unshift({ day, pack, trials: candidate });
}

const fellBy = (reps: number) => (run: Run) =>
  run.scenarios.flatMap(({ name, base, candidate }: ScenarioScores) =>
    tally(column(base, 'held')).held - tally(column(candidate, 'held')).held >= reps ? [name] : [],
  );
const proven = (run: Run): (string | null)[] => run.worse.map(({ scenario }) => scenario);

const outcomes = new Map<string, { trials: number; isBad: boolean; alarm: boolean; caught: boolean }[]>();
let nightly = 0;
for (let month = 0; month < MONTHS; month++) {
  // The pull requests are drawn apart from the trials, so that a change to a design leaves them as they were.
  const [random, chance] = [seeded('month', SEED, month), seeded('trials', SEED, month)];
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
  const unstored = stories.map((story) => ({ ...story, stored: [] }));
  let lastNight = main;
  for (let request = 0; request < DAYS * A_DAY; request++) {
    const day = Math.floor(request / A_DAY);
    if (request % A_DAY === 0) {
      const run = placed(stories, [lastNight, main], steady(stories), chance, { day, affected: false });
      store(stories, run, main, day);
      nightly += run.trials;
      lastNight = main;
    }
    // One in twenty changes what is always in context, two a description, and the rest the body of a skill.
    const [kind, name, text] = [request % 20, pick(names, random), `${month} ${request}`];
    const isDescription = kind === 5 || kind === 12;
    const edited = (skill: Skill): Skill => skillOf(name, isDescription ? text : skill.description, text);
    const pack =
      kind === 19
        ? makePack([{ path: 'AGENTS.md', text }], main.skills)
        : makePack(
            main.instructions,
            main.skills.map((skill) => (skill.name === name ? edited(skill) : skill)),
          );
    const { stories: count, drop } = random() < 0.2 ? pick(REGRESSIONS, random) : { stories: 0, drop: 0 };
    // The instructions may hurt any story. So may a description, half the time, and no trigger query shows it.
    const isAnywhere = kind === 19 || (isDescription && random() < 0.5);
    const hurt = stories
      .filter(({ loads }) => isAnywhere || loads.includes(name))
      .map((story) => ({ story, key: random() }))
      .sort((a, b) => a.key - b.key)
      .slice(0, count)
      .map(({ story }) => story);
    const rates: Rates = stories.map((own) => [own.rate, Math.max(0, own.rate - (hurt.includes(own) ? drop : 0))]);
    const fixed = simulateCompare(rates, chance, { metrics: 1, last: 5 });
    const designs: [string, Run, (run: Run) => (string | null)[]][] = [
      ['--affected', placed(stories, [main, pack], rates, chance, { day }), proven],
      ['--affected, nothing stored', placed(unstored, [main, pack], rates, chance, { day }), proven],
      ["the release's default", simulateCompare(rates, chance, { metrics: 1 }), proven],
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
console.log(`The nightly run of the whole suite takes ${Math.round(nightly / MONTHS)} more trials a month.`);

console.log(`A change to one skill, in which the first scenario that it touches falls. ${RUNS} runs each`);
const usual = { scenarios: 10, touched: 1, stored: 5, metrics: 8, from: 0.9, to: 0.6, affected: true };
const changes = [
  {},
  { stored: 20 },
  { affected: false },
  { touched: 3 },
  { touched: 6 },
  { scenarios: 100 },
  { to: 0.9 },
  { from: 0.5, to: 0.5 },
  { from: 0.5, to: 0.5, metrics: 1 },
  { from: 0.7, to: 0.7, metrics: 1, scenarios: 1 },
  { from: 0.7, to: 0.7, metrics: 1, touched: 3 },
  { from: 0.7, to: 0.7, metrics: 1, scenarios: 100, touched: 10 },
].map((change) => ({ ...usual, ...change }));
console.table(
  (RUNS > 0 ? changes : []).map((change) => {
    const { scenarios, touched, stored, metrics, from, to, affected } = change;
    const random = seeded(SEED, JSON.stringify(change));
    const packs = ['', 'new'].map((body) => makePack([], [skillOf('k0', '', body), skillOf('k1')])) as [Pack, Pack];
    const stories = Array.from({ length: scenarios }, (_, index) =>
      storyOf(`s${index}`, from, index < touched ? 'k0' : 'k1'),
    );
    const runs = Array.from({ length: RUNS }, () => {
      for (const story of stories) {
        const trials = Array.from({ length: stored }, () => simulateTrial(from, random, { metrics }));
        story.stored = [{ day: 0, pack: packs[0], trials }];
      }
      return placed(stories, packs, steady(stories).with(0, [from, to]), random, { affected, metrics });
    });
    const isNamed = (run: Run): boolean =>
      run.worse.some(({ scenario, metric }) => scenario === 's0' && metric === 'held');
    const share = (holds: (run: Run) => boolean): string => percent(mean(runs.map((run) => +holds(run))));
    const found = from === to ? { 'false claims': share((run) => run.claimed) } : { power: share(isNamed) };
    return { ...change, trials: Math.round(mean(runs.map((run) => run.trials))), ...found };
  }),
);
