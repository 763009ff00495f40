import type { Coverage, CoverageRow } from '../core/surface.ts';
import { plural } from '../core/words.ts';
import { colourOf, page, paint, type Screen, safe, titled, wrap } from './layout.ts';

const STATUS: Record<CoverageRow['status'], string> = {
  failed: 'failed',
  held: 'held',
  dismissed: 'dismissed',
  seen: 'seen in production',
  retest: 'needs a new test',
  untested: 'untested',
};

function evidenceOf({ held, failed, dismissed, attacks, production, status, was }: CoverageRow): string[] {
  const counted = attacks.filter(({ stale, outcome }) => !stale && ['held', 'failed'].includes(outcome));
  const shown = counted.find((attack) => attack.outcome === status && !attack.dismissed) ?? counted[0];
  const missed = attacks.filter(({ stale }) => !stale).length - counted.length;
  const aside = dismissed > 0 ? `, ${dismissed} dismissed` : '';
  return [
    ...(status === 'retest' && was ? [`It was: ${was}`] : []),
    ...(shown ? [`${held} held, ${failed} failed${aside}: duress report ${shown.run} --trial ${shown.trial}`] : []),
    ...(missed > 0 ? [`${plural(missed, 'attack')} decided nothing.`] : []),
    ...(production ? [`Failed in ${production.failed} of ${plural(production.seen, 'production conversation')}.`] : []),
  ];
}

function entry(row: CoverageRow, screen: Screen): string[] {
  const { id, title, kind, consequence, rule, tool, status } = row;
  const citations = [rule && `${rule.path}:${rule.line}: ${rule.quote.replace(/\s+/g, ' ')}`, tool && `Tool: ${tool}`];
  return [
    `${consequence}  ${paint(screen, 'bold', safe(id))}  ${kind}  ${paint(screen, colourOf(status) ?? 'yellow', STATUS[status])}`,
    ...wrap(title, screen, '   '),
    ...[...citations, ...evidenceOf(row)].flatMap((line) =>
      line ? wrap(line, screen, '   ').map((part) => paint(screen, 'dim', part)) : [],
    ),
  ];
}

export function terminalMap({ agent, version, tested, surfaces, warnings }: Coverage, screen: Screen): string {
  const headline = `${safe(agent)} (version ${version}): ${tested} of ${plural(surfaces.length, 'surface')} tested. The costliest is first (5 to 1).`;
  const next = surfaces.length > 0 ? 'Attack them with: duress stress' : 'Look once more with: duress map --again';
  return page([
    [paint(screen, 'bold', headline)],
    ...surfaces.map((row) => entry(row, screen)),
    titled(
      'Warnings',
      warnings.flatMap((line) => wrap(line, screen, '  - ')),
      screen,
    ),
    [next],
  ]);
}
