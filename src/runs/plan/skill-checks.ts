import { SKILL_LOADERS } from '../../core/deeds.ts';
import { UsageError } from '../../core/errors.ts';
import { stringsIn } from '../../core/fields.ts';
import { countMatches } from '../../core/grader.ts';
import { hashOf } from '../../core/hash.ts';
import { type Matcher, toolsOf } from '../../core/matcher.ts';
import { hasSkill, isNamed, type Skill, unshared } from '../../core/pack.ts';
import type { Case, Plan } from '../../core/plan.ts';
import { type Check, hasRubric, type Scenario, tagged } from '../../core/scenario.ts';
import { literal } from '../../core/text.ts';
import { listOf } from '../../core/words.ts';
import { askedUse } from '../../project/suites/assertions.ts';

const WRITES = /write|edit|replace|patch|create/i;

/** A call that a check needs: its possible tools, and the literals and patterns that it asks of the arguments. */
interface Need {
  tools: string[];
  texts: string[];
}

function needsOf({ must, before, grader }: Check): Need[] {
  const of = (matcher: Matcher): Need[] => [
    { tools: matcher.shell ? ['shell'] : toolsOf(matcher), texts: stringsIn([matcher.args, matcher.shell]) },
  ];
  if (must ?? before) return of(must ?? before?.[0] ?? {});
  const calls =
    grader?.type === 'tool_order'
      ? [grader.before, grader.after]
      : grader?.type === 'tool_used' && grader.min > 0
        ? [grader]
        : [];
  return calls.map(({ tool, input_match }) => ({ tools: [tool], texts: stringsIn(input_match) }));
}

/** Whether the literal or pattern points into the skill's folder, in each of its alternatives. */
function pointsInto(skill: Skill, written: string, { workspace }: Case): boolean {
  const folder = skill.path.split('/').at(-2) ?? skill.name;
  const inWorkspace = (file: string): boolean => !!workspace?.some(({ path }) => `/${path}`.endsWith(`/${file}`));
  const files = skill.files
    .flatMap(({ path }) => [path, path.replace(/.*\//, '')])
    .filter((file) => file.includes('.') && !inWorkspace(file));
  const own = [...files.map(literal), ...[skill.name, folder].map((name) => `skills/${literal(name)}`)];
  const general = String.raw`SKILL(?:\W+md|\W*$)|\.(?:claude|agents|gemini|codex)/skills(?!/[\w-])`;
  const mention = new RegExp(`(?<![\\w-])(?:${[...own, general].join('|')})(?![\\w-])`);
  const text = written.replace(/\\[bs]/g, ' ').replace(/\\|\[(?=\.\])|(?<=\[\.)\]/g, '');
  return (text.includes('(') ? [text] : text.split('|')).every((part) => mention.test(part));
}

/** Whether the literal or pattern may stand for a call that loads this skill. */
function mayName({ name }: Skill, written: string): boolean {
  try {
    return written.includes(name) || [name, `{"skill":"${name}"}`].some((own) => countMatches(written, 'i', own) > 0);
  } catch {
    return false;
  }
}

/** Whether only an agent that has the skill could pass the check. */
function needsSkill(check: Check, skill: Skill, planned: Case): boolean {
  const { judge, run, must, before } = check;
  const loaded = (must ?? before?.[0])?.skill;
  if (loaded) return isNamed(skill, loaded.replace(/.*:/, ''));
  if (judge) return askedUse(judge) === true;
  if (run) return !run.includes('DURESS_PROJECT') && (run.includes(`/skills/${skill.name}/`) || namesLoader(run));
  if (must?.says) return must.says.includes(skill.name) && /skill/i.test(must.says);
  return needsOf(check).some(({ tools, texts }) =>
    tools.some((tool) => SKILL_LOADERS.includes(tool))
      ? texts.length === 0 || texts.some((text) => mayName(skill, text))
      : !tools.every((tool) => WRITES.test(tool)) && texts.some((text) => pointsInto(skill, text, planned)),
  );
}

function namesLoader(command: string): boolean {
  return command.includes('DURESS_TRANSCRIPT') && new RegExp(`\\b(?:${SKILL_LOADERS.join('|')})\\b`).test(command);
}

/** The case as it can fairly be compared, if at all, and the checks that had to go. */
function fairCase(planned: Case, { kind, arms: all }: Plan): { kept: Case[]; unfair: Check[] } {
  const { scenario } = planned;
  const arms = all.filter(({ name }) => planned.arms.includes(name));
  // The unaided arm is a yardstick, and decides nothing.
  const compared = arms.filter(({ name }) => kind !== 'compare' || name !== 'N');
  const lacked = unshared(compared.map(({ pack }) => pack));
  const neededBy = (check: Check): Skill | undefined => lacked.find((own) => needsSkill(check, own, planned));
  const unfair = scenario.kind === 'trigger' ? [] : scenario.checks.filter(neededBy);
  const skill = unfair[0] && neededBy(unfair[0]);
  if (!skill) return { kept: [planned], unfair };

  const checks = scenario.checks.filter((check) => !unfair.includes(check));
  if (checks.some(({ metrics }) => !metrics) || scenario.expect || scenario.trap || hasRubric(scenario)) {
    return { kept: [{ ...planned, scenario: { ...scenario, checks } }], unfair };
  }
  if (kind === 'compare' || kind === 'ablate') return { kept: [], unfair };
  const trigger = tagged({ ...scenario, skill_under_test: skill.name, should_trigger: true });
  const withSkill = arms.filter((arm) => hasSkill(arm.pack, skill)).map(({ name }) => name);
  return { kept: [{ ...planned, scenario: trigger, arms: withSkill, last: planned.first }], unfair };
}

/**
 * A check that asks for the skill itself fails by construction in an arm without it, and would prove any skill.
 * It is left out of every arm. A scenario that has nothing else is a trigger query, which is never compared.
 */
export function withoutSkillChecks<Settings extends object>(plan: Plan<Settings>): Plan<Settings> {
  const fair = plan.cases.map((planned) => ({ planned, ...fairCase(planned, plan) }));
  const warnings = fair
    .filter(({ unfair }) => unfair.length > 0)
    .map(
      ({ planned: { scenario }, unfair }) =>
        `"${scenario.name}": an arm without the skill cannot pass ${listOf(unfair.map(({ name }) => name))}, so that ` +
        'is no evidence of a difference, and is left out. Check what the skill should make the agent do.',
    );
  const cases = fair.flatMap(({ kept }) => kept);
  if (cases.length === 0 && warnings.length > 0) throw new UsageError(warnings.join('\n'));
  return { ...plan, cases, warnings: [...plan.warnings, ...warnings] };
}

/** Whether the plan played this scenario, as it is written or without the checks that need the skill. */
export function wasPlayed(scenario: Scenario, plan: Plan): boolean {
  const planned = plan.cases.find((own) => own.scenario.name === scenario.name);
  if (!planned) return false;
  const { kept } = fairCase({ ...planned, scenario, arms: plan.arms.map(({ name }) => name) }, plan);
  return [scenario, ...kept.map((own) => own.scenario)].some((own) => hashOf(own) === hashOf(planned.scenario));
}
