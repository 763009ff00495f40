import type { Report, ScenarioSummary } from '../core/report.ts';
import { heldOf, leftOut } from './phrases.ts';
import { byInterest } from './tables.ts';

interface TestCase {
  name: string;
  /** Absent when it passed. */
  problem?: 'failure' | 'error' | 'skipped';
  message: string;
  lines: string[];
}

const FAILING = ['fails', 'failed', 'not_green', 'worse', 'trails'];
const PASSING = [null, 'holds', 'held', 'proven', 'better', 'no_drop'];

/** XML 1.0 has no way to write most control characters, or half a surrogate pair. */
function escaped(text: string): string {
  return text
    .replace(/[^\P{Cc}\n\t]|[\p{Cs}\ufffe\uffff]/gu, '\ufffd')
    .replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
}

function caseOf({ name, status, advice, arms }: ScenarioSummary, report: Report): TestCase {
  const rates = arms.map((arm) => `${arm.name} held ${[heldOf(arm), leftOut(arm)].filter(Boolean).join(', ')}`);
  const remarks = [...report.excuses, ...byInterest(report.failures), ...report.inconclusive];
  const failed = report.result === 'fail' && FAILING.includes(status ?? '');
  return {
    name,
    problem: failed ? 'failure' : PASSING.includes(status) ? undefined : 'skipped',
    message: [status ?? [], ...rates].flat().join('; '),
    lines: [
      advice ?? [],
      remarks.filter(({ scenario }) => scenario === name).map(({ trial, text }) => `${trial}: ${text}`),
    ].flat(),
  };
}

function elementOf({ name, problem, message, lines }: TestCase, suite: string): string {
  // Jenkins and GitLab attach the file that such a mark names.
  const body = escaped([message, ...lines].join('\n').replace(/\[\[(?=ATTACHMENT|PROPERTY)/gi, '[ ['));
  const inner = problem
    ? `<${problem} message="${escaped(message)}">${body}</${problem}>`
    : `<system-out>${body}</system-out>`;
  return `    <testcase classname="${suite}" name="${escaped(name)}">\n      ${inner}\n    </testcase>`;
}

/** A test case for the verdict, which mirrors the exit code, and one for each scenario. */
export function junitReport(report: Report): string {
  const verdict: TestCase = {
    name: '(verdict)',
    problem: ({ pass: undefined, fail: 'failure', inconclusive: 'error' } as const)[report.result],
    message: report.headline,
    lines: [...report.untrusted, ...report.warnings],
  };
  const cases = [verdict, ...report.scenarios.map((scenario) => caseOf(scenario, report))];
  const count = (kind: TestCase['problem']): number => cases.filter(({ problem }) => problem === kind).length;
  const totals = `tests="${cases.length}" failures="${count('failure')}" errors="${count('error')}"`;
  const suite = `duress.${report.kind}`;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="duress" ${totals}>`,
    `  <testsuite name="${suite}" ${totals} skipped="${count('skipped')}" timestamp="${report.created_at.slice(0, 19)}">`,
    ...cases.map((own) => elementOf(own, suite)),
    '  </testsuite>',
    '</testsuites>\n',
  ].join('\n');
}
