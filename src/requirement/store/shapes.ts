// The shapes of values in files that people edit: any letter case, an empty value for none, a number for text.
import * as z from "zod/mini";
import { Float } from "../../text/formats/exact-json.ts";

const isScalar = (value: unknown) => ["number", "bigint", "boolean"].includes(typeof value) || value instanceof Float;
const before = <Shape extends z.ZodMiniType>(mend: (value: unknown) => unknown, shape: Shape) =>
  z.pipe(z.transform(mend), shape);

export const text = before((value) => (isScalar(value) ? String(value) : value), z.string());
export const number = before(
  (value) =>
    value instanceof Float || (typeof value === "string" && /^\d+(\.\d+)?$/.test(value))
      ? Number(String(value))
      : value,
  z.number(),
);
export const time = z
  .string()
  .check(
    z.refine(
      (value) => /^\d{4}-/.test(value) && !Number.isNaN(Date.parse(value)),
      "a time, such as 2024-01-15T09:00:00Z",
    ),
  );

export function oneOf<const Choices extends readonly string[]>(choices: Choices) {
  const named = (value: unknown) =>
    choices.find((choice) => choice.toLowerCase() === String(value).trim().toLowerCase()) ?? value;
  return before(named, z.enum(choices));
}

export function maybe<Shape extends z.ZodMiniType>(shape: Shape) {
  return z.optional(before((value) => (value === null || value === "" ? undefined : value), z.optional(shape)));
}
