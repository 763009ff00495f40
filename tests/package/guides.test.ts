import { readFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { stepOf } from '../features/harden/project.ts';
import { duress } from '../support/cli.ts';
import { folder, writeFiles } from '../support/folder.ts';
import { scriptedModel } from '../support/scripted-model.ts';
