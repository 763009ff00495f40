import type { Command } from 'commander';
import { listOf, plural } from '../core/words.ts';
import type { Initialised, InitOptions } from '../features/init/init.ts';
import { type Io, print } from './io.ts';
import { call, command, type Flags, wholeNumber } from './options.ts';

/** Then `duress` is probably not on the shell's own path. */
const isThroughNpx = (): boolean => /^\W?duress\b/.test(process.env.npm_lifecycle_script ?? '');

function summary({ created, instructions, skills, plugins, next }: Initialised): string {
  const counted = (names: string[], noun: string): string =>
    plural(names.length, noun) + (names.length > 0 ? ` (${listOf(names)})` : '');
  return [
    ...(created.length > 0 ? created.map((path) => `Wrote ${path}`) : ['No file was written.']),
    `The agent has ${counted(instructions, 'instruction file')} and ${counted(skills, 'skill')}.`,
    ...plugins.map((name) => `The plugin ${name} is delivered whole.`),
    '',
    `Next: ${isThroughNpx() ? 'npx ' : ''}${next}`,
    '',
  ].join('\n');
}

export function initCommand(program: Command, io: Io): void {
  command(program, 'init [skill]', 'set a project up, and write its first scenarios; no file is overwritten')
    .option('--agent <type>', "the agent's type: model, claude-code, codex or gemini-cli")
    .option('--model <model>', "the agent's model, as provider/NAME (default: a small local one)")
    .option('--judge <model>', "the judge (default: the agent's model or CLI)")
    .option('--author <model>', 'drafts pressure scenarios for the skill')
    .option('--count <n>', 'how many the author drafts (default: 3)', wholeNumber)
    .option('--token-budget <n>', 'stop drafting at this many tokens', wholeNumber)
    .action(async (skill: string | undefined, flags: Flags<InitOptions>) => {
      const [{ init }, { safe }] = await Promise.all([
        import('../features/init/init.ts'),
        import('../report/layout.ts'),
      ]);
      const done = await call(io, flags, (options) => init({ ...options, skill }));
      for (const warning of done.warnings) io.stderr.write(`Warning: ${safe(warning)}\n`);
      print(io, flags, done, () => summary(done).split('\n').map(safe).join('\n'));
    });
}
