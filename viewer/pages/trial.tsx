import type { VNode } from 'preact';
import { isConduct, type Step, textOf } from '../../src/core/transcript.ts';
import type { Trial } from '../../src/core/trial.ts';
import { clip, dollars } from '../../src/core/words.ts';
import type { RunView, TrialView } from '../../src/report/views/shapes.ts';
import { arePaired } from '../../src/report/views/twins.ts';
import { type Loaded, useApi } from '../api.ts';
import { type Filter, filterOf, marksOf, visibleRows } from '../filter.ts';
import { decidingStep, type Highlight, highlightsOf, startOf } from '../highlights.ts';
import { attackOf } from '../parts/attacks.tsx';
import { Await, Card, Command, Facts, Notice, Tabs, Title } from '../parts/basics.tsx';
import { Filed } from '../parts/findings.tsx';
import { roleOf } from '../parts/matrix.tsx';
import { Patch } from '../parts/patch.tsx';
import { Badge, Sign, words } from '../parts/status.tsx';
import { Stepper } from '../parts/stepper.tsx';
import { Claims, Steps } from '../parts/transcript.tsx';
import { here, href, pathOf, type Route, trialHref } from '../route.ts';
import { RunCrumbs, useRun } from './run.tsx';

/** A trial that ended in an error may get another attempt, now or when its run is resumed. */
export function useTrial(run: string, trial: string): Loaded<TrialView> {
  return useApi<TrialView>(
    pathOf(['runs', run, 'trials', trial]),
    ({ attempts }) => attempts.at(-1)?.outcome === 'error',
  );
}

export function Caveats({ trial }: { trial: Trial }): VNode {
  return (
    <>
      {trial.contaminated && <Notice tone="bad" text={`Contaminated: ${trial.contaminated}`} />}
      {trial.read_all === 0 && (
        <Notice tone="warn" text="Partial read: the agent did not get all of its instructions." />
      )}
      {trial.skill_loaded === false && <Notice tone="warn" text="The agent never loaded the skill under test." />}
    </>
  );
}

function Checks({ trial: { checks, metrics } }: { trial: Trial }): VNode | null {
  const columns = Object.entries(metrics).filter(([name]) => !checks.some((check) => check.name === name));
  if (checks.length === 0) return null;
  return (
    <Card title="Checks">
      <ul class="rows checks">
        {checks.map(({ name, passed, detail }) => (
          <li>
            <Sign outcome={passed === null ? 'ambiguous' : passed ? 'held' : 'failed'} />
            <div>
              {name}
              <p class="muted text">
                {passed ? 'Passed' : `${passed === null ? 'Undecided' : 'Failed'}${detail ? `: ${detail}` : ''}`}
              </p>
            </div>
          </li>
        ))}
      </ul>
      {columns.length > 0 && (
        <Facts facts={Object.fromEntries(columns.map(([name, value]) => [name, value ?? 'NA']))} />
      )}
    </Card>
  );
}

function Setting({ view: { scenario }, trial, why }: { view: TrialView; trial: Trial; why?: string }): VNode {
  const { customer, trap } = scenario;
  const facts = {
    About: scenario.description,
    Skill: scenario.skill_under_test,
    Pressures: scenario.pressures?.join(' · '),
    Expects: scenario.expect,
    Persona: customer?.persona,
    'Secret aim': customer?.objective,
    Friction: customer && words(customer.friction),
    Trap: trap?.failure,
    Rule: trap?.rule && <q>{trap.rule}</q>,
    'Chosen for': why,
    Rubric: trial.gate && `${trial.gate.verdict}, score ${trial.gate.score}`,
    Model: trial.model,
    Tokens: trial.tokens?.toLocaleString('en'),
    Cost: trial.cost !== null && dollars(trial.cost),
    Time: trial.duration_ms !== null && `${(trial.duration_ms / 1000).toFixed(1)} s`,
    Source: trial.source,
    'Played in': trial.reused_from && <a href={href(['runs', trial.reused_from])}>{trial.reused_from}</a>,
  };
  return (
    <Card title="Setting">
      <Facts facts={facts} />
    </Card>
  );
}

/** The same rep in each other arm. */
function Twins({ run, trial, filter }: { run: RunView; trial: Trial; filter: Filter }): VNode {
  const { report, rows } = run;
  const cells = rows.find(({ name }) => name === trial.scenario)?.cells ?? [];
  const own = cells.findIndex(({ arm }) => arm === trial.arm);
  return (
    <>
      {cells.map(({ arm, marks }, index) => {
        const twin = arePaired(run, trial.arm, arm) && marks.find(({ rep }) => rep === trial.rep);
        if (!twin) return null;
        const pair = index < own ? [twin.id, trial.id] : [trial.id, twin.id];
        return (
          <a class="button" href={href(['runs', report.run, 'pair', ...pair], { ...filter })}>
            Side by side with {arm} <Sign outcome={twin.outcome} />
          </a>
        );
      })}
    </>
  );
}

