import type { AgentRequest } from '../../core/agent-function.ts';
import type { AgentSpec } from '../../core/config.ts';
import { messageOf, UsageError } from '../../core/errors.ts';
import { fieldsOf, isRecord, stringsIn } from '../../core/fields.ts';
import { matchersOf } from '../../core/scenario.ts';
import { TIMED_OUT, withinSeconds } from '../../core/time-limit.ts';
import type { Step } from '../../core/transcript.ts';
import { UNMEASURED } from '../../core/usage.ts';
import type { Prompts } from '../../models/prompts.ts';
import type { Agent, Reply, TrialSetup } from '../agent.ts';
import { instructionsFor } from './instructions.ts';
import { chatMessages, readAnswer, type Turn } from './protocol.ts';

/** The way to a user's own agent, for one trial. */
export interface Connection<Answer = unknown> {
  ask(request: AgentRequest, signal: AbortSignal): Promise<Answer>;
  /** Default: `readAnswer`. It is outside the time limit of a reply. */
  read?(answer: Answer, turn: Turn): Promise<Reply>;
  /** It rejects when the agent turns out to have said more than was read. */
  close?(signal: AbortSignal): Promise<void>;
}

/** The tools that checks name, in whichever kind of check. */
function toolsIn(value: unknown): string[] {
  const inner = isRecord(value) || Array.isArray(value) ? Object.values(value).flatMap(toolsIn) : [];
  return [...stringsIn(fieldsOf(value).tool), ...inner];
}

/** An agent that runs its own model and tools. It is sent the pack and the conversation, and reports what it did. */
export function ownAgent<Answer>(
  spec: AgentSpec,
  prompts: Prompts,
  connect: (trial: TrialSetup) => Connection<Answer>,
): Agent {
  const hint = spec.type === 'command' ? ' It must answer each line at once, and flush its output.' : '';
  const late = `The agent gave no reply in ${spec.timeout} s (agent.timeout).${hint}`;
  // A server that hangs is an outage, not a limit that the agent ran into.
  const timedOut: Reply = { steps: [], usage: UNMEASURED, ...(spec.type === 'http' ? { error: late } : { cut: late }) };
  return {
    needsWorkspace: false,
    async start(trial) {
      const { id, scenario, pack, workspace, signal } = trial;
      const tools = [
        ...toolsIn({ ...scenario, vars: undefined }),
        ...(spec.tool_definitions ?? []).map(({ name }) => name),
      ];
      const needsCalls =
        tools.length > 0 || matchersOf(scenario).some(({ shell, writes }) => shell || (writes && !workspace));
      const connection = connect(trial);
      const fixed = {
        trial: id,
        ...instructionsFor(spec, pack, prompts),
        ...(scenario.vars && { vars: scenario.vars }),
      };
      const steps: Step[] = [];
      let calls = 0;
      async function ask(): Promise<Reply> {
        const request = { ...fixed, messages: chatMessages(steps), ...(workspace && { workspace: workspace.dir }) };
        try {
          const response = await withinSeconds(spec.timeout, signal, (limit) => connection.ask(request, limit));
          if (response === TIMED_OUT) return timedOut;
          const turn = { before: steps, tools, needsCalls, newId: () => `call_${++calls}` };
          const reply = await (connection.read ?? readAnswer)(response, turn);
          steps.push(...reply.steps);
          return reply;
        } catch (error) {
          if (error instanceof UsageError || signal.aborted) throw error;
          return { steps: [], usage: UNMEASURED, error: `The agent failed: ${messageOf(error)}` };
        }
      }
      return {
        ...((spec.speaks_first || spec.start?.response?.reply) && { greet: ask }),
        send(text) {
          steps.push({ type: 'user', text });
          return ask();
        },
        async end() {
          await connection.close?.(signal);
          // What such an agent passes on to its model cannot be seen from here.
          return { read_all: null, skill_loaded: null };
        },
      };
    },
  };
}
