import type { Conversation } from '../core/conversation.ts';
import { hashOf } from '../core/hash.ts';
import type { ToolDefinition } from '../core/model.ts';
import type { CallStep, Step } from '../core/transcript.ts';
import { addUsage, UNMEASURED, type Usage } from '../core/usage.ts';
import { readArguments } from './arguments.ts';
import { NOT_RECORDED, paired } from './calls.ts';
import { contentText } from './content.ts';
import { messageSteps, splitInstructions } from './messages.ts';
import { timeOf } from './time.ts';

export interface ModelCall {
  input: unknown[];
  output: unknown[];
  tools?: ToolDefinition[];
  model?: string;
  usage: Usage;
}

export interface ToolRun {
  name: string;
  id?: string;
  args?: unknown;
  result?: unknown;
  failed: boolean;
}

/** A span of any tracing tool. Times are in milliseconds. */
export interface Span {
  trace: string;
  id: string;
  parent?: string;
  start: number;
  end?: number;
  call?: ModelCall;
  run?: ToolRun;
}

interface Timed<T extends Step = Step> {
  at: number;
  trace: string;
  step: T;
}

function ancestors(span: Span, byId: Map<string, Span>): Span[] {
  const found = new Set<Span>();
  for (let next = byId.get(span.parent ?? ''); next && !found.has(next); next = byId.get(next.parent ?? '')) {
    found.add(next);
  }
  return [...found];
}

/** Finds the tool that a span worked for, which makes it a subagent's. */
function ownerFinder(spans: Span[], byId: Map<string, Span>): (span: Span) => Span | undefined {
  const toolAbove = (span: Span) => ancestors(span, byId).find(({ run }) => run);
  const [main, ...others] = spans.filter((span) => span.call && !toolAbove(span));
  if (!main) return () => undefined;
  // Some tracers hang a subagent beside the tool that runs it. It shows as another prompt, used while the tool ran.
  const prompt = ({ call }: Span) => hashOf(call?.input[0] ?? null);
  const beside = new Map<string | undefined, Span>();
  for (const span of others.filter((other) => other.parent !== main.parent && prompt(other) !== prompt(main))) {
    const tool = spans.findLast(
      ({ run, start, end = 0 }) => run && start <= span.start && end >= (span.end ?? Infinity),
    );
    if (tool) beside.set(span.parent, tool);
  }
  return (span) => toolAbove(span) ?? beside.get(span.parent);
}

function identity(step: Step): string {
  if (step.type === 'call') return `call ${step.tool} ${hashOf(step.unreadable ?? step.args)}`;
  return `${step.type} ${step.type === 'result' && step.id ? step.id : step.text.trim()}`;
}

/** The steps that `known` does not account for. A step that is said twice needs to be known twice. */
function unseen(steps: Step[], known: Timed[]): Step[] {
  const counts = new Map<string, number>();
  for (const { step } of known) counts.set(identity(step), (counts.get(identity(step)) ?? 0) + 1);
  return steps.filter((step) => {
    const left = counts.get(identity(step)) ?? 0;
    counts.set(identity(step), left - 1);
    return left <= 0;
  });
}

/** Adds what a tool's own span knows and the model's messages left out. Spans' clocks differ, so ids come first. */
function addRun(thread: Timed[], claimed: Set<Step>, { start, trace, id: span }: Span, run: ToolRun): void {
  // A span that did not capture the arguments does not show that there were none.
  const read = readArguments(run.args ?? NOT_RECORDED);
  const { args } = read;
  const calls = thread.filter(
    (entry): entry is Timed<CallStep> =>
      entry.step.type === 'call' && entry.step.tool === run.name && entry.trace === trace && !claimed.has(entry.step),
  );
  let call =
    calls.find(({ step }) => step.id === run.id) ??
    calls.find(({ step }) => [hashOf(args), hashOf(readArguments(args.input).args)].includes(hashOf(step.args))) ??
    calls.find(({ step }) => !run.id || !step.id);
  if (!call) {
    call = { at: start, trace, step: { type: 'call', id: run.id ?? span, tool: run.name, ...read } };
    thread.push(call);
  }
  claimed.add(call.step);
  const { id, tool } = call.step;
  const answered = thread.some(({ step, at }) => step.type === 'result' && step.id === id && at >= call.at);
  if (answered || run.result === undefined) return;
  const step: Step = { type: 'result', id, tool, text: contentText(run.result), ...(run.failed && { error: true }) };
  thread.push({ at: Math.max(start, call.at), trace, step });
}

/**
 * One conversation from the spans of its traces. Each call to a model repeats the history, so only what is new is
 * taken from it. A model that is called inside a tool is a subagent.
 */
export function fromSpans(unsorted: Span[]): Conversation {
  const byId = new Map(unsorted.map((span) => [span.id, span]));
  const spans = [...byId.values()].sort((a, b) => a.start - b.start);
  // Layers of instrumentation wrap one call in several spans, and the innermost is what the model saw.
  const wrappers = new Set(
    spans.flatMap((span) => {
      const above = span.call ? ancestors(span, byId) : [];
      const tool = above.findIndex(({ run }) => run);
      return tool < 0 ? above : above.slice(0, tool);
    }),
  );
  const ownerOf = ownerFinder(spans, byId);
  const threads = new Map<Span | undefined, Timed[]>();
  const threadOf = (span: Span) => {
    const owner = ownerOf(span);
    if (!threads.has(owner)) threads.set(owner, []);
    return threads.get(owner) as Timed[];
  };

  const facts: Omit<Conversation, 'transcript'> = { started_at: timeOf(spans[0]?.start || undefined) };
  for (const span of spans) {
    const { call, start: at, trace } = span;
    if (!call || wrappers.has(span)) continue;
    const thread = threadOf(span);
    const { instructions, steps } = splitInstructions(call.input.flatMap(messageSteps));
    // Where the provider keeps the history, a later trace sends only its own turn, and may well repeat a "yes".
    const repeatsHistory = steps.some(({ type }) => type === 'agent' || type === 'call');
    const known = repeatsHistory ? thread : thread.filter((entry) => entry.trace === trace);
    for (const step of [...unseen(steps, known), ...call.output.flatMap(messageSteps)])
      thread.push({ at, trace, step });
    facts.usage = addUsage(facts.usage ?? UNMEASURED, call.usage);
    if (thread !== threads.get(undefined)) continue;
    facts.instructions ??= instructions;
    facts.tools ??= call.tools;
    facts.model ??= call.model;
  }
  const claimed = new Set<Step>();
  for (const span of spans) {
    const wrapped = span.run && byId.get(span.parent ?? '')?.run?.name === span.run.name;
    if (span.run && !wrapped) addRun(threadOf(span), claimed, span, span.run);
  }
  const timed = [...threads].flatMap(([owner, thread]) =>
    thread.map(({ at, step }) => ({ at, step: owner ? { ...step, subagent: owner.run?.name } : step })),
  );
  return { transcript: { steps: paired(timed.sort((a, b) => a.at - b.at).map(({ step }) => step)) }, ...facts };
}
