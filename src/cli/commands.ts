import type { Command } from 'commander';
import { hardenCommand } from './harden.ts';
import { initCommand } from './init.ts';
import type { Io } from './io.ts';
import { mapCommand } from './map.ts';
import { proveCommand } from './prove.ts';
import { reportCommand } from './report.ts';
import { resumeCommand } from './resume.ts';
import { saveCommand } from './save.ts';
import { scoreCommand } from './score.ts';
import { stressCommand } from './stress.ts';
import { testCommand } from './test.ts';
import { validateCommand } from './validate.ts';

/** In the order of the help. A command's file imports its workflow only when it runs. */
export const COMMANDS: ((program: Command, io: Io) => void)[] = [
  initCommand,
  validateCommand,
  testCommand,
  proveCommand,
  scoreCommand,
  hardenCommand,
  mapCommand,
  stressCommand,
  saveCommand,
  reportCommand,
  resumeCommand,
];
