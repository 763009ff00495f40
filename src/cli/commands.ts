import type { Command } from 'commander';
import { ablateCommand } from './ablate.ts';
import { auditCommand } from './audit.ts';
import { compareCommand } from './compare.ts';
import { evidenceCommand } from './evidence.ts';
import { forgetCommand } from './forget.ts';
import { hardenCommand } from './harden.ts';
import { importCommand } from './import.ts';
import { inboxCommand } from './inbox.ts';
import { initCommand } from './init.ts';
import type { Io } from './io.ts';
import { mapCommand } from './map.ts';
import { proveCommand } from './prove.ts';
import { pruneCommand } from './prune.ts';
import { replayCommand } from './replay.ts';
import { reportCommand } from './report.ts';
import { resumeCommand } from './resume.ts';
import { saveCommand } from './save.ts';
import { scoreCommand } from './score.ts';
import { stressCommand } from './stress.ts';
import { testCommand } from './test.ts';
import { validateCommand } from './validate.ts';
import { viewCommand } from './view.ts';
import { workerCommand } from './worker.ts';

/** In the order of the help. A command's file imports its part of the library only when it runs. */
export const COMMANDS: ((program: Command, io: Io) => void)[] = [
  initCommand,
  validateCommand,
  testCommand,
  proveCommand,
  scoreCommand,
  compareCommand,
  ablateCommand,
  hardenCommand,
  mapCommand,
  stressCommand,
  replayCommand,
  saveCommand,
  auditCommand,
  importCommand,
  evidenceCommand,
  inboxCommand,
  reportCommand,
  viewCommand,
  resumeCommand,
  pruneCommand,
  forgetCommand,
  workerCommand,
];
