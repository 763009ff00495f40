import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentSpec } from '../core/config.ts';
import { UsageError } from '../core/errors.ts';
import { type Fields, fieldsOf } from '../core/fields.ts';
import type { Prompts } from '../models/prompts.ts';
import { isAnswer } from '../transcripts/answer.ts';
import { isAnyMessage } from '../transcripts/messages.ts';
import { callsWithin } from '../transcripts/stray-calls.ts';
import type { Agent } from './agent.ts';
import { type Connection, ownAgent } from './own/own-agent.ts';
import { jsonOrText } from './own/protocol.ts';
import { argvOf, environmentOf } from './sandbox/environment.ts';
import { killGroup, killTree } from './sandbox/process-tree.ts';

const GRACE_MS = 1000;
/** What a shell exits with when it cannot run or find the program. */
const CANNOT_RUN = [126, 127];

/** A line of a structured log has a `message` or an `error` too. */
function isLog(line: Record<string, unknown>): boolean {
  return !('reply' in line) && ['level', 'levelname', 'severity', 'logger'].some((key) => key in line);
}

/** To take the first piece of a streamed reply for the whole would hide the rest from the checks. */
function isPiece({ type, event, object, done }: Fields): boolean {
  return done === false || /delta|chunk|token|partial|^text$/.test(String(type ?? event ?? object));
}

/** One run of the program. It leads a process group, so that all it starts can be ended with it. */
function launch(command: string | string[], cwd: string, env: Record<string, string>) {
  const [program, ...args] = argvOf(command);
  const child = spawn(program, args, { cwd, env, detached: process.platform !== 'win32' });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  let printed = '';
  const note = (text: string): void => {
    printed = (printed + text).slice(-1000);
  };
  const kill = (): void => {
    if (child.pid && child.exitCode === null && child.signalCode === null) killTree(child.pid);
  };
  child.stderr.setEncoding('utf8').on('data', note);
  child.stdin.on('error', () => {});
  child.on('error', (error) => note(error.message));
  child.on('exit', () => child.pid && killGroup(child.pid));
  const closed = new Promise<number | null>((resolve) => child.on('close', resolve));

  return {
    /** The program's response, or undefined when it ended without one. Any other line is its log, and may hold no call that the response lacks. */
    async exchange(request: unknown): Promise<unknown> {
      child.stdin.write(`${JSON.stringify(request)}\n`);
      const earlier_lines: unknown[] = [];
      for (let line = await lines.next(); !line.done; line = await lines.next()) {
        const value = jsonOrText(line.value.trim());
        const response = Array.isArray(value) && value.some(isAnyMessage) ? { messages: value } : value;
        if (!isLog(fieldsOf(response))) {
          if (isAnswer(response) && !('reply' in response) && isPiece(response)) {
            throw new Error(
              'it printed a piece of a stream. Print the whole answer as one line, such as {"reply": "…"}.',
            );
          }
          if (isAnswer(response)) return earlier_lines.length > 0 ? { ...response, earlier_lines } : response;
          if (!callsWithin(value).next().done) earlier_lines.push(value);
        }
        note(`${line.value}\n`);
      }
      return undefined;
    },
    closed,
    printed: (): string => printed.trim(),
    kill,
    async stop(): Promise<void> {
      child.stdin.end();
      await Promise.race([closed, sleep(GRACE_MS, undefined, { ref: false })]);
      kill();
    },
  };
}

function connect(command: string | string[], dir: string, env: Record<string, string>): Connection {
  let running: ReturnType<typeof launch> | undefined;
  const ask: Connection['ask'] = async (request, signal) => {
    const answeredBefore = running !== undefined;
    running ??= launch(command, dir, env);
    const program = running;
    signal.addEventListener('abort', program.kill);
    const response = await program.exchange(request);
    if (response) return response;
    const code = await program.closed;
    signal.throwIfAborted();
    running = undefined;
    // A program may answer one request and exit.
    if (answeredBefore && code === 0) return ask(request, signal);
    if (code !== null && (code < 0 || CANNOT_RUN.includes(code))) {
      throw new UsageError(`duress.yaml: agent.command cannot be run: ${program.printed()}. Check its name and path.`);
    }
    const ending = code === null ? 'was killed' : `exited with code ${code}`;
    throw new Error(`it ${ending} before it printed a line such as {"reply": "…"}. ${program.printed()}`.trim());
  };
  return { ask, close: async () => running?.stop() };
}

/** The user's own program, started anew for each trial in the project's folder: a JSON line in, a JSON line out. */
export function commandAgent(spec: AgentSpec, prompts: Prompts, dir: string): Agent {
  const env = { PYTHONUNBUFFERED: '1', PYTHONUTF8: '1', ...environmentOf(spec) };
  return ownAgent(spec, prompts, () => connect(spec.command ?? '', dir, env));
}
