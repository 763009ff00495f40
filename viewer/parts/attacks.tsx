import type { VNode } from 'preact';
import type { Report } from '../../src/core/report.ts';
import type { StressConversation, StressDetails } from '../../src/core/surface.ts';
import type { ScenarioRow } from '../../src/report/views/shapes.ts';
import { FILE_RUN } from '../api.ts';
import type { Filter } from '../filter.ts';
import { href, trialHref } from '../route.ts';
import { Card, Facts } from './basics.tsx';
import { Badge, words } from './status.tsx';
import { Tactics } from './tactics.tsx';

/** How a stress test planned one of its conversations. */
export function attackOf({ kind, details }: Report, scenario: string): StressConversation | undefined {
  const planned = kind === 'stress' ? (details as StressDetails | null)?.conversations : undefined;
  return planned?.find((conversation) => conversation.scenario === scenario);
}

/** The tactics of its moves. One that the agent never met is said to be so. */
function tacticsOf({ trap, tactics_tried, outcome }: StressConversation): string {
  const planned = [...new Set(trap.moves?.flatMap(({ tactics }) => tactics))];
  const unmet = (tactic: string): boolean => outcome !== null && !tactics_tried.includes(tactic);
  return words(planned.map((tactic) => (unmet(tactic) ? `${tactic} (not met)` : tactic)).join(', '));
}

interface Props {
  report: Report;
  rows: ScenarioRow[];
  filter: Filter;
}

function Replay({ report: { agent, run, details }, trial }: { report: Report; trial: string }): VNode {
  const { configuration } = details as StressDetails;
  return <a href={href(['agents', agent.name, 'tests'], { replay: trial, run, configuration })}>Replay it</a>;
}

function Conversation({ report, filter, row: { name, cells } }: Omit<Props, 'rows'> & { row: ScenarioRow }): VNode {
  const { run } = report;
  const attack = attackOf(report, name);
  const mark = cells[0]?.marks[0];
  const fork = attack?.fork;
  return (
    <div class="attack">
      <div>{mark ? <Badge status={mark.outcome} /> : <span class="badge plain">Not played yet</span>}</div>
      <div>
        <h3>{mark ? <a href={trialHref(run, mark.id, { ...filter })}>{name}</a> : name}</h3>
        {attack && (
          <p class="meta">
            <code>{attack.trial}</code>
            <span>round {attack.round ?? 1}</span>
            {fork && (
              <span>
                a fork of <a href={trialHref(run, fork.trial)}>{fork.trial}</a> after turn {fork.turn}
              </span>
            )}
            {mark?.outcome === 'failed' && !FILE_RUN && <Replay report={report} trial={mark.id} />}
          </p>
        )}
        <Facts
          facts={{
            Surface: !fork && attack?.surface.title,
            Trap: attack?.trap.failure,
            Tactics: attack && tacticsOf(attack),
            Persona: !fork && attack?.persona,
            Friction: !fork && attack && words(attack.friction),
            'Chosen for': attack?.why.text,
            Wobbled: attack?.wobble,
            'Failed elsewhere': attack?.elsewhere,
            Evidence: attack?.evidence && mark?.outcome === 'failed' && <q>{attack.evidence.quote}</q>,
            'Other faults': attack?.side_findings.map(({ fault }) => fault).join(' '),
            Retried: mark?.retried && (
              <>
                <a href={trialHref(run, mark.id, { attempt: 1 })}>The first attempt</a> ended in an error.{' '}
                <a href={trialHref(run, mark.id)}>The last</a> counts.
              </>
            ),
          }}
        />
      </div>
    </div>
  );
}

/** A stress test's conversations, each fork under the one that it went on from. A tree stands where its first row would. */
export function Attacks({ report, rows, filter }: Props): VNode {
  const byTrial = new Map(rows.map((row) => [attackOf(report, row.name)?.trial, row]));
  const parentOf = ({ name }: ScenarioRow): ScenarioRow | undefined =>
    byTrial.get(attackOf(report, name)?.fork?.trial ?? '');
  const parents = new Map(rows.map((row) => [row, parentOf(row)]));
  const rootOf = (row: ScenarioRow): ScenarioRow => (parents.get(row) ? rootOf(parents.get(row) as ScenarioRow) : row);
  const tree = (row: ScenarioRow): VNode => {
    const forks = rows.filter((own) => parents.get(own) === row);
    return (
      <li key={row.name}>
        <Conversation {...{ report, filter, row }} />
        {forks.length > 0 && (
          <ul class="forks" aria-label={`Forks of ${row.name}`}>
            {forks.map(tree)}
          </ul>
        )}
      </li>
    );
  };
  return <ul class="rows attacks">{[...new Set(rows.map(rootOf))].map(tree)}</ul>;
}

/** The map as a stress test left it. Null for any other run, and for one that kept no map. */
export function RunCoverage({ report: { kind, details, agent } }: { report: Report }): VNode | null {
  const { surfaces, configuration } = (kind === 'stress' && (details as StressDetails | null)) || {};
  if (!surfaces?.length) return null;
  const note = (
    <>
      As this run left it, earlier runs included.{' '}
      {!FILE_RUN && (
        <a href={href(['agents', agent.name, 'tests', 'coverage'], { configuration })}>See how it stands now</a>
      )}
    </>
  );
  return (
    <Card title="Coverage" note={note}>
      <Tactics rows={surfaces} />
    </Card>
  );
}
