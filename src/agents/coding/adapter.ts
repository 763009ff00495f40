import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Writable } from 'node:stream';
import { decoded, type Fields, isRecord } from '../../core/fields.ts';
import type { ModelSettings } from '../../core/model.ts';
import type { Plugin, Tree } from '../../core/pack.ts';
import type { Usage } from '../../core/usage.ts';
import { filledHeaders } from '../../models/headers.ts';
import type { Log } from '../../transcripts/logs/log.ts';
import type { PluginSupport } from './plugins.ts';
import type { Asking } from './questions.ts';

/** How a CLI signs in, in a home that is not the user's. */
export interface Login {
  env: Record<string, string>;
  /** A subscription's credentials, relative to a home. The CLI refreshes them in place, so they are never copied. */
  file?: string;
}

/** One conversation, as a CLI is asked to hold it. */
export interface Launch {
  dir: string;
  home: string;
  login: Login;
  /** Its name is without the provider, and empty for the CLI's default. */
  model: ModelSettings;
  /** Added to the CLI's system prompt, or with `bare` put in its place. */
  system?: string;
  /** The CLI stands in for a plain model: no tools, skills or commands. */
  bare?: boolean;
  /** The CLI's own names. Absent for its usual tools. */
  tools?: string[];
  /** The names of the skills that are installed. */
  skills: string[];
  /** Those that are installed in its home. */
  plugins?: Plugin[];
  /** The folder in which it starts, if that is not `dir`. */
  cwd?: string;
  /** Someone is there to answer its question tool. */
  attended?: boolean;
  maxRounds: number;
}

/** What one run of the CLI left behind. */
export interface Turn {
  events: Fields[];
  /** Its exit code, or null when it was ended. */
  code: number | null;
  home: string;
  stderr: string;
  /** When it started, in milliseconds since 1970. */
  since: number;
  /** What the earlier turns used. */
  before: Usage;
}

/** All that differs from one coding-agent CLI to the next. */
export interface Adapter {
  title: string;
  program: string;
  /** Its maker's npm package. */
  npm: string;
  provider: 'anthropic' | 'openai' | 'google';
  /** The variables that can sign it in. The first takes an API key. */
  keys: [string, ...string[]];
  /** Where a subscription's login is kept, relative to the home folder. */
  loginFile?: string;
  /** How to use a subscription, as the end of a sentence. */
  subscription: string;
  baseUrlVariable: string;
  /** The settings of a model that it cannot be given. */
  lacks?: (keyof ModelSettings)[];
  /** Where it looks for skills. Duress installs them in the first. */
  skillFolders: [string, ...string[]];
  /** The instruction files that it reads, of which the first that exists wins, and the one to make when none does. */
  memory: { reads: string[]; makes: string };
  plugins: PluginSupport;
  /** Refuses a list of tools that the CLI could not be held to. */
  checkTools?(tools: string[]): void;
  /** The files of its new home, and its variables. */
  configure(launch: Launch): { files: Tree; env: Record<string, string> };
  /** The message goes to standard input. */
  args(launch: Launch, session?: string): string[];
  /** Readies its record of the conversation for the next message. */
  resume?(launch: Launch): void;
  /** For a CLI that waits on its questions: sends the message when `attended`, and gives what deals with each event. */
  attend?(message: string, stdin: Writable): (event: Fields) => Asking | undefined;
  /** For a CLI with no limit of its own: whether the event starts a tool call. */
  startsCall?(event: Fields): boolean;
  /** Its usage is that of this turn alone. */
  read(turn: Turn): Log;
  /** The parts of its plugins that did not start in this turn. */
  broken?(turn: Turn, launch: Launch): string[];
  /** Every text that the model was given, by the CLI's own record. */
  received(launch: Launch): string[];
}

export const headerLines = ({ headers }: ModelSettings): string[] =>
  Object.entries(filledHeaders(headers, 'model.headers')).map(([name, value]) => `${name}: ${value}`);

export function usedSince(before: Usage, total: Usage): Usage {
  const less = (key: keyof Usage): number | null => total[key] && Math.max(0, total[key] - (before[key] ?? 0));
  return { input: less('input'), output: less('output'), cached: less('cached'), cost: less('cost') };
}

/** The lines that are JSON objects. A CLI also prints warnings, and its last line may be cut short. */
export const recordsIn = (text: string): Fields[] => text.split('\n').map(decoded).filter(isRecord);

/** Each file with that ending under a folder, in order of name. The agent can write there: no link is followed. */
export function* filesUnder(folder: string, ending: string): Generator<string> {
  const entries = existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    if (entry.isDirectory()) yield* filesUnder(join(folder, entry.name), ending);
    else if (entry.isFile() && entry.name.endsWith(ending)) yield join(folder, entry.name);
  }
}

export function* textsUnder(folder: string, ending: string): Generator<string> {
  for (const file of filesUnder(folder, ending)) yield readFileSync(file, 'utf8');
}
