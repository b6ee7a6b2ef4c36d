import { detectCargo, detectCMake, detectDotnet, detectGo, detectJvm, detectMake } from "./detect/compiled.ts";
import { type Detector, ProjectFiles, type Suggestion } from "./detect/detector.ts";
import { detectJavaScript } from "./detect/javascript.ts";
import { detectPhp } from "./detect/php.ts";
import { detectPython } from "./detect/python.ts";
import { detectRuby } from "./detect/ruby.ts";

/** The commands that a project's own files suggest. Nothing is run to find them. */
export interface ProjectCommands {
  install: string[];
  build: string[];
  /** As a person would type them. */
  test: string[];
  /** Linters, type checkers and then the tests, made to go on after a failure so that an old one hides no new one. */
  checks: string[];
}

function collectSuggestions(files: ProjectFiles): Suggestion[] {
  const detectors: Detector[] = [
    detectJavaScript,
    detectPython,
    detectRuby,
    detectPhp,
    detectCargo,
    detectGo,
    detectJvm,
    detectDotnet,
    detectCMake,
  ];
  return detectors.flatMap((detect) => detect(files) ?? []);
}

export function detectCommands(root: string): ProjectCommands {
  const files = new ProjectFiles(root);
  const found = collectSuggestions(files);
  // A Makefile beside another build tool usually calls that tool, so it counts only where nothing else was found.
  const orMake = (job: "build" | "test"): Suggestion[] =>
    found.some((suggestion) => suggestion[job]?.length) ? found : [detectMake(files)];
  const testing = orMake("test");
  return {
    install: found.flatMap(({ install = [] }) => install),
    build: orMake("build").flatMap(({ build = [] }) => build),
    test: testing.flatMap(({ test = [] }) => test),
    checks: [
      ...found.flatMap(({ lint = [] }) => lint),
      ...testing.flatMap(({ test = [], testToEnd = test }) => testToEnd),
    ],
  };
}

/** The project's files that could suggest commands, but are malformed or are not UTF-8. */
export function findUnreadableManifests(root: string): string[] {
  const files = new ProjectFiles(root);
  collectSuggestions(files);
  detectMake(files);
  return [...files.unreadable];
}
