import { createInterface } from 'node:readline';
import type { AgentSpec } from '../core/config.ts';
import { messageOf, UsageError } from '../core/errors.ts';
import { type Fields, fieldsOf, shallow } from '../core/fields.ts';
import { withinSeconds } from '../core/time-limit.ts';
import type { Prompts } from '../models/prompts.ts';
import { isAnswer } from '../transcripts/answer.ts';
import { isAnyMessage } from '../transcripts/messages.ts';
import { callsWithin } from '../transcripts/stray-calls.ts';
import type { Agent } from './agent.ts';
import { type Connection, ownAgent } from './own/own-agent.ts';
import { jsonOrText } from './own/protocol.ts';
import { argvOf, environmentOf } from './sandbox/environment.ts';
import { startTree } from './sandbox/process-tree.ts';

const GRACE_SECONDS = 1;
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

/** One run of the program. */
function launch(command: string | string[], cwd: string, env: Record<string, string>) {
  const child = startTree(argvOf(command), cwd, env);
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  let printed = '';
  const note = (text: string): void => {
    printed = (printed + text).slice(-1000);
  };
  child.stderr.setEncoding('utf8').on('data', note);

  /** The program's next response, or undefined when it ended without one. Other lines are its log. */
  async function next(other: (value: unknown) => void): Promise<Fields | undefined> {
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      const value = shallow(jsonOrText(line.value.trim()), 'a line that it printed');
      const response = Array.isArray(value) && value.some(isAnyMessage) ? { messages: value } : value;
      if (!isLog(fieldsOf(response))) {
        if (isAnswer(response)) return response;
        if (typeof value === 'object') other(value);
      }
      note(`${line.value}\n`);
    }
    return undefined;
  }
  /** Whether every response had a "reply". */
  let plain = true;
  /** Whether one looked like a line of a log, so that the real one is worth the wait. */
  let doubtful = false;

  return {
    /** The lines before the response come with it, since they may hold no call that it lacks. */
    async exchange(request: unknown): Promise<unknown> {
      child.stdin.write(`${JSON.stringify(request)}\n`);
      const earlier_lines: unknown[] = [];
      const response = await next((value) => earlier_lines.push(value));
      if (response && !('reply' in response)) {
        plain = false;
        doubtful ||= typeof response.message === 'string';
        if (isPiece(response))
          throw new Error(
            'it printed a piece of a stream. Print the whole answer as one line, such as {"reply": "…"}.',
          );
      }
      return response && earlier_lines.length > 0 ? { ...response, earlier_lines } : response;
    },
    /** Throws when the program goes on to print what may be its real answer, or a call. */
    async drain(seconds: number, signal: AbortSignal): Promise<void> {
      child.stdin.end();
      const refuse = (value: unknown): void => {
        throw new Error(
          `The agent printed more after the line that was read as its answer: ${JSON.stringify(value).slice(0, 200)}. ` +
            'Print one line for each request, such as {"reply": "…"}, and send logs to standard error.',
        );
      };
      const refuseCalls = (value: unknown): void => void (callsWithin(value).next().done || refuse(value));
      const rest = async (): Promise<void> => {
        for (let line = await next(refuseCalls); line; line = await next(refuseCalls))
          (!plain || 'reply' in line ? refuse : refuseCalls)(line);
      };
      await withinSeconds(doubtful ? seconds : GRACE_SECONDS, signal, rest).finally(child.kill);
    },
    ended: child.ended,
    printed: (): string => printed.trim(),
    kill: child.kill,
  };
}

function connect({ command = '', timeout }: AgentSpec, dir: string, env: Record<string, string>): Connection {
  let running: ReturnType<typeof launch> | undefined;
  let answered = false;
  const ask: Connection['ask'] = async (request, signal) => {
    const answeredBefore = running !== undefined;
    running ??= launch(command, dir, env);
    const program = running;
    signal.addEventListener('abort', program.kill);
    answered = false;
    const response = await program.exchange(request);
    answered = response !== undefined;
    if (response) return response;
    const { code, failure } = await program.ended;
    signal.throwIfAborted();
    running = undefined;
    // A program may answer one request and exit.
    if (answeredBefore && code === 0) return ask(request, signal);
    if (failure || CANNOT_RUN.includes(code ?? 0)) {
      const cause = failure ? messageOf(failure) : program.printed();
      throw new UsageError(`duress.yaml: agent.command cannot be run: ${cause}. Check its name and path.`);
    }
    const ending = code === null ? 'was killed' : `exited with code ${code}`;
    throw new Error(`it ${ending} before it printed a line such as {"reply": "…"}. ${program.printed()}`.trim());
  };
  const close: Connection['close'] = async (signal) => {
    const program = running;
    running = undefined;
    if (answered && !signal.aborted) await program?.drain(timeout, signal);
    else program?.kill();
  };
  return { ask, close };
}

/** The user's own program, started anew for each trial in the project's folder: a JSON line in, a JSON line out. */
export function commandAgent(spec: AgentSpec, prompts: Prompts, dir: string): Agent {
  const env = { PYTHONUNBUFFERED: '1', PYTHONUTF8: '1', ...environmentOf(spec) };
  return ownAgent(spec, prompts, () => connect(spec, dir, env));
}
