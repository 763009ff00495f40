import type { VNode } from 'preact';
import type { Comparison, Remark, Report, Section } from '../../src/core/report.ts';
import { dollars, percent, plural } from '../../src/core/words.ts';
import type { RunView } from '../../src/report/views/shapes.ts';
import { FILE_RUN, type Loaded, useApi } from '../api.ts';
import { type Filter, marksOf, visibleRows } from '../filter.ts';
import { Attacks } from '../parts/attacks.tsx';
import { Await, Card, Crumbs, Folded, Notice, Sentence, Table, Title, When } from '../parts/basics.tsx';
import { Differences } from '../parts/differences.tsx';
import { ArmCard, Matrix } from '../parts/matrix.tsx';
import { Lines } from '../parts/patch.tsx';
import { Badge, headlineOf, standingOf, words } from '../parts/status.tsx';
import { href, pathOf, trialHref } from '../route.ts';

const ARMS_SHOWN = 6;
const REMARKS_SHOWN = 6;

export function useRun(run: string): Loaded<RunView> {
  return useApi<RunView>(pathOf(['runs', run]), ({ report }) => report.status === 'running');
}

export function RunCrumbs({ report, filter }: { report: Report; filter?: Filter }): VNode {
  const own: [string, string] = [`${report.kind} · ${report.run}`, href(['runs', report.run], { ...filter })];
  return <Crumbs links={FILE_RUN ? [own] : [['Runs', href([])], own]} />;
}

function Remarks({ title, run, remarks }: { title: string; run: RunView; remarks: Remark[] }): VNode | null {
  if (remarks.length === 0) return null;
  const { report, subject } = run;
  const rows = remarks
    .toSorted((a, b) => Number(b.arm === subject) - Number(a.arm === subject))
    .map(({ scenario, arm, trial, text, count }) => (
      <li>
        <a href={trialHref(report.run, trial)}>{text || 'An empty reply'}</a>
        <p class="muted">
          {scenario} · {arm} · {plural(count, 'trial')}
        </p>
      </li>
    ));
  return (
    <Card title={title}>
      <Folded class="rows remarks" items={rows} shown={REMARKS_SHOWN} />
    </Card>
  );
}

function OwnSection({ title, lines = [], table, verbatim }: Section): VNode {
  return (
    <Card title={title}>
      {table && (
        <Table label={title} columns={table.columns}>
          {table.rows.map((row) => (
            <tr>
              {row.map((cell) => (
                <td>{cell}</td>
              ))}
            </tr>
          ))}
        </Table>
      )}
      {verbatim && <Lines lines={lines} />}
      {!verbatim && lines.length > 0 && (
        <p class="lines">
          <Sentence text={lines.join('\n')} />
        </p>
      )}
    </Card>
  );
}

function figuresOf({ usage, triggers }: Report): Section[] {
  const tokens = (count: number | null): string => count?.toLocaleString('en') ?? 'unknown';
  const spent = Object.entries(usage.roles).map(([role, { input, cached, output, cost }]) => [
    words(role),
    ...[input, cached, output].map(tokens),
    dollars(cost),
  ]);
  const columns = ['Role', 'Input tokens', 'Of them cached', 'Output tokens', 'Cost'];
  const sections: Section[] = spent.length > 0 ? [{ title: 'Cost', table: { columns, rows: spent } }] : [];
  if (!triggers) return sections;
  const { precision, recall, ...counts } = triggers;
  const rows = [[percent(precision), percent(recall), ...Object.values(counts).map(String)]];
  return [
    { title: 'Triggers', table: { columns: ['precision', 'recall', ...Object.keys(counts)].map(words), rows } },
    ...sections,
  ];
}

function Verdict({ run: { report, progress } }: { run: RunView }): VNode {
  const models = [...new Set(report.arms.flatMap((arm) => arm.models))];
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
        {models.length > 0 && <span>{models.join(', ')}</span>}
        <When at={report.created_at} />
        <span>{plural(progress.done, 'trial')}</span>
        <span>{report.usage.cost === null ? 'cost unknown' : dollars(report.usage.cost)}</span>
        <a href={href(['runs', report.run, 'instructions'])}>Instructions</a>
      </p>
      {report.status === 'running' && (
        <label class="progress">
          <progress value={progress.done} max={progress.most} /> {progress.done} of {planned} trials
        </label>
      )}
    </header>
  );
}

function Run({ run, filter }: { run: RunView; filter: Filter }): VNode {
  const { report } = run;
  const rows = visibleRows(run, filter);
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
  // With one scenario, the pooled difference is that scenario's over again.
  const isRepeat = ({ scenario, metric, candidate, verdict }: Comparison): boolean =>
    scenario === null &&
    run.rows.length === 1 &&
    report.comparisons.some(
      (c) => c.scenario && c.metric === metric && c.candidate === candidate && c.verdict === verdict,
    );
  // The list of a stress test's conversations already holds these two.
  const isListed = ({ title }: Section): boolean =>
    report.kind === 'stress' && ['Conversations', 'Proof'].includes(title);
  const sections = report.sections
    .filter((section) => !isListed(section))
    .map((section) => <OwnSection {...section} />);
  // What an ablation or a hardening found is in its own sections.
  const sectionsFirst = report.kind === 'ablate' || report.kind === 'harden';
  return (
    <>
      <RunCrumbs report={report} />
      <Verdict run={run} />
      {report.status !== 'running' && report.untrusted.map((text) => <Notice tone="bad" text={text} />)}
      {report.warnings.map((text) => (
        <Notice tone="warn" text={text} />
      ))}
      {sectionsFirst && sections}
      <Folded
        class="arms"
        shown={ARMS_SHOWN}
        items={report.arms.map((arm) => <ArmCard report={report} arm={arm} filter={filter} />)}
      />
      <Card title={report.kind === 'stress' ? 'Conversations' : 'Scenarios'} note={note}>
        {report.kind === 'stress' ? (
          <Attacks report={report} rows={rows} filter={filter} />
        ) : (
          <Matrix report={report} rows={rows} filter={filter} />
        )}
      </Card>
      <Differences comparisons={report.comparisons.filter((c) => isRelevant(c) && !isRepeat(c))} />
      <div class="columns">
        <Remarks title="Why trials failed" run={run} remarks={report.failures.filter(isRelevant)} />
        <Remarks title="Excuses, word for word" run={run} remarks={report.excuses.filter(isRelevant)} />
        <Remarks title="Left out of the rates" run={run} remarks={report.inconclusive.filter(isRelevant)} />
      </div>
      {!sectionsFirst && sections}
      {figuresOf(report).map((section) => (
        <OwnSection {...section} />
      ))}
    </>
  );
}

export function RunPage({ run, filter }: { run: string; filter: Filter }): VNode {
  return <Await of={useRun(run)}>{(view) => <Run run={view} filter={filter} />}</Await>;
}
