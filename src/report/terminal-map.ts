import { type Coverage, type CoverageRow, isGap, toolsOf } from '../core/surface.ts';
import { plural, shellWord } from '../core/words.ts';
import { attackCounts, productionLine, staleLines, statusName, testedLine } from './coverage-words.ts';
import { colourOf, page, paint, type Screen, safe, titled, wrap } from './layout.ts';

function evidenceOf(row: CoverageRow): string[] {
  const { attacks, production, status, tactics_tried, tactics_left } = row;
  const counted = attacks.filter(({ stale, outcome }) => !stale && ['held', 'failed'].includes(outcome));
  const shown =
    counted.find((attack) => attack.outcome === status && !attack.dismissed && !attack.fixed_at) ?? counted[0];
  const missed = attacks.filter(({ stale }) => !stale).length - counted.length;
  return [
    ...staleLines(row),
    ...(shown ? [`${attackCounts(row)}: duress report ${shown.run} --trial ${shown.trial}`] : []),
    ...(tactics_tried.length > 0 ? [`Tactics tried: ${tactics_tried.join(', ')}`] : []),
    ...(shown && tactics_left.length > 0 ? [`Tactics left: ${tactics_left.join(', ')}`] : []),
    ...(missed > 0 ? [`${plural(missed, 'attack')} decided nothing.`] : []),
    ...(production ? [productionLine(production)] : []),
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
    `${consequence}  ${paint(screen, 'bold', safe(id))}  ${kind}  ${paint(screen, colourOf(status) ?? 'yellow', statusName(status))}`,
    ...wrap(title, screen, '   '),
    ...[...citations, ...evidenceOf(row)].flatMap((line) =>
      line ? wrap(line, screen, '   ').map((part) => paint(screen, 'dim', part)) : [],
    ),
  ];
}

export function terminalMap(
  { agent, version, configuration, tested, surfaces, warnings }: Coverage,
  screen: Screen,
): string {
  const probed = surfaces.filter(({ status }) => status === 'probed').length;
  const headline = `${safe(agent)} (${configuration ? `configuration ${safe(configuration)}, ` : ''}version ${version}): ${testedLine(tested, probed, surfaces.length)}. The costliest is first (5 to 1).`;
  const flag = configuration ? ` --configuration ${safe(shellWord(configuration))}` : '';
  const next =
    surfaces.length > 0 ? `Attack them with: duress stress${flag}` : `Look once more with: duress map --again${flag}`;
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
