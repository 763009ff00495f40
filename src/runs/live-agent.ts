import { randomUUID } from 'node:crypto';
import type { Reply } from '../agents/agent.ts';
import { openAgent } from '../agents/open-agent.ts';
import { handoffOf } from '../agents/own/instructions.ts';
import { messageOf, UsageError } from '../core/errors.ts';
import { hashOf } from '../core/hash.ts';
import { loadScenario } from '../core/load-scenario.ts';
import { makePack, type Pack } from '../core/pack.ts';
import type { Arm } from '../core/plan.ts';
import { redact } from '../core/redact.ts';
import { type Step, textOf } from '../core/transcript.ts';
import { UNMEASURED } from '../core/usage.ts';
import type { Vars } from '../core/vars.ts';
import { clip } from '../core/words.ts';
import { createPrompts } from '../models/prompts.ts';
import { loadScenarios } from '../project/scenarios.ts';
import type { Context } from './context.ts';
import { withHooks } from './trial/hooks.ts';
import { setupFor, varsFor } from './trial/setup.ts';

/** Stands for the instructions that are no handoff's. */
export const OWN_PART = '';

/** One message to an agent, and all that came back. */
export interface Exchange extends Reply {
  /** The parts of the pack that were seen to reach its model: `OWN_PART`, and handoffs by name. */
  arrived: string[];
}

const codeFor = (part: string): string => `DX${hashOf(['arrival', part]).slice(0, 6).toUpperCase()}`;

/** Each part asks for a code of its own, which nothing but that part can have told the agent. */
function withCodes({ agent, pack }: Arm, ask: (code: string) => string): Pack {
  const files = pack.instructions.map((file) => {
    const part = handoffOf(agent, file.path);
    return part === undefined ? file : { ...file, text: `${file.text}\n\n${ask(codeFor(part))}` };
  });
  return makePack([...files, { path: '', text: ask(codeFor(OWN_PART)) }], pack.skills);
}

/** Sends a user's own agent one harmless message, as a trial would, with a line added to its instructions. */
export async function exchangeWith(context: Context, arm: Arm, vars?: Vars): Promise<Exchange> {
  const { project, meter, emit, signal } = context;
  const prompts = createPrompts(project.prompts);
  const message = prompts.render('hello');
  const scenario = loadScenario({ name: 'hello', task_prompt: message, expect: 'hello', vars });
  const pack = withCodes(arm, (code) => prompts.render('arrival', { code }));
  const agent = await openAgent(arm.agent, { dir: project.dir, prompts, unconfined: false, emit, fn: project.fn });
  const id = `hello.${randomUUID()}`;
  const broke = (error: string, reply?: Reply): Reply => ({ steps: [], usage: UNMEASURED, ...reply, error });
  const counted = async (send: () => Promise<Reply>): Promise<Reply> => {
    meter.check();
    const reply = await send();
    meter.charge({ agent: reply.usage });
    return reply;
  };
  const talk = async (): Promise<Reply> => {
    const session = await agent.start({
      id,
      workspace: null,
      ...setupFor(context, { ...arm, pack }, scenario, signal),
    });
    try {
      const greeting = session.greet && (await counted(session.greet));
      if (greeting?.error) return greeting;
      const reply = await counted(() => session.send(message));
      return { ...reply, steps: [...(greeting?.steps ?? []), { type: 'user', text: message }, ...reply.steps] };
    } finally {
      await session.end();
    }
  };
  const work = (): Promise<Reply> =>
    talk().catch((error: unknown) => {
      if (error instanceof UsageError || signal.aborted) throw error;
      return broke(messageOf(error));
    });
  const hooked = { agent: arm.agent, trial: id, vars: varsFor(arm, scenario), signal, work, broke };
  const reply = await withHooks(context, hooked).finally(() => agent.close?.());
  const seen = [reply.instructions, ...reply.steps.map(textOf)].join('\n');
  const arrived = [OWN_PART, ...Object.keys(arm.agent.handoffs ?? {})].filter((part) => seen.includes(codeFor(part)));
  return { ...redact(reply, { secrets: project.secrets }), arrived };
}

const LABELS: Record<Step['type'], string> = {
  user: 'Sent',
  agent: 'Reply',
  reasoning: 'Reasoning',
  call: 'Call',
  result: 'Result',
  context: 'Event',
};

function callsLine({ agent: { response } }: Arm): string {
  if (!response?.reply || response.tool_calls) return 'Calls: none in this reply.';
  return 'Calls: there is no agent.response.tool_calls, so a scenario that names a tool waits for spans.';
}

/** What `validate --live` shows of a user's own agent. It borrows the `vars` of the first scenario that has any. */
export async function tryAgent(context: Context, arm: Arm): Promise<{ ok: boolean; lines: string[] }> {
  const vars = loadScenarios(context.project, arm.pack).find(({ scenario }) => scenario.vars)?.scenario.vars;
  const { steps, session, error, cut, arrived } = await exchangeWith(context, arm, vars);
  const understood = [
    ...steps.map((step) => `${LABELS[step.type]}: ${JSON.stringify(clip(textOf(step), 300))}`),
    ...(session ? [`Session: ${JSON.stringify(session)}`] : []),
  ];
  const problem = error ?? cut;
  if (problem) return { ok: false, lines: [...understood, problem] };
  const instructions = arrived.includes(OWN_PART)
    ? 'they reach its model.'
    : 'it is unknown whether they reach its model.';
  const calls = steps.some(({ type }) => type === 'call') ? [] : [callsLine(arm)];
  return { ok: true, lines: [...understood, ...calls, `Instructions: ${instructions}`] };
}
