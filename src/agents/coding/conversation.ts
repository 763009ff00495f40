import { mkdirSync, readFileSync, realpathSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Writable } from 'node:stream';
import { UsageError } from '../../core/errors.ts';
import { decoded, type Fields, stringsIn } from '../../core/fields.ts';
import type { ModelSettings } from '../../core/model.ts';
import { redact, secretsIn } from '../../core/redact.ts';
import { addUsage, UNMEASURED, type Usage } from '../../core/usage.ts';
import { costOf, priceOf } from '../../models/prices.ts';
import { isSpent, QUOTA_FIX } from '../../models/quota.ts';
import { writeTree } from '../../project/packs/tree.ts';
import type { Log } from '../../transcripts/logs/log.ts';
import type { CommandResult, Reply, Workspace } from '../agent.ts';
import { type Adapter, type Launch, type Login, recordsIn, usedSince } from './adapter.ts';
import type { Program } from './installation.ts';
import { startingIn, withRelativePath } from './places.ts';
import { notArrived } from './plugins.ts';
import { type Asking, answering, type QuestionQueue, questionQueue } from './questions.ts';

/** A CLI that is installed and signed in. */
export interface Cli {
  adapter: Adapter;
  program: Program;
  login: Login;
  model: ModelSettings;
  /** The variables of `agent.env`. */
  env: Record<string, string>;
  /** Seconds that one reply may take. */
  timeout: number;
}

export interface Conversation {
  send(message: string): Promise<Reply>;
  /** Every text that the model is known to have been given. */
  received(): string[];
  /** For an agent of which `received` is only a part: whether it says that it has the skill. */
  offers?(skill: string): boolean;
  close(): Promise<void>;
}

/** What a conversation is told of its trial. */
export type Settings = Omit<Launch, 'dir' | 'home' | 'login' | 'model'>;

/** One process of the CLI. With questions, it lasts for several replies. */
interface Run {
  events: Fields[];
  since: number;
  /** The exit is null when the reply made too many calls. */
  ended: Promise<{ exit: CommandResult | null; late: boolean }>;
  asked: QuestionQueue;
  /** What earlier replies have reported of it. */
  told: { steps: number; usage: Usage };
}

