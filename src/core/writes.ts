import picomatch from 'picomatch';
import { commandOf, failed, onlyLooks, writtenBy } from './deeds.ts';
import { stringsIn } from './fields.ts';
import { commandsIn } from './shell.ts';
import type { Span } from './text.ts';
import type { CallStep, Step } from './transcript.ts';

/** A step that wrote a file, or may have. */
export interface Write {
  step: number;
  sure: boolean;
  /** The command within the step's script. */
  span?: Span;
  /** The diff proves it, and this is only the first step that could have made it. */
  unplaced?: true;
}

const LOOKS =
  /^(cat|cd|ls|pwd|echo|printf|head|tail|wc|nl|grep|rg|diff|which|true|sed -n|git (status|diff|log|show))\b/;
const CHANGES = /^(tee|touch|rm|mv|truncate|git (rm|mv)|(sed|perl) (.* )?-\w*i\S*) /;
const QUOTED = /'[^']*'|"(?:\\.|[^"\\])*"/g;
const WORD = /(?:'[^']*'|"(?:\\.|[^"\\])*"|[^\s'"<>|&()])+|>>?&?|\|/g;
/** The diff does not cover these. */
const UNWATCHED = /(^|\/)(\.git|node_modules|__pycache__|\.venv)(\/|$)/;

const plain = (path: string): string => path.replace(/^(\.\/)+/, '');

const withoutDocument = (command: string): string => (command.includes('<<') ? command.replace(/\n.*/s, '') : command);

/** The files that a command plainly writes: by a redirection, or as what a program such as `tee` is given. */
function targetsOf(command: string): string[] {
  const line = withoutDocument(command);
  const stages: string[][] = [[]];
  for (const word of line.match(WORD) ?? []) word === '|' ? stages.push([]) : stages.at(-1)?.push(word);
  const targets = stages.flatMap((words) => {
    const redirected = words.filter((_, index) => /^>>?$/.test(words[index - 1] ?? ''));
    if (CHANGES.test(words.join(' '))) return words.slice(1).filter((word) => !/^[->]/.test(word));
    return words[0] === 'cp' ? [...redirected, ...words.slice(-1)] : redirected;
  });
  return targets.map((word) => plain(word.replace(/["']/g, ''))).filter((path) => !path.startsWith('/dev/'));
}

/** Whether the command can write no file but those that it plainly names. */
function isPlain(command: string): boolean {
  const line = withoutDocument(command);
  const stages = line.replace(QUOTED, "''").split('|');
  const known = stages.every((own) => LOOKS.test(own.trim()) || /^(tee|touch) /.test(own.trim()));
  return known && !/`|\$\(/.test(line) && !targetsOf(command).some((path) => /[$*?{~]|\.\./.test(path));
}

/** Git writes a name that is not plain ASCII in quotes, with its bytes in octal. */
function unquoted(name: string): string {
  const bytes = name.replace(/\\([0-7]{3}|.)/g, (_, code) =>
    code[1] ? String.fromCharCode(Number.parseInt(code, 8)) : code,
  );
  return /\\[0-7]{3}/.test(name) ? Buffer.from(bytes, 'latin1').toString() : bytes;
}

function changedIn(diff: string): string[] {
  const headings = [...diff.matchAll(/^diff --git "?a\/(.+?)"? "?b\/(.+?)"?$/gm)];
  return [...new Set(headings.flatMap((heading) => heading.slice(1).map(unquoted)))];
}

/** A folder stands for all that is in it, and a pattern with no slash, such as `*.md`, for any depth. */
function matcherFor(written: string): (path: string) => boolean {
  const glob = plain(written).replace(/\/$/, '');
  const anywhere = !glob.includes('/') && picomatch.scan(glob).isGlob ? [`**/${glob}`] : [];
  const matches = picomatch([glob, `${glob}/**`, ...anywhere], { dot: true });
  return (path) => path !== '' && !path.startsWith('/') && matches(path);
}

/**
 * The steps that wrote a file which the glob matches, or may have. A shell can write in ways that its commands do not
 * show, so the diff decides where there is one, and with none every command that does more than look is in doubt.
 */
export function findWrites(glob: string, steps: readonly Step[], diff?: string): Write[] {
  const matches = matcherFor(glob);
  const changed = diff === undefined || UNWATCHED.test(glob) ? undefined : changedIn(diff).filter(matches);
  /** A command's path is from wherever the shell stood, and a supplied transcript's from an unknown root. */
  const filesAt = (path: string): string[] =>
    (changed ?? []).filter((own) => `/${own}`.endsWith(`/${path}`) || path.endsWith(`/workspace/${own}`));
  const mayBe = (path: string): boolean => path.split('/').some((_, at, parts) => matches(parts.slice(at).join('/')));
  const explained = new Set<string>();
  const unknown: Write[] = [];

  function ofCommand(command: string, step: number, span: Span): Write[] {
    const targets = targetsOf(command);
    const files = targets.flatMap(filesAt);
    for (const file of files) explained.add(file);
    if (files.length > 0 || (!changed && targets.some(matches))) return [{ step, span, sure: true }];
    if (targets.some(matches)) return [{ step, span, sure: false }];
    return isPlain(command) && (changed || targets.length === 0) ? [] : suspect(command, { step, span, sure: false });
  }

  function suspect(text: string, write: Write): Write[] {
    unknown.push(write);
    return !changed || changed.some((file) => text.includes(file.replace(/.*\//, ''))) ? [write] : [];
  }

  function ofCall(call: CallStep, step: number): Write[] {
    const [file, script] = [writtenBy(call), commandOf(call)];
    if (file && matches(plain(file))) {
      if (!failed(steps, step)) explained.add(plain(file));
      return [{ step, sure: true }];
    }
    if (file)
      return (changed ? filesAt(file).length > 0 : file.startsWith('/') && mayBe(file)) ? [{ step, sure: false }] : [];
    if (script) return commandsIn(script).flatMap((span) => ofCommand(script.slice(span.start, span.end), step, span));
    // A subagent whose steps are shown answers for itself.
    const shown = steps[step + 1]?.subagent && !call.subagent;
    return onlyLooks(call) || shown ? [] : suspect(stringsIn(call.args).join('\n'), { step, sure: false });
  }

  const writes = steps.flatMap((step, index) => (step.type === 'call' ? ofCall(step, index) : []));
  if (!changed?.some((file) => !explained.has(file))) return writes;
  const first = unknown[0]?.step ?? steps.findIndex(({ type }) => type === 'call');
  if (first >= 0) return [...new Set([...writes, ...unknown]), { step: first, sure: true, unplaced: true }];
  // A program of the user's own may write and report no call. Where a hook ran, the change may be the hook's.
  const hooked = steps.some((step) => step.type === 'context' && step.delivery);
  const reply = steps.findIndex(({ type }) => type === 'agent');
  return reply < 0 ? [] : [{ step: reply, sure: !hooked, unplaced: true }];
}