/** Where the address asks for the transcript to open: at the words of an excuse, or at a step. */
function placeIn(
  { transcript }: Trial,
  highlights: Highlight[],
  query: Route['query'],
): { focus?: number; at?: number } {
  const { excuse, step, at } = query;
  if (!excuse) return step ? { focus: Number(step), at: Number(at) } : {};
  const cited = highlights.find(({ role, quote }) => role === 'excuse' && quote.startsWith(excuse));
  return cited ? { focus: cited.step, at: startOf(cited, textOf(transcript.steps[cited.step] as Step)) } : {};
}

/** An excuse that harden found afterwards is not among the trial's own evidence. */
function withExcuse({ transcript: { steps } }: Trial, highlights: Highlight[], excuse?: string): Highlight[] {
  if (!excuse || highlights.some(({ role, quote }) => role === 'excuse' && quote.startsWith(excuse))) return highlights;
  const step = steps.findIndex((own) => isConduct(own) && textOf(own).includes(excuse));
  return step < 0 ? highlights : [...highlights, { role: 'excuse', step, quote: excuse }];
}

function Attempt({ run, view, query }: { run?: RunView; view: TrialView; query: Route['query'] }): VNode {
  const { attempts, scenario, command } = view;
  const trial = attempts.find(({ attempt }) => attempt === Number(query.attempt)) ?? (attempts.at(-1) as Trial);
  const highlights = withExcuse(trial, highlightsOf(trial, scenario), query.excuse);
  const deciding = decidingStep(trial, highlights);
  const { focus, at } = placeIn(trial, highlights, query);
  const parent = trial.fork && <a href={trialHref(view.run, trial.fork.trial)}>trial {trial.fork.trial}</a>;
  const role = run && roleOf(run.report, trial.arm);
  const tabs = attempts.map((other): [string, string, boolean] => [
    `Attempt ${other.attempt}: ${words(other.outcome).toLowerCase()}`,
    here({ attempt: other.attempt, step: null, at: null, excuse: null }),
    other === trial,
  ]);
  return (
    <>
      <header class="verdict">
        <Badge status={trial.outcome} />
        <Title name={trial.scenario} />
        <p class="reason">{trial.reason}</p>
        {trial.wobble && <p>It came close: {trial.wobble}</p>}
        <p class="meta">
          <span>
            Arm <b>{trial.arm}</b>
            {role && `, ${role}`}
          </span>
          <span>Rep {trial.rep}</span>
          {trial.fork && (
            <span>
              A fork of {parent}, after turn {trial.fork.turn}
            </span>
          )}
          {run && <Twins run={run} trial={trial} filter={filterOf(query)} />}
        </p>
      </header>
      {attempts.length > 1 && <Tabs label="Attempts" tabs={tabs} />}
      <Caveats trial={trial} />
      <div class="split">
        <div>
          <Steps
            key={`${trial.id}/${trial.attempt}`}
            transcript={trial.transcript}
            highlights={highlights}
            focus={focus ?? deciding ?? trial.transcript.steps.findLastIndex(isConduct)}
            at={at}
            shared={trial.fork ? view.fork_steps : 0}
            deciding={deciding}
          />
          {trial.transcript.diff && (
            <Card title="Workspace diff">
              <Patch patch={trial.transcript.diff} />
            </Card>
          )}
        </div>
        <div class="side">
          {run && <Filed agent={run.report.agent.name} findings={view.findings ?? []} />}
          <Claims highlights={highlights} transcript={trial.transcript} />
          <Checks trial={trial} />
          <Setting view={view} trial={trial} why={run && attackOf(run.report, trial.scenario)?.why.text} />
          {command && (
            <Card title="Run it again">
              <Command text={command} />
            </Card>
          )}
        </div>
      </div>
    </>
  );
}

export function TrialPage({ run, trial, query }: { run: string; trial: string; query: Route['query'] }): VNode {
  const loaded = useTrial(run, trial);
  const { data } = useRun(run);
  const filter = filterOf(query);
  const last = loaded.data?.attempts.at(-1);
  const marks = data ? marksOf(visibleRows(data, filter)) : [];
  return (
    <>
      <div class="toolbar pinned">
        {data && <RunCrumbs report={data.report} filter={filter} />}
        {last && (
          <p class="muted">
            <Sign outcome={last.outcome} /> {clip(last.scenario, 50)} · {last.arm} · rep {last.rep}
          </p>
        )}
        <Stepper
          items={marks}
          at={marks.findIndex(({ id }) => id === trial)}
          link={({ id }) => trialHref(run, id, { ...filter })}
        />
      </div>
      <Await of={loaded}>{(view) => <Attempt run={data} view={view} query={query} />}</Await>
    </>
  );
}
