import type { Conversation } from '../core/conversation.ts';
import { UsageError } from '../core/errors.ts';
import { hashOf } from '../core/hash.ts';
import { handoffStep, textOf } from '../core/transcript.ts';
import { addUsage, UNMEASURED } from '../core/usage.ts';
import { paired } from './calls.ts';
import { ancestors, type Span } from './span.ts';
import { Thread } from './thread.ts';
import { timeOf } from './time.ts';

type Above = (span: Span) => Span[];

const NO_CONTENT = "the model's messages were not recorded; turn on the capture of content in the tracer";
const MOST_CAUSES = 3;

/** Layers of instrumentation wrap one call in several spans. The innermost that has messages is what the model saw. */
function modelCalls(spans: Span[], above: Above): Span[] {
  const wrappers = (span: Span): Span[] => {
    const tool = above(span).findIndex(({ run }) => run);
    return tool < 0 ? above(span) : above(span).slice(0, tool);
  };
  const isFuller = ({ kind, call }: Span) => kind === 'model' && call && !call.flat;
  const calls = spans.filter((span) => span.call && !(span.call.flat && wrappers(span).some(isFuller)));
  const outer = new Set(calls.flatMap(wrappers));
  return calls.filter((span) => !outer.has(span));
}

/** A whole application may be named for its guardrails, so a name counts only beneath the root. */
function guardrailOf(span: Span, above: Above): Span | undefined {
  const isNamed = (own: Span) =>
    !own.run && above(own).length > 0 && /guardrail(?!s)/i.test(`${own.name} ${own.agent}`);
  return [span, ...above(span)].findLast((own) => own.kind === 'guardrail' || isNamed(own));
}

/** Finds the tool that a span worked for, which makes it a subagent's. */
function ownerFinder(spans: Span[], calls: Span[], above: Above): (span: Span) => Span | undefined {
  const toolAbove = (span: Span) => above(span).find(({ run }) => run);
  const [main, ...others] = calls.filter((span) => !toolAbove(span));
  if (!main) return () => undefined;
  // Some tracers hang a subagent beside the tool that runs it. It shows as another prompt, used while the tool ran.
  const prompt = (span: Span) => span.prompt ?? hashOf(span.call?.input[0] ?? null);
  const beside = new Map<string | undefined, Span>();
  for (const span of others.filter((other) => other.parent !== main.parent && prompt(other) !== prompt(main))) {
    const tool = spans.findLast(
      ({ run, start, end = 0 }) => run && start <= span.start && end >= (span.end ?? Infinity),
    );
    if (tool) beside.set(span.parent, tool);
  }
  return (span) => toolAbove(span) ?? beside.get(span.parent);
}

/** Completes a trace from its outer view where its calls left a turn out. Returns what is still missing. */
function complete(main: Thread, spans: Span[], calls: Span[], guards: Span[]): string[] {
  const [first] = spans as [Span];
  const [last, outside] = [calls.at(-1), spans.find(({ outer }) => outer)];
  const { outer } = outside ?? {};
  const missing: string[] = [];
  const ended = { trace: first.trace, start: spans.at(-1)?.start ?? 0 };
  if (!last) {
    const asked = guards[0]?.call?.input.filter(({ type }) => type === 'user').slice(-1) ?? [];
    main.addExchange(first, { input: outer?.input.length ? outer.input : asked, output: [] });
    missing.push(...(outer?.unplaced ?? []));
    if (spans.some((span) => span.kind === 'model' && !span.call) && guards.length === 0) missing.push(NO_CONTENT);
  } else if (!calls.some(({ call }) => call?.input.length)) missing.push("a model's input was not recorded");
  if (!last?.call?.output.length) {
    for (const step of outer?.output ?? []) main.add(step, ended);
    if (last && !outer?.output.length) missing.push("a model's reply was not recorded");
  }
  const called = calls.some(({ call }) =>
    [...(call?.input ?? []), ...(call?.output ?? [])].some(({ type }) => type === 'call'),
  );
  if (!called && spans.some(({ kind, run }) => kind === 'tool' && !run)) missing.push("a tool's span has no name");
  return missing;
}

/**
 * One conversation from the spans of its traces. A model that is called inside a tool is a subagent, and so is another
 * agent that shares no history. One that takes the conversation over brings its prompt as context, as a guardrail does
 * its verdict. What could not be placed makes the transcript `cut`, so that it cannot pass.
 */
