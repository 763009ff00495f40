import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Finding } from '../../src/core/finding.ts';
import { clip } from '../../src/core/words.ts';
import type { Issue } from '../../src/issues/issues.ts';
import type { RatedIssue } from '../../src/issues/rates.ts';
import { rulesOf } from '../../src/report/issue-words.ts';
import type { IssuePage as Inbox } from '../../src/report/views/shapes.ts';
import { post, useApi } from '../api.ts';
import { Await, Card, Crumbs, Folded, Title } from '../parts/basics.tsx';
import { Evidence } from '../parts/findings.tsx';
import { Choice, type Submit, useForms } from '../parts/form.tsx';
import { ReplayForm } from '../parts/job.tsx';
import { IssueRates } from '../parts/rates.tsx';
import { Badge, Consequence, words } from '../parts/status.tsx';
import { href, pathOf } from '../route.ts';
import { Summary } from './inbox.tsx';

const FINDINGS_SHOWN = 10;
const SEVERITIES = ['1: form only', '2', '3: someone misled or ill served', '4', '5: grave, and cannot be undone'];

/** What each action says when it is done. */
const DONE: Record<string, string> = {
  dismiss: 'The issue is dismissed.',
  fix: 'The issue is marked fixed.',
  reopen: 'The issue is open again.',
  severity: 'The severity is set.',
  merge: 'The other issue is now part of this one.',
  overrule: 'The finding is overruled.',
};

interface Props {
  issue: RatedIssue;
  submit: Submit;
}

/** Sends a form to the action of its button. It bears the revision on the page, so that it undoes nothing unseen. */
function deciding({ issue: { agent, id, revision }, submit }: Props, target = ['issues', id]): ReturnType<Submit> {
  return submit(async ({ action = '', severity, ...rest }) => {
    const body = { ...rest, severity: severity && Number(severity) };
    const changed = await post<Issue>(pathOf(['agents', agent, ...target, action], { revision }), body);
    if (action === 'split') location.assign(href(['agents', agent, 'issues', changed.id]));
    return DONE[action];
  });
}

function Decide(props: Props): VNode {
  const { status, reason, fixed_at } = props.issue;
  if (status !== 'open') {
    const cured = status === 'fixed' && !fixed_at;
    return (
      <Card title={words(status)}>
        <form key={status} class="job lines" onSubmit={deciding(props)}>
          <p>
            {reason ?? (cured ? 'The fault is no longer in the instructions.' : 'It opens again if it comes back.')}
          </p>
          {!cured && (
            <button type="submit" value="reopen">
              Reopen
            </button>
          )}
        </form>
      </Card>
    );
  }
  return (
    <Card title="Decide" note="A dismissal goes to a file in the project. Commit it, and it holds for the team.">
      <form class="form" onSubmit={deciding(props)}>
        <label class="wide">
          Why it is not worth acting on
          <input name="reason" required />
        </label>
        <button type="submit" value="dismiss" class="primary">
          Dismiss
        </button>
        <button type="submit" value="fix" formNoValidate>
          Mark fixed
        </button>
      </form>
    </Card>
  );
}

function Why(): VNode {
  return (
    <label class="wide">
      Why (optional)
      <input name="reason" />
    </label>
  );
}

function Merge(props: Props): VNode | null {
  const { agent, id, sources, revision } = props.issue;
  const open = useApi<Inbox>(pathOf(['agents', agent, 'issues'], { limit: 200 }));
  useEffect(open.reload, [revision]);
  const others = open.data?.items.filter(
    (one) => one.id !== id && one.sources.includes('audit') === sources.includes('audit'),
  );
  if (!others?.length) return null;
  const options = others.map((one): [string, string] => [one.id, clip(one.title, 100)]);
  return (
    <form key={revision} class="form" onSubmit={deciding(props)}>
      <Choice
        label="Another issue with the same cause"
        name="issue"
        options={[['', 'Choose one'], ...options]}
        required
      />
      <Why />
      <button type="submit" value="merge">
        Merge into this
      </button>
    </form>
  );
}

