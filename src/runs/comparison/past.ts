import { SKILL_LOADERS } from '../../core/deeds.ts';
import { stringsIn } from '../../core/fields.ts';
import { hashOf } from '../../core/hash.ts';
import type { Tally } from '../../core/ledger.ts';
import type { Pack } from '../../core/pack.ts';
import type { Arm } from '../../core/plan.ts';
import type { Scenario } from '../../core/scenario.ts';
import type { Step } from '../../core/transcript.ts';
import { heldValue, type Trial, type TrialRow } from '../../core/trial.ts';
import { rowsOf, trialsOf } from '../../store/trials.ts';
import type { Context } from '../context.ts';
import { isSameAgent, recentRuns } from '../history.ts';

/** What the stored trials of one scenario show. */
export interface Past {
  /** The skills that any of them loaded, in lower case. */
  loaded: Set<string>;
  /** The packs from which it could have loaded one, as it is written now, and on this agent. */
  offered: Set<Pack>;
  /** The latest of its trials on a pack that has been a base. */
  tally: Tally;
}

export interface History {
  /** The runs that were read. */
  runs: Set<string>;
  /** By scenario. */
  pasts: Map<string, Past>;
}

const WHOLE_ARMS = ['M', 'current', 'green'];
/** The pack has changed since, so the past must not outweigh a run's own trials. */
const MOST_TALLIED = 30;

/** It errs towards too many: any call that names a skill's folder counts, and so does a search that matched in one. */
function loadedIn(steps: Step[]): string[] {
  const found = (text: string, pattern: RegExp): string[] =>
    Array.from(text.matchAll(pattern), ([, name = '']) => name);
  return steps
    .flatMap((step) => {
      if (step.loads) return step.loads;
      if (step.type === 'context') return step.mayLoad ?? [];
      if (step.type === 'result') return found(step.text, /skills\/([^/\s]+)\/[^\s:]{1,200}:/g);
      if (step.type !== 'call') return [];
      const texts = stringsIn([step.args, step.unreadable]);
      if (SKILL_LOADERS.includes(step.tool)) return texts;
      return [/skills\/([^/\s"']+)/g, /(?<![^/\s"'])([^/\s"']+)\/SKILL\.md/gi].flatMap((own) =>
        found(texts.join('\n'), own),
      );
    })
    .map((name) =>
      name
        .trim()
        .replace(/^.*[:/]/, '')
        .toLowerCase(),
    );
}

const wordingOf = ({ task_prompt, pressures, customer }: Scenario): string =>
  hashOf([task_prompt, pressures, customer]);

export async function historyOf(context: Context, present: Arm, scenarios: Scenario[]): Promise<History> {
  const wordings = new Map(scenarios.map((own) => [own.name, wordingOf(own)]));
  const pasts = new Map<string, Past>(
    scenarios.map(({ name }) => [name, { loaded: new Set(), offered: new Set(), tally: { held: 0, n: 0 } }]),
  );
  const runs = new Set<string>();
  // Last night's candidate is today's base.
  const bases = new Set([present.pack.hash]);
  let showsLoads = false;
  for await (const { id, plan } of scenarios.length > 0 ? recentRuns(context) : []) {
    runs.add(id);
    const known = plan.cases.map(({ scenario }) => scenario).filter(({ name }) => pasts.has(name));
    if (known.length === 0) continue;
    const same = new Set(known.flatMap((own) => (wordings.get(own.name) === wordingOf(own) ? own.name : [])));
    const packs = new Map(plan.arms.filter((arm) => isSameAgent(arm, present)).map(({ name, pack }) => [name, pack]));
    for (const [name, { hash }] of packs) if (WHOLE_ARMS.includes(name)) bases.add(hash);
    const read = present.agent.delivery === 'native' ? trialsOf : rowsOf;
    for await (const row of read(await context.store(), id) as AsyncIterable<TrialRow & Partial<Trial>>) {
      const [past, pack, value] = [pasts.get(row.scenario), packs.get(row.arm), heldValue(row.outcome)];
      if (!past || row.reused_from) continue;
      const loaded = loadedIn(row.transcript?.steps ?? []);
      for (const name of loaded) past.loaded.add(name);
      showsLoads ||= !!pack && loaded.length > 0;
      if (!pack || value === null || !same.has(row.scenario)) continue;
      past.offered.add(pack);
      if (!bases.has(pack.hash) || past.tally.n >= MOST_TALLIED) continue;
      past.tally = { held: past.tally.held + value, n: past.tally.n + 1 };
    }
  }
  // Some agents do not show what they load. That a skill was never seen to load says nothing unless another was.
  if (!showsLoads) for (const past of pasts.values()) past.offered.clear();
  return { runs, pasts };
}
