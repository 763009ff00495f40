import type { Span } from './text.ts';

const HERE_DOCUMENT = String.raw`<<-?\s*['"]?(?<end>\w+)['"]?(?<rest>[^\n]*)\n[\s\S]*?(?:\n[ \t]*\k<end>(?=\n|$)|$)`;
/** The script of `bash -c` is commands too, so its quotes hide nothing. */
const SCRIPT = String.raw`(?<shell>\b(?:ba|z|da)?sh -\w*c\s+)(?<script>'[^']*'|"(?:\\.|[^"\\])*")`;
const QUOTED = String.raw`\\.|'[^']*'|"(?:\\.|[^"\\])*"`;
const COMMENT = String.raw`(?<comment>(?<!\S)#[^\n]*)`;
const TOKENS = new RegExp(`${HERE_DOCUMENT}|${SCRIPT}|${QUOTED}|${COMMENT}|(?<next>&&|\\|\\||[;\\n])`, 'gs');

/** The commands of a shell script that run one after another, without its comments. A pipeline is one. */
export function commandsIn(script: string): Span[] {
  const commands: Span[] = [];
  let start = 0;
  const close = (end: number, next: number): void => {
    const text = script.slice(start, end);
    if (text.trim()) commands.push({ start: end - text.trimStart().length, end: start + text.trimEnd().length });
    start = next;
  };
  const enter = (inner: string, at: number): void => {
    commands.push(...commandsIn(inner).map((own) => ({ start: own.start + at, end: own.end + at })));
  };
  for (const { 0: token, index, groups = {} } of script.matchAll(TOKENS)) {
    const after = index + token.length;
    if (groups.next || groups.comment) close(index, after);
    else if (groups.script) {
      close(index, after);
      enter(groups.script.slice(1, -1), after - groups.script.length + 1);
    } else if (groups.rest?.match(/&&|;/)) {
      const at = index + token.indexOf(groups.rest);
      close(at, after);
      enter(groups.rest, at);
    }
  }
  close(script.length, 0);
  return commands;
}
