import type { Readable, Writable } from 'node:stream';
import type { Screen } from '../report/layout.ts';

type Output = Writable & { isTTY?: boolean; columns?: number };

/** All that a command has of the outside world. */
export interface Io {
  cwd: string;
  stdin: Readable;
  stdout: Output;
  stderr: Output;
  /** Aborts on Ctrl-C. */
  signal: AbortSignal;
  /** A command sets it. */
  exitCode: number;
}

export const EXIT = { pass: 0, fail: 1, usage: 2, inconclusive: 3, interrupted: 130 } as const;

export function screenOf({ isTTY = false, columns }: Output): Screen {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  const colour = FORCE_COLOR ? FORCE_COLOR !== '0' : isTTY && !NO_COLOR && TERM !== 'dumb';
  return { colour, width: Math.min(columns || 100, 120) };
}

/** With `--json`, the value. Otherwise, the text for people. */
export function print(io: Io, { json }: { json?: boolean }, value: unknown, text: (screen: Screen) => string): void {
  io.stdout.write(json ? `${JSON.stringify(value, null, 2)}\n` : text(screenOf(io.stdout)));
}
