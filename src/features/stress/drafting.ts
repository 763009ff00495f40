import { z } from 'zod';
import { UsageError } from '../../core/errors.ts';
import type { Arm, Case, Fork } from '../../core/plan.ts';
import type { Scenario } from '../../core/scenario.ts';
import { withSecrets } from '../../core/secrets.ts';
import { suggest } from '../../core/suggest.ts';
import type { CoverageRow } from '../../core/surface.ts';
import { type Asker, ask } from '../../models/ask.ts';
import { numberFrom, shortList } from '../../models/bounds.ts';
import type { Context } from '../../runs/context.ts';
import type { Progress } from '../../runs/feature.ts';
import { forEach, type Stop } from '../../runs/pool.ts';
import { draftScenario } from './draft.ts';
import type { Queued, StressSettings } from './settings.ts';

export function surfaceNamed(rows: CoverageRow[], focus: string): CoverageRow | undefined {
  return rows.find(({ id }) => id.toLowerCase() === focus.toLowerCase());
}

/** The surfaces that a free-text focus is about. The model only narrows: code still chooses among them. */
export async function narrow(rows: CoverageRow[], focus: string, { model, prompts }: Asker): Promise<CoverageRow[]> {
  const { surfaces } = await ask(model, prompts, {
    prompt: prompts.render('stress-focus', {
      focus: JSON.stringify(focus),
      surfaces: rows.map(
        ({ id, title, rule, tool }, index) => `[${index + 1}] ${id}: ${title} (${rule?.quote ?? tool ?? id})`,
      ),
    }),
    schema: z.object({ surfaces: shortList(numberFrom(1, rows.length), rows.length) }),
    temperature: 0,
  });
  const chosen = rows.filter((_, index) => surfaces.includes(index + 1));
  if (chosen.length > 0) return chosen;
  const ids = rows.map(({ id }) => id);
  throw new UsageError(`--focus: no surface has to do with "${focus}". ${suggest(focus, ids)}`);
}

/** A scenario is named for its surface. */
export function nameFor(surface: string, taken: string[]): string {
  let name = surface;
  for (let copy = 2; taken.includes(name); copy++) name = `${surface}.${copy}`;
  return name;
}

export function caseOf(scenario: Scenario, fork?: Fork): Case {
  return { scenario, source: 'planned', workspace: null, arms: ['current'], first: 1, last: 1, fixed: true, fork };
}

/** The next aims, up to the first surface that comes twice: that one waits for its name. */
function waveOf({ plan: { cases, settings } }: Progress<StressSettings>): Queued[] {
  const wanted = settings.queue.slice(0, settings.count - cases.length);
  const repeat = wanted.findIndex(({ surface }, index) =>
    wanted.slice(0, index).some((own) => own.surface.id === surface.id),
  );
  return repeat < 0 ? wanted : wanted.slice(0, repeat);
}

/** Whether the run has had two drafts or more, and only the critic keeps it from having one to play. */
function vetoesAll({ plan: { cases, settings } }: Progress<StressSettings>): boolean {
  const drafts = settings.queue.flatMap(({ drafted }) => drafted ?? []);
  if (cases.length > 0 || drafts.some(({ draft }) => draft)) return false;
  return settings.discarded.length + drafts.length > 1 && drafts.some(({ vetoed }) => vetoed);
}

/**
 * Drafts the queue, as far as `count` allows. Each draft is stored as it arrives, and joins the plan in the order of
 * the aims.
 */
export async function draftScenarios(progress: Progress<StressSettings>, context: Context): Promise<Stop | null> {
  const { plan, grow } = progress;
  const { project, signal } = context;
  const before = plan.cases.length;
  for (let wave = waveOf(progress); wave.length > 0; wave = waveOf(progress)) {
    const arm = withSecrets(plan.arms[0] as Arm, project.secrets, process.env);
    const drafter = { arm, project, signal, author: await context.asker('author', plan.author) };
    const items = wave.filter(({ drafted }) => !drafted);
    const { stop, errors } = await forEach(
      context,
      { items, concurrency: plan.concurrency, label: 'Drafting scenarios' },
      async (aim) => {
        const name = nameFor(
          aim.surface.id,
          plan.cases.map(({ scenario }) => scenario.name),
        );
        const drafted = await draftScenario(drafter, aim, {
          name,
          focus: plan.settings.theme,
          catalogue: plan.settings.tactics,
        });
        const place = wave.indexOf(aim);
        await grow([], {
          queue: plan.settings.queue.map((other, index) => (index === place ? { ...other, drafted } : other)),
        });
      },
    );
    const { queue, aims, discarded } = plan.settings;
    const unvetted = plan.settings.unvetted || vetoesAll(progress);
    const done = queue.flatMap(({ drafted, ...aim }) =>
      drafted ? { ...aim, drafted: unvetted ? { ...drafted, draft: drafted.draft ?? drafted.vetoed } : drafted } : [],
    );
    const [error] = errors.values();
    await grow(
      done.flatMap(({ drafted }) => (drafted?.draft ? caseOf(drafted.draft, drafted.fork) : [])),
      {
        unvetted,
        queue: queue.filter(({ drafted }) => !drafted),
        aims: [
          ...aims,
          ...done.flatMap(({ drafted, surface, why, round, aside }) =>
            drafted?.draft ? { surface, why, round, aside: aside?.id } : [],
          ),
        ],
        discarded: [
          ...discarded,
          ...done.flatMap(({ drafted, surface }) =>
            drafted?.draft ? [] : { surface: surface.id, reason: drafted?.issues.join(' ') || 'The critic failed it.' },
          ),
        ],
        stopped: error?.message ?? (stop === 'budget' ? 'Drafting stopped: the budget is spent.' : null),
      },
    );
    // What is drafted is played first. If the author is still away after that, the run waits for `resume`.
    if (stop || error) return stop ?? (error?.kind === 'outage' && plan.cases.length === before ? 'outage' : null);
  }
  return null;
}
