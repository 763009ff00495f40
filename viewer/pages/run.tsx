import type { VNode } from 'preact';
import type { Remark, Report, Section } from '../../src/core/report.ts';
import { dollars, listOf, plural } from '../../src/core/words.ts';
import type { ReplayDetails } from '../../src/features/replay/replay.ts';
import type { Hardening } from '../../src/report/features/harden.ts';
import { deliveryLines, triggerLine } from '../../src/report/phrases.ts';
import { byInterest, distinctComparisons, OWN_TABLE } from '../../src/report/tables.ts';
import type { RunSetting, RunView } from '../../src/report/views/shapes.ts';
import { FILE_RUN, type Loaded, useApi } from '../api.ts';
import { type Filter, marksOf, visibleRows } from '../filter.ts';
import { Attacks, RunCoverage } from '../parts/attacks.tsx';
import { Await, Card, Crumbs, Folded, Notice, Sentence, Title, When } from '../parts/basics.tsx';
import { Differences } from '../parts/differences.tsx';
import { ArmCard, Matrix } from '../parts/matrix.tsx';
import { Cost, NotPlayed, OwnSection, Remarks } from '../parts/report.tsx';
import { Badge, headlineOf, standingOf, words } from '../parts/status.tsx';
import { href, pathOf, trialHref } from '../route.ts';

const ARMS_SHOWN = 6;

/** Any run that is not finished can be resumed, so it is followed. */
export function useRun(run: string): Loaded<RunView> {
  return useApi<RunView>(pathOf(['runs', run]), ({ report }) => report.status !== 'finished');
}

export function RunCrumbs({ report, filter }: { report: Report; filter?: Filter }): VNode {
  const own: [string, string] = [`${report.kind} · ${report.run}`, href(['runs', report.run], { ...filter })];
  return <Crumbs links={FILE_RUN ? [own] : [['Runs', href([])], own]} />;
}

/** Items of a `meta` line. */
export function Setting({ configurations, models, focus }: RunSetting): VNode {
  return (
    <>
      {configurations.some(Boolean) && (
        <span>
          configuration <b>{configurations.map((name) => name ?? 'default').join(' and ')}</b>
        </span>
      )}
      {models.length > 0 && <span>{models.join(', ')}</span>}
      {focus && (
        <span>
          focus <b>{focus}</b>
        </span>
      )}
    </>
  );
}

/** What a replay plays again, or the run in which harden looked for failures. */
function Origin({ report: { kind, details, agent, run } }: { report: Report }): VNode | null {
  const survey = kind === 'harden' && (details as Hardening).survey.run;
  const source = kind === 'replay' && (details as ReplayDetails).source;
  if (FILE_RUN) return null;
  if (survey && survey !== run) return <a href={href(['runs', survey])}>The search for failures</a>;
  if (!source) return null;
  if ('issue' in source) return <a href={href(['agents', agent.name, 'issues', source.issue])}>The issue</a>;
  return <a href={trialHref(source.run, source.trial)}>The recorded trial</a>;
}

function Verdict({ run }: { run: RunView }): VNode {
  const { report, progress } = run;
  const answered = [...new Set(report.arms.flatMap((arm) => arm.models))];
  const planned = progress.least === progress.most ? progress.most : `at most ${progress.most}`;
  return (
    <header class="verdict">
      <Badge status={standingOf(report)} />
      <Title name={`${report.kind} ${report.run}`}>
        <Sentence text={headlineOf(report)} />
      </Title>
      <p class="meta">
        <span>
          {report.agent.name} <code>{report.agent.version}</code>
        </span>
        <Setting {...run} models={answered.length > 0 ? answered : run.models} />
        <When at={report.created_at} />
        <span>{plural(progress.done, 'trial')}</span>
        {Object.keys(report.usage.roles).length > 0 && (
          <span>{report.usage.cost === null ? 'cost unknown' : dollars(report.usage.cost)}</span>
        )}
        <a href={href(['runs', report.run, 'instructions'])}>Instructions</a>
        <Origin report={report} />
      </p>
      {report.status === 'running' && (
        <label class="progress">
          <progress value={progress.done} max={progress.most} /> {progress.done} of {planned} trials
        </label>
      )}
    </header>
  );
}

/** A run that goes on has its counts, and has concluded nothing from them. */
function soFar(report: Report): Report {
  const scenarios = report.scenarios.map((scenario) => ({ ...scenario, status: null }));
  return { ...report, scenarios, comparisons: [], sections: [], untrusted: [] };
}

