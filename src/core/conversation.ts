import type { ToolDefinition } from './model.ts';
import type { Transcript } from './transcript.ts';
import type { Usage } from './usage.ts';

/** A transcript that Duress did not run, with what its source recorded about it. */
export interface Conversation {
  transcript: Transcript;
  /** The source's own id for it. */
  id?: string;
  /** The system prompt. */
  instructions?: string;
  tools?: ToolDefinition[];
  model?: string;
  usage?: Usage;
  /** ISO 8601. */
  started_at?: string;
  /** That time was written with no zone, and has been read as UTC. */
  zoneless?: true;
  /** A benchmark's task id, and the reward that it gave. */
  task?: string;
  reward?: number;
}
