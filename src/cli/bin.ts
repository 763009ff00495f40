#!/usr/bin/env node
import Module from 'node:module';
import { keepHeapSmall } from './heap.ts';
import { EXIT } from './io.ts';
import { main } from './main.ts';

// Since Node 22, compiled code can be kept between runs.
(Module as { enableCompileCache?(): void }).enableCompileCache?.();
keepHeapSmall();

const interrupt = new AbortController();
let firstSignal = Number.POSITIVE_INFINITY;
// The first signal stops the trials and keeps what has finished. A later one does not wait.
// Under npx one Ctrl-C arrives twice, from the terminal and from npm.
for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
  process.on(name, () => {
    if (performance.now() - firstSignal > 300) process.exit(EXIT.interrupted);
    firstSignal = Math.min(firstSignal, performance.now());
    interrupt.abort();
  });
}
// A reader that has seen enough, such as `head`, is no error.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') process.exit(EXIT.usage);
  });
}

process.exitCode = await main(process.argv.slice(2), {
  cwd: process.cwd(),
  stdin: process.stdin,
  stdout: process.stdout,
  stderr: process.stderr,
  signal: interrupt.signal,
});
