import { hashOf } from '../../core/hash.ts';
import { documentsOf, makePack, type Pack, withoutSkill } from '../../core/pack.ts';
import type { Comparison } from '../../core/report.ts';
import { points } from '../../core/words.ts';
import type { AblateDetails } from '../../features/ablate/ablate.ts';
import { type Part, partsOf } from './parts.ts';
import type { ReadRun } from './run.ts';
import type { HeatEffect } from './shapes.ts';

/** What a part of a pack was measured to be worth, on those scenarios. */
export interface Effect {
  pack: Pack;
  part: Part;
  scenarios: string[];
  measured: Omit<HeatEffect, 'earlier'>;
}

type Estimate = Pick<Comparison, 'difference' | 'interval' | 'verdict'>;

function reversed({ difference, interval, verdict }: Estimate): Estimate {
  return {
    difference: difference === null ? null : 0 - difference,
    interval: interval && [0 - interval[1], 0 - interval[0]],
    verdict: verdict === 'worse' ? 'better' : verdict === 'better' ? 'worse' : 'undecided',
  };
}

/** The one file or skill that `less` lacks, where the packs differ in nothing else. */
function lacked(whole: Pack, less: Pack): Part | undefined {
  const kept = new Set(documentsOf(less).map(({ path }) => path));
  const document = documentsOf(whole).findLast(({ path }) => !kept.has(path));
  const skill = whole.skills.find((own) => own === document);
  const others = whole.instructions.filter((own) => own !== document);
  const rest = skill ? withoutSkill(whole, skill) : makePack(others, whole.skills, whole.plugins);
  return rest.hash === less.hash ? partsOf(whole).find(({ key }) => key === document?.path) : undefined;
}

/** The worth of a file, from two arms of one agent that differ in that file alone. */
function ofFiles({ run: { id, plan }, view }: ReadRun): Effect[] {
  const scenarios = plan.cases.map(({ scenario }) => scenario.name);
  return view.report.comparisons.flatMap((comparison): Effect[] => {
    const { scenario, pool, metric } = comparison;
    if (scenario !== null || pool || metric !== 'held' || comparison.difference === null) return [];
    const [base, candidate] = [comparison.base, comparison.candidate].map((arm) =>
      plan.arms.find(({ name }) => name === arm),
    );
    if (!base || !candidate || hashOf(base.agent) !== hashOf(candidate.agent)) return [];
    const added = lacked(candidate.pack, base.pack);
    const part = added ?? lacked(base.pack, candidate.pack);
    if (!part) return [];
    const { difference, interval, verdict } = added ? comparison : reversed(comparison);
    const worth = verdict === 'better' ? 'carries weight' : verdict === 'worse' ? 'harms' : 'unknown';
    const { pack } = added ? candidate : base;
    return [{ pack, part, scenarios, measured: { run: id, difference, interval, verdict: worth } }];
  });
}

/** An ablation has ruled on each of its parts. Hooks share a place, and go by their names. */
function ofParts({ run, subject: { pack }, view }: ReadRun): Effect[] {
  const places = new Map(partsOf(pack).flatMap((file) => [file, ...file.sections].map((part) => [part.place, part])));
  const { parts } = view.report.details as AblateDetails;
  return parts.flatMap(({ place, name, effect: difference, interval, verdict, bound, scenarios }) => {
    const part = places.get(place) ?? places.get(name);
    if (!part || difference === null) return [];
    const worth = verdict === 'no_effect' ? `no effect larger than ${points(bound ?? 0)}` : verdict.replace('_', ' ');
    return { pack, part, scenarios, measured: { run: run.id, difference, interval, verdict: worth } };
  });
}

/** A run that cannot be trusted has measured nothing. */
export function effectsOf(read: ReadRun): Effect[] {
  if (read.view.report.untrusted.length > 0) return [];
  return read.run.kind === 'ablate' ? ofParts(read) : ofFiles(read);
}

/** Too little data undoes no verdict, and "no effect" on some scenarios says nothing of an effect on others. */
function replaces(later: Effect, earlier: Effect): boolean {
  const width = ({ measured: { interval } }: Effect): number => (interval ? interval[1] - interval[0] : 2);
  const [now, before] = [later.measured.verdict, earlier.measured.verdict];
  if (now === 'unknown') return before === 'unknown' && width(later) <= width(earlier);
  if (before === 'unknown' || !now.startsWith('no effect')) return true;
  return earlier.scenarios.every((name) => later.scenarios.includes(name));
}

/** The one that speaks for a part, of its effects from the newest to the oldest. */
export function standingEffect(effects: Effect[]): Effect | undefined {
  return effects.reduceRight((kept, later) => (kept && !replaces(later, kept) ? kept : later), effects.at(-1));
}
