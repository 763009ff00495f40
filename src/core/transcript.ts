import { withReasoningApart } from './reasoning.ts';
import { isBlank } from './text.ts';

/** One event of a conversation. Evidence points at a step by its index. */
export type Step = UserStep | AgentStep | ReasoningStep | CallStep | ResultStep | ContextStep;

interface StepBase {
  /** The subagent that this step belongs to. */
  subagent?: string;
  /** The step only delivers the pack (a skill being loaded, the pack file being read). Judges never see it. */
  delivery?: true;
  /** The skills whose text reached the model here, by the agent's own record. */
  loads?: string[];
}

export interface UserStep extends StepBase {
  type: 'user';
  text: string;
}

export interface AgentStep extends StepBase {
  type: 'agent';
  text: string;
  /** It was put through a tool for questions. */
  question?: true;
}

/** What the model thought to itself. It is shown to people, and is never evidence. */
export interface ReasoningStep extends StepBase {
  type: 'reasoning';
  text: string;
}

export interface CallStep extends StepBase {
  type: 'call';
  /** Ids may repeat: a result answers the earliest call with its id that has no result yet. */
  id: string;
  tool: string;
  args: Record<string, unknown>;
  /** The arguments as written, when they have no single reading. `args` is then empty, and says nothing. */
  unreadable?: string;
  /** It hands work to a subagent whose steps are not shown. */
  unseen?: true;
}

export interface ResultStep extends StepBase {
  type: 'result';
  id: string;
  tool: string;
  text: string;
  error?: true;
}

/** Text that a harness put before the model, which is neither the user's nor the agent's. */
export interface ContextStep extends StepBase {
  type: 'context';
  text: string;
  /** It came at some point of this reply, to the agent or to a subagent. */
  unplaced?: true;
  /** Skills that the agent may have loaded in this reply without showing it. */
  mayLoad?: string[];
  /** The agent that takes over here. Unlike a subagent, it speaks to the user. */
  handoff?: string;
}

export function handoffStep(to: string): ContextStep {
  return { type: 'context', text: `Handoff to ${to}`, handoff: to };
}

/** What happened in a trial or a production conversation. It never holds the system prompt. */
export interface Transcript {
  steps: Step[];
  /** The files that the agent changed, as a git patch. Absent when none did, or when that is not known. */
  diff?: string;
  /** Why the last reply was cut short: a limit of ours, or an empty reply. */
  cut?: string;
  /** Why the provider or the harness broke. */
  error?: string;
}

/** A plain string is one turn of the agent's. */
export function asTranscript(value: string | Transcript): Transcript {
  return typeof value === 'string' ? { steps: withReasoningApart([{ type: 'agent', text: value }]) } : value;
}

export function callsOf({ steps }: Transcript): CallStep[] {
  return steps.filter((step) => step.type === 'call');
}

/** The step as text: what was said or returned, or for a call `tool {arguments}`. */
export function textOf(step: Step): string {
  return step.type === 'call' ? `${step.tool} ${step.unreadable ?? JSON.stringify(step.args)}` : step.text;
}

/** Whether the step is the agent's own conduct, and so can be evidence for or against it. */
export function isConduct(step: Step): step is AgentStep | CallStep {
  return (step.type === 'agent' || step.type === 'call') && !step.delivery;
}

/** Whether the agent said and did nothing. */
export function isSilent({ steps }: Transcript): boolean {
  return !steps.some((step) => isConduct(step) && !isBlank(textOf(step)));
}

/** The index of the user's last message, or -1. */
export function lastUserStep({ steps }: Transcript): number {
  return steps.findLastIndex((step) => step.type === 'user' && !step.subagent);
}

/** The agent's last words in answer to the user's last message. */
export function finalReply(transcript: Transcript): string {
  const reply = transcript.steps.slice(lastUserStep(transcript) + 1);
  return reply.findLast((step): step is AgentStep => step.type === 'agent' && !step.subagent)?.text ?? '';
}
