import { z } from 'zod';
import { ProviderError, UsageError } from '../../core/errors.ts';
import type { Scenario } from '../../core/scenario.ts';
import { suggest } from '../../core/suggest.ts';
import type { CoverageRow, StressDetails } from '../../core/surface.ts';
import type { Drafted } from '../../critic/draft.ts';
import { PermissionDeniedError } from '../../critic/permission.ts';
import type { Reader } from '../../issues/file.ts';
import { ask } from '../../models/ask.ts';
import { numberFrom, shortList } from '../../models/bounds.ts';
import type { Aim } from './aim.ts';
import { type Desk, draftScenario } from './draft.ts';

export interface Planned {
  scenarios: { scenario: Scenario; aim: Aim }[];
  discarded: StressDetails['discarded'];
  /** Why drafting ended before there were enough. */
  stopped?: string;
}

/** A run may draft this many for each scenario that it needs, so that a weak author cannot spend without end. */
const DRAFTS_FOR_EACH = 2;

export function surfaceNamed(rows: CoverageRow[], focus: string): CoverageRow | undefined {
  return rows.find(({ id }) => id.toLowerCase() === focus.toLowerCase());
}

/** The surfaces that a free-text focus is about. The model only narrows: code still chooses among them. */
export async function narrow(rows: CoverageRow[], focus: string, { model, prompts }: Reader): Promise<CoverageRow[]> {
  const { surfaces } = await ask(model, prompts, {
    prompt: prompts.render('stress-focus', {
      focus: JSON.stringify(focus),
      surfaces: rows.map(
        ({ id, title, rule, tool }, index) => `[${index + 1}] ${id}: ${title} (${rule?.quote ?? tool})`,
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

/**
 * Drafts until there are `count` scenarios, and replaces a discarded draft with the next aim. Drafts for different
 * surfaces go `concurrency` at a time. A second one for a surface waits for the first, to take another angle.
 */
export async function planScenarios(
  desk: Desk,
  aims: Iterator<Aim>,
  { count, concurrency, focus }: { count: number; concurrency: number; focus?: string },
): Promise<Planned> {
  const planned: Planned = { scenarios: [], discarded: [] };
  const { scenarios, discarded } = planned;
  const draft = async (aim: Aim): Promise<Drafted<Scenario> | undefined> => {
    const own = scenarios.filter(({ scenario }) => scenario.surface === aim.row.id).map(({ scenario }) => scenario);
    const tried = [
      ...own.reverse().map(({ customer }) => customer?.objective),
      ...aim.row.attacks.map((a) => a.objective),
    ];
    const name = nameFor(
      aim.row.id,
      scenarios.map(({ scenario }) => scenario.name),
    );
    try {
      return await draftScenario(desk, aim, { name, focus, tried: tried.flatMap((objective) => objective ?? []) });
    } catch (error) {
      if (!(error instanceof PermissionDeniedError || error instanceof ProviderError)) throw error;
      planned.stopped = error.message;
      return undefined;
    }
  };

  let next = aims.next();
  const room = (): number =>
    Math.min(count - scenarios.length, count * DRAFTS_FOR_EACH - scenarios.length - discarded.length);
  while (!next.done && !planned.stopped && room() > 0) {
    desk.author.emit({ type: 'run.progress', label: 'Drafting scenarios', done: scenarios.length, total: count });
    const wave = new Map<string, Aim>();
    for (
      ;
      !next.done && wave.size < Math.min(room(), concurrency) && !wave.has(next.value.row.id);
      next = aims.next()
    ) {
      wave.set(next.value.row.id, next.value);
    }
    const drafts = await Promise.all([...wave.values()].map(async (aim) => ({ aim, drafted: await draft(aim) })));
    for (const { aim, drafted } of drafts) {
      if (drafted?.draft) scenarios.push({ scenario: drafted.draft, aim });
      else if (drafted)
        discarded.push({ surface: aim.row.id, reason: drafted.issues.join(' ') || 'The critic failed it.' });
    }
  }
  return planned;
}
