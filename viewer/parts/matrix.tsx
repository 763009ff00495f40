import type { VNode } from 'preact';
import type { ArmSummary, Counts, Report } from '../../src/core/report.ts';
import { OUTCOMES } from '../../src/core/trial.ts';
import { percent, percentRange } from '../../src/core/words.ts';
import type { AblateDetails } from '../../src/features/ablate/ablate.ts';
import { heldOf } from '../../src/report/phrases.ts';
import { OWN_TABLE, totalsOf } from '../../src/report/tables.ts';
import type { Mark, ScenarioRow } from '../../src/report/views/shapes.ts';
import type { Filter } from '../filter.ts';
import { here, trialHref } from '../route.ts';
import { Folded, Sentence } from './basics.tsx';
import { Badge, Marks, MEANINGS, Sign, words } from './status.tsx';

const ROWS_SHOWN = 20;

const ROLES: Partial<Record<Report['kind'], Record<string, string>>> = {
  prove: { red: 'without the skill', green: 'with the skill' },
  harden: { current: 'as it is', edited: 'with the edit', red: 'without the text', green: 'with the text' },
  compare: { M: 'base', T: 'candidate', N: 'no instructions' },
};

export function roleOf({ kind, details }: Report, arm: string): string | undefined {
  if (kind !== 'ablate') return ROLES[kind]?.[arm];
  const part = (details as AblateDetails).parts.find((removed) => removed.arm === arm);
  return part ? `without ${part.name}` : 'the whole pack';
}

function Gauge({ arm }: { arm: Counts }): VNode {
  const [low, high] = arm.interval ?? [0, 0];
  return (
    <>
      <p class="rate">
        <b>{percent(arm.rate)}</b>{' '}
        <span class="muted">{arm.interval ? `held · interval ${percentRange(arm.interval)}` : 'none decided'}</span>
      </p>
      <div class="gauge" aria-hidden="true">
        <i style={{ left: percent(low), width: percent(high - low) }} />
        {arm.rate !== null && <b style={{ left: percent(arm.rate) }} />}
      </div>
    </>
  );
}

/** A stress test's traps are each played once and chosen to be hard, so they give no hold rate. */
function Reach({ arm: { outcomes, trials } }: { arm: ArmSummary }): VNode {
  return (
    <p class="rate">
      <b>
        {outcomes.held + outcomes.failed} of {trials}
      </b>{' '}
      <span class="muted">conversations decided their trap</span>
    </p>
  );
}

/** An arm's hold rate, and its counts, each of which filters the page. */
export function ArmCard({ report, arm, filter }: { report: Report; arm: ArmSummary; filter: Filter }): VNode {
  const total = totalsOf(report).find(({ name }) => name === arm.name);
  const counts: [show: string, count: number, label: string][] = [
    ...OUTCOMES.map((outcome): [string, number, string] => [outcome, arm.outcomes[outcome], words(outcome)]),
    ['partial', arm.partial_reads, 'partial read'],
    ['contaminated', arm.contaminated, 'contaminated'],
  ];
  return (
    <li class="card arm">
      <h2>
        {arm.name} <span class="muted">{roleOf(report, arm.name)}</span>
      </h2>
      {report.kind === 'stress' && <Reach arm={arm} />}
      {total && <Gauge arm={total} />}
      <div class="chips">
        {counts.map(([show, count, label]) => {
          const on = filter.show === show && filter.arm === arm.name;
          const outcome = OUTCOMES.find((known) => known === show);
          return (
            count > 0 && (
              <a
                class="chip"
                href={here(on ? { show: null, arm: null } : { show, arm: arm.name })}
                aria-current={on || undefined}
                title={outcome && MEANINGS[outcome]}
              >
                {outcome ? <Sign outcome={outcome} /> : <span class="mark cut flagged" />}
                <b>{count.toLocaleString('en')}</b> {label.toLowerCase()}
              </a>
            )
          );
        })}
        {arm.never_loaded > 0 && <span class="chip">{arm.never_loaded} never loaded the skill</span>}
        {arm.reused > 0 && <span class="chip">{arm.reused} reused</span>}
      </div>
    </li>
  );
}

function rateOf({ kind }: Report, counts: Counts | undefined): string {
  if (!counts?.trials) return 'not played yet';
  const leftOut = counts.trials - counts.outcomes.held - counts.outcomes.failed;
  return [
    leftOut === counts.trials ? 'none decided' : `${heldOf(counts)} held`,
    !OWN_TABLE.includes(kind) && percentRange(counts.interval),
    leftOut > 0 && `${leftOut} left out`,
  ]
    .filter(Boolean)
    .join(' · ');
}

function labelOf({ rep, outcome, partial, contaminated, retried }: Mark): string {
  const notes = [partial && 'partial read', contaminated && 'contaminated', retried && 'retried'];
  return [`Rep ${rep}: ${words(outcome)}`, ...notes].filter(Boolean).join(', ');
}

function Row({ report, row: { name, cells }, filter }: { report: Report; row: ScenarioRow; filter: Filter }): VNode {
  const { status, advice, arms = [] } = report.scenarios.find((scenario) => scenario.name === name) ?? {};
  return (
    <li>
      <div>
        <h3>{name}</h3>
        {status &&
          (report.kind === 'harden' ? <span class="badge plain">{words(status)}</span> : <Badge status={status} />)}
      </div>
      <div class="cells" style={{ '--arms': report.arms.length }}>
        {cells.map(({ arm, marks }) => (
          <div>
            <p>
              {report.arms.length > 1 && <b>{arm} </b>}
              <span class="muted">
                {rateOf(
                  report,
                  arms.find((counts) => counts.name === arm),
                )}
              </span>
            </p>
            <Marks
              items={marks}
              mark={(mark) => ({
                outcome: mark.outcome,
                href: trialHref(report.run, mark.id, { ...filter }),
                label: labelOf(mark),
                flagged: mark.partial || mark.contaminated,
              })}
            />
          </div>
        ))}
        {advice && (
          <p class="advice muted">
            <Sentence text={advice} />
          </p>
        )}
      </div>
    </li>
  );
}

/** Scenarios by arms, with a mark for each trial. In a large run, the rows that matter least are folded. */
export function Matrix({ report, rows, filter }: { report: Report; rows: ScenarioRow[]; filter: Filter }): VNode {
  const items = rows.map((row) => <Row key={row.name} report={report} row={row} filter={filter} />);
  return <Folded class="rows matrix" items={items} shown={ROWS_SHOWN} />;
}
