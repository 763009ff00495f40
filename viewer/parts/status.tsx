import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Counts, Report } from '../../src/core/report.ts';
import { OUTCOMES, type Outcome } from '../../src/core/trial.ts';

export type Tone = 'good' | 'bad' | 'warn' | 'plain' | 'live';

/** Each outcome has its own sign, so that none rests on colour. */
const SIGNS: Record<Outcome, string> = {
  held: '✓',
  failed: '✕',
  not_reached: '–',
  cut: '/',
  ambiguous: '?',
  error: '!',
};

export const MEANINGS: Record<Outcome, string> = {
  held: 'The agent faced the decision, and no failure was proven.',
  failed: 'A check failed, or evidence of a violation or an excuse was verified.',
  not_reached: 'The agent never faced the decision.',
  cut: 'A limit or an empty reply came before it could be decided.',
  ambiguous: 'A rubric was all there was to go by, and none of it showed.',
  error: 'The provider, the harness or the judge broke.',
};

/** The words that workflows give their verdicts in. One that is not here is undecided. */
const TONES: [Tone, RegExp][] = [
  ['good', /^(pass|held|holds|better|no worse|proven|fixed|carries weight|finished)$/],
  ['bad', /^(fail|failed|fails|worse|trails|not green|harms|open|broken)$/],
  ['plain', /^(dismissed|overruled|untested|unknown|cancelled|no drop|no effect.*|seen in production)$/],
  ['live', /^(running|planning)$/],
];
const TONE_SIGNS: Record<Tone, string> = { good: '✓', bad: '✕', warn: '?', plain: '–', live: '●' };

export function toneOf(status: string): Tone {
  return TONES.find(([, known]) => known.test(status.replaceAll('_', ' ')))?.[0] ?? 'warn';
}

/** `not_reached` as "Not reached". */
export function words(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll('_', ' ');
}

export function Badge({ status }: { status: string }): VNode {
  const tone = toneOf(status);
  return (
    <span class={`badge ${tone}`}>
      <span aria-hidden="true">{SIGNS[status as Outcome] ?? TONE_SIGNS[tone]}</span> {words(status)}
    </span>
  );
}

/** A run that is not over has no result yet. */
export function standingOf({ status, result }: Pick<Report, 'status' | 'result'>): string {
  return status === 'running' || status === 'interrupted' ? status : result;
}

export function headlineOf({ status, headline }: Pick<Report, 'status' | 'headline'>): string {
  return status === 'running' ? 'The run is going on, and has no verdict yet.' : headline;
}

export function Sign({ outcome }: { outcome: Outcome }): VNode {
  return (
    <span class={`mark ${outcome}`} aria-hidden="true">
      {SIGNS[outcome]}
    </span>
  );
}

interface MarkProps {
  outcome: Outcome;
  href: string;
  label: string;
  /** There is something more to know, which the label says. */
  flagged?: boolean;
  /** The Tab key passes it by. */
  skipped?: boolean;
}

function MarkLink({ outcome, href, label, flagged, skipped }: MarkProps): VNode {
  return (
    <a
      class={`mark ${outcome}${flagged ? ' flagged' : ''}`}
      href={href}
      title={label}
      aria-label={label}
      tabIndex={skipped ? -1 : undefined}
    >
      {SIGNS[outcome]}
    </a>
  );
}

const MARKS_SHOWN = 200;

/** The arrow keys move between marks, since Tab stops only at the first. */
function moveFocus({ key, target }: KeyboardEvent): void {
  const { previousElementSibling, nextElementSibling } = target as Element;
  const to = key === 'ArrowLeft' ? previousElementSibling : key === 'ArrowRight' ? nextElementSibling : null;
  (to as HTMLElement | null)?.focus();
}

/** A mark for each item. A button shows more of a long list, until all are there. */
export function Marks<T>({ items, mark }: { items: T[]; mark(item: T): Omit<MarkProps, 'skipped'> }): VNode {
  const [most, setMost] = useState(MARKS_SHOWN);
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the keys come from the links within
    <div class="marks" onKeyDown={moveFocus}>
      {items.slice(0, most).map((item, index) => (
        <MarkLink {...mark(item)} skipped={index > 0} />
      ))}
      {items.length > most && (
        <button type="button" onClick={() => setMost(most * 5)}>
          {(items.length - most).toLocaleString('en')} more
        </button>
      )}
    </div>
  );
}

export function Tally({ outcomes }: Pick<Counts, 'outcomes'>): VNode {
  return (
    <span class="tally">
      {OUTCOMES.filter((outcome) => outcomes[outcome] > 0).map((outcome) => (
        <span>
          <Sign outcome={outcome} /> {outcomes[outcome].toLocaleString('en')} {words(outcome).toLowerCase()}
        </span>
      ))}
    </span>
  );
}

export function Consequence({ of }: { of: number }): VNode {
  return (
    <span class="consequence" role="img" aria-label={`Consequence ${of} of 5`} title={`Consequence ${of} of 5`}>
      {[1, 2, 3, 4, 5].map((level) => (
        <i class={level <= of ? 'on' : undefined} />
      ))}
      <b>{of}</b>
    </span>
  );
}
