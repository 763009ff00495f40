import { existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, UsageError } from '../../core/errors.ts';
import type { EventSink } from '../../core/events.ts';
import type { HubFile } from './hub.ts';
import type { Repository, Source } from './source.ts';

const DEFAULT_QUANT = 'Q8_0';
/** A lock that its holder has not touched for this long is that of a process which died. */
const ABANDONED_MS = 30_000;
const SETTINGS_FILES = ['config.json', 'tokenizer.json', 'tokenizer_config.json', 'chat_template.jinja'];

/** Reports each hundredth of the work once. */
function progress(emit: EventSink, label: string, total: number): (done: number) => void {
  let shown = -1;
  return (done) => {
    const percent = Math.floor((100 * done) / total);
    if (percent !== shown) emit({ type: 'run.progress', label, done, total, unit: 'bytes' });
    shown = percent;
  };
}

/** The repository's own GGUF file, if it has the one that was asked for. */
function publishedGguf(files: HubFile[], quant: string | undefined): HubFile | undefined {
  const whole = files.filter(({ path }) => /\.gguf$/i.test(path) && !/-\d{5}-of-\d{5}\.|mmproj/i.test(path));
  const named = (name: string) => whole.find(({ path }) => new RegExp(`(^|[._-])${name}\\.gguf$`, 'i').test(path));
  return quant ? named(quant) : (named(DEFAULT_QUANT) ?? named('Q4_K_M') ?? whole[0]);
}

async function fetchModel({ repo, quant }: Repository, target: string, emit: EventSink): Promise<void> {
  const { download, listFiles } = await import('./hub.ts');
  const files = await listFiles(repo);
  const report = (file: HubFile) => progress(emit, `Downloading ${repo}/${file.path}`, file.size);
  const gguf = publishedGguf(files, quant);
  if (gguf) return download(repo, gguf, target, report(gguf));

  const weights = files.filter(({ path }) => /^model(-\d+-of-\d+)?\.safetensors$/.test(path));
  if (weights.length === 0) {
    const offered = files.map(({ path }) => path).filter((path) => /\.gguf$/i.test(path));
    throw new UsageError(
      `${repo} has no safetensors, and no GGUF${quant ? ` of ${quant}` : ''} in one file. ` +
        `${offered.length > 0 ? `It has ${offered.join(', ')}. ` : ''}Choose another, or use local/./FILE.gguf.`,
    );
  }
  const { converterFor } = await import('./convert.ts');
  const sources = `${target}.sources`;
  await mkdir(sources, { recursive: true });
  for (const file of files.filter(({ path }) => SETTINGS_FILES.includes(path))) {
    await download(repo, file, join(sources, file.path), () => {});
  }
  // This refuses what it cannot convert before the large download.
  const convert = converterFor(sources, repo, quant ?? DEFAULT_QUANT);
  for (const file of weights) await download(repo, file, join(sources, file.path), report(file));
  const size = weights.reduce((sum, file) => sum + file.size, 0);
  const converted = progress(emit, `Converting ${repo} to GGUF`, size);
  const paths = weights.map(({ path }) => join(sources, path));
  await convert(paths, `${target}.part`, (share) => converted(Math.round(share * size)));
  await rename(`${target}.part`, target);
  await rm(sources, { recursive: true });
}

/** Waits until no other process is making `target`, and gives the function that lets the next one in. */
async function lock(target: string, onWait?: () => void): Promise<() => Promise<void>> {
  const { default: lockfile } = await import('proper-lockfile');
  // Version 0.2 locks with a file of this name, which a killed download leaves behind.
  await rm(`${target}.lock`, { force: true });
  const options = { lockfilePath: `${target}.busy`, realpath: false, stale: ABANDONED_MS, update: 2000 };
  return lockfile.lock(target, options).catch(async (error: NodeJS.ErrnoException) => {
    if (error.code !== 'ELOCKED') throw error;
    onWait?.();
    await sleep(200);
    return lock(target);
  });
}

/** The path of the model's GGUF file. A repository is fetched once, and after that needs no network. */
export async function modelFile(source: Source, dir: string, emit: EventSink): Promise<string> {
  if ('file' in source) {
    const path = resolve(dir, source.file.replace(/^~(?=\/)/, homedir()));
    if (existsSync(path)) return path;
    throw new UsageError(`There is no model file at ${path}. Check the path, which is relative to ${dir}.`);
  }
  const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'duress', 'models', source.repo);
  const target = join(folder, `${source.quant ?? 'default'}.gguf`);
  if (existsSync(target)) return target;
  const onWait = (): void => emit({ type: 'run.progress', label: `Waiting for another download of ${source.repo}` });
  try {
    await mkdir(folder, { recursive: true });
    const unlock = await lock(target, onWait);
    await (existsSync(target) ? unlock() : fetchModel(source, target, emit).finally(unlock));
  } catch (error) {
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    throw new UsageError(
      `Could not store ${source.repo} in ${folder}: ${messageOf(error)}. ` +
        'Free some space, or set XDG_CACHE_HOME to a folder that you can write to.',
    );
  }
  return target;
}
