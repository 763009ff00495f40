import { spawn } from 'node:child_process';
import { Readable, Writable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { main } from '../../src/cli/main.ts';

/** Runs a command line in this process. Gives `{ code, stdout, stderr, json, rows }`; the last two parse stdout. */
export async function duress(dir, argv, { stdin = '', signal = new AbortController().signal } = {}) {
  const output = { stdout: '', stderr: '' };
  const sink = (name) =>
    new Writable({
      write(chunk, _encoding, done) {
        output[name] += chunk;
        done();
      },
    });
  const io = {
    cwd: dir,
    stdin: Readable.from([Buffer.from(stdin)]),
    stdout: sink('stdout'),
    stderr: sink('stderr'),
    signal,
  };
  const code = await main(typeof argv === 'string' ? argv.split(' ') : argv, io);
  return Object.defineProperties(
    { code, ...output },
    {
      json: { get: () => JSON.parse(output.stdout) },
      rows: {
        get: () =>
          output.stdout
            .split('\n')
            .filter(Boolean)
            .map((line) => JSON.parse(line)),
      },
    },
  );
}

/** The command as a process of its own, for signals. `exited` gives `{ code, stdout, stderr }`. */
export function spawnDuress(dir, argv, env = {}) {
  const here = (path) => fileURLToPath(new URL(path, import.meta.url));
  const program = ['--import', here('../../node_modules/tsx/dist/loader.mjs'), here('../../src/cli/bin.ts')];
  const args = typeof argv === 'string' ? argv.split(' ') : argv;
  const child = spawn(process.execPath, [...program, ...args], { cwd: dir, env: { ...process.env, ...env } });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].on('data', (chunk) => (output[name] += chunk));
  onTestFinished(() => child.kill('SIGKILL'));
  return { child, output, exited: new Promise((resolve) => child.on('close', (code) => resolve({ code, ...output }))) };
}
