import { once } from 'node:events';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { ServeOptions } from '../server/serve.ts';
import { type Io, print } from './io.ts';
import { command, type Flags, numberFlag } from './options.ts';

const portNumber = numberFlag((value) => Number.isInteger(value) && value >= 0 && value < 2 ** 16, 'from 0 to 65535');

/** Where there is no browser to open, the printed address will do. */
async function openBrowser(url: string): Promise<void> {
  const program = process.platform === 'darwin' ? 'open' : process.platform === 'win32' ? 'explorer' : 'xdg-open';
  const { execa } = await import('execa');
  execa(program, [url], { stdio: 'ignore', detached: true, reject: false }).unref();
}

export function viewCommand(program: Command, io: Io): void {
  command(program, 'view', 'serve the viewer and the HTTP API, until Ctrl-C')
    .option('--port <n>', '0 is any free one (default: 7341, or a free one if that is taken)', portNumber)
    .option('--host <address>', 'any but loopback needs DURESS_TOKEN to be set (default: 127.0.0.1)')
    .option('--no-open', 'do not open a browser (only a terminal ever does)')
    .action(async (flags: Flags<ServeOptions> & { open: boolean }) => {
      const { serve } = await import('../server/serve.ts');
      const token = process.env.DURESS_TOKEN || undefined;
      const { url, close } = await serve({ ...flags, dir: resolve(io.cwd, flags.dir ?? '.'), token });
      print(
        io,
        flags,
        { format: 1, url },
        () => `The viewer is at ${url}\nThe API is described at ${url}/api/openapi.json\n`,
      );
      io.stderr.write(`${token ? 'Both need the value of DURESS_TOKEN. ' : ''}Ctrl-C stops it.\n`);
      if (flags.open && io.stdout.isTTY && !flags.json && !process.env.SSH_CONNECTION) await openBrowser(url);
      if (!io.signal.aborted) await once(io.signal, 'abort');
      await close();
    });
}
