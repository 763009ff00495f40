import { UsageError } from '../core/errors.ts';
import type { EventSink } from '../core/events.ts';
import type { Model } from '../core/model.ts';
import { createPrompts, type Prompts } from '../models/prompts.ts';
import { type Critique, requestCritique } from './critique.ts';
import { demand, NoPermissionCheckerError, type PermissionChecker } from './permission.ts';

export const MAX_REVISION_CYCLES = 2;

/** The scratch state of one run. The critic keeps the latest critique in it; callers may add keys of their own. */
export interface CriticState {
  'critic.verdict': Critique['verdict'];
  'critic.issues': string[];
  [key: string]: unknown;
}

export interface CriticOptions<Draft> {
  /** Writes the critiques. */
  model: Model;
  /** Writes the first draft. It is called once. */
  delegate(task: string): Draft | Promise<Draft>;
  permissionChecker: PermissionChecker;
  sink?: EventSink;
  prompts?: Prompts;

  criteria?: readonly string[];
  /** Without it the draft is critiqued once and returned as it is. */
  revise?(draft: Draft, context: { task: string; issues: string[]; state: CriticState }): Draft | Promise<Draft>;
  /** By default, when the verdict is `issues`. */
  shouldRevise?(state: CriticState): boolean | Promise<boolean>;
  maxRevisions?: number;
  /** Checks in code. What they find joins the critique's issues, and rules out a `pass`. */
  check?(draft: Draft): string[] | Promise<string[]>;
  /** Saves the last draft, if it is usable. */
  write?(draft: Draft): void | Promise<void>;
}

export interface CriticResult<Draft> {
  draft: Draft;
  /** The critique of this draft. */
  critique: Critique;
  issues: string[];
  revisions: number;
  /** It passed the checks in code, and was not judged `fail`. */
  usable: boolean;
  state: CriticState;
}

export interface Critic<Draft> {
  run(task: string): Promise<CriticResult<Draft>>;
}

/** Draft, critique, revise. Runs share nothing, so one critic may serve several at once. */
export function createCritic<Draft = string>(options: CriticOptions<Draft>): Critic<Draft> {
  return { run: (task) => run(options, task) };
}

function refuseMisuse<Draft>(options: CriticOptions<Draft>, task: string): void {
  if (typeof options?.permissionChecker !== 'function') throw new NoPermissionCheckerError();
  const { model, delegate, criteria = [], maxRevisions = 0 } = options;
  const rules: [boolean, string][] = [
    [typeof model?.generate === 'function', 'model must have a generate method'],
    [typeof delegate === 'function', 'delegate must be a function that writes the draft'],
    ...(['revise', 'shouldRevise', 'check', 'write', 'sink'] as const).map((key): [boolean, string] => [
      ['function', 'undefined'].includes(typeof options[key]),
      `${key} must be a function`,
    ]),
    [Array.isArray(criteria), 'criteria must be a list of sentences'],
    [Number.isInteger(maxRevisions) && maxRevisions >= 0, 'maxRevisions must be a whole number, 0 or more'],
    [typeof task === 'string' && task.trim() !== '', 'the task must be text that is not blank'],
  ];
  const broken = rules.find(([kept]) => !kept);
  if (broken) throw new UsageError(`createCritic: ${broken[1]}.`);
}

async function run<Draft>(options: CriticOptions<Draft>, task: string): Promise<CriticResult<Draft>> {
  refuseMisuse(options, task);
  const { model, permissionChecker, sink, revise, criteria = [], prompts = createPrompts() } = options;
  const { maxRevisions = MAX_REVISION_CYCLES, shouldRevise = (now) => now['critic.verdict'] === 'issues' } = options;
  const state: CriticState = { 'critic.verdict': 'fail', 'critic.issues': [] };

  const review = async (draft: Draft, revisions: number): Promise<CriticResult<Draft>> => {
    const iteration = revisions + 1;
    sink?.({ type: 'critic.iteration', iteration });
    const faults = (await options.check?.(draft)) ?? [];
    const said = await requestCritique(model, prompts, { task, draft, criteria });
    const verdict = said.verdict === 'pass' && faults.length > 0 ? 'issues' : said.verdict;
    const issues = [...new Set([...faults, ...said.issues])];
    state['critic.verdict'] = verdict;
    state['critic.issues'] = issues;
    sink?.({ type: 'critic.reviewed', iteration, verdict, issues });
    const usable = verdict !== 'fail' && faults.length === 0;
    return { draft, critique: { verdict, issues }, issues, revisions, usable, state };
  };

  await demand(permissionChecker, { action: 'draft' });
  let latest = await review(await options.delegate(task), 0);
  while (revise && (await shouldRevise(state))) {
    const { draft, issues, revisions } = latest;
    if (revisions >= maxRevisions) {
      sink?.({ type: 'critic.revision_capped', revisions, issues });
      break;
    }
    await demand(permissionChecker, { action: 'revise' });
    latest = await review(await revise(draft, { task, issues, state }), revisions + 1);
  }
  if (options.write && latest.usable) {
    await demand(permissionChecker, { action: 'write' });
    await options.write(latest.draft);
  }
  sink?.({ type: 'critic.completed', verdict: latest.critique.verdict, revisions: latest.revisions });
  return latest;
}
