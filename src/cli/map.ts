import type { Command } from 'commander';
import type { MapOptions } from '../surfaces/map.ts';
import { type Io, print } from './io.ts';
import { call, command, type Flags, withModels } from './options.ts';

export function mapCommand(program: Command, io: Io): void {
  withModels(command(program, 'map', 'list where a mistake of the agent is costly, and what has tested each place'))
    .option('--name <agent>', "which agent, where the store holds several (default: the config's)")
    .option('--again', 'look for more surfaces, though this version is mapped')
    .action(async (flags: Flags<MapOptions>) => {
      const { map } = await import('../surfaces/map.ts');
      const { terminalMap } = await import('../report/terminal-map.ts');
      const coverage = await call(io, flags, map);
      print(io, flags, coverage, (screen) => terminalMap(coverage, screen));
    });
}
