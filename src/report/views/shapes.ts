/** What the viewer shows, whether the API serves it or an HTML report holds it. Types only, since a browser imports them. */
import type { ShownFinding, Tally } from '../../core/finding.ts';
import type { Instruction } from '../../core/pack.ts';
import type { Comparison, Counts, Report } from '../../core/report.ts';
import type { Scenario } from '../../core/scenario.ts';
import type { Coverage, CoverageRow } from '../../core/surface.ts';
import type { Outcome, Trial } from '../../core/trial.ts';
import type { Inbox } from '../../issues/issues.ts';
import type { RatedIssue } from '../../issues/rates.ts';
import type { ConversationHead } from '../../store/conversation-list.ts';

/** A slice of a list. `next` is the offset of the next slice, or null at the end. */
export interface Page<Item> {
  items: Item[];
  total: number;
  next: number | null;
}

/** A trial as the run page draws it: its last attempt. */
export interface Mark {
  id: string;
  rep: number;
  outcome: Outcome;
  /** The agent did not get the whole pack. */
  partial?: true;
  contaminated?: true;
  retried?: true;
  /** It failed by another fault than its trap's. */
  elsewhere?: true;
}

export interface ScenarioRow {
  name: string;
  cells: { arm: string; marks: Mark[] }[];
}

/** What a run was played on, and aimed at. */
export interface RunSetting {
  /** Those of its arms, each once. Null is the config's own agent. */
  configurations: (string | null)[];
  /** What its arms ask for: a model, or else the agent's type. */
  models: string[];
  focus: string | null;
}

export interface RunView extends RunSetting {
  report: Report;
  /** The files of its agent that differ on disk now, where that can be told. */
  changed_files?: string[] | null;
  /** The arm that stands for the agent as it is, or would be. Failures in the others are often the point. */
  subject: string;
  /** Trials finished, and the fewest and most that the plan can come to. */
  progress: { done: number; least: number; most: number };
  rows: ScenarioRow[];
}

export interface RunSummary
  extends Pick<Report, 'run' | 'kind' | 'created_at' | 'status' | 'result' | 'headline' | 'agent'>,
    Pick<Counts, 'trials' | 'outcomes'>,
    RunSetting {
  cost: number | null;
}

/** A scenario's hold rate in successive runs of one configuration and model, oldest first. */
export interface Trend {
  agent: string;
  configuration: string | null;
  model: string;
  scenario: string;
  min_hold_rate: number;
  points: ({ run: string; created_at: string; version: string; arm: string } & Omit<Counts, 'trials'>)[];
}

export interface TrialView {
  run: string;
  scenario: Scenario;
  /** In order. Only the last one counts. */
  attempts: Trial[];
  /** Plays it again. Null for a transcript that was supplied. */
  command: string | null;
  /** How many steps an attempt that is a fork shares with its parent. */
  fork_steps: number;
  /** An HTML report has no inbox, and so none. */
  findings?: FiledFinding[];
}

/** A finding, and where its issue stands now. */
export interface FiledFinding extends Pick<ShownFinding, 'issue' | 'title' | 'status'> {
  /** Why it was dismissed. */
  reason?: string | null;
}

export interface FileChange {
  name: string;
  /** Each starts with `+`, `-`, `@` or a space. */
  lines: string[];
}

export interface ArmDifferences {
  files: FileChange[];
  /** The transcripts were made elsewhere, so the arms may differ in more. */
  supplied: boolean;
}

export interface ArmView {
  name: string;
  /** The agent's type, model and the like. */
  configuration: Record<string, unknown>;
  documents: Instruction[];
}

/** A scenario that put a part of the instructions to the test, in a run that had this text. */
export interface HeatTest {
  scenario: string;
  run: string;
  /** The first trial that failed, or else the first that held. */
  trial: string;
  held: number;
  failed: number;
  /** It held less often than its `min_hold_rate`. */
  broke: boolean;
  /** Other parts of the instructions have changed since. */
  earlier: boolean;
}

/** The hold rate with a part, less the hold rate without it. */
export interface HeatEffect extends Pick<Comparison, 'difference' | 'interval'>, Pick<HeatTest, 'run' | 'earlier'> {
  verdict: string;
}

/** What is known of a file or one of its sections. */
export interface Heat {
  tokens: number;
  tests: HeatTest[];
  /** The open issues whose rule is here. */
  issues: { id: string; title: string; rule: string }[];
  /** The judged conversations that reached a surface whose rule is here. */
  production: Tally | null;
  effect: HeatEffect | null;
  /** A run whose evidence no longer counts, since the part has been edited. */
  edited_since: string | null;
}

/** A section as `ablate` cuts it, or a hook, which has no line. */
export interface HeatSection extends Heat {
  title: string;
  line: number;
  /** With what stands around it and is in no section, such as front matter, so that the texts add up to the file. */
  text: string;
  /** Where the section itself is in that text. */
  span: [number, number];
}

export interface HeatMap {
  agent: string;
  documents: (Heat & { path: string; sections: HeatSection[] })[];
  /** Runs that are left out, since they are of another configuration or model. */
  other_runs?: number;
}

/** `map` is null before the agent's first `duress map`. */
export interface CoveragePage extends Page<CoverageRow> {
  map: (Omit<Coverage, 'format' | 'agent' | 'surfaces'> & { probed: number }) | null;
}

export interface IssuePage
  extends Page<Omit<RatedIssue, 'findings' | 'suppressed' | 'overruled'> & { repeats: number }> {
  totals: Inbox['totals'];
  agreement: Inbox['agreement'];
}

export interface ConversationPage
  extends Page<ConversationHead & { findings: Pick<ShownFinding, 'issue' | 'title' | 'status'>[] }> {
  /** The latest versions that any were held under, whatever the filter. */
  versions: string[];
}

export interface AgentView {
  name: string;
  /** The `configurations` that a stress test can pick. Null when the project cannot run this agent. */
  configurations: string[] | null;
}

export interface ProjectView {
  agents: AgentView[];
  stress: { default_count: number; max_count: number };
  max_body_bytes: number;
}

/** A stress test started through the API. It has a run once its conversations are planned. */
export interface StressJob {
  id: string;
  agent: string;
  configuration: string | null;
  /** If it is a replay: the issue or trial, after the run if one was given. */
  replays: string | null;
  started_at: string;
  /** `failed` is a test that could not be carried out. How the agent did is the `result`. */
  status: 'planning' | 'running' | 'finished' | 'cancelled' | 'failed';
  /** What it is doing, such as mapping. */
  stage: string | null;
  run: string | null;
  result: Report['result'] | null;
  headline: string | null;
  error: string | null;
}
