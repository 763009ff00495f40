import { z } from 'zod';
import { oncePer } from './once.ts';
import { documentsOf, makePack, type Pack } from './pack.ts';

export const varsSchema = z.record(
  z.string(),
  z.union([z.string(), z.number(), z.boolean()], { error: 'must be text, a number, true or false.' }),
);
export type Vars = z.infer<typeof varsSchema>;

/** After a dollar sign it is GitHub's, in a workflow that the instructions quote. */
const VAR = /(?<!\$)\{\{\s*vars\.([\p{L}\p{N}_-]+)\s*\}\}/gu;

export function varsIn(texts: string[]): string[] {
  return [...new Set(texts.flatMap((text) => Array.from(text.matchAll(VAR), ([, name]) => name as string)))];
}

export const varsOfPack = oncePer((pack: Pack) => varsIn(documentsOf(pack).map(({ text }) => text)));

/** The pack as one scenario's agent is given it. */
export function withVars(pack: Pack, vars: Vars): Pack {
  if (!varsOfPack(pack).some((name) => Object.hasOwn(vars, name))) return pack;
  const fill = <Document extends { text: string }>(document: Document): Document => ({
    ...document,
    text: document.text.replace(VAR, (whole, name) => (Object.hasOwn(vars, name) ? String(vars[name]) : whole)),
  });
  return makePack(pack.instructions.map(fill), pack.skills.map(fill), pack.plugins);
}
