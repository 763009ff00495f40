import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { readText } from './files.ts';

/** In characters. */
const MOST_JUDGED = 8000;

/** The start of `agent.records`, for a judge. A worker with no checkout has none. */
export function recordsToJudgeBy(dir: string, { records }: { records?: string }): string | undefined {
  if (!records || !existsSync(resolve(dir, records))) return undefined;
  return readText(resolve(dir, records), records).trim().slice(0, MOST_JUDGED);
}
