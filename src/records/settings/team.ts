import { positiveSchema, type Setting } from "./setting.ts";

export const leaseMinutes: Setting<number> = {
  key: "lease-minutes",
  about: "How long a seat may be silent before another can take the task that it holds.",
  schema: positiveSchema,
  fallback: 30,
};
