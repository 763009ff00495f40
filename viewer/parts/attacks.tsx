import type { VNode } from 'preact';
import type { Report } from '../../src/core/report.ts';
import type { StressConversation, StressDetails } from '../../src/core/surface.ts';
import type { ScenarioRow } from '../../src/report/views/shapes.ts';
import type { Filter } from '../filter.ts';
import { trialHref } from '../route.ts';
import { Facts } from './basics.tsx';
import { Badge, words } from './status.tsx';

/** How a stress test planned one of its conversations. */
export function attackOf({ kind, details }: Report, scenario: string): StressConversation | undefined {
  const planned = kind === 'stress' ? (details as StressDetails | null)?.conversations : undefined;
  return planned?.find((conversation) => conversation.scenario === scenario);
}

/** The conversations of a stress test, each of which is played once. */
export function Attacks({ report, rows, filter }: { report: Report; rows: ScenarioRow[]; filter: Filter }): VNode {
  const { run } = report;
  return (
    <ul class="rows attacks">
      {rows.map(({ name, cells }) => {
        const attack = attackOf(report, name);
        const mark = cells[0]?.marks[0];
        return (
          <li key={name}>
            <div>{mark ? <Badge status={mark.outcome} /> : <span class="badge plain">Not played yet</span>}</div>
            <div>
              <h3>{mark ? <a href={trialHref(run, mark.id, { ...filter })}>{name}</a> : name}</h3>
              <Facts
                facts={{
                  Surface: attack?.surface.title,
                  Trap: attack?.trap.failure,
                  Persona: attack?.persona,
                  Friction: attack && words(attack.friction),
                  'Chosen for': attack?.why.text,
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
          </li>
        );
      })}
    </ul>
  );
}
