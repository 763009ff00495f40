import { UsageError } from '../../core/errors.ts';

export type Source = { file: string } | Repository;

export interface Repository {
  repo: string;
  quant?: string;
}

/** Reads what follows `local/`. */
export function sourceOf(name: string): Source {
  if (/\.gguf$/i.test(name)) return { file: name };
  const [, repo, quant] = /^(\w[\w.-]*\/\w[\w.-]*)(?::(\w+))?$/.exec(name) ?? [];
  if (repo) return { repo, quant: quant?.toUpperCase() };
  throw new UsageError(
    `"local/${name}" names no model. Write local/./model.gguf for a file, ` +
      'or local/OWNER/REPO[:QUANT] for a Hugging Face repository.',
  );
}
