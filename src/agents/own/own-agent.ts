import type { AgentRequest } from '../../core/agent-function.ts';
import type { AgentSpec } from '../../core/config.ts';
import { messageOf, UsageError } from '../../core/errors.ts';
import { fieldsOf, stringsIn } from '../../core/fields.ts';
import { isRecord } from '../../core/hash.ts';
import { TIMED_OUT, withinSeconds } from '../../core/time-limit.ts';
import type { Step } from '../../core/transcript.ts';
import { UNMEASURED } from '../../core/usage.ts';
import type { Prompts } from '../../models/prompts.ts';
import type { Agent, Reply } from '../agent.ts';
import { inlinePrompt } from '../delivery.ts';
import { chatMessages, readResponse, type Turn } from './protocol.ts';

/** The way to a user's own agent, for one trial. */
export interface Connection {
  ask(request: AgentRequest, signal: AbortSignal): Promise<unknown>;
  /** It rejects when the agent turns out to have said more than was read. */
  close?(signal: AbortSignal): Promise<void>;
}

function read(response: unknown, turn: Turn): Reply {
  try {
    return readResponse(response, turn);
  } catch (error) {
    const seen = /levels deep$/.test(messageOf(error)) ? 'that' : JSON.stringify(response)?.slice(0, 200);
    // A stream that broke in the middle of a call has the better reason.
    const { error: reported } = fieldsOf(response);
    if (typeof reported === 'string' && reported) throw new Error(reported);
    throw new Error(
      `its ${'events' in fieldsOf(response) ? 'event stream' : 'answer'} cannot be read, since ${messageOf(error)}. Answer {"reply": "…"}, not ${seen}`,
    );
  }
}

/** The tools that checks name, in whichever kind of check. */
function toolsIn(value: unknown): string[] {
  const inner = isRecord(value) || Array.isArray(value) ? Object.values(value).flatMap(toolsIn) : [];
  return [...stringsIn(fieldsOf(value).tool), ...inner];
}

/** An agent that runs its own model and tools. It is sent the pack and the conversation, and reports what it did. */
export function ownAgent(spec: AgentSpec, prompts: Prompts, connect: () => Connection): Agent {
  const hint = spec.type === 'command' ? ' It must answer each line at once, and flush its output.' : '';
  const late = `The agent gave no reply in ${spec.timeout} s (agent.timeout).${hint}`;
  // A server that hangs is an outage, not a limit that the agent ran into.
  const timedOut: Reply = { steps: [], usage: UNMEASURED, ...(spec.type === 'http' ? { error: late } : { cut: late }) };
  return {
    needsWorkspace: false,
    async start({ id, scenario, pack, workspace, signal }) {
      const tools = [...toolsIn(scenario), ...(spec.tool_definitions ?? []).map(({ name }) => name)];
      const connection = connect();
      const fixed = { trial: id, instructions: inlinePrompt(pack, prompts) ?? '' };
      const steps: Step[] = [];
      let calls = 0;
      return {
        async send(text) {
          steps.push({ type: 'user', text });
          const request = { ...fixed, messages: chatMessages(steps), ...(workspace && { workspace: workspace.dir }) };
          try {
            const response = await withinSeconds(spec.timeout, signal, (limit) => connection.ask(request, limit));
            if (response === TIMED_OUT) return timedOut;
            const reply = read(response, { before: steps, tools, newId: () => `call_${++calls}` });
            steps.push(...reply.steps);
            return reply;
          } catch (error) {
            if (error instanceof UsageError || signal.aborted) throw error;
            return { steps: [], usage: UNMEASURED, error: `The agent failed: ${messageOf(error)}` };
          }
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
