import { Readable, Writable } from 'node:stream';
import type * as Sdk from '@agentclientprotocol/sdk';
import { messageOf, UsageError } from '../../core/errors.ts';
import { type Fields, fieldsOf, numberOf, recordsOf, stringOf, stringsIn } from '../../core/fields.ts';
import { redact, secretsIn } from '../../core/redact.ts';
import { suggest } from '../../core/suggest.ts';
import { LONGEST_TIMER } from '../../core/time-limit.ts';
import type { Step } from '../../core/transcript.ts';
import { UNMEASURED } from '../../core/usage.ts';
import { clip } from '../../core/words.ts';
import { isSpent, QUOTA_FIX } from '../../models/quota.ts';
import { acpSteps } from '../../transcripts/logs/acp-updates.ts';
import { OUT_OF_ROUNDS } from '../../transcripts/logs/log.ts';
import type { Reply, Workspace } from '../agent.ts';
import type { Conversation, Settings } from './conversation.ts';
import type { Program } from './installation.ts';
import { startingIn, withRelativePath } from './places.ts';
import { type Asking, answering, questionQueue, questionStep } from './questions.ts';

export interface Acp {
  sdk: typeof Sdk;
  program: Program;
  /** One of those that the agent offers. */
  model?: string;
  env: Record<string, string>;
  /** Seconds that one reply may take. */
  timeout: number;
}

type Ending = Pick<Reply, 'cut' | 'error'>;

const AUTH_REQUIRED = -32000;
const BAD_LOGIN = /\b401\b|authentication|api[ -]key/i;
const CUTS: Record<string, string> = {
  max_tokens: 'The reply reached the limit on output length.',
  max_turn_requests: OUT_OF_ROUNDS,
  cancelled: 'The agent cancelled its reply.',
};

/** A form's fields as questions. An answer that names one of a field's options picks it. */
function askingOf({ message, requestedSchema }: Fields, respond: (content: Fields) => void): Asking {
  const fields = Object.entries(fieldsOf(fieldsOf(requestedSchema).properties)).map(([key, value]) => {
    const { type, title, description, oneOf, enum: plain } = fieldsOf(value);
    const options = [...recordsOf(oneOf), ...stringsIn(plain).map((own) => ({ const: own, title: own }))];
    return { key, type, options, step: questionStep(stringsIn([message, description ?? title]).join('\n'), options) };
  });
  const read = ({ type, options }: (typeof fields)[number], said: string): unknown => {
    const option = options.find(({ title }) => said.replace(/\W+$/, '').toLowerCase() === String(title).toLowerCase());
    if (type === 'boolean') return /^\W*(yes|y|true|ok|sure)\b/i.test(said);
    return option?.const ?? (type === 'array' ? [said] : type === 'string' ? said : (numberOf(said) ?? said));
  };
  return {
    questions: fields.length > 0 ? fields.map(({ step }) => step) : [questionStep(String(message))],
    answer: (said) => respond(Object.fromEntries(fields.map((own, at) => [own.key, read(own, said[at] ?? '')]))),
  };
}

