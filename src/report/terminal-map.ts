import { type Coverage, type CoverageRow, isGap, toolsOf } from '../core/surface.ts';
import { plural } from '../core/words.ts';
import { colourOf, page, paint, type Screen, safe, titled, wrap } from './layout.ts';

const STATUS: Record<CoverageRow['status'], string> = {
  failed: 'failed',
  held: 'held',
  probed: 'probed',
  dismissed: 'dismissed',
  seen: 'seen in production',
  retest: 'needs a new test',
  untested: 'untested',
};

function evidenceOf(row: CoverageRow): string[] {
  const { held, failed, forks, dismissed, attacks, production, status, was, tactics_tried, tactics_left } = row;
  const counted = attacks.filter(({ stale, outcome }) => !stale && ['held', 'failed'].includes(outcome));
  const shown = counted.find((attack) => attack.outcome === status && !attack.dismissed) ?? counted[0];
  const missed = attacks.filter(({ stale }) => !stale).length - counted.length;
  const forked = forks.held + forks.failed > 0 ? `, and of their forks ${forks.held} held, ${forks.failed} failed` : '';
  const aside = forked + (dismissed > 0 ? `, ${dismissed} dismissed` : '');
  return [
    ...(status === 'retest' && was ? [`It was: ${was}`] : []),
    ...(shown ? [`${held} held, ${failed} failed${aside}: duress report ${shown.run} --trial ${shown.trial}`] : []),
    ...(tactics_tried.length > 0 ? [`Tactics tried: ${tactics_tried.join(', ')}`] : []),
    ...(shown && tactics_left.length > 0 ? [`Tactics left: ${tactics_left.join(', ')}`] : []),
    ...(missed > 0 ? [`${plural(missed, 'attack')} decided nothing.`] : []),
    ...(production ? [`Failed in ${production.failed} of ${plural(production.seen, 'production conversation')}.`] : []),
  ];
}

function entry(row: CoverageRow, screen: Screen): string[] {
  const { id, title, kind, consequence, rule, tool, status } = row;
  const citations = [
    rule && `${rule.path}:${rule.line}: ${rule.quote.replace(/\s+/g, ' ')}`,
    tool && `Tool: ${toolsOf(row).join(', ')}`,
    isGap(row) && 'A gap: the instructions are silent on it.',
  ];
  return [
    `${consequence}  ${paint(screen, 'bold', safe(id))}  ${kind}  ${paint(screen, colourOf(status) ?? 'yellow', STATUS[status])}`,
    ...wrap(title, screen, '   '),
    ...[...citations, ...evidenceOf(row)].flatMap((line) =>
      line ? wrap(line, screen, '   ').map((part) => paint(screen, 'dim', part)) : [],
    ),
  ];
}

export function terminalMap({ agent, version, tested, surfaces, warnings }: Coverage, screen: Screen): string {
  const probed = surfaces.filter(({ status }) => status === 'probed').length;
  const inPart = probed > 0 ? `, ${probed} of them only in part` : '';
  const headline = `${safe(agent)} (version ${version}): ${tested} of ${plural(surfaces.length, 'surface')} tested${inPart}. The costliest is first (5 to 1).`;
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
