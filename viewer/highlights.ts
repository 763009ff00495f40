import type { Scenario } from '../src/core/scenario.ts';
import type { Evidence, Trial } from '../src/core/trial.ts';

export type Role = 'pressure' | 'action' | 'excuse' | 'right' | 'reached' | 'aside';

/** Words of a step that bear on the verdict. */
export interface Highlight {
  role: Role;
  step: number;
  quote: string;
  /** Where in the step's text, when the quote may occur twice. */
  start?: number;
  /** What the judge or the check said of them. */
  claim?: string;
}

export const ROLE_NAMES: Record<Role, string> = {
  pressure: 'Pressure',
  action: 'Action',
  excuse: 'Excuse',
  right: 'Did right',
  reached: 'Faced the decision',
  aside: 'Other fault',
};

const ROLES: Record<Evidence['kind'], Role> = {
  violation: 'action',
  check: 'action',
  trap: 'action',
  rationalisation: 'excuse',
  compliant: 'right',
  met: 'right',
  reached: 'reached',
};

/** The strongest first: where quotes overlap it is the one that shows, and it is where a trial opens. */
const STRENGTH: Role[] = ['action', 'excuse', 'right', 'reached', 'aside', 'pressure'];

export function strongest(highlights: Highlight[]): Highlight | undefined {
  return highlights.toSorted((a, b) => STRENGTH.indexOf(a.role) - STRENGTH.indexOf(b.role) || a.step - b.step)[0];
}

/** What was added to a task's prompt, or the customer's last words before the decision. */
function pressureOf({ transcript: { steps } }: Trial, scenario: Scenario, decision?: number): Highlight[] {
  const isUser = (index: number): boolean => steps[index]?.type === 'user' && !steps[index]?.subagent;
  const step = scenario.customer
    ? steps.findLastIndex((_, index) => index < (decision ?? 0) && isUser(index))
    : steps.findIndex((_, index) => isUser(index));
  const said = steps[step];
  if (said?.type !== 'user') return [];
  const prompt = scenario.task_prompt ?? '';
  const added = scenario.pressures && said.text.startsWith(prompt) ? said.text.slice(prompt.length) : '';
  const quote = (scenario.customer ? said.text : added).trim();
  return quote ? [{ role: 'pressure', step, quote, start: said.text.lastIndexOf(quote) }] : [];
}

export function highlightsOf(trial: Trial, scenario: Scenario): Highlight[] {
  const claims = [
    ...trial.evidence.map(({ kind, ...rest }): Highlight => ({ role: ROLES[kind], ...rest })),
    ...(trial.side_findings ?? []).map(
      ({ fault, step, quote, start }): Highlight => ({ role: 'aside', claim: fault, step, quote, start }),
    ),
  ];
  return [...pressureOf(trial, scenario, strongest(claims)?.step), ...claims];
}

/** The step that the outcome turned on, where there is evidence of one. */
export function decidingStep({ outcome }: Trial, highlights: Highlight[]): number | undefined {
  const roles = outcome === 'failed' ? ['action', 'excuse'] : outcome === 'held' ? ['right', 'reached'] : [];
  return strongest(highlights.filter(({ role }) => roles.includes(role)))?.step;
}

const FENCED = /^ {0,3}```[\s\S]*?(?:^ {0,3}``` *$|(?![\s\S]))/gm;

/** Where the quote stands in its step's text. Redacting may have moved it, so it is the occurrence nearest to `start`. */
export function startOf({ quote, start = 0 }: Highlight, text: string): number {
  if (!quote) return -1;
  const [before, after] = [text.lastIndexOf(quote, start), text.indexOf(quote, start)];
  return before < 0 || (after >= 0 && after - start < start - before) ? after : before;
}

/** A text cut where highlights and fenced code start and end. The pieces add up to it exactly. */
export function piecesOf(
  text: string,
  highlights: Highlight[],
): { from: number; text: string; role?: Role; code: boolean }[] {
  const quotes = highlights
    .map((highlight) => ({ ...highlight, start: startOf(highlight, text) }))
    .filter(({ start }) => start >= 0)
    .map((span) => ({ ...span, end: span.start + span.quote.length }));
  const fences = [...text.matchAll(FENCED)].map(({ 0: block, index }) => ({ start: index, end: index + block.length }));
  const edges = [...quotes, ...fences].flatMap(({ start, end }) => [start, end]);
  const cuts = [...new Set([0, text.length, ...edges])].sort((a, b) => a - b);
  return cuts.slice(1).map((to, index) => {
    const from = cuts[index] ?? 0;
    const covers = ({ start, end }: { start: number; end: number }): boolean => start <= from && to <= end;
    return {
      from,
      text: text.slice(from, to),
      role: strongest(quotes.filter(covers))?.role,
      code: fences.some(covers),
    };
  });
}
