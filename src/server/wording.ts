/**
 * An error of the commands, for someone who has a request or a form and no command line: a flag is named as its field,
 * and advice to give one is left out. A whole command stays as it is.
 */
export function withoutFlags(message: string): string {
  return message
    .replace(/^--([a-z-]+):/gm, (_, flag: string) => `${flag.replaceAll('-', '_')}:`)
    .replace(/,? or (?:give|pass|use) --[a-z-]+(?: [\w/]+)?(?=\.)/g, '');
}
