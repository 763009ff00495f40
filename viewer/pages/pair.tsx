import type { VNode } from 'preact';
import type { Trial } from '../../src/core/trial.ts';
import type { ArmDifferences, RunView, TrialView } from '../../src/report/views/shapes.ts';
import { useApi } from '../api.ts';
import { type Filter, visibleRows } from '../filter.ts';
import { decidingStep, highlightsOf } from '../highlights.ts';
import { Await, Card, Title } from '../parts/basics.tsx';
import { roleOf } from '../parts/matrix.tsx';
import { Changes, Patch } from '../parts/patch.tsx';
import { Badge } from '../parts/status.tsx';
import { Stepper } from '../parts/stepper.tsx';
import { Steps } from '../parts/transcript.tsx';
import { href, pathOf, trialHref } from '../route.ts';
import { RunCrumbs, useRun } from './run.tsx';
import { Caveats, useTrial } from './trial.tsx';

function ArmDiff({ run, arms }: { run: string; arms: string[] }): VNode {
  return (
    <Await of={useApi<ArmDifferences>(pathOf(['runs', run, 'arms', ...arms]))}>
      {({ files, supplied }) => (
        <Card title="What differs between the arms" note={`− only in ${arms[0]}, + only in ${arms[1]}`}>
          <Changes files={files} />
          {supplied && <p class="lines">These transcripts were supplied, so not all that differed is known.</p>}
          {files.length === 0 && !supplied && (
            <p class="lines">Nothing: their files and their configuration are the same.</p>
          )}
        </Card>
      )}
    </Await>
  );
}

function Side({ run: { report }, view }: { run: RunView; view: TrialView }): VNode {
  const trial = view.attempts.at(-1) as Trial;
  const highlights = highlightsOf(trial, view.scenario);
  return (
    <section>
      <header class="verdict">
        <h2>
          <Badge status={trial.outcome} /> <a href={trialHref(report.run, trial.id)}>{trial.arm}</a>{' '}
          <span class="muted">{roleOf(report, trial.arm)}</span>
        </h2>
        <p class="muted">{trial.reason}</p>
      </header>
      <Caveats trial={trial} />
      <Steps transcript={trial.transcript} highlights={highlights} deciding={decidingStep(trial, highlights)} />
      {trial.transcript.diff && (
        <Card title="Workspace diff">
          <Patch patch={trial.transcript.diff} />
        </Card>
      )}
    </section>
  );
}

/** The ids of every rep that both arms played, and of which either passes the filter. */
function pairsOf(run: RunView, arms: (string | undefined)[], filter: Filter): string[][] {
  const all = new Map(run.rows.map(({ name, cells }) => [name, cells]));
  return visibleRows(run, filter).flatMap(({ name, cells }) => {
    const shown = new Set(cells.flatMap(({ marks }) => marks.map(({ id }) => id)));
    const [left = [], right = []] = arms.map((arm) => all.get(name)?.find((cell) => cell.arm === arm)?.marks);
    const twins = new Map(right.map(({ rep, id }) => [rep, id]));
    return left
      .map(({ rep, id }) => [id, twins.get(rep) ?? ''])
      .filter((ids) => ids[1] && ids.some((id) => shown.has(id)));
  });
}

export function PairPage({ run, ids, filter }: { run: string; ids: [string, string]; filter: Filter }): VNode {
  const sides = [useTrial(run, ids[0]), useTrial(run, ids[1])];
  const names = ids.map((id) => id.replace(/^\d+\.|\.\d+$/g, ''));
  const first = sides[0]?.data?.attempts[0];
  return (
    <Await of={useRun(run)}>
      {(view) => {
        const pairs = pairsOf(view, names, filter);
        return (
          <>
            <div class="toolbar">
              <RunCrumbs report={view.report} filter={filter} />
              <Stepper
                items={pairs}
                at={pairs.findIndex(([id]) => id === ids[0])}
                link={(pair) => href(['runs', run, 'pair', ...pair], { ...filter })}
              />
            </div>
            <Title name={first ? `${first.scenario}, rep ${first.rep}` : 'Side by side'} />
            <ArmDiff run={run} arms={names} />
            <div class="pair">
              {sides.map((side) => (
                <Await of={side}>{(trial) => <Side run={view} view={trial} />}</Await>
              ))}
            </div>
          </>
        );
      }}
    </Await>
  );
}
