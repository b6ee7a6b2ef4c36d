import { type ProjectFiles, type Suggestion, when } from "./detector.ts";

const TEST_TASK = /\bTestTask\b|\btask[ (]+(?::test\b|test:|["']test["'])/;

function findTest(files: ProjectFiles, prefix: string): string | undefined {
  if (files.has(".rspec") || files.find("spec", /^spec_helper\.rb$/).length > 0) return `${prefix}rspec`;
  if (files.has("bin/rails") && files.has("test")) return `${prefix}rails test`;
  if (TEST_TASK.test(files.read("Rakefile"))) return `${prefix}rake test`;
  return files.find("spec", /_spec\.rb$/, 2).length > 0 ? `${prefix}rspec` : undefined;
}

export function detectRuby(files: ProjectFiles): Suggestion | undefined {
  const hasBundle = files.has("Gemfile");
  if (!hasBundle && !files.has("Rakefile", ".rspec")) return undefined;
  const test = findTest(files, hasBundle ? "bundle exec " : "");
  // A Gemfile with no tests is often for a project's website, or for an app's iOS tools.
  return test ? { install: when(hasBundle, "bundle install"), test: [test] } : undefined;
}