const BAD_LOGIN =
  /\b(HTTP|status|code"?:) ?401\b|API_KEY_INVALID|api key not valid|(invalid|incorrect) (x-)?api[ -]key|run \/login|(log|sign) in again|error authenticating|IneligibleTierError|client is no longer supported/i;
/** How Codex words an empty account, and a plan without it. */
const NO_QUOTA = /quota exceeded\. check|upgrade to Plus/i;
const NO_MODEL = /\b(HTTP|status|code"?:) ?404\b|model_not_found|ModelNotFoundError/i;
const NO_START =
  /^bwrap: |unknown (option|argument)|unexpected argument|error loading config|cannot find (module|package)/im;

/** What only the user can put right stops the run. Any other failure is this trial's alone. */
function failure({ adapter }: Cli, words: string, exit: CommandResult | null): { error: string } {
  const said = `${adapter.title} failed: ${words.replace(/\s+/g, ' ').trim().slice(0, 500).replace(/\.$/, '')}.`;
  const stop = (fix: string): never => {
    throw new UsageError(`${said} ${fix}`);
  };
  if (isSpent(words) || NO_QUOTA.test(words)) stop(QUOTA_FIX);
  if (BAD_LOGIN.test(words)) stop(`Set ${adapter.keys[0]} to a valid key, or ${adapter.subscription}.`);
  if (NO_MODEL.test(words)) stop("Check the model's name and the base URL.");
  if (exit && (exit.code === 126 || exit.code === 127 || NO_START.test(words))) {
    stop(`Update it (npm install -g ${adapter.npm}), and name in DURESS_READABLE any folder that it needs to start.`);
  }
  return { error: said };
}

function priced({ adapter, model }: Cli, { usage, model: answered }: Log): Usage {
  // A CLI takes any endpoint for its maker's, and prices it so.
  if (model.price || model.base_url) return { ...usage, cost: costOf(usage, model.price ?? null) };
  return { ...usage, cost: usage.cost ?? costOf(usage, priceOf(`${adapter.provider}/${answered ?? model.name}`)) };
}

/** Links a subscription's credentials into the new home, and returns the real file. */
function linkLogin({ file }: Login, home: string): string[] {
  if (!file) return [];
  const real = realpathSync(join(homedir(), file));
  mkdirSync(dirname(join(home, file)), { recursive: true });
  symlinkSync(real, join(home, file));
  return [real];
}

/** A conversation with a fresh copy of the CLI, confined to the workspace. Each message but an answer is one run of it. */
export async function startConversation(
  cli: Cli,
  workspace: Workspace,
  settings: Settings,
  interrupt: AbortSignal,
): Promise<Conversation> {
  const { adapter, program, login, timeout } = cli;
  const { dir, home } = workspace;
  const launch: Launch = { ...settings, dir, home, login, model: cli.model };
  const configured = adapter.configure(launch);
  await writeTree(configured.files, home);
  const writable = linkLogin(login, home);
  const env = { ...login.env, ...configured.env, ...cli.env };
  const tokens = (): string[] =>
    writable.flatMap((file) => stringsIn(decoded(readFileSync(file, 'utf8')))).filter((text) => /^\S{30,}$/.test(text));
  let session: string | undefined;
  let before = UNMEASURED;

  let waiting: { run: Run; hear: ReturnType<typeof answering> } | undefined;
  const closed = new AbortController();

  function start(input: string): Run {
    const stop = new AbortController();
    const signal = AbortSignal.any([interrupt, stop.signal, closed.signal]);
    let calls = 0;
    let attend: ((event: Fields) => Asking | undefined) | undefined;
    const onLine = (line: string): void => {
      for (const event of recordsIn(line)) {
        run.events.push(event);
        if (adapter.startsCall?.(event) && ++calls > launch.maxRounds) stop.abort();
        const asking = attend?.(event);
        if (asking) run.asked.put(asking);
      }
    };
    const attach = (stdin: Writable): void => {
      attend = adapter.attend?.(input, stdin);
    };
    if (session) adapter.resume?.(launch);
    const argv = startingIn(launch.cwd, [...program.argv, ...adapter.args(launch, session)]);
    const options = { signal, timeout, env, input, onLine, readable: program.readable, writable };
    const [since, started] = [Date.now(), performance.now()];
    const ended = workspace
      .run(argv, launch.attended && adapter.attend ? { ...options, attach } : options)
      .catch((error) => (signal.aborted ? null : Promise.reject(error)))
      .then((exit) => ({ exit, late: exit?.code === null && performance.now() - started > timeout * 1000 - 50 }));
    const run: Run = { events: [], since, ended, asked: questionQueue(), told: { steps: 0, usage: UNMEASURED } };
    return run;
  }

  async function send(message: string): Promise<Reply> {
    const known = tokens();
    // A CLI refuses an empty message, which is how a customer stays silent.
    const said = message.trim() ? message : '…';
    const next = waiting?.hear(said);
    if (next) return { steps: [next], usage: UNMEASURED };
    const run = waiting?.run ?? start(said);
    const stopped = await run.asked.before(run.ended);
    interrupt.throwIfAborted();
    waiting = 'questions' in stopped ? { run, hear: answering(stopped) } : undefined;
    const { exit, late } = 'questions' in stopped ? { exit: null, late: false } : stopped;
    const { events, since, told } = run;
    // The agent's shell can read the credentials, and a failure may quote them.
    const hidden = { secrets: [...known, ...tokens(), ...secretsIn(env, adapter.keys)], onlyValues: true };
    const { secrets } = hidden;
    const turn = { events, code: exit?.code ?? null, stderr: exit?.stderr ?? '', home, since, before };
    const log = redact(adapter.read(turn), hidden);
    session = log.session ?? session;
    if (!waiting) before = addUsage(before, log.usage);
    const steps = log.steps.filter((step) => step.type !== 'user' || step.subagent);
    const broken = steps.length > 0 ? redact(adapter.broken?.(turn, launch) ?? [], hidden).map(notArrived) : [];
    run.told = { steps: steps.length, usage: priced(cli, log) };
    const reply = {
      steps: [...broken, ...steps.slice(told.steps).map((step) => withRelativePath(step, dir, launch.cwd))],
      usage: usedSince(told.usage, run.told.usage),
      model: log.model,
    };
    if ('questions' in stopped)
      return { ...reply, steps: [...reply.steps, ...redact(stopped.questions.slice(0, 1), hidden)] };
    if (!exit) return { ...reply, cut: `The reply made more than ${launch.maxRounds} tool calls (max_tool_rounds).` };
    if (log.cut) return { ...reply, cut: log.cut };
    if (log.error) return { ...reply, ...failure(cli, redact(log.error), null) };
    if (log.ended) return reply;
    if (late && steps.length > 0) return { ...reply, cut: `The reply took more than ${timeout} s (agent.timeout).` };
    if (late)
      return {
        ...reply,
        error: `${adapter.title} gave no answer in ${timeout} s. If it is just slow, raise agent.timeout.`,
      };
    const stderr = redact(exit.stderr, { secrets }).trim().slice(-400);
    const words = `it ${exit.code === null ? 'was killed' : `exited with ${exit.code}`} before its reply ended. ${stderr}`;
    return { ...reply, ...failure(cli, words, events.length === 0 ? exit : null) };
  }

  async function close(): Promise<void> {
    closed.abort();
    await waiting?.run.ended;
  }

  return { send, received: () => adapter.received(launch), close };
}
