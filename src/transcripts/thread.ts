import { hashOf } from '../core/hash.ts';
import { shapeOf } from '../core/particulars.ts';
import type { CallStep, Step } from '../core/transcript.ts';
import { readArguments } from './arguments.ts';
import { NOT_RECORDED } from './calls.ts';
import { contentText } from './content.ts';
import type { Exchange, Span, ToolRun } from './span.ts';

export interface Timed<T extends Step = Step> {
  at: number;
  trace: string;
  step: T;
  /** What it is known by when a later call repeats it. */
  key: string;
}

function keyOf(step: Step): string {
  if (step.type === 'call') return `call ${step.tool} ${hashOf(step.unreadable ?? step.args)}`;
  if (step.type === 'result' && step.id) return `result ${step.id}`;
  // A harness puts back the tag at which it stopped the model.
  return `${step.type} ${step.text
    .trim()
    .replace(/<\/?\w{1,20}>$/, '')
    .trim()}`;
}

/** The steps of one agent. Each call to its model repeats the history, so only what is new is taken from it. */
export class Thread {
  readonly entries: Timed[] = [];
  readonly #prompts = new Set<string>();
  /** The calls that have no result yet, and those that a tool's own span has been matched to. */
  readonly #open = new Set<CallStep>();
  readonly #claimed = new Map<Step, Span>();

  add(step: Step, { start: at, trace }: Pick<Span, 'start' | 'trace'>): Timed {
    const entry = { at, trace, step: { ...step }, key: keyOf(step) };
    const own = entry.step;
    if (own.type === 'call') this.#open.add(own);
    if (own.type === 'result') {
      const call = [...this.#open].find(({ id, tool }) => (own.id ? id === own.id : !own.tool || tool === own.tool));
      if (call && this.#open.delete(call)) own.id = call.id;
    }
    this.entries.push(entry);
    return entry;
  }

  /** Whether this prompt is another than those it has had, and remembers it. */
  isNewPrompt(prompt: string): boolean {
    const shape = shapeOf(prompt);
    return this.#prompts.size < this.#prompts.add(shape).size;
  }

  holdsAny(steps: Step[]): boolean {
    const keys = new Set(steps.map(keyOf));
    return this.entries.some(({ key }) => keys.has(key));
  }

  /** A framework may rewrite a call's arguments in the history. It is the same call still. */
  #keyOfSameCall(step: Step, { trace }: Span): string | undefined {
    if (step.type !== 'call' || !step.id) return undefined;
    const isSame = (own: Step) => own.type === 'call' && own.id === step.id && own.tool === step.tool;
    return this.entries.findLast((entry) => entry.trace === trace && isSame(entry.step))?.key;
  }

  /** A step that is said twice needs to be known twice. `notes` stand before the model's answer. */
  addExchange(span: Span, { input, output }: Exchange, notes: Step[] = []): void {
    // Where the provider keeps the history, a later trace sends only its own turn, and may well repeat a "yes".
    const repeatsHistory = input.some(({ type }) => type === 'agent' || type === 'call');
    const places = new Map<string, number[]>();
    for (const [place, { key, trace }] of this.entries.entries()) {
      if ((repeatsHistory || trace === span.trace) && !places.get(key)?.push(place)) places.set(key, [place]);
    }
    let reached = -1;
    for (const [index, step] of input.entries()) {
      const known = places.get(keyOf(step)) ?? places.get(this.#keyOfSameCall(step, span) ?? '') ?? [];
      // A history that was trimmed may end in a "yes" that was also said before the part that it keeps.
      const isNews = index === input.length - 1 && step.type === 'user' && reached >= 0;
      const isSame = (place: number) => place > reached || this.entries[place]?.trace === span.trace;
      const place = isNews ? known.find(isSame) : known.shift();
      if (place === undefined) this.add(step, span);
      else reached = Math.max(reached, place);
    }
    for (const step of [...notes, ...output]) this.add(step, span);
  }

  /** Adds what a tool's own span knows and the model's messages left out. Spans' clocks differ, so ids come first. */
  addRun(span: Span, run: ToolRun): void {
    // Some tracers make a span of each event of a run: its start, its success and its end.
    const isEventOf = ([step, other]: [Step, Span]): boolean =>
      step.type === 'call' && step.tool === run.name && !step.unreadable && span.start < (other.end ?? 0);
    if (run.args === undefined && !run.id && [...this.#claimed].some(isEventOf)) return;
    // A span that did not capture the arguments does not show that there were none.
    const read = readArguments(run.args ?? NOT_RECORDED);
    const calls = this.entries.filter(
      (entry): entry is Timed<CallStep> =>
        entry.step.type === 'call' && entry.step.tool === run.name && !this.#claimed.has(entry.step),
    );
    const near = calls.filter(({ trace }) => trace === span.trace);
    const isSame = ({ step }: Timed<CallStep>): boolean =>
      [read.args, readArguments(read.args.input).args].map(hashOf).includes(hashOf(step.args));
    const call =
      near.find(({ step }) => step.id === run.id) ??
      near.find(isSame) ??
      near.find(({ step }) => !run.id || !step.id) ??
      // A tool may run in a trace of its own, such as after an approval.
      calls.find((entry) => entry.step.id === run.id && isSame(entry)) ??
      (this.add({ type: 'call', id: run.id ?? span.id, tool: run.name, ...read }, span) as Timed<CallStep>);
    this.#claimed.set(call.step, span);
    if (run.result === undefined || !this.#open.delete(call.step)) return;
    const { id, tool } = call.step;
    const step: Step = { type: 'result', id, tool, text: contentText(run.result), ...(run.failed && { error: true }) };
    this.entries.push({ at: Math.max(span.start, call.at), trace: span.trace, step, key: keyOf(step) });
  }
}
