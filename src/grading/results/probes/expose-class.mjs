// Module hooks that hand one of a runner's own classes to its probe, as the runner loads.
let className;

export function initialize(data) {
  className = data;
}

export async function load(url, context, nextLoad) {
  const loaded = await nextLoad(url, context);
  if (loaded.format !== "module" || !/\/(?:vitest\/dist|ava\/lib)\//.test(url)) return loaded;
  const source = Buffer.from(loaded.source).toString();
  if (!new RegExp(`^(?:export default )?class ${className} `, "m").test(source)) return loaded;
  return { ...loaded, source: `${source}\n;globalThis[Symbol.for("agentstate.watchClass")]?.(${className});` };
}
