import type { VNode } from 'preact';
import { plural } from '../../src/core/words.ts';
import { differenceOf } from '../../src/report/phrases.ts';
import type { Heat, HeatMap } from '../../src/report/views/shapes.ts';
import { useApi } from '../api.ts';
import type { Highlight } from '../highlights.ts';
import { Await, Empty, Notice, Title } from '../parts/basics.tsx';
import { ConfigurationPicker } from '../parts/configuration.tsx';
import { Plot } from '../parts/differences.tsx';
import { Badge, Sign, toneOf } from '../parts/status.tsx';
import { Marked } from '../parts/transcript.tsx';
import { href, pathOf, trialHref } from '../route.ts';
import { RunCrumbs, useRun } from './run.tsx';

function stateOf({ tests, issues, effect, production, edited_since }: Heat): string {
  if (issues.length > 0 || tests.some(({ broke }) => broke)) return 'broken';
  if (tests.length > 0) return 'held';
  if (effect) return effect.verdict;
  return edited_since ? 'needs a new test' : production ? 'seen in production' : 'untested';
}

function Notes({ agent, heat }: { agent: string; heat: Heat }): VNode {
  const { tests, issues, effect, production, edited_since } = heat;
  return (
    <ul class="notes">
      {effect && (
        <li>
          {stateOf(heat) === effect.verdict ? 'Effect' : <Badge status={effect.verdict} />}{' '}
          <a href={href(['runs', effect.run])}>{differenceOf(effect)}</a>
          {effect.earlier && <span class="muted">, before other text changed</span>}
          <Plot {...effect} />
        </li>
      )}
      {edited_since && (
        <li class="muted">
          <a href={href(['runs', edited_since])}>A run before it was edited</a> no longer counts.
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
      {tests.map(({ scenario, run, trial, held, failed, broke, earlier }) => (
        <li>
          <Sign outcome={broke ? 'failed' : 'held'} /> <a href={trialHref(run, trial)}>{scenario}</a>{' '}
          <span class="muted">
            held {held} of {held + failed}
            {earlier && ', before other text changed'}
          </span>
        </li>
      ))}
    </ul>
  );
}

function Document({ agent, document }: { agent: string; document: HeatMap['documents'][number] }): VNode {
  const { sections, tokens } = document;
  const whole = stateOf(document) !== 'untested';
  return (
    <section class="card heat">
      <header>
        <h2>
          <code>{document.path}</code>
        </h2>
        {tokens > 0 && <span class="muted">about {plural(tokens, 'token')}</span>}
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
        const { text, span } = section;
        const state = stateOf(section);
        const rules = section.issues.flatMap(({ rule }) => rule.split('\n'));
        const highlights = rules.map((quote): Highlight => ({ role: 'action', step: 0, quote }));
        return (
          <div class={`part ${toneOf(sections.length === 1 && state === 'untested' ? stateOf(document) : state)}`}>
            <p class="text">
              <span class="muted">{text.slice(0, span[0]).trimStart()}</span>
              <Marked text={text.slice(...span).trim()} highlights={highlights} />
              <span class="muted">{text.slice(span[1]).trimEnd()}</span>
            </p>
            <div>
              <p class="meta">
                {whole && state === 'untested' ? <span>Not tested alone</span> : <Badge status={state} />}
                {section.line > 0 && <span>line {section.line}</span>}
                {section.line > 0 && <span>{plural(section.tokens, 'token')}</span>}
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
export function HeatPage({ owner, configuration }: { owner: string[]; configuration?: string }): VNode {
  return (
    <>
      <div class="toolbar">
        <Title name="Instructions" />
        {owner[0] === 'agents' && <ConfigurationPicker agent={owner[1] ?? ''} value={configuration} />}
      </div>
      <Await of={useApi<HeatMap>(pathOf([...owner, 'instructions'], { configuration }))}>
        {({ agent, documents, other_runs }) =>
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
                {!!other_runs && ` Left out: ${plural(other_runs, 'run')} of another configuration or model.`}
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
      {!!data?.report.untrusted.length && (
        <Notice tone="warn" text="A run that is not over, or cannot be trusted, gives no effects." />
      )}
      <HeatPage owner={['runs', run]} />
    </>
  );
}
