import type { Command } from 'commander';
import type { AuditOptions } from '../issues/audit.ts';
import { withAgentName } from './inbox.ts';
import { type Io, print } from './io.ts';
import { call, command, type Flags } from './options.ts';

export function auditCommand(program: Command, io: Io): void {
  withAgentName(command(program, 'audit', 'read the instructions for conflicts, duplicates, bundled orders and gaps'))
    .option('--configuration <name>', "one of the config's configurations")
    .option('--judge <model>', 'the model that reads them: provider/NAME, or a coding-agent CLI')
    .action(async (flags: Flags<AuditOptions>) => {
      const [{ audit }, { terminalAudit }] = [await import('../issues/audit.ts'), await import('../report/inbox.ts')];
      const value = await call(io, flags, audit);
      print(io, flags, value, (screen) => terminalAudit(value, screen));
    });
}
