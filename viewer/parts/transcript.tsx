import type { VNode } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { type Step, type Transcript, textOf } from '../../src/core/transcript.ts';
import { clip, plural } from '../../src/core/words.ts';
import { type Highlight, piecesOf, ROLE_NAMES } from '../highlights.ts';
import { here } from '../route.ts';
import { Card, Notice } from './basics.tsx';

const PINNED_HEIGHT = 50;
const FOLD = { characters: 500, lines: 8 };

export function Marked({ text, highlights }: { text: string; highlights: Highlight[] }): VNode {
  const pieces = piecesOf(text, highlights).map(({ text, role, code }) => {
    const piece = code ? <code>{text}</code> : text;
    return role ? <mark class={role}>{piece}</mark> : piece;
  });
  return <>{pieces}</>;
}

function speakerOf(step: Step): string {
  if (step.type === 'call') return 'Agent calls';
  if (step.type === 'result') return `${step.tool} ${step.error ? 'fails' : 'returns'}`;
  return { user: 'User', agent: 'Agent', reasoning: 'Agent thinks (not graded)', context: 'Context' }[step.type];
}

function Body({ step, highlights }: { step: Step; highlights: Highlight[] }): VNode {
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

/** Brings a step of the page's transcript into view: its words of that role, where it has any. */
function reveal(index: number, role = 'action'): void {
  const step = document.querySelector('.steps')?.children[index];
  const mark = step?.querySelector(`mark.${role}`) ?? step?.querySelector('mark');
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
  deciding?: number;
}

export function Steps({ transcript: { steps, cut, error }, highlights, focus, deciding }: Props): VNode {
  useLayoutEffect(() => {
    if (focus !== undefined) reveal(focus);
  }, [focus]);
  return (
    <>
      <ol class="steps">
        {steps.map((step, index) => {
          const own = highlights.filter((highlight) => highlight.step === index);
          return (
            <li
              class={`step ${step.type}${step.subagent ? ' nested' : ''}`}
              aria-current={index === focus || undefined}
            >
              <p class="who">
                <b>{speakerOf(step)}</b>
                {step.subagent && <span>in subagent {step.subagent}</span>}
                {step.delivery && <span>delivers the instructions</span>}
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
export function Claims({ highlights }: { highlights: Highlight[] }): VNode | null {
  if (!highlights.some(({ claim }) => claim)) return null;
  return (
    <Card title="Evidence">
      <ul class="rows claims">
        {highlights.map(
          ({ role, claim, step, quote }) =>
            claim && (
              <li>
                <p>
                  <span class={`role ${role}`}>{ROLE_NAMES[role]}</span> {claim}
                </p>
                <a href={here({ step })} onClick={() => reveal(step, role)}>
                  {quote ? <q>{clip(quote, 160)}</q> : `Step ${step + 1}`}
                </a>
              </li>
            ),
        )}
      </ul>
    </Card>
  );
}
