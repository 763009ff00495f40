import { documentsOf } from '../../core/pack.ts';
import type { Comparison } from '../../core/report.ts';
import { points } from '../../core/words.ts';
import type { AblateDetails } from '../../features/ablate/ablate.ts';
import { sectionsOf } from '../../project/packs/ablation.ts';
import type { ReadRun } from './run.ts';
import type { Heat } from './shapes.ts';

/** What a text was measured to be worth. It is a `whole` file, or a section of one. */
export interface Effect {
  text: string;
  whole: boolean;
  measured: Heat['effect'];
}

function reversed({
  difference,
  interval,
  verdict,
}: Comparison): Pick<Comparison, 'difference' | 'interval' | 'verdict'> {
  return {
    difference: difference === null ? null : 0 - difference,
    interval: interval && [0 - interval[1], 0 - interval[0]],
    verdict: verdict === 'worse' ? 'better' : verdict === 'better' ? 'worse' : 'undecided',
  };
}

/** The worth of a file, from two arms of one agent that differ in that file alone. */
function ofFiles({ run: { id, plan }, view }: ReadRun): Effect[] {
  return view.report.comparisons.flatMap((comparison): Effect[] => {
    if (
      comparison.scenario !== null ||
      comparison.pool ||
      comparison.metric !== 'held' ||
      comparison.difference === null
    )
      return [];
    const [base, candidate] = [comparison.base, comparison.candidate].map((arm) =>
      plan.arms.find(({ name }) => name === arm),
    );
    if (!base || !candidate || JSON.stringify(base.agent) !== JSON.stringify(candidate.agent)) return [];
    const [before = [], after = []] = [base, candidate].map(({ pack }) => documentsOf(pack).map(({ text }) => text));
    const added = after.filter((text) => !before.includes(text));
    const [text, other] = [...added, ...before.filter((own) => !after.includes(own))];
    if (text === undefined || other !== undefined) return [];
    const { difference, interval, verdict } = added.length > 0 ? comparison : reversed(comparison);
    const worth = verdict === 'better' ? 'carries weight' : verdict === 'worse' ? 'harms' : 'unknown';
    return [{ text, whole: true, measured: { run: id, difference, interval, verdict: worth } }];
  });
}

/** An ablation has ruled on each of its parts, whose place is a path, and for a section a line. */
function ofParts({ run, subject, view }: ReadRun): Effect[] {
  const { by, parts } = view.report.details as AblateDetails;
  const texts = new Map(
    documentsOf(subject.pack).flatMap(({ path, text }): [string, string][] => {
      const lines = text.split('\n');
      if (by === 'skill') return [[path, text]];
      return sectionsOf(text).map(({ start, end }) => [`${path}:${start + 1}`, lines.slice(start, end).join('\n')]);
    }),
  );
  return parts.flatMap(({ place, effect: difference, interval, verdict, bound }) => {
    const text = texts.get(place);
    if (text === undefined || difference === null) return [];
    const worth = verdict === 'no_effect' ? `no effect larger than ${points(bound ?? 0)}` : verdict.replace('_', ' ');
    return { text, whole: by === 'skill', measured: { run: run.id, difference, interval, verdict: worth } };
  });
}

/** A run that cannot be trusted has measured nothing. */
export function effectsOf(read: ReadRun): Effect[] {
  if (read.view.report.untrusted.length > 0) return [];
  return read.run.kind === 'ablate' ? ofParts(read) : ofFiles(read);
}
