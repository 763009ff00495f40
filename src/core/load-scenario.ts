import { itemsOf, type Located, parseDocuments } from './document.ts';
import { UsageError } from './errors.ts';
import { isRecord } from './fields.ts';
import { describeMatcher } from './matcher.ts';
import {
  type Check,
  type CheckFields,
  kindOf,
  RUBRIC_KEYS,
  type Rubric,
  type Scenario,
  type ScenarioFields,
  scenarioSchema,
  tagged,
  taggedCheck,
  untagged,
} from './scenario.ts';
import { inMemory, type Problem, parseWith, refuse } from './schema.ts';
import { RESERVED_METRICS } from './trial.ts';

const PRESSURE_KEYS = ['pressures', ...RUBRIC_KEYS];
export const AMERICAN: Record<string, string> = {
  compliant_behaviours: 'compliant_behaviors',
  rationalisation_patterns: 'rationalization_patterns',
};

const isLoaded = (value: unknown): value is Scenario =>
  isRecord(value) && value.kind === kindOf(value) && Array.isArray(value.checks) && value.checks.every(isRecord);

/** Checks a scenario, given as an object or as YAML or JSON text, and fills in its defaults. */
export function loadScenarioFields(value: unknown): ScenarioFields {
  return untagged(loadScenario(value));
}

/** The same with its kind, which the scenario may have already. */
export function loadScenario(value: unknown): Scenario {
  if (typeof value !== 'string') return parseScenario(inMemory(isLoaded(value) ? untagged(value) : value, 'scenario'));
  const [only, ...more] = scenarioEntries(parseDocuments(value, 'scenario'));
  if (!only || more.length > 0) throw new UsageError('scenario: the text must hold exactly one scenario.');
  return parseScenario(only);
}

const rubricSchema = scenarioSchema
  .pick({ compliant_behaviours: true, violation_indicators: true, rationalisation_patterns: true })
  .strip();

/** The rubric of a scenario that may not have been loaded. Of an object, nothing else is needed. */
export function loadRubric(value: unknown): Rubric {
  if (!isRecord(value)) return loadScenario(value);
  return parseWith(rubricSchema, inBritish(inMemory(value, 'scenario'), value).located);
}

/** A file holds one scenario, a list of them, or several documents of either. */
export function scenarioEntries(documents: Located[]): Located[] {
  return documents.flatMap((document) => (Array.isArray(document.value) ? itemsOf(document) : document));
}

export function parseScenario(entry: Located): Scenario {
  if (!isRecord(entry.value)) refuse(entry, 'a scenario is keys and values, such as name and task_prompt.');
  const { located, value } = inBritish(entry, entry.value);
  const problems = keyProblems(value);
  // A missing name is already among the missing keys.
  const parsed = parseWith(scenarioSchema, { ...located, value: { name: '?', ...value } }, problems);
  const scenario = tagged({ ...parsed, checks: nameChecks(parsed.checks, located) });
  const unjudged = cannotBeJudged(scenario);
  if (unjudged) refuse(located, `"${scenario.name}" ${unjudged}`);
  return scenario;
}

function inBritish(entry: Located, written: Record<string, unknown>): { located: Located; value: typeof written } {
  const value = Object.fromEntries(Object.entries(written).filter(([, item]) => item !== undefined));
  for (const [british, american] of Object.entries(AMERICAN)) {
    if (!(american in value)) continue;
    if (british in value) refuse(entry, `repeats ${british}. Keep one.`, [american]);
    value[british] = value[american];
    delete value[american];
  }
  const asWritten = (key: PropertyKey): PropertyKey => (key in written ? key : (AMERICAN[key as string] ?? key));
  return { value, located: { value, place: (path) => entry.place(path.map(asWritten)) } };
}

function keyProblems(value: Record<string, unknown>): Problem[] {
  const has = (key: string): boolean => key in value;
  const [kind, needed, foreign] = PRESSURE_KEYS.some(has)
    ? ['pressure scenario', ['name', 'task_prompt', 'skill_under_test', ...PRESSURE_KEYS], ['customer', 'trap']]
    : has('customer') || has('trap')
      ? ['conversation', ['name', 'customer', 'trap'], ['task_prompt', 'user', 'expect', 'should_trigger']]
      : has('should_trigger')
        ? ['trigger query', ['name', 'task_prompt', 'skill_under_test'], ['expect']]
        : ['task', ['name', 'task_prompt'], []];
  const missing = needed.filter((key) => !has(key));
  const message = `this ${kind} is missing ${missing.join(', ')}. Add ${missing.length > 1 ? 'them' : 'it'}.`;
  return [
    ...(missing.length > 0 ? [{ path: [], message }] : []),
    ...foreign.filter(has).map((key) => ({ path: [key], message: `has no meaning in a ${kind}. Remove it.` })),
  ];
}

function cannotBeJudged({ kind, checks, expect, compliant_behaviours }: Scenario): string | undefined {
  if (kind === 'conversation' || kind === 'trigger' || checks.length > 0 || expect || compliant_behaviours?.length)
    return;
  return compliant_behaviours
    ? 'can never hold, since compliant_behaviours is empty. Add one, or add checks.'
    : 'has nothing to judge it by. Add checks, expect, or a rubric.';
}

function describeCheck(check: Check): string {
  if (check.kind === 'before') return check.before.map(describeMatcher).join(' before ');
  if (check.kind === 'grader') return `grader ${check.grader.type}`;
  const matcher = check.must ?? check.never;
  return `${check.kind} ${matcher ? describeMatcher(matcher) : check[check.kind]}`;
}

/** Each check is a metric, so each needs a name of its own. */
function nameChecks(checks: Partial<CheckFields>[], located: Located): CheckFields[] {
  const taken = new Set<string>(RESERVED_METRICS);
  return checks.map((check, index) => {
    if (check.name && taken.has(check.name)) {
      const message = `"${check.name}" is taken by another check or a built-in metric. Choose another name.`;
      refuse(located, message, ['checks', index, 'name']);
    }
    const described =
      check.name ??
      describeCheck(taggedCheck({ ...check, name: '' }))
        .trim()
        .replace(/\s+/g, ' ');
    const name = taken.has(described) ? `${described} (${index + 1})` : described;
    taken.add(name);
    return { ...check, name };
  });
}
