import { UsageError } from '../core/errors.ts';
import type { Report } from '../core/report.ts';
import { listOf, plural, shellWord } from '../core/words.ts';
import { withinAllowance } from '../critic/permission.ts';
import { writeChanges } from '../features/harden/changes.ts';
import { FILES, type Hardening } from '../report/features/harden.ts';

/** Writes what the report offers, or says how to. An edit from a run that cannot be trusted is never written. */
export async function offer(
  report: Report<Hardening>,
  wanted: string,
  dir: string,
  options: { write?: boolean; dryRun?: boolean },
): Promise<Report<Hardening>> {
  const found = report.details as Hardening;
  const changes = found.changes.filter(({ path }) => path !== found.target || report.result === 'pass');
  const command = `  duress harden ${shellWord(wanted)} --from ${report.run}`;
  const sections = report.sections.filter(({ title }) => title !== FILES);
  const filed = (lines: string[]): Report['sections'] => [...sections, { title: FILES, lines, verbatim: true }];
  if (report.status === 'interrupted') {
    return { ...report, sections: filed(['Nothing was written. Finish the run, and then:', `${command} --write`]) };
  }
  const write = !!options.write && !options.dryRun;
  const saved = write
    ? await writeChanges(changes, dir, withinAllowance({ spend: {}, budget: {}, write })).catch((error: unknown) => {
        if (error instanceof UsageError)
          error.message += `\nThe run is kept. Put that right, and then:\n${command} --write`;
        throw error;
      })
    : null;
  const skipped = saved?.changed_meanwhile ?? [];

  const what = changes.some(({ path }) => path === found.target) ? 'the edit included' : 'but no edit';
  const lines = [
    ...(saved?.written ?? []).map((path) => `Wrote ${path}`),
    ...skipped.map((path) => `Left ${path} alone: it changed meanwhile. Apply the diff by hand, or run harden again.`),
    ...(changes.length === 0 ? ['There is nothing to write.'] : []),
    ...(changes.length > 0 && !saved
      ? [`Nothing was written. To write ${plural(changes.length, 'file')}, ${what}:`, `${command} --write`]
      : []),
    ...(found.verdict === 'unconfirmed' ? ['To measure the same edit again:', `${command} --reps N`] : []),
  ];
  const unwritten = report.result === 'pass' && skipped.length > 0;
  return {
    ...report,
    result: unwritten ? 'inconclusive' : report.result,
    headline: unwritten ? `Not written: ${listOf(skipped)} changed meanwhile. ${report.headline}` : report.headline,
    details: { ...found, changes, ...saved },
    sections: filed(lines),
  };
}
