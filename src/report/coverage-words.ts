/** What the terminal and the viewer both say of coverage. A browser imports it. */
import type { SurfaceTally } from '../core/finding.ts';
import type { CoverageRow, Tested } from '../core/surface.ts';
import { plural } from '../core/words.ts';

export function statusName(status: Tested['status']): string {
  return status === 'seen' ? 'seen in production' : status === 'retest' ? 'needs a new test' : status;
}

export function testedLine(tested: number, probed: number, surfaces: number): string {
  return `${tested} of ${plural(surfaces, 'surface')} tested${probed > 0 ? `, ${probed} of them only in part` : ''}`;
}

export function attackCounts({ held, failed, forks, dismissed, fixed, attacks }: CoverageRow): string {
  const dated = attacks.filter(({ stale, before_fix }) => stale || before_fix).length;
  return [
    `${held} held, ${failed} failed`,
    forks.held + forks.failed > 0 && `and of their forks ${forks.held} held, ${forks.failed} failed`,
    dismissed > 0 && `${dismissed} dismissed`,
    fixed > 0 && `${fixed} fixed`,
    dated > 0 && `${dated} out of date`,
  ]
    .filter(Boolean)
    .join(', ');
}

export function productionLine({ seen, failed, fixed, dismissed }: SurfaceTally): string {
  return [
    `Failed in ${failed} of ${plural(seen, 'production conversation')}.`,
    fixed > 0 && `The issue is fixed for ${fixed} of those.`,
    dismissed > 0 && `A finding was dismissed or overruled in ${dismissed}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** Why its evidence is not all of the agent as it is now. */
export function staleLines({ status, was, fixed, production, earlier }: CoverageRow): string[] {
  if (status !== 'retest')
    return earlier ? ['Its stress tests were of another version, with the same wording here.'] : [];
  if (fixed > 0 || production?.fixed) return ['Its issue is marked fixed, and nothing has tested it since.'];
  return was ? [`It was: ${was}`] : [];
}
