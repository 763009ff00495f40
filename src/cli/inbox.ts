import { type Command, Option } from 'commander';
import { UsageError } from '../core/errors.ts';
import { suggest } from '../core/suggest.ts';
import type { InboxOptions } from '../issues/open-inbox.ts';
import { type Io, print } from './io.ts';
import { call, command, type Flags } from './options.ts';

/** What follows each action. */
const OPERANDS = {
  list: [],
  show: ['ID'],
  dismiss: ['ID'],
  reopen: ['ID'],
  fixed: ['ID'],
  save: ['ID'],
  overrule: ['FINDING'],
  merge: ['ID', 'ID'],
  split: ['FINDING'],
  severity: ['ID', 'N'],
};
type Action = keyof typeof OPERANDS;
const ACTIONS = Object.keys(OPERANDS) as Action[];
type InboxFlags = Flags<InboxOptions> & { reason?: string; out?: string; format?: 'markdown' | 'csv' };

export function withAgentName(own: Command): Command {
  return own.option('--name <agent>', "which agent, where the store holds several (default: the config's)");
}

async function act(io: Io, action: Exclude<Action, 'list'>, operands: string[], flags: InboxFlags): Promise<void> {
  const { dismissIssue, findIssue, markFixed, reopenIssue } = await import('../issues/inbox.ts');
  const { mergeIssues, overruleFinding, setSeverity, splitFinding } = await import('../issues/correct.ts');
  const { withInbox } = await import('../issues/open-inbox.ts');
  const { DISMISSALS_FILE } = await import('../issues/dismissals.ts');
  const { CORRECTIONS_FILE } = await import('../issues/corrections.ts');
  const { saveCase } = await import('../issues/save.ts');
  const { terminalIssue } = await import('../report/inbox.ts');
  const { INBOX_FORMATS } = await import('../report/inbox-export.ts');
  const [id = '', second = ''] = operands;
  const { reason = '', format } = flags;
  const { issue, saved } = await call(io, flags, (options) =>
    withInbox(options, async (records, agent, project) => {
      const byId = { show: findIssue, save: findIssue, dismiss: dismissIssue, reopen: reopenIssue, fixed: markFixed };
      const changed = await (action === 'merge'
        ? mergeIssues(records, agent, [id, second], reason)
        : action === 'severity'
          ? setSeverity(records, agent, id, Number(second), reason)
          : { ...byId, overrule: overruleFinding, split: splitFinding }[action](records, agent, id, reason));
      return {
        issue: changed,
        saved: action === 'save' ? await saveCase(project, records.db, changed, flags.out) : undefined,
      };
    }),
  );
  const commit = (file: string): string => `Commit ${file}, so that it holds on every machine.`;
  const said = {
    dismiss: `Dismissed ${issue.id}. ${commit(DISMISSALS_FILE)}`,
    reopen: `${issue.id} is open.`,
    fixed: `${issue.id} is marked fixed. It opens again if the fault comes back.`,
    save: `Saved ${saved}. Run it: duress test ${saved}`,
    overrule: `Overruled a finding of ${issue.id}, which has ${issue.count} left. ${commit(CORRECTIONS_FILE)}`,
    merge: `Merged them as ${issue.id}. ${commit(CORRECTIONS_FILE)}`,
    split: `That finding is now issue ${issue.id}. ${commit(CORRECTIONS_FILE)}`,
    severity: `${issue.id} has consequence ${issue.consequence}. ${commit(CORRECTIONS_FILE)}`,
  };
  print(io, flags, { format: 1, ...issue, saved }, (screen) =>
    action !== 'show' ? `${said[action]}\n` : format ? INBOX_FORMATS[format]([issue]) : terminalIssue(issue, screen),
  );
}

export function inboxCommand(program: Command, io: Io): void {
  withAgentName(command(program, 'inbox', 'list the issues, or show, settle, correct or save one'))
    .argument('[action]', `one of ${ACTIONS.join(', ')}; an id alone is shown`, 'list')
    .argument(
      '[id...]',
      'the issue or finding, or the start of its id; then the other issue, or the severity from 1 to 5',
    )
    .addOption(
      new Option('--status <status>', 'which to list (default: open)').choices(['open', 'dismissed', 'fixed', 'all']),
    )
    .addOption(
      new Option('--owner <owner>', "faults of the agent's, or of its instructions").choices(['agent', 'prompt']),
    )
    .addOption(new Option('--format <format>', 'for a tracker').choices(['markdown', 'csv']).conflicts('json'))
    .option('--reason <text>', 'why it is dismissed or corrected')
    .option('--out <file>', 'where it is saved as a scenario')
    .action(async (word: string, operands: string[], flags: InboxFlags) => {
      if (operands.length === 0 && /^i[\da-f]+$/i.test(word)) return act(io, 'show', [word], flags);
      const action = ACTIONS.find((known) => known === word);
      if (!action) throw new UsageError(`"${word}" is not an action of inbox. ${suggest(word, [...ACTIONS])}`);
      if (action === 'dismiss' && !flags.reason) throw new UsageError('Say why: duress inbox dismiss ID --reason TEXT');
      if (action !== 'list') {
        if (operands.length === OPERANDS[action].length) return act(io, action, operands, flags);
        throw new UsageError(`Name what is meant: duress inbox ${action} ${OPERANDS[action].join(' ')}`);
      }
      const { inbox } = await import('../issues/open-inbox.ts');
      const { terminalInbox } = await import('../report/inbox.ts');
      const { INBOX_FORMATS } = await import('../report/inbox-export.ts');
      const value = await call(io, flags, inbox);
      print(io, flags, value, (screen) =>
        flags.format ? INBOX_FORMATS[flags.format](value.issues) : terminalInbox(value, screen, flags.status),
      );
    });
}