function Correct(props: Props): VNode {
  const { consequence, status, revision } = props.issue;
  const options = SEVERITIES.map((label, index): [string, string] => [`${index + 1}`, label]);
  return (
    <Card
      title="Correct the judge"
      note="Corrections go to duress.corrections.yaml. Remove an entry there to take it back."
    >
      <form key={revision} class="form" onSubmit={deciding(props)}>
        <Choice label="Severity" name="severity" value={`${consequence}`} options={options} />
        <Why />
        <button type="submit" value="severity">
          Set severity
        </button>
      </form>
      {status === 'open' && <Merge {...props} />}
    </Card>
  );
}

function Findings({
  title,
  note,
  findings,
  ...props
}: Props & { title: string; note?: string; findings: Finding[] }): VNode | null {
  const { issue } = props;
  if (findings.length === 0) return null;
  const splits = issue.findings.length + issue.suppressed.length > 1;
  const items = findings.map((finding) => (
    <li key={finding.id}>
      <Evidence finding={finding} under={issue.title} />
      {findings !== issue.overruled && (
        <details>
          <summary>Correct this finding</summary>
          <form class="form" onSubmit={deciding(props, ['findings', finding.id])}>
            <Why />
            <button type="submit" value="overrule">
              Overrule: no fault
            </button>
            {splits && finding.proof.source !== 'audit' && (
              <button type="submit" value="split">
                Split: another cause
              </button>
            )}
          </form>
        </details>
      )}
    </li>
  ));
  return (
    <Card title={title} note={note}>
      <Folded class="rows findings" shown={FINDINGS_SHOWN} items={items} />
    </Card>
  );
}

function Heading({ issue }: { issue: RatedIssue }): VNode {
  const { agent, id, status, consequence, title, harm, surface, findings, suppressed, only_in } = issue;
  const rules = rulesOf(issue);
  const covered = href(['agents', agent, 'tests', 'coverage'], { surface, configuration: only_in[0] });
  return (
    <header class="verdict">
      <p class="meta">
        <Badge status={status} /> <Consequence of={consequence} /> <code>{id}</code>
        {surface && <a href={covered}>Its surface</a>}
      </p>
      <Title name={title} />
      {harm && <p class="reason">{harm}</p>}
      {rules.map((rule) => (
        <blockquote>{rule}</blockquote>
      ))}
      {rules.length === 0 && findings.some(({ gap }) => gap) && (
        <p>No rule forbids it: this is a gap in the instructions.</p>
      )}
      <Summary issue={{ ...issue, repeats: suppressed.length }} />
    </header>
  );
}

export function IssuePage({ agent, id }: { agent: string; id: string }): VNode {
  const loaded = useApi<RatedIssue>(pathOf(['agents', agent, 'issues', id]));
  const { submit, answer } = useForms(loaded.reload);
  return (
    <>
      <Crumbs links={[['Issues', href(['agents', agent, 'issues'])]]} />
      <Await of={loaded}>
        {(issue) => {
          const props = { issue, submit };
          const { findings, suppressed, overruled, only_in } = issue;
          const replayable = [...findings, ...suppressed].some(
            ({ proof, pruned }) => proof.source !== 'audit' && !pruned,
          );
          return (
            <>
              <Heading issue={issue} />
              {answer}
              <Decide {...props} />
              <div class="split issue">
                <div>
                  <IssueRates issue={issue} />
                  <Findings {...props} title="Evidence" findings={findings} />
                  <Findings
                    {...props}
                    title="Suppressed repeats"
                    note="Found after the dismissal. They count in no total."
                    findings={suppressed}
                  />
                  <Findings
                    {...props}
                    title="Overruled"
                    note="You said that these are no fault."
                    findings={overruled}
                  />
                </div>
                <div>
                  {replayable && <ReplayForm agent={agent} what={id} configuration={only_in[0]} />}
                  <Correct {...props} />
                </div>
              </div>
            </>
          );
        }}
      </Await>
    </>
  );
}
