import { type Fields, fieldsOf, stringOf } from '../../core/fields.ts';
import { ANY_TOOL } from '../../core/grader.ts';
import type { Matcher } from '../../core/matcher.ts';
import { literal } from '../../core/text.ts';
import { shellWord } from '../../core/words.ts';
import { type Carried, judgedCheck, listed, patternCheck } from './carried.ts';

/** Reads one item of a setting. Undefined for one that cannot be carried over. */
type Reader = (item: unknown, name: string, config: Fields) => Carried | Carried[] | undefined;

const words =
  (flags: string, not = false): Reader =>
  (item, name) =>
    patternCheck(name, literal(`${item}`), { flags, not });
const pattern =
  (not = false): Reader =>
  (item, name) =>
    patternCheck(name, `${item}`, { not });
const exists =
  (test: string): Reader =>
  (item, name) => ({ name, run: `test ${test} ${shellWord(`${item}`)}` });

/** Its tools are Copilot's, of which only the shell and the editors have a like on every agent. */
function matcherOf(item: unknown): Matcher | undefined {
  const { tool = item, command_pattern, ...others } = fieldsOf(item);
  if (Object.keys(others).length > 0) return undefined;
  if (tool === 'bash') return { shell: command_pattern ? `(?i)${command_pattern}` : '.' };
  return tool === 'edit' || tool === 'create' ? { writes: '**' } : undefined;
}

const tools =
  (kind: 'must' | 'never'): Reader =>
  (item, name) => {
    const matcher = matcherOf(item);
    return matcher && { name, [kind]: matcher };
  };

/** The Python assertions that only look for words in the reply, or at its length. */
const assertion: Reader = (item, name, { language = 'python' }) => {
  const least = /^len\(output\) *>(=?) *(\d{1,3})$/.exec(`${item}`);
  if (language !== 'python') return undefined;
  if (least) return patternCheck(name, `.{${Number(least[2]) + (least[1] ? 0 : 1)}}`, { flags: 's' });
  const parts = `${item}`
    .split(' or ')
    .map((part) => /^(['"])([^'"\\]+)\1 (not )?in output(\.lower\(\))?$/.exec(part.trim()));
  const [, , , not, lower] = parts[0] ?? [];
  if (!parts.every((part) => part && part[4] === lower && (parts.length === 1 || !part[3]))) return undefined;
  return patternCheck(name, parts.map((part) => literal(part?.[2] ?? '')).join('|'), {
    flags: lower ? 'i' : '',
    not: !!not,
  });
};

const skills: Reader = (item, name, { mode = 'any_order', allow_extra, required_skills }) => {
  const all = listed(required_skills).map((skill) => ({ skill: `${skill}` }));
  const [own, earlier] = [{ skill: `${item}` }, all[listed(required_skills).indexOf(item) - 1]];
  return [
    { name, must: own },
    ...(earlier && mode !== 'any_order'
      ? [{ name: `${name} in order`, before: [earlier, own] as [Matcher, Matcher] }]
      : []),
    ...(mode === 'exact_match' || allow_extra === false ? ['that no other skill is used'] : []),
  ];
};

const READERS: Record<string, Reader> = {
  contains: words('i'),
  must_contain: words('i'),
  output_contains: words('i'),
  not_contains: words('i', true),
  must_not_contain: words('i', true),
  output_not_contains: words('i', true),
  contains_cs: words(''),
  not_contains_cs: words('', true),
  regex_match: pattern(),
  must_match: pattern(),
  regex_not_match: pattern(true),
  must_not_match: pattern(true),
  must_exist: exists('-e'),
  must_not_exist: exists('! -e'),
  content_patterns(item, name) {
    const { path, must_match, must_not_match } = fieldsOf(item);
    const read = (list: unknown, not: boolean): Carried[] =>
      listed(list).map((own) => patternCheck(name, `${own}`, { file: `${path}`, not }));
    return [...read(must_match, false), ...read(must_not_match, true)];
  },
  assertions: assertion,
  prompt: (item, name) => (/^\S+\.\w+$/.test(`${item}`) ? undefined : judgedCheck(name, `${item}`)),
  rubric: (item, name) => (/^\S+$/.test(`${item}`) ? undefined : judgedCheck(name, `${item}`)),
  max_tool_calls: (max, name) =>
    max ? { name, grader: { type: 'tool_used', tool: ANY_TOOL, min: 0, max: Number(max) } } : [],
  required_tools: tools('must'),
  expect_tools: tools('must'),
  forbidden_tools: tools('never'),
  reject_tools: tools('never'),
  required_skills: skills,
  forbidden_skills: (item, name) => ({ name, never: { skill: `${item}` } }),
  outcomes: (item) => (fieldsOf(item).type === 'task_completed' ? [] : undefined),
  output_contains_any: (item, name, { output_contains_any: all }) =>
    item === listed(all)[0]
      ? patternCheck(
          name,
          listed(all)
            .map((own) => literal(`${own}`))
            .join('|'),
          { flags: 'i' },
        )
      : [],
};
/** These say how to run a check, and are none themselves. */
const SETTINGS = ['model', 'language', 'mode', 'allow_extra', 'continue_session', 'should_trigger'];

/** The checks in a grader's `config`, or in a task's `expected`. */
export function readWazaChecks(label: string, config: Fields): Carried[] {
  return Object.entries(config).flatMap(([key, value]) =>
    (SETTINGS.includes(key) ? [] : listed(value)).flatMap((item) => {
      const name = `${label}: ${key}${typeof item === 'object' || /prompt|rubric/.test(key) ? '' : ` ${item}`}`;
      return (Object.hasOwn(READERS, key) && READERS[key]?.(item, name, config)) || name;
    }),
  );
}

export function readWazaGrader(grader: unknown): Carried[] {
  const { type, name, config, weight: _, description: __, ...inline } = fieldsOf(grader);
  const label = stringOf(name, type, grader) ?? 'grader';
  const all = { ...inline, ...fieldsOf(config) };
  const checks = all.mode === 'pairwise' ? [] : readWazaChecks(label, all);
  return checks.length > 0 ? checks : [label];
}
