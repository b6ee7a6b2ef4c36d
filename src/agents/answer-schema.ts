// The JSON Schemas that hold a headless session's answer to a form.

export const TEXT: object = { type: "string" };
export const FLAG: object = { type: "boolean" };

export const listOf = (items: object): object => ({ type: "array", items });

export const objectOf = (properties: Record<string, object>, optional: string[] = []): object => ({
  type: "object",
  properties,
  required: Object.keys(properties).filter((name) => !optional.includes(name)),
  additionalProperties: false,
});
