import type { Command } from 'commander';
import type { ResumeOptions } from '../runs/resume.ts';
import type { Io } from './io.ts';
import { command, type Flags, run, withLimits } from './options.ts';

export function resumeCommand(program: Command, io: Io): void {
  withLimits(command(program, 'resume [run]', 'finish an interrupted run')).action(
    async (id: string | undefined, flags: Flags<ResumeOptions>) => {
      const { resume } = await import('../library/runs.ts');
      await run(io, flags, (options) => resume({ ...options, run: id }));
    },
  );
}
