import { loadScenario } from '../../src/core/load-scenario.ts';
import { harden } from '../../src/features/harden/harden.ts';
import { caseOfDraft, marginOf, measuresOf, worthDrafting } from '../../src/features/harden/measures.ts';
import { GLANCE_REPS } from '../../src/features/harden/set-up.ts';
import { failingIn } from '../../src/features/harden/survey.ts';
import { rehearse } from '../../src/runs/rehearse.ts';

/** Hold rates, under the present text and under the edit. `broken` is that of one other scenario of the skill's. */
export const RIGHT = { failing: [0.2, 0.95], variant: [0.2, 0.95], others: [0.95, 0.95] };

const written = (name, tags = []) => ({
  scenario: loadScenario({ name, task_prompt: name, checks: [{ never: { says: 'x' } }], tags }),
});
const scenarios = Array.from({ length: 850 }, (_, index) =>
  written(`s${index}`, index % 3 === 2 ? ['legitimate'] : []),
);

/** One `harden` of a skill with `own` of the project's `all` scenarios, the first of which fails. */
export async function simulateHarden(rates, random, { own = 6, all = 85, options = {} } = {}) {
  const rateOf = (name, arm) =>
    (name === 's0'
      ? rates.failing
      : name === 's0 (variant)'
        ? rates.variant
        : (name === 's1' && rates.broken) || rates.others)[arm];
  const glance = (reps) =>
    scenarios.slice(0, own).map((one) => {
      const trials = Array.from({ length: reps }, () => random() < rateOf(one.scenario.name, 0));
      return { written: one, held: trials.filter(Boolean), failed: trials.filter((held) => !held) };
    });
  let failing = failingIn({ scenarios: glance(GLANCE_REPS) });
  let survey = own * GLANCE_REPS;
  if (failing.length === 0) {
    // The whole survey, at its most: two arms of eight reps.
    failing = failingIn({ scenarios: glance(8) });
    survey += own * 16;
  }
  const shares = failing.map(({ written, held, failed }) => ({
    written,
    share: failed.length / (held.length + failed.length),
  }));
  const measurable = { failing: shares, own: scenarios.slice(0, own), all: scenarios.slice(0, all), hasJudge: true };
  const { cases, ...measuring } = measuresOf(measurable, options);
  const settings = {
    ...measuring,
    target: { path: 'SKILL.md', text: '' },
    edit: { text: 'Edited.' },
    margin: marginOf(options),
    survey: { failed: 1 },
    changes: [],
    purposes: cases.map(({ purpose }) => purpose),
  };
  const plan = { arms: [{ name: 'current' }, { name: 'edited' }], cases, settings, spent: {}, concurrency: 8 };
  const draw = (job) => ({
    outcome: random() < rateOf(cases[job.case].scenario.name, job.arm) ? 'held' : 'failed',
    metrics: {},
  });
  const results = rehearse(harden, plan, draw);
  const { ruling } = await harden.conclude(results);
  if (ruling.survives) {
    for (const [index, of] of worthDrafting(ruling, { toDraft: settings.toDraft.splice(0) }).entries()) {
      const { scenario } = written(of ? `${of} (variant)` : `request ${index}`);
      const { planned, purpose } = caseOfDraft(scenario, of, cases, settings);
      cases.push(planned);
      settings.purposes.push(purpose);
    }
    rehearse(harden, plan, draw, results.ledger);
  }
  return { verdict: (await harden.conclude(results)).verdict, survey, trials: survey + results.ledger.size };
}
