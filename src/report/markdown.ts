import type { Remark, Report, Result, Section } from '../core/report.ts';
import { clip } from '../core/words.ts';
import { fenced, folded, inline, table } from './markdown-text.ts';
import { costLine, deliveryLines, triggerLine } from './phrases.ts';
import { adviceLines, byInterest, differencesOf, OWN_TABLE, ratesOf } from './tables.ts';

const MARKS: Record<Result, string> = { pass: '✅', fail: '❌', inconclusive: '⚠️' };

/** GitHub refuses a comment of more than 65,536 characters. */
const MOST = { characters: 60_000, rows: 60, remarks: 20, remark: 600, cell: 200 };

function sectionBlocks({ title, lines = [], table: own, verbatim }: Section): string[] {
  const rows = (own?.rows ?? []).slice(0, MOST.rows).map((row) => row.map((cell) => clip(cell, MOST.cell)));
  const omitted = (own?.rows.length ?? 0) - rows.length;
  const shown = lines.slice(0, MOST.rows).map((line) => inline(clip(line, MOST.remark)));
  const list = shown.length > 1 ? shown.map((line) => `- ${line}`).join('\n') : (shown[0] ?? '');
  const blocks = [
    own && rows.length > 0 ? table(own.columns, rows) : '',
    omitted > 0 ? `… and ${omitted} more rows.` : '',
    verbatim && lines.length > 0 ? fenced(lines.join('\n')) : list,
  ].filter(Boolean);
  return title && blocks.length > 0 ? [`#### ${inline(title)}`, ...blocks] : blocks;
}

function evidence(title: string, remarks: Remark[]): string[] {
  const blocks = remarks
    .slice(0, MOST.remarks)
    .flatMap(({ scenario, trial, text, count }) => [
      inline(`${clip(scenario, MOST.cell)}, trial ${trial}${count > 1 ? ` and ${count - 1} more` : ''}`),
      fenced(text.length > MOST.remark ? `${text.slice(0, MOST.remark)}…` : text),
    ]);
  const omitted = remarks.length > MOST.remarks ? [`… and ${remarks.length - MOST.remarks} more.`] : [];
  return blocks.length > 0 ? [folded(title, [...blocks, ...omitted])] : [];
}

/** A report for a pull request. All that came from a model or a file shows as text, and does nothing. */
export function markdownReport(report: Report): string {
  const sections: Section[] = [
    { title: '', lines: deliveryLines(report.arms) },
    { title: 'This run cannot be trusted', lines: report.untrusted },
    ...(OWN_TABLE.includes(report.kind) ? [] : [ratesOf(report), differencesOf(report)]),
    { title: '', lines: report.triggers ? [triggerLine(report.triggers)] : [] },
    { title: 'Warnings', lines: report.warnings },
    ...report.sections,
    { title: 'What to do', lines: adviceLines(report) },
  ];
  const blocks = [
    `### ${MARKS[report.result]} ${inline(clip(report.headline, MOST.remark))}`,
    ...sections.flatMap(sectionBlocks),
    ...evidence('Excuses', report.excuses),
    ...evidence('Why trials failed', byInterest(report.failures)),
    ...evidence('Why trials were left out', report.inconclusive),
  ];
  let room = MOST.characters;
  const kept = blocks.filter((block) => {
    room -= block.length + 2;
    return room >= 0;
  });
  const cut = kept.length < blocks.length ? ' The rest is too long for a comment: see `duress report`.' : '';
  return `${[...kept, inline(`Duress ${report.kind}, run ${report.run}: ${costLine(report)}`) + cut].join('\n\n')}\n`;
}
