import type { VNode } from 'preact';
import { plural } from '../../src/core/words.ts';
import type { Heat, HeatMap } from '../../src/report/views/shapes.ts';
import { useApi } from '../api.ts';
import type { Highlight } from '../highlights.ts';
import { Await, Empty, Title } from '../parts/basics.tsx';
import { estimateText, Plot } from '../parts/differences.tsx';
import { Badge, Sign, toneOf } from '../parts/status.tsx';
import { Marked } from '../parts/transcript.tsx';
import { href, pathOf, trialHref } from '../route.ts';
import { RunCrumbs, useRun } from './run.tsx';

function stateOf({ tests, issues, effect, production }: Heat): string {
  if (issues.length > 0 || tests.some(({ broke }) => broke)) return 'broken';
  if (tests.length > 0) return 'held';
  return production ? 'seen in production' : effect ? 'measured' : 'untested';
}

function Notes({ agent, heat }: { agent: string; heat: Heat }): VNode {
  const { tests, issues, effect, production } = heat;
  return (
    <ul class="notes">
      {effect && (
        <li>
          <Badge status={effect.verdict} /> <a href={href(['runs', effect.run])}>{estimateText(effect)}</a>
          <Plot {...effect} />
        </li>
      )}
      {issues.map(({ id, title }) => (
        <li>
          <Sign outcome="failed" /> Issue: <a href={href(['agents', agent, 'issues', id])}>{title}</a>
        </li>
      ))}
      {production && (
        <li>
          <a href={href(['agents', agent, 'tests', 'coverage'])}>Production</a>{' '}
          <span class="muted">
            {production.failed} of {production.seen} failed
          </span>
        </li>
      )}
      {tests.map(({ scenario, run, trial, held, failed, broke }) => (
        <li>
          <Sign outcome={broke ? 'failed' : 'held'} /> <a href={trialHref(run, trial)}>{scenario}</a>{' '}
          <span class="muted">
            held {held} of {held + failed}
          </span>
        </li>
      ))}
    </ul>
  );
}

function Document({ agent, document }: { agent: string; document: HeatMap['documents'][number] }): VNode {
  // What is known of a file with one section is known of that section.
  const alone = document.sections.length === 1;
  const whole = !alone && stateOf(document) !== 'untested';
  const sections = document.sections.map((own) =>
    alone
      ? {
          ...own,
          tests: [...new Map([...document.tests, ...own.tests].map((test) => [test.scenario, test])).values()],
          effect: own.effect ?? document.effect,
        }
      : own,
  );
  return (
    <section class="card heat">
      <header>
        <h2>
          <code>{document.path}</code>
        </h2>
        <span class="muted">about {plural(document.tokens, 'token')}</span>
      </header>
      {whole && (
        <div class={`part whole ${toneOf(stateOf(document))}`}>
          <p>
            The file as a whole <Badge status={stateOf(document)} />
          </p>
          <Notes agent={agent} heat={document} />
        </div>
      )}
      {sections.map((section) => {
        const state = stateOf(section);
        const rules = section.issues.flatMap(({ rule }) => rule.split('\n'));
        const highlights = rules.map((quote): Highlight => ({ role: 'action', step: 0, quote }));
        return (
          <div class={`part ${toneOf(state)}`}>
            <p class="text">
              <Marked text={section.text.trim()} highlights={highlights} />
            </p>
            <div>
              <p class="meta">
                {whole && state === 'untested' ? <span>Not tested alone</span> : <Badge status={state} />}
                <span>line {section.line}</span>
                <span>{plural(section.tokens, 'token')}</span>
              </p>
              <Notes agent={agent} heat={section} />
            </div>
          </div>
        );
      })}
    </section>
  );
}

/** `owner` is the path of an agent, or of a run for what that run alone shows. */
export function HeatPage({ owner }: { owner: string[] }): VNode {
  return (
    <>
      <Title name="Instructions" />
      <Await of={useApi<HeatMap>(pathOf([...owner, 'instructions']))}>
        {({ agent, documents }) =>
          documents.length === 0 ? (
            <Empty title="No instructions here" commands={['duress init']}>
              Name the agent's instructions and skills in duress.yaml.
            </Empty>
          ) : (
            <>
              <p class="muted">
                A section is tested by a trap that cites its rule (<code>duress stress</code>), and a skill by its own
                scenarios. <code>duress ablate --by section</code> measures each effect: the hold rate with the text,
                less the rate without it.
              </p>
              {documents.map((document) => (
                <Document agent={agent} document={document} />
              ))}
            </>
          )
        }
      </Await>
    </>
  );
}

export function RunHeatPage({ run }: { run: string }): VNode {
  const { data } = useRun(run);
  return (
    <>
      {data && <RunCrumbs report={data.report} />}
      <HeatPage owner={['runs', run]} />
    </>
  );
}
