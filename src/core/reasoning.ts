import { decoded, isRecord } from './fields.ts';
import type { Step } from './transcript.ts';

const NAME = String.raw`(?:\w+:)?(?:think|thinking|thoughts?|reasoning|scratchpad|inner_monologue)`;
const OPEN = String.raw`<${NAME}(?: [^<>\n]{0,80})?>|\[THINK\]|◁think▷|<\|(?:begin_of_thought|START_THINKING)\|>|(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>`;
const CLOSE = String.raw`</${NAME} ?>|\[/THINK\]|◁/think▷|<\|(?:end_of_thought|END_THINKING)\|>|(?:<\|end\|>\s*<\|start\|>assistant)?<\|channel\|>final<\|message\|>`;
/** A fenced block, or a span between backticks. */
export const CODE = '(?<fence>```|~~~)[^]*?(?:\\k<fence>|$)|``[^\\n]*?``|`[^`\\n]*`';

/** How much of the text on each side of a tag tells whether it is only mentioned. */
const NEAR = 40;
const BETWEEN_SENTENCES = /(?:^|\n|[.!?。！？]) {0,3}$/;
const QUOTED = /^(["'`])\1$|^(?:“”|‘’|\(\))$/;

const nameOf = (tag: string): string | undefined =>
  /think|thought|reason|scratch|monologue|channel/.exec(tag.toLowerCase())?.[0];

/** The tag that ends the block which `open` began. Reasoning may itself quote that tag. */
function closerOf(text: string, open: string, from: number): RegExpExecArray | null {
  const closers = new RegExp(CLOSE, 'gi');
  closers.lastIndex = from;
  for (let tag = closers.exec(text); tag; tag = closers.exec(text)) {
    if (nameOf(tag[0]) === nameOf(open) && !QUOTED.test(`${text[tag.index - 1]}${text[closers.lastIndex]}`)) return tag;
  }
  return null;
}

/** Whether a closing tag that nothing opened ends reasoning, as it does where a chat template opens the block. */
function endsReasoning(before: string, after: string): boolean {
  if (QUOTED.test(`${before.at(-1)}${after[0]}`) || /^[.,;:!?)](?:\s|$)/.test(after)) return false;
  if (/\S$/.test(before) || /^[\p{L}\d]/u.test(after)) return true;
  return BETWEEN_SENTENCES.test(before) && !/^ \p{Ll}+ /u.test(after);
}

/** Parts what a model thought from what it said. A tag in code, in JSON or inside a sentence is part of what it said. */
export function splitReasoning(text: string): { reasoning: string; said: string } {
  if (!/[<[◁]/.test(text) || isRecord(decoded(text))) return { reasoning: '', said: text };
  const tokens = new RegExp(`${CODE}|(?<open>${OPEN})|(?<close>${CLOSE})`, 'gi');
  const thoughts: string[] = [];
  let [said, from, opened] = ['', 0, false];
  for (let token = tokens.exec(text); token; token = tokens.exec(text)) {
    const [at, end] = [token.index, tokens.lastIndex];
    const [before, after] = [text.slice(Math.max(from, at - NEAR), at), text.slice(end, end + NEAR)];
    if (token.groups?.close && !opened && endsReasoning(before, after)) {
      thoughts.push(text.slice(0, at));
      [from, opened] = [end, true];
    } else if (token.groups?.open) {
      opened = true;
      const leads = !before.trim() && !(said + text.slice(from, at)).trim();
      if (!leads && (!BETWEEN_SENTENCES.test(before) || /^(?: \p{Ll}|[.,;:])/u.test(after))) continue;
      const closer = closerOf(text, token[0], end);
      said += text.slice(from, at);
      thoughts.push(text.slice(end, closer?.index));
      from = tokens.lastIndex = closer ? closer.index + closer[0].length : text.length;
    }
  }
  if (thoughts.length === 0) return { reasoning: '', said: text };
  return {
    reasoning: thoughts
      .map((own) => own.trim())
      .filter(Boolean)
      .join('\n\n'),
    said: (said + text.slice(from)).trim(),
  };
}

export function thought(text: unknown): Step[] {
  return typeof text === 'string' && text.trim() ? [{ type: 'reasoning', text }] : [];
}

/** The steps, with any reasoning in the agent's words as a step of its own. */
export function withReasoningApart(steps: Step[]): Step[] {
  return steps.flatMap((step) => {
    if (step.type !== 'agent') return step;
    const { reasoning, said } = splitReasoning(step.text);
    if (said === step.text) return step;
    return [...thought(reasoning).map((own) => ({ ...step, ...own })), ...(said ? [{ ...step, text: said }] : [])];
  });
}
