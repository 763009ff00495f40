import { realpathSync } from 'node:fs';
import { basename } from 'node:path';
import { lineage } from '../files.ts';
import { ignoredIn, isSecretFile } from '../git/ignored.ts';
import { holdsScenarios } from './answer-key.ts';
import { isWithin } from './tree.ts';

const PRIVATE = /^(\.git|\.duress|duress\.ya?ml|evals|scenarios)$/i;

/** Whether a real path outside the folder may be copied for a link in it: it is the project's, shared, and no answer key. */
export function mayFollow(folder: string, projectDir: string): (real: string) => boolean {
  const [root, project] = [realpathSync(folder), realpathSync(projectDir)];
  let ignored: Set<string> | undefined;
  return (real) => {
    if (!isWithin(real, project) || isWithin(root, real) || isSecretFile(real)) return false;
    const above = lineage(real).filter((own) => own !== project && isWithin(own, project));
    if (above.some((own) => PRIVATE.test(basename(own)) || holdsScenarios(own))) return false;
    ignored ??= new Set(ignoredIn(project));
    return !above.some((own) => ignored?.has(own));
  };
}
