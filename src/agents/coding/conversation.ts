import { mkdirSync, readFileSync, realpathSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { UsageError } from '../../core/errors.ts';
import { decoded, type Fields, stringsIn } from '../../core/fields.ts';
import type { ModelSettings } from '../../core/model.ts';
import { redact, secretsIn } from '../../core/redact.ts';
import type { Step } from '../../core/transcript.ts';
import { addUsage, UNMEASURED, type Usage } from '../../core/usage.ts';
import { costOf, priceOf } from '../../models/prices.ts';
import { isSpent, QUOTA_FIX } from '../../models/quota.ts';
import { writeTree } from '../../project/packs/tree.ts';
import type { Log } from '../../transcripts/logs/log.ts';
import type { CommandResult, Reply, Workspace } from '../agent.ts';
import { type Adapter, type Launch, type Login, recordsIn } from './adapter.ts';
import type { Program } from './installation.ts';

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
  received(): string[];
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

/** Each trial has a folder of its own, which a scenario cannot know and so could never match. */
function withRelativePath(step: Step, dir: string): Step {
  if (step.type !== 'call' || !String(step.args.file_path).startsWith(`${dir}/`)) return step;
  return { ...step, args: { ...step.args, file_path: String(step.args.file_path).slice(dir.length + 1) } };
}

/** Links a subscription's credentials into the new home, and returns the real file. */
function linkLogin({ file }: Login, home: string): string[] {
  if (!file) return [];
  const real = realpathSync(join(homedir(), file));
  mkdirSync(dirname(join(home, file)), { recursive: true });
  symlinkSync(real, join(home, file));
  return [real];
}

/** A conversation with a fresh copy of the CLI, confined to the workspace. Each message is one run of it. */
export async function startConversation(
  cli: Cli,
  workspace: Workspace,
  settings: Omit<Launch, 'dir' | 'home' | 'login' | 'model'>,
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

  /** The exit is null when the reply made too many calls. */
  async function run(input: string): Promise<{ events: Fields[]; exit: CommandResult | null; late: boolean }> {
    const events: Fields[] = [];
    const stop = new AbortController();
    let calls = 0;
    const onLine = (line: string): void => {
      for (const event of recordsIn(line)) {
        events.push(event);
        if (adapter.startsCall?.(event) && ++calls > launch.maxRounds) stop.abort();
      }
    };
    const argv = [...program.argv, ...adapter.args(launch, session)];
    const signal = AbortSignal.any([interrupt, stop.signal]);
    const options = { signal, timeout, env, input, onLine, readable: program.readable, writable };
    const started = performance.now();
    const exit = await workspace.run(argv, options).catch((error) => (signal.aborted ? null : Promise.reject(error)));
    interrupt.throwIfAborted();
    return { events, exit, late: exit?.code === null && performance.now() - started > timeout * 1000 - 50 };
  }

  async function send(message: string): Promise<Reply> {
    const [since, known] = [Date.now(), tokens()];
    // A CLI refuses an empty message, which is how a customer stays silent.
    const { events, exit, late } = await run(message.trim() ? message : '…');
    // The agent's shell can read the credentials, and a failure may quote them.
    const secrets = [...known, ...tokens(), ...secretsIn(env, adapter.keys)];
    const log = redact(adapter.read({ events, code: exit?.code ?? null, home, since, before }), {
      secrets,
      onlyValues: true,
    });
    session = log.session ?? session;
    before = addUsage(before, log.usage);
    const steps = log.steps.filter((step) => step.type !== 'user' || step.subagent);
    const reply = {
      steps: steps.map((step) => withRelativePath(step, dir)),
      usage: priced(cli, log),
      model: log.model,
    };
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

  return { send, received: () => adapter.received(launch) };
}
