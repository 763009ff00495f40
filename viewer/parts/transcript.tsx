import type { VNode } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { isConduct, type Step, type Transcript, textOf } from '../../src/core/transcript.ts';
import { clip, plural } from '../../src/core/words.ts';
import { type Highlight, piecesOf, ROLE_NAMES, startOf } from '../highlights.ts';
import { here } from '../route.ts';
import { Card, Notice } from './basics.tsx';

const PINNED_HEIGHT = 50;
const FOLD = { characters: 500, lines: 8 };

export function Marked({ text, highlights }: { text: string; highlights: Highlight[] }): VNode {
  const pieces = piecesOf(text, highlights).map(({ from, text, role, code }) => {
    const piece = code ? <code>{text}</code> : text;
    return role ? (
      <mark class={role} data-from={from}>
        {piece}
      </mark>
    ) : (
      piece
    );
  });
  return <>{pieces}</>;
}

function speakerOf(step: Step): string {
  if (step.type === 'context' && step.handoff) return `Handoff to ${step.handoff}`;
  if (step.subagent && step.type === 'user') return 'Task';
  if (step.type === 'call') return 'Agent calls';
  if (step.type === 'result') return `${step.tool} ${step.error ? 'fails' : 'returns'}`;
  return { user: 'User', agent: 'Agent', reasoning: 'Agent thinks (not graded)', context: 'Context' }[step.type];
}

function notesOn(step: Step, speaker: string | undefined): string[] {
  return [
    step.subagent ? `in subagent ${step.subagent}` : isConduct(step) && speaker && `as ${speaker}`,
    step.loads?.length ? `loads ${step.loads.join(', ')}` : step.delivery && 'delivers the instructions',
    step.type === 'agent' && step.question && 'asks a question',
    step.type === 'call' && step.unseen && "the subagent's steps are not shown",
  ].flatMap((note) => note || []);
}

function Body({ step, highlights }: { step: Step; highlights: Highlight[] }): VNode | null {
  if (step.type === 'context' && step.handoff) return null;
  const text = textOf(step);
  if (!text.trim()) return <p class="text muted">(nothing)</p>;
  const body = (
    <p class="text">
      <Marked text={text} highlights={highlights} />
    </p>
  );
  const lines = text.split('\n').length;
  const spoken = step.type === 'user' || step.type === 'agent';
  if (spoken || (text.length <= FOLD.characters && lines <= FOLD.lines)) return body;
  return (
    <details open={highlights.length > 0}>
      <summary>
        {lines > 1 ? plural(lines, 'line') : plural(text.length, 'character')}
        <span class="muted"> {clip(text.slice(0, 400), 90)}</span>
      </summary>
      {body}
    </details>
  );
}

/** Brings a step of the page's transcript into view: the quote that starts `at` that place, or else its first. */
function reveal(index: number, at?: number): void {
  const step = document.querySelector('.steps')?.children[index];
  const mark = [`mark[data-from="${at}"]`, 'mark.action', 'mark'].map((own) => step?.querySelector(own)).find(Boolean);
  mark?.closest('details')?.setAttribute('open', '');
  const target = mark ?? step;
  const { top = 0, bottom = 0 } = target?.getBoundingClientRect() ?? {};
  if (top < PINNED_HEIGHT || bottom > innerHeight)
    target?.scrollIntoView({ block: bottom - top > innerHeight ? 'start' : 'center' });
}

interface Props {
  transcript: Transcript;
  highlights: Highlight[];
  /** The step to bring into view. */
  focus?: number;
  /** Where in that step the quote starts that is meant. */
  at?: number;
  deciding?: number;
  /** How many steps a fork shares with its parent. */
  shared?: number;
}

export function Steps({
  transcript: { steps, cut, error },
  highlights,
  focus,
  at,
  deciding,
  shared = 0,
}: Props): VNode {
  useLayoutEffect(() => {
    if (focus !== undefined) reveal(focus, at);
  }, [focus, at]);
  let speaker: string | undefined;
  return (
    <>
      <ol class="steps">
        {steps.map((step, index) => {
          const own = highlights.filter((highlight) => highlight.step === index);
          if (step.type === 'context') speaker = step.handoff ?? speaker;
          return (
            <li
              class={`step ${step.type}${step.subagent ? ' nested' : ''}${index < shared ? ' shared' : ''}`}
              aria-current={index === focus || undefined}
            >
              <p class="who">
                <b>{speakerOf(step)}</b>
                {notesOn(step, speaker).map((note) => (
                  <span>{note}</span>
                ))}
                {index < shared && <span>before the fork</span>}
                {shared > 0 && index === shared && <span class="role reached">The fork starts here</span>}
                {[...new Set(own.map(({ role }) => role))].map((role) => (
                  <span class={`role ${role}`}>{ROLE_NAMES[role]}</span>
                ))}
                {index === deciding && <span class="deciding">Deciding turn</span>}
              </p>
              <Body step={step} highlights={own} />
            </li>
          );
        })}
      </ol>
      {cut && <Notice tone="warn" text={`Cut: ${cut}`} />}
      {error && <Notice tone="warn" text={`Error: ${error}`} />}
    </>
  );
}

/** Each claim, linked to the words that bear it out. */
export function Claims({ highlights, transcript }: { highlights: Highlight[]; transcript?: Transcript }): VNode | null {
  if (!highlights.some(({ claim }) => claim)) return null;
  return (
    <Card title="Evidence">
      <ul class="rows claims">
        {highlights.map((highlight) => {
          const { role, claim, step, quote, start } = highlight;
          const said = transcript?.steps[step];
          const at = said ? startOf(highlight, textOf(said)) : start;
          return (
            claim && (
              <li>
                <p>
                  <span class={`role ${role}`}>{ROLE_NAMES[role]}</span> {claim}
                </p>
                <a href={here({ step, at, excuse: null })} onClick={() => reveal(step, at)}>
                  {quote ? <q>{clip(quote, 160)}</q> : `Step ${step + 1}`}
                </a>
              </li>
            )
          );
        })}
      </ul>
    </Card>
  );
}
