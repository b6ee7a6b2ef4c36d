import type { State } from "../records/state.ts";
import type { Definition } from "./sdk.lib.ts";

/** A JSON Schema that remembers the type of what it accepts. */
type Field<Value> = object & { accepts?: Value };

export const text = (description?: string): Field<string> => ({ type: "string", description }) as Field<string>;
export const texts = (description?: string): Field<string[]> =>
  ({ type: "array", items: { type: "string" }, description }) as Field<string[]>;
export const count = (description?: string): Field<number> =>
  ({ type: "integer", minimum: 0, description }) as Field<number>;
export const flag = (description?: string): Field<boolean> => ({ type: "boolean", description }) as Field<boolean>;
export const choice = <const Choice extends string>(...choices: Choice[]): Field<Choice> =>
  ({ type: "string", enum: choices }) as Field<Choice>;

type Input<Fields, Needed extends keyof Fields> = {
  [Key in keyof Fields]?: Fields[Key] extends Field<infer Value> ? Value : never;
} & { [Key in Needed]: Fields[Key] extends Field<infer Value> ? Value : never };

export interface Tool {
  definition: Definition;
  run(state: State, input: never): string | Promise<string>;
}

export function tool<Fields extends Record<string, object>, Needed extends keyof Fields & string = never>(spec: {
  name: string;
  description: string;
  fields: Fields;
  required?: Needed[];
  readOnly?: true;
  run(state: State, input: Input<Fields, Needed>): string | Promise<string>;
}): Tool {
  const { name, description, fields, required, readOnly, run } = spec;
  const inputSchema = { type: "object" as const, properties: fields, required, additionalProperties: false };
  return { definition: { name, description, inputSchema, annotations: readOnly && { readOnlyHint: true } }, run };
}