function Notices({ report, changed }: { report: Report; changed: string[] }): VNode {
  const stale = `On disk, ${listOf(changed)} ${changed.length === 1 ? 'differs' : 'differ'} from what this run tested.`;
  return (
    <>
      {report.untrusted.length > 0 && (
        <Notice tone="bad" text={['This run cannot be trusted.', ...report.untrusted].join('\n')} />
      )}
      {[...(changed.length > 0 ? [stale] : []), ...report.warnings].map((text) => (
        <Notice tone="warn" text={text} />
      ))}
    </>
  );
}

/** Harden's own trials show few excuses: it found them in its search for failures. */
function FoundExcuses({ report: { kind, details } }: { report: Report }): VNode | null {
  if (kind !== 'harden' || FILE_RUN) return null;
  const { excuses, survey } = details as Hardening;
  const remarks = excuses.map(({ scenario, trial, quote }) => ({ scenario, trial, text: quote }));
  return <Remarks title="Excuses that led to the edit" run={survey.run} remarks={remarks} quoted />;
}

function Run({ run, filter }: { run: RunView; filter: Filter }): VNode {
  const report = run.report.status === 'running' ? soFar(run.report) : run.report;
  const rows = visibleRows({ ...run, report }, filter);
  const narrowed = [filter.show && words(filter.show).toLowerCase(), filter.arm && `in ${filter.arm}`, filter.scenario];
  const note = narrowed.some(Boolean) ? (
    <>
      {plural(marksOf(rows).length, 'trial')}: {narrowed.filter(Boolean).join(' ')} ·{' '}
      <a href={href(['runs', report.run])}>Show all</a>
    </>
  ) : (
    report.kind !== 'stress' && 'Each mark is a trial, and opens its transcript.'
  );
  const isRelevant = ({ scenario }: { scenario: string | null }): boolean =>
    !filter.scenario || scenario === filter.scenario;
  const relevant = (remarks: Remark[]): Remark[] => byInterest(remarks.filter(isRelevant));
  // A stress test's tree and its table of tactics already hold these.
  const isListed = ({ title }: Section): boolean =>
    report.kind === 'stress' && ['Conversations', 'Proof', 'Coverage'].includes(title);
  // The verdict of these kinds is in their own sections, and that of a narrowed comparison holds only for what it covers.
  const leads = ({ title }: Section): boolean =>
    ['ablate', 'harden', 'replay', 'score'].includes(report.kind) || title === 'What it covers';
  const sections = (first: boolean): VNode[] =>
    report.sections
      .filter((section) => !isListed(section) && leads(section) === first)
      .map((section) => <OwnSection section={section} run={run} />);
  return (
    <>
      <RunCrumbs report={report} />
      <Verdict run={run} />
      <Notices report={report} changed={run.changed_files ?? []} />
      {sections(true)}
      <Folded
        class="arms"
        shown={ARMS_SHOWN}
        items={report.arms.map((arm) => <ArmCard report={report} arm={arm} filter={filter} />)}
      />
      {[...deliveryLines(report.arms), ...(report.triggers ? [triggerLine(report.triggers)] : [])].map((line) => (
        <p>{line}</p>
      ))}
      {(rows.length > 0 || narrowed.some(Boolean)) && (
        <Card title={report.kind === 'stress' ? 'Conversations' : 'Scenarios'} note={note}>
          {report.kind === 'stress' ? (
            <Attacks report={report} rows={rows} filter={filter} />
          ) : (
            <Matrix report={report} rows={rows} filter={filter} />
          )}
        </Card>
      )}
      <RunCoverage report={report} />
      <NotPlayed report={report} />
      {!OWN_TABLE.includes(report.kind) && (
        <Differences
          comparisons={distinctComparisons(report).filter((own) => isRelevant(own) || report.scenarios.length === 1)}
        />
      )}
      <div class="columns">
        <Remarks title="Why trials failed" run={report.run} remarks={relevant(report.failures)} />
        <Remarks title="Excuses, word for word" run={report.run} remarks={relevant(report.excuses)} quoted />
        <FoundExcuses report={report} />
        <Remarks title="Why trials were left out" run={report.run} remarks={relevant(report.inconclusive)} />
      </div>
      {sections(false)}
      <Cost report={report} />
    </>
  );
}

export function RunPage({ run, filter }: { run: string; filter: Filter }): VNode {
  return <Await of={useRun(run)}>{(view) => <Run run={view} filter={filter} />}</Await>;
}
