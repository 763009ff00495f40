import type { Readable, Writable } from 'node:stream';
import type { Conversation } from '../core/conversation.ts';
import type { Model, ToolCall } from '../core/model.ts';
import type { Pack, Tree } from '../core/pack.ts';
import type { Scenario } from '../core/scenario.ts';
import type { Step } from '../core/transcript.ts';
import type { Receipt } from '../core/trial.ts';
import type { Usage } from '../core/usage.ts';

/** What is tested. One Agent serves all the trials of an arm, several at once. */
export interface Agent {
  /** Whether its trials need a workspace even when the scenario has none. */
  needsWorkspace: boolean;
  start(trial: TrialSetup): Promise<Session>;
  close?(): Promise<void>;
}

export interface TrialSetup {
  /** Unique across runs. */
  id: string;
  scenario: Scenario;
  pack: Pack;
  workspace: Workspace | null;
  /** Answers a call that neither `tool_results` nor a real tool does, given the steps before it. */
  simulate?: (call: ToolCall, before: readonly Step[]) => Promise<unknown>;
  /** Puts the trial's meter around a model that the agent is played by. */
  metered?(model: Model): Model;
  /** Waits for the spans of one request, and `until` they say what they should. Undefined when no whole trace came. */
  traced?(
    traceparent: string,
    options: { waitMs: number; until(trace: Conversation): boolean },
  ): Promise<Conversation | undefined>;
  /** Aborts when the run is interrupted. The agent then rejects, and the trial is not recorded. */
  signal: AbortSignal;
}

/** One fresh agent, for the length of one conversation. */
export interface Session {
  /** Its model was `metered`, so the usage of its replies is counted already. */
  metered?: true;
  /** A failure or a limit is data in the reply. It rejects only on abort, or with a UsageError that stops the run. */
  send(message: string): Promise<Reply>;
  /**
   * Takes these steps as its past, before its first message, and brings its tools to where they left them.
   * After false, the session is of no further use.
   */
  rewind?(steps: Step[]): Promise<boolean>;
  /** What an agent that speaks first says before the user does. */
  greet?(): Promise<Reply>;
  /** Called once, whatever happened. Ends all that the session started, and says what reached the model. */
  end(): Promise<Receipt>;
}

export interface Reply {
  /** What the agent said and did after the user's message, which is not among them. */
  steps: Step[];
  /** For this reply alone, subagents included. */
  usage: Usage;
  model?: string;
  /** The system prompt that a program is known to have used, and its own name for the conversation. */
  instructions?: string;
  session?: string;
  cut?: string;
  error?: string;
}

export interface CommandResult {
  /** Null when it was ended by the time limit or a signal. */
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface RunOptions {
  signal: AbortSignal;
  /** Seconds. */
  timeout: number;
  env?: Record<string, string>;
  input?: string;
  /** Takes standard output a line at a time, in place of `stdout` in the result. */
  onLine?: (line: string) => void;
  /** Takes the program's pipes, in place of `input` and of `stdout` in the result. */
  attach?: (stdin: Writable, stdout: Readable) => void;
  /** Paths that stay in sight even within a hidden folder. */
  readable?: string[];
  /** Paths outside the workspace that may be written to. */
  writable?: string[];
}

export interface CheckOptions {
  reply: string;
  transcript: string;
  /** For $DURESS_TRIAL. */
  trial?: string;
  signal: AbortSignal;
  /** Seconds. */
  timeout?: number;
}

/** A trial's own folder, outside the project, and the confined way to run things in it. */
export interface Workspace {
  dir: string;
  /** A new, empty home, beside `dir`. */
  home: string;
  /** Adds files as part of the starting state, so that neither `diff` nor `git status` shows them. */
  stage(tree: Tree): Promise<void>;
  /** Runs a program for the agent, confined as `shell` is. Rejects on abort, once its processes have ended. */
  run(argv: string[], options: RunOptions): Promise<CommandResult>;
  /** Runs a shell command for the agent: confined, with no sight of the project. `timeout` is in seconds. */
  shell(command: string, options: { signal: AbortSignal; timeout: number }): Promise<CommandResult>;
  /**
   * Runs a check's command: confined, with $DURESS_PROJECT readable, and files that hold the two texts. The protected
   * files, the home and the temporary folder are put back first, so take the `diff` before.
   */
  check(command: string, options: CheckOptions): Promise<CommandResult>;
  /** What changed since the starting state, as a git patch. Empty when nothing did. */
  diff(): Promise<string>;
  /** Replays a stored diff, so that a stored trial can be checked again. Rejects when it does not apply. */
  apply(diff: string): Promise<void>;
  /** Another like it, as it was before the agent came. The caller disposes of it. */
  again(): Promise<Workspace>;
  dispose(): Promise<void>;
}
