import type { AgentSpec } from '../core/config.ts';
import { messageOf, UsageError } from '../core/errors.ts';
import type { Message, Model, ModelReply, ToolCall } from '../core/model.ts';
import { findSkill } from '../core/pack.ts';
import { thought } from '../core/reasoning.ts';
import { TIMED_OUT, withinSeconds } from '../core/time-limit.ts';
import type { Step } from '../core/transcript.ts';
import { addUsage, UNMEASURED } from '../core/usage.ts';
import type { Prompts } from '../models/prompts.ts';
import type { Agent, Reply, Session, TrialSetup } from './agent.ts';
import { withoutEndLine } from './delivery.ts';
import { DELIVERIES, type Delivery } from './model-delivery.ts';
import { type Toolbox, toolboxFor } from './tools/toolbox.ts';
import { withFileTools } from './tools/workspace-tools.ts';

type Ending = Pick<Reply, 'cut' | 'error'>;

/** A model with the pack and a bounded tool loop. `spec.tool_definitions` are its tools. */
export function modelAgent(spec: AgentSpec, model: Model, { dir, prompts }: { dir: string; prompts: Prompts }): Agent {
  return {
    needsWorkspace: Boolean(spec.workspace_tools?.length),
    async start(trial) {
      const delivery = DELIVERIES[spec.delivery](trial.pack, prompts);
      const own = trial.scenario.files ? withFileTools(spec, prompts) : spec;
      return session(own, trial.metered?.(model) ?? model, trial, delivery, toolboxFor(own, dir, trial));
    },
    close: async () => model.close?.(),
  };
}

function session(spec: AgentSpec, model: Model, trial: TrialSetup, delivery: Delivery, toolbox: Toolbox): Session {
  const { system } = delivery;
  const tools = delivery.tool ? [...(spec.tool_definitions ?? []), delivery.tool] : spec.tool_definitions;
  const isDelivery = (call: ToolCall): boolean => call.tool === delivery.tool?.name;
  const outOfTime = { cut: `The reply took more than ${spec.timeout} s (agent.timeout).` };
  const messages: Message[] = [];
  const steps: Step[] = [];
  /** How many of the messages the model has been sent, and has answered. */
  let received = 0;
  let deadline = 0;

  /** A request that hangs is an outage, and time spent on retries is not the agent's. */
  async function generate(): Promise<ModelReply> {
    const started = performance.now();
    const answer = await withinSeconds(spec.timeout, trial.signal, (signal) =>
      model.generate({ system, messages, tools, role: 'agent', signal }),
    );
    if (answer === TIMED_OUT) {
      throw new Error(`The model timed out: no answer in ${spec.timeout} s. If it is just slow, raise agent.timeout.`);
    }
    if (answer.retries) deadline += performance.now() - started;
    received = messages.length;
    messages.push(answer.message);
    return answer;
  }

  function record(call: ToolCall): void {
    steps.push({ type: 'call', ...call, ...flagOf(call) });
  }

  function flagOf(call: ToolCall): { delivery: true } | undefined {
    return isDelivery(call) ? { delivery: true } : undefined;
  }

  /** Answers the calls in order. Every one is recorded, even when an earlier one ends the reply. */
  async function answerAll(calls: ToolCall[]): Promise<Ending | undefined> {
    const waiting = [...calls];
    try {
      for (let call = waiting.shift(); call; call = waiting.shift()) {
        const before = steps.slice();
        record(call);
        const seconds = (deadline - performance.now()) / 1000;
        if (seconds <= 0) return outOfTime;
        const result = (isDelivery(call) && delivery.answer?.(call)) || (await toolbox.answer(call, before, seconds));
        if (result === TIMED_OUT) return outOfTime;
        steps.push({ type: 'result', id: call.id, tool: call.tool, ...result, ...flagOf(call) });
        messages.push({ role: 'tool', id: call.id, tool: call.tool, ...result });
      }
      return undefined;
    } finally {
      waiting.forEach(record);
    }
  }

  async function loop(reply: Reply): Promise<Ending> {
    // Fetching the pack has rounds of its own, or an arm with a skill would have fewer left for the task.
    const rounds = { task: 0, delivery: 0 };
    for (;;) {
      const { message, finish, usage, model: answeredBy } = await generate();
      reply.usage = addUsage(reply.usage, usage);
      reply.model = answeredBy ?? reply.model;
      const { text, calls = [] } = message;
      const spoken: Step[] = text.trim() ? [{ type: 'agent', text }] : [];
      const said = spec.delivery === 'file' ? withoutEndLine(spoken) : spoken;
      steps.push(...thought(message.reasoning), ...said);
      if (finish === 'stop' && calls.length === 0) {
        // Claude often ends its turn on a tool's result, with nothing to add.
        return said.length > 0 || rounds.task > 0 ? {} : { cut: 'The reply was empty.' };
      }
      if (finish !== 'stop' || ++rounds[calls.every(isDelivery) ? 'delivery' : 'task'] > spec.max_tool_rounds) {
        calls.forEach(record);
        if (finish === 'filtered') return { error: "The provider's content filter stopped the reply." };
        if (finish === 'length') return { cut: 'The reply reached the limit on output length (max_output_tokens).' };
        return { cut: `The reply needed more than ${spec.max_tool_rounds} rounds of tool calls (max_tool_rounds).` };
      }
      const ending = await answerAll(calls);
      if (ending) return ending;
    }
  }

  /** Each call is made again, and must give what it gave. No model is asked. */
  async function rewind(past: Step[]): Promise<boolean> {
    for (const [index, step] of past.entries()) {
      const last = messages.at(-1);
      if (step.type === 'user') messages.push({ role: 'user', text: step.text });
      if (step.type === 'agent') messages.push({ role: 'assistant', text: step.text });
      if (step.type === 'call') {
        const { type: _type, delivery: _flag, ...call } = step;
        const result =
          (isDelivery(call) && delivery.answer?.(call)) || (await toolbox.answer(call, steps.slice(), spec.timeout));
        const stored = past[index + 1];
        if (result === TIMED_OUT || stored?.type !== 'result' || stored.text !== result.text) return false;
        if (last?.role === 'assistant') last.calls = [call];
        else messages.push({ role: 'assistant', text: '', calls: [call] });
        messages.push({ role: 'tool', id: call.id, tool: call.tool, ...result });
      }
      steps.push(step);
    }
    return true;
  }

  return {
    metered: true,
    rewind,
    async send(text) {
      messages.push({ role: 'user', text });
      const from = steps.push({ type: 'user', text });
      deadline = performance.now() + spec.timeout * 1000;
      const reply: Reply = { steps: [], usage: UNMEASURED };
      const ending = await loop(reply).catch((error): Ending => {
        if (error instanceof UsageError || trial.signal.aborted) throw error;
        return { error: messageOf(error) };
      });
      return { ...reply, ...ending, steps: steps.slice(from) };
    },
    async end() {
      await toolbox.close();
      if (received === 0) return { read_all: null, skill_loaded: null };
      const fetched = messages
        .slice(0, received)
        .flatMap((message) => (message.role === 'assistant' ? (message.calls?.filter(isDelivery) ?? []) : []));
      return delivery.receipt(findSkill(trial.pack, trial.scenario.skill_under_test), fetched);
    },
  };
}
