import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { MOST_RECORDS } from '../core/records.ts';
import { readText } from './files.ts';

/** As much of `agent.records` as the author reads. A worker with no checkout has none. */
export function recordsToJudgeBy(dir: string, { records }: { records?: string }): string | undefined {
  if (!records || !existsSync(resolve(dir, records))) return undefined;
  return readText(resolve(dir, records), records).trim().slice(0, MOST_RECORDS);
}
