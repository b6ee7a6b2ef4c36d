// Build tools that fetch their own dependencies, and so need no install command.
import { shellQuote } from "../../system/text.ts";
import { type ProjectFiles, type Suggestion, tableAt, when } from "./detector.ts";

export function detectCargo(files: ProjectFiles): Suggestion | undefined {
  if (!files.has("Cargo.toml")) return undefined;
  const manifest = files.readToml("Cargo.toml");
  const workspace = tableAt(manifest, "workspace");
  // Where the workspace's root is a package too, Cargo tests that one alone.
  const skipsMembers = "package" in manifest && "members" in workspace && !("default-members" in workspace);
  const testToEnd = ["cargo test", ...when(skipsMembers, "--workspace"), "--no-fail-fast"].join(" ");
  return { build: ["cargo build"], test: ["cargo test"], testToEnd: [testToEnd] };
}

export function detectGo(files: ProjectFiles): Suggestion | undefined {
  return files.has("go.mod") ? { build: ["go build ./..."], test: ["go test ./..."] } : undefined;
}

const CMAKE_TESTS = /^\s*(?:enable_testing\s*\(|include\s*\(\s*CTest\s*\))/im;
/** An option such as `FMT_BUILD_TESTS` that is off by default. */
const CMAKE_TEST_OPTION =
  /^\s*option\s*\(\s*((?:\w+_)?(?:BUILD|ENABLE|WITH)_(?:UNIT_)?TEST(?:S|ING)?)\s+"[^"]*"\s*(?:OFF\s*)?\)/gim;

export function detectCMake(files: ProjectFiles): Suggestion | undefined {
  const lists = files.read("CMakeLists.txt");
  // CTest finds tests only if the top folder turns them on.
  if (!CMAKE_TESTS.test(lists)) return undefined;
  const options = [...lists.matchAll(CMAKE_TEST_OPTION)].map(([, name]) => `-D${name}=ON`);
  const build = [["cmake -S . -B build", ...options].join(" "), "cmake --build build"];
  // Visual Studio builds several configurations in one folder, and Debug by default.
  const ctest = ["ctest --test-dir build --output-on-failure", ...when(process.platform === "win32", "-C Debug")];
  return { build, test: [[...build, ctest.join(" ")].join(" && ")] };
}

/** A project with both Maven and Gradle has one suite. */
export function detectJvm(files: ProjectFiles): Suggestion | undefined {
  if (files.has("pom.xml")) {
    const maven = files.has("mvnw") ? files.commandFor("mvnw") : "mvn";
    return {
      build: [`${maven} compile`],
      test: [`${maven} test`],
      testToEnd: [`${maven} test --batch-mode --fail-at-end`],
    };
  }
  if (!files.has("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")) return undefined;
  const gradle = files.has("gradlew") ? files.commandFor("gradlew") : "gradle";
  return {
    build: [`${gradle} assemble`],
    test: [`${gradle} test`],
    testToEnd: [`${gradle} test --continue --no-daemon`],
  };
}

/** The names go into commands, so only plain ones are taken. */
const SOLUTION = /^\w[\w .-]*\.slnx?$/;
const DOTNET_PROJECT = /^\w[\w .-]*\.(?:cs|fs|vb)proj$/;

export function detectDotnet(files: ProjectFiles): Suggestion | undefined {
  const [target] = [...files.find("", SOLUTION), ...files.find("src", SOLUTION), ...files.find("", DOTNET_PROJECT)];
  if (!target) return undefined;
  const hasTests = /(?:tests?|specs?)\b[^"\n]*proj"|Test\.Sdk|MSTest\.Sdk|xunit/i.test(files.read(target));
  return { build: [`dotnet build ${shellQuote(target)}`], test: when(hasTests, `dotnet test ${shellQuote(target)}`) };
}

/** `make install` would install the project itself, so it is never taken. */
export function detectMake(files: ProjectFiles): Suggestion {
  const rules = ["GNUmakefile", "makefile", "Makefile"].map((name) => files.read(name)).find(Boolean) ?? "";
  const hasTarget = (target: string): boolean => new RegExp(`^${target}\\s*:(?!:?=)`, "m").test(rules);
  const build = ["build", "all"].find(hasTarget);
  const test = ["test", "check"].find(hasTarget);
  return {
    build: when(build, `make ${build}`),
    test: when(test, `make ${test}`),
    testToEnd: when(test, `make -k ${test}`),
  };
}
