import { randomInt } from 'node:crypto';
import { availableParallelism } from 'node:os';
import type { ChatHistoryItem, Llama, LlamaContextSequence, LlamaModel, Token } from 'node-llama-cpp';
import { messageOf, ProviderError, UsageError } from '../../core/errors.ts';
import type { Role } from '../../core/usage.ts';
import { textOf, tokensOf } from './tokens.ts';

export interface Job {
  role: Role;
  history: ChatHistoryItem[];
  grammar?: string;
  thinking: boolean;
  maxTokens: number;
  temperature: number;
  contextTokens?: number;
  /** Throws when the work should stop. */
  checkpoint(): void;
}

export interface Completion {
  text: string;
  finish: 'stop' | 'length';
  usage: { input: number; output: number; cached: number };
}

/** A GGUF file in memory. It does one job at a time. */
export interface Runtime {
  complete(job: Job): Promise<Completion>;
  dispose(): Promise<void>;
}

/** A sequence that keeps the tokens of its last job evaluated. */
interface Slot {
  role: Role;
  system: unknown;
  sequence: LlamaContextSequence;
}

/** The two arms of a run take turns, each with its own system prompt. */
const SLOTS_FOR_A_ROLE = 2;
const SMALLEST_CONTEXT = 2048;
/** Between batches a job can be stopped. */
const BATCH = 128;

function threadsWanted(): number | undefined {
  const wanted = process.env.DURESS_LOCAL_THREADS?.trim();
  if (!wanted) return undefined;
  if (/^[1-9]\d*$/.test(wanted)) return Number(wanted);
  throw new UsageError(`DURESS_LOCAL_THREADS is "${wanted}". Set it to a whole number, 1 or more.`);
}

export const INSTALL_LLAMA = 'npm install node-llama-cpp@3.21.1';

let started: Promise<Llama> | undefined;

export async function startLlama(): Promise<Llama> {
  const threads = threadsWanted();
  try {
    const { getLlama, LlamaLogLevel } = await import('node-llama-cpp');
    started ??= getLlama({ build: 'never', logLevel: LlamaLogLevel.disabled, progressLogs: false });
    const llama = await started;
    // More threads than cores make llama.cpp many times slower.
    llama.maxThreads = threads ?? Math.min(llama.cpuMathCores, availableParallelism());
    return llama;
  } catch (error) {
    const cause = messageOf(error).split('\n')[0] ?? '';
    const state = cause.includes("find package 'node-llama-cpp'") ? 'is not installed' : `did not load (${cause})`;
    throw new UsageError(
      `A local/ model needs the package node-llama-cpp, which ${state}. ` +
        `Name a hosted model in duress.yaml, or install it beside Duress: ${INSTALL_LLAMA}`,
    );
  }
}

/** Takes the slot for a job out of `slots`. Contexts grow on demand, since a full one can take gigabytes. */
async function takeSlot(model: LlamaModel, slots: Slot[], job: Job, needed: number, limit: number): Promise<Slot> {
  const { role, history } = job;
  const system = history[0]?.type === 'system' ? history[0].text : undefined;
  const own = slots.filter((slot) => slot.role === role);
  const old = own.find((slot) => slot.system === system) ?? (own.length < SLOTS_FOR_A_ROLE ? undefined : own[0]);
  if (old) slots.splice(slots.indexOf(old), 1);
  if (old && old.sequence.contextSize > needed) return { ...old, system };
  await old?.sequence.context.dispose();
  const contextSize = Math.min(limit, Math.max(SMALLEST_CONTEXT, 2 ** Math.ceil(Math.log2(needed + 1))));
  const context = await model.createContext({ contextSize, batchSize: BATCH, threads: model.llama.maxThreads });
  // Left alone, the runtime drops old text without a word.
  const strategy = (): never => {
    throw new ProviderError('overflow', `The context window of ${limit} tokens is full.`);
  };
  return { role, system, sequence: context.getSequence({ contextShift: { strategy } }) };
}

export async function loadRuntime(llama: Llama, path: string): Promise<Runtime> {
  const { LlamaGrammarEvaluationState, resolveChatWrapper } = await import('node-llama-cpp');
  const model = await llama.loadModel({ modelPath: path }).catch((error: unknown) => {
    throw new UsageError(`Could not load ${path}: ${messageOf(error)}. Check that it is a whole GGUF file.`);
  });
  // The model's own template, rather than the runtime's rendering of its family.
  const type = model.fileInfo.metadata.tokenizer.chat_template ? 'jinjaTemplate' : 'auto';
  const templateOf = (reasoning: boolean) =>
    resolveChatWrapper(model, { type, customWrapperSettings: { jinjaTemplate: { reasoning } } });
  const templates = { plain: templateOf(false), thinking: templateOf(true) };
  const slots: Slot[] = [];

  async function stateOf(grammar: string): Promise<InstanceType<typeof LlamaGrammarEvaluationState>> {
    return new LlamaGrammarEvaluationState({ model, grammar: await llama.createGrammar({ grammar }) });
  }

  async function complete(job: Job): Promise<Completion> {
    const template = job.thinking ? templates.thinking : templates.plain;
    const { contextText } = template.generateContextState({ chatHistory: job.history });
    const prompt = tokensOf(model, contextText);
    const limit = job.contextTokens ?? model.trainContextSize;
    const room = Math.min(job.maxTokens, limit - prompt.length - 1);
    if (room < 1) {
      throw new ProviderError(
        'overflow',
        `The prompt of ${prompt.length} tokens does not fit the context window of ${limit}. ` +
          'Shorten it, or use a model with a larger window (context_tokens).',
      );
    }
    const slot = await takeSlot(model, slots, job, prompt.length + room, limit);
    slots.push(slot);
    const { sequence } = slot;
    // The last token is always evaluated anew: the first of the reply is drawn from its result.
    const lead = prompt.slice(0, -1);
    await sequence.adaptStateToTokens(lead, false);
    const cached = sequence.nextTokenIndex;
    for (let at = cached; at < lead.length; at += BATCH) {
      job.checkpoint();
      await sequence.evaluateWithoutGeneratingNewTokens(lead.slice(at, at + BATCH));
    }
    const output: Token[] = [];
    const options = {
      temperature: job.temperature,
      // The runtime's default seed is the clock in seconds, which would repeat a rep.
      seed: randomInt(2 ** 31),
      grammarEvaluationState: job.grammar ? await stateOf(job.grammar) : undefined,
    };
    for await (const token of sequence.evaluate(prompt.slice(-1), options)) {
      job.checkpoint();
      if (output.push(token) === room) break;
    }
    // Some templates open the thought themselves. Without its tag, one that is cut off would pass for speech.
    const opening = !job.grammar && contextText.toString().trimEnd().endsWith('<think>') ? '<think>' : '';
    return {
      text: opening + textOf(model, output).trim(),
      finish: output.length === room ? 'length' : 'stop',
      usage: { input: prompt.length, output: output.length, cached },
    };
  }

  return { complete, dispose: () => model.dispose() };
}
