import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream, existsSync, statSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { fetch, type Response } from 'undici';
import { messageOf, UsageError } from '../../core/errors.ts';
import { dispatcherFor } from '../http/post.ts';

export interface HubFile {
  path: string;
  size: number;
  /** The file's git object id. */
  oid: string;
  /** A large file's SHA-256. */
  lfs?: { oid: string };
}

const ATTEMPTS = 4;
const STALL_MS = 60_000;

function hubUrl(path: string): URL {
  const endpoint = process.env.HF_ENDPOINT?.replace(/\/+$/, '') || 'https://huggingface.co';
  if (!URL.canParse(endpoint)) throw new UsageError('HF_ENDPOINT is not an address. Write it like https://host.');
  return new URL(`${endpoint}/${path}`);
}

async function get(repo: string, url: URL, headers: Record<string, string>, signal: AbortSignal): Promise<Response> {
  const token = process.env.HF_TOKEN?.trim();
  if (token && /[^\x20-\x7e]/.test(token)) throw new UsageError('HF_TOKEN holds a character that no token has.');
  const response = await fetch(url, {
    headers: { ...headers, ...(token && { authorization: `Bearer ${token}` }) },
    dispatcher: dispatcherFor(url),
    signal,
  });
  if (response.ok) return response;
  await response.body?.cancel();
  if (![401, 403, 404].includes(response.status)) throw new Error(`HTTP ${response.status}`);
  throw new UsageError(
    `${url.host} answered HTTP ${response.status} for ${repo}. Check the repository's name. ` +
      'If it is private or gated, set HF_TOKEN to a token that may read it.',
  );
}

/** Tries again after a fault of the network. An attempt that moves `progress` on is not counted. */
async function persist<T>(what: string, attempt: () => Promise<T>, progress = (): number => 0): Promise<T> {
  for (let failures = 0, furthest = progress(); ; ) {
    try {
      return await attempt();
    } catch (error) {
      if (error instanceof UsageError) throw error;
      const cause = messageOf(error instanceof Error && error.cause ? error.cause : error);
      if (/ENOSPC|EACCES|EROFS/.test(cause)) throw error;
      failures = progress() > furthest ? 0 : failures + 1;
      furthest = Math.max(furthest, progress());
      if (failures === ATTEMPTS) {
        throw new UsageError(
          `Could not fetch ${what} from ${hubUrl('').host}: ${cause}. ` +
            'Check the network or HF_ENDPOINT, and run the command again: the download resumes.',
        );
      }
      await sleep(100 * 2 ** failures);
    }
  }
}

/** The files at the top of a repository's main branch. */
export function listFiles(repo: string): Promise<HubFile[]> {
  return persist(`the list of files of ${repo}`, async () => {
    const response = await get(repo, hubUrl(`api/models/${repo}/tree/main`), {}, AbortSignal.timeout(STALL_MS));
    const entries = (await response.json()) as (HubFile & { type: string })[];
    // A name becomes a path in the cache, so it may not lead anywhere else.
    return entries.filter(({ type, path }) => type === 'file' && /^\w[\w.+ -]*$/.test(path));
  });
}

async function isIntact(path: string, { size, oid, lfs }: HubFile): Promise<boolean> {
  const hash = lfs ? createHash('sha256') : createHash('sha1').update(`blob ${size}\0`);
  for await (const chunk of createReadStream(path, { highWaterMark: 2 ** 22 })) hash.update(chunk);
  return hash.digest('hex') === (lfs?.oid ?? oid);
}

/** Downloads a file to `target`, which appears only when it is whole and has the published hash. */
export async function download(
  repo: string,
  file: HubFile,
  target: string,
  report: (bytes: number) => void,
): Promise<void> {
  if (existsSync(target) && (await isIntact(target, file))) return;
  const part = `${target}.part`;
  const held = (): number => (existsSync(part) ? statSync(part).size : 0);
  const url = hubUrl(`${repo}/resolve/main/${encodeURIComponent(file.path)}`);

  async function fetchTheRest(): Promise<void> {
    const from = held();
    if (from > 0 && from >= file.size) return;
    const stalled = new AbortController();
    const watchdog = setTimeout(() => stalled.abort(new Error('the connection stalled')), STALL_MS);
    try {
      const response = await get(repo, url, from ? { range: `bytes=${from}-` } : {}, stalled.signal);
      // A server that ignores the range sends the whole file again.
      let bytes = response.status === 206 ? from : 0;
      const output = createWriteStream(part, { flags: bytes ? 'a' : 'w' });
      await pipeline(async function* () {
        for await (const chunk of response.body ?? []) {
          watchdog.refresh();
          yield chunk;
          bytes += chunk.length;
          report(bytes);
        }
      }, output);
      if (bytes < file.size) throw new Error('the file came cut short');
    } finally {
      clearTimeout(watchdog);
    }
  }

  await persist(`${file.path} of ${repo}`, fetchTheRest, held);
  if (await isIntact(part, file)) return rename(part, target);
  await rm(part);
  throw new UsageError(
    `${file.path} of ${repo} does not match its published checksum, and was discarded. Run the command again.`,
  );
}
