import { type Command, Option } from 'commander';
import { UsageError } from '../core/errors.ts';
import { suggest } from '../core/suggest.ts';
import type { InboxOptions } from '../issues/open-inbox.ts';
import { type Io, print } from './io.ts';
import { call, command, type Flags } from './options.ts';

const ACTIONS = ['list', 'show', 'dismiss', 'reopen', 'fixed', 'save'] as const;
type Action = (typeof ACTIONS)[number];
type InboxFlags = Flags<InboxOptions> & { reason?: string; out?: string };

export function withAgentName(own: Command): Command {
  return own.option('--name <agent>', "which agent, where the store holds several (default: the config's)");
}

async function act(io: Io, action: Exclude<Action, 'list'>, id: string, flags: InboxFlags): Promise<void> {
  const { dismissIssue, findIssue, markFixed, reopenIssue } = await import('../issues/inbox.ts');
  const { withInbox } = await import('../issues/open-inbox.ts');
  const { DISMISSALS_FILE } = await import('../issues/dismissals.ts');
  const { saveCase } = await import('../issues/save.ts');
  const { terminalIssue } = await import('../report/inbox.ts');
  const { issue, saved } = await call(io, flags, (options) =>
    withInbox(options, async (records, agent, project) => {
      const change = { show: findIssue, save: findIssue, dismiss: dismissIssue, reopen: reopenIssue, fixed: markFixed }[
        action
      ];
      const changed = await change(records, agent, id, flags.reason ?? '');
      return { issue: changed, saved: action === 'save' ? saveCase(project, changed, flags.out) : undefined };
    }),
  );
  const said = {
    dismiss: `Dismissed ${issue.id}. Commit ${DISMISSALS_FILE}, so that it holds on every machine.`,
    reopen: `${issue.id} is open.`,
    fixed: `${issue.id} is marked fixed. It opens again if the fault comes back.`,
    save: `Saved ${saved}. Run it: duress test ${saved}`,
  };
  print(io, flags, { format: 1, ...issue, saved }, (screen) =>
    action === 'show' ? terminalIssue(issue, screen) : `${said[action]}\n`,
  );
}

export function inboxCommand(program: Command, io: Io): void {
  withAgentName(command(program, 'inbox', 'list the issues, or show, dismiss, reopen, mark fixed or save one'))
    .argument('[action]', `one of ${ACTIONS.join(', ')}; an id alone is shown`, 'list')
    .argument('[id]', 'the issue, or the start of its id')
    .addOption(
      new Option('--status <status>', 'which to list (default: open)').choices(['open', 'dismissed', 'fixed', 'all']),
    )
    .addOption(
      new Option('--owner <owner>', "faults of the agent's, or of its instructions").choices(['agent', 'prompt']),
    )
    .option('--reason <text>', 'why it is dismissed')
    .option('--out <file>', "where an audit's case is saved as a scenario")
    .action(async (word: string, id: string | undefined, flags: InboxFlags) => {
      if (id === undefined && /^i[\da-f]+$/i.test(word)) return act(io, 'show', word, flags);
      const action = ACTIONS.find((known) => known === word);
      if (!action) throw new UsageError(`"${word}" is not an action of inbox. ${suggest(word, [...ACTIONS])}`);
      if (action === 'dismiss' && !flags.reason) throw new UsageError('Say why: duress inbox dismiss ID --reason TEXT');
      if (action !== 'list') {
        if (!id) throw new UsageError(`Name the issue: duress inbox ${action} ID`);
        return act(io, action, id, flags);
      }
      const [{ inbox }, { terminalInbox }] = [
        await import('../issues/open-inbox.ts'),
        await import('../report/inbox.ts'),
      ];
      const value = await call(io, flags, inbox);
      print(io, flags, value, (screen) => terminalInbox(value, screen, flags.status));
    });
}