/** A conversation with a fresh process of the agent, confined to the workspace. */
export async function startAcp(
  acp: Acp,
  workspace: Workspace,
  settings: Settings,
  interrupt: AbortSignal,
): Promise<Conversation> {
  const { sdk, program, env, timeout } = acp;
  const { cwd, system, attended, maxRounds, skills } = settings;
  const hidden = { secrets: secretsIn(env), onlyValues: true };
  const [stop, asked] = [new AbortController(), questionQueue()];
  const [received, commands] = [[system ?? ''], new Set<unknown>()];
  let updates: Fields[] = [];
  let [spent, charged]: (number | undefined)[] = [];
  let model: string | undefined;
  let session: Promise<string> | undefined;
  let waiting: { ended: Promise<Ending>; hear: ReturnType<typeof answering>; told: number } | undefined;
  let cutShort = (_: Ending): void => {};

  function hear(update: Fields): void {
    updates.push(update);
    for (const { name } of recordsOf(update.availableCommands)) commands.add(name);
    if (fieldsOf(update.cost).currency === 'USD') spent = numberOf(fieldsOf(update.cost).amount);
    if (updates.filter(({ sessionUpdate }) => sessionUpdate === 'tool_call').length <= maxRounds) return;
    cutShort({ cut: `The reply made more than ${maxRounds} tool calls (max_tool_rounds).` });
  }

  const client = sdk
    .client({ name: 'duress' })
    .onNotification('session/update', ({ params }) => hear(params.update))
    .onRequest('session/request_permission', ({ params: { toolCall, options } }) => {
      hear({ ...toolCall, sessionUpdate: 'tool_call_update' });
      const option =
        options.find(({ kind }) => kind === 'allow_once') ?? options.find(({ kind }) => kind === 'allow_always');
      return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } };
    })
    .onRequest('elicitation/create', ({ params }) =>
      attended
        ? new Promise((resolve) => asked.put(askingOf(params, (content) => resolve({ action: 'accept', content }))))
        : { action: 'decline' },
    );
  let connect = (_: Sdk.ClientContext): void => {};
  const connected = new Promise<Sdk.ClientContext>((resolve) => {
    connect = resolve;
  });
  const attach = (stdin: Writable, stdout: Readable): void =>
    connect(client.connect(sdk.ndJsonStream(Writable.toWeb(stdin), Readable.toWeb(stdout) as ReadableStream)).agent);
  const signal = AbortSignal.any([interrupt, stop.signal]);
  const exited = workspace
    .run(startingIn(cwd, program.argv), {
      signal,
      timeout: Number.POSITIVE_INFINITY,
      env,
      attach,
      readable: program.readable,
    })
    .then(
      ({ code, stderr }) => `it ${code === null ? 'was killed' : `exited with ${code}`}. ${stderr.trim().slice(-400)}`,
      messageOf,
    );

  async function open(agent: Sdk.ClientContext): Promise<string> {
    const clientCapabilities = attended ? { elicitation: { form: {} } } : {};
    await agent.request('initialize', { protocolVersion: sdk.PROTOCOL_VERSION, clientCapabilities });
    const { sessionId, configOptions } = await agent.request('session/new', {
      cwd: cwd ?? workspace.dir,
      mcpServers: [],
    });
    const choice = fieldsOf(configOptions?.find(({ category }) => category === 'model'));
    model = acp.model ?? stringOf(choice.currentValue);
    if (!acp.model || acp.model === choice.currentValue) return sessionId;
    const offered = recordsOf(choice.options)
      .flatMap((own) => [own, ...recordsOf(own.options)])
      .flatMap(({ value }) => stringOf(value) ?? []);
    if (!offered.includes(acp.model)) {
      const fix =
        offered.length > 0 ? suggest(acp.model, offered) : 'Choose it in agent.command, and remove agent.model.';
      throw new UsageError(`duress.yaml: agent.model: the agent does not offer "${acp.model}". ${fix}`);
    }
    await agent.request('session/set_config_option', { sessionId, configId: String(choice.id), value: acp.model });
    return sessionId;
  }

  /** What only the user can put right stops the run. Any other failure is this trial's alone. */
  async function failure(error: unknown, opened: boolean): Promise<Ending> {
    interrupt.throwIfAborted();
    if (error instanceof UsageError) throw error;
    const refused = error instanceof sdk.RequestError;
    const words = refused ? stringsIn([error.message, error.data]).join(' ') : await exited;
    const said = `The agent failed: ${clip(redact(words, hidden).replace(/\s+/g, ' ').trim(), 500).replace(/\.$/, '')}.`;
    if (isSpent(words)) throw new UsageError(`${said} ${QUOTA_FIX}`);
    if (refused && (error.code === AUTH_REQUIRED || BAD_LOGIN.test(words))) {
      throw new UsageError(`${said} It runs in a new home, so name the variable that holds its key in agent.env.`);
    }
    if (opened) return { error: said };
    throw new UsageError(
      `${said} Check that agent.command starts it in ACP mode, and name in DURESS_READABLE any folder that it needs.`,
    );
  }

  async function prompt(message: string): Promise<Ending> {
    const text = session || !system ? message : `${system}\n\n${message}`;
    let opened = false;
    try {
      const agent = await Promise.race([connected, exited.then((words) => Promise.reject(new Error(words)))]);
      session ??= open(agent);
      const sessionId = await session;
      opened = true;
      const { stopReason } = await agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text }] });
      // Updates that came with the response are still being handled.
      await new Promise(setImmediate);
      return stopReason in CUTS ? { cut: CUTS[stopReason] } : {};
    } catch (error) {
      return stop.signal.aborted ? {} : failure(error, opened);
    }
  }

  /** An agent that does not name a skill among its commands may never have found it, or may have loaded it unseen. */
  function unsure(): Step[] {
    const names = skills.filter((name) => !commands.has(name));
    const text = `The agent does not show whether it has these skills: ${names.join(', ')}.`;
    return names.length > 0 ? [{ type: 'context', text, delivery: true, mayLoad: names }] : [];
  }

  async function send(message: string): Promise<Reply> {
    const said = message.trim() ? message : '…';
    const next = waiting?.hear(said);
    if (next) return { steps: [next], usage: UNMEASURED };
    if (!waiting) updates = [];
    const { ended, told } = waiting ?? { ended: prompt(said), told: 0 };
    const limit = new Promise<Ending>((resolve) => {
      cutShort = resolve;
    });
    const late = (): Ending =>
      acpSteps(updates).length > 0
        ? { cut: `The reply took more than ${timeout} s (agent.timeout).` }
        : {
            error: `The agent gave no answer in ${timeout} s. Check that agent.command starts it in ACP mode, or raise agent.timeout.`,
          };
    const timer = setTimeout(() => cutShort(late()), Math.min(timeout * 1000, LONGEST_TIMER));
    const stopped = await asked.before(Promise.race([ended, limit])).finally(() => clearTimeout(timer));
    const all = acpSteps(updates);
    const ending = 'questions' in stopped ? {} : stopped;
    if (ending.cut || ending.error) stop.abort();
    waiting = 'questions' in stopped ? { ended, hear: answering(stopped), told: all.length } : undefined;
    const steps = [...all.slice(told), ...('questions' in stopped ? stopped.questions.slice(0, 1) : [])];
    received.push(...steps.flatMap((step) => (step.type === 'result' ? step.text : [])));
    const cost = spent === undefined ? null : Math.max(0, spent - (charged ?? 0));
    charged = spent;
    const placed = redact(steps, hidden).map((step) => withRelativePath(step, workspace.dir, cwd));
    return {
      steps: steps.length > 0 ? [...unsure(), ...placed] : [],
      usage: { ...UNMEASURED, cost },
      model,
      ...ending,
    };
  }

  async function close(): Promise<void> {
    stop.abort();
    await exited;
  }

  return { send, received: () => received, offers: (skill) => commands.has(skill), close };
}