export function fromSpans(unsorted: Span[]): Conversation {
  const byId = new Map(unsorted.map((span) => [span.id, span]));
  const spans = [...byId.values()].sort((a, b) => a.start - b.start || (a.end ?? 0) - (b.end ?? 0));
  const lineage = new Map(spans.map((span) => [span, ancestors(span, byId)]));
  const above: Above = (span) => lineage.get(span) ?? [];
  const all = modelCalls(spans, above);
  const guards = all.filter((span) => guardrailOf(span, above));
  const calls = all.filter((span) => !guards.includes(span));
  const ownerOf = ownerFinder(spans, calls, above);
  const agentOf = (span: Span) => [span, ...above(span)].find(({ agent }) => agent);

  const main = new Thread();
  const threads = new Map<Span | undefined, Thread>([[undefined, main]]);
  const threadOf = (span: Span): Thread => {
    const agent = agentOf(span);
    const owner = guardrailOf(span, above) ?? ownerOf(span) ?? (threads.has(agent) ? agent : undefined);
    return threads.get(owner) ?? (threads.set(owner, new Thread()).get(owner) as Thread);
  };

  const facts: Omit<Conversation, 'transcript'> = { started_at: timeOf(spans[0]?.start || undefined) };
  const unplaced: string[] = [];
  const acts = spans.filter(({ call, run }) => call || run);
  if (acts[0]?.start === 0 && acts.at(-1)?.start) unplaced.push('a span has no time, so its place is unknown');
  const traces = new Map<string, Span[]>();
  for (const span of spans) if (!traces.get(span.trace)?.push(span)) traces.set(span.trace, [span]);
  for (const [trace, own] of traces) {
    const spoken: Span[] = [];
    for (const span of calls.filter((call) => call.trace === trace)) {
      const call = span.call as NonNullable<Span['call']>;
      const [agent, before] = [agentOf(span), spoken.at(-1)];
      const isApart = before && agent && agent.agent !== agentOf(before)?.agent && call.input.length > 0;
      if (isApart && threadOf(span) === main && !main.holdsAny(call.input)) threads.set(agent, new Thread());
      const thread = threadOf(span);
      const around = above(span).filter((other) => !other.run && threadOf(other) === thread);
      const prompt = [span, ...around].find((other) => other.prompt)?.prompt;
      const takesOver =
        thread === main && before && agent?.agent && agentOf(before) && agent.agent !== agentOf(before)?.agent;
      const isNew = prompt !== undefined && thread.isNewPrompt(prompt);
      thread.addExchange(span, call, [
        ...(takesOver ? [handoffStep(agent.agent as string)] : []),
        ...(isNew && (thread !== main || facts.instructions) ? [{ type: 'context' as const, text: prompt }] : []),
      ]);
      unplaced.push(...(call.unplaced ?? []));
      if (thread !== main) continue;
      spoken.push(span);
      facts.instructions ??= prompt;
      facts.tools ??= call.tools ?? around.find((other) => other.call?.tools)?.call?.tools;
      facts.model ??= call.model;
    }
    unplaced.push(
      ...complete(
        main,
        own,
        spoken,
        guards.filter((guard) => guard.trace === trace),
      ),
    );
  }
  for (const span of guards) {
    const text = span.call?.output
      .filter(({ type }) => type === 'agent')
      .map(textOf)
      .join('\n');
    if (text) threadOf(span).add({ type: 'context', text }, span);
  }
  for (const { call } of all) facts.usage = addUsage(facts.usage ?? UNMEASURED, call?.usage ?? UNMEASURED);
  facts.instructions ??= spans.find((span) => span.outer && span.prompt && threadOf(span) === main)?.prompt;
  for (const span of spans) {
    if (span.run && above(span)[0]?.run?.name !== span.run.name) threadOf(span).addRun(span, span.run);
  }

  const timed = [...threads].flatMap(([owner, { entries }]) => {
    const subagent = owner && (owner.run?.name ?? owner.agent ?? owner.name ?? 'guardrail');
    return entries.map(({ at, step }) => ({ at, step: subagent ? { ...step, subagent } : step }));
  });
  const steps = paired(timed.sort((a, b) => a.at - b.at).map(({ step }) => step));
  const causes = [...new Set(unplaced)].slice(0, MOST_CAUSES).join('; ');
  if (causes && steps.length === 0) throw new UsageError(causes);
  return {
    transcript: { steps, ...(causes && { cut: `Not all of the record could be placed: ${causes}.` }) },
    id: spans.find(({ session }) => session)?.session ?? spans[0]?.trace,
    ...facts,
  };
}
