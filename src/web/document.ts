import { createHash } from "node:crypto";
import { pageAssets } from "./assets.lib.ts";

/** Answers that a page carries with it, each under the JSON of its query's name and words. */
export interface Saved {
  time: string;
  answers: Record<string, unknown>;
}

/** Only the page's own script and style run, and the browser refuses to turn any string into markup. */
export function contentPolicy(connect: "'self'" | "'none'"): string {
  const only = (source: string): string => `'sha256-${createHash("sha256").update(source).digest("base64")}'`;
  const { script, style } = pageAssets();
  const sources = `script-src ${only(script)}; style-src ${only(style)}; img-src data:; connect-src ${connect}`;
  return `default-src 'none'; ${sources}; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'`;
}

export const pageHtml = (saved?: Saved): string => `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${contentPolicy(saved ? "'none'" : "'self'")}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>agentstate</title>
<link rel="icon" href="data:,">
<style>${pageAssets().style}</style>
<div id="app"></div>
<p id="toast" role="status"></p>
<script id="saved" type="application/json">${JSON.stringify(saved ?? null).replaceAll("<", "\\u003c")}</script>
<script>${pageAssets().script}</script>
</html>
`;
