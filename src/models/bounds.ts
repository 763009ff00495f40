import { z } from 'zod';

// These bind a model that can be bound, so that a weak one cannot write without end or cite what is not there.
// They refuse nothing: whatever comes back is still checked by its reader.

const MOST_CHOICES = 150;

export function numberFrom(least: number, most: number): z.ZodType<number> {
  const length = most - least + 1;
  return length > MOST_CHOICES
    ? z.number()
    : z.number().meta({ enum: Array.from({ length }, (_, offset) => least + offset) });
}

export function nameFrom(names: string[]): z.ZodType<string> {
  return names.length > 0 && names.length <= MOST_CHOICES ? z.string().meta({ enum: names }) : z.string();
}

export function shortText(maxLength = 400): z.ZodType<string> {
  return z.string().meta({ maxLength });
}

export function shortList<T>(item: z.ZodType<T>, maxItems: number): z.ZodType<T[]> {
  return z.array(item).meta({ maxItems });
}

/** A key that is asked for, and that a model which is not bound, or a project's own prompt, may leave out. */
export function orElse<T>(schema: z.ZodType<T>, absent: T): z.ZodType<T> {
  return z.preprocess((value) => value ?? absent, schema);
}
