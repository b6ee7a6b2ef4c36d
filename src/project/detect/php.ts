import { type ProjectFiles, type Suggestion, tableAt, when } from "./detector.ts";
import { Scripts } from "./scripts.ts";

export function detectPhp(files: ProjectFiles): Suggestion | undefined {
  if (!files.has("composer.json")) return undefined;
  const manifest = files.readJson("composer.json");
  const scripts = new Scripts(tableAt(manifest, "scripts"));
  const script = scripts.findTest();
  const runner = "pestphp/pest" in tableAt(manifest, "require-dev") ? "pest" : "phpunit";
  const hasSuite = files.has("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml");
  return {
    install: ["composer install --no-interaction"],
    test: script ? [`composer run-script ${script}`] : when(hasSuite, `vendor/bin/${runner}`),
    lint: scripts.findLinters().map((name) => `composer run-script ${name}`),
  };
}
