// The programs in probes/ run inside a check's own processes, so they are carried as text.
/// <reference path="./raw.d.ts" />
import agentstatePytest from "./probes/agentstate_pytest.py?raw";
import agentstateReport from "./probes/agentstate_report.py?raw";
import agentstateUnittest from "./probes/agentstate_unittest.py?raw";
import ava from "./probes/ava.cjs?raw";
import exposeClass from "./probes/expose-class.mjs?raw";
import goTest from "./probes/go-test.cjs?raw";
import jest from "./probes/jest.cjs?raw";
import mocha from "./probes/mocha.cjs?raw";
import nodeTest from "./probes/node-test.cjs?raw";
import playwright from "./probes/playwright.cjs?raw";
import preload from "./probes/preload.cjs?raw";
import report from "./probes/report.cjs?raw";
import sitecustomize from "./probes/sitecustomize.py?raw";
import vitest from "./probes/vitest.cjs?raw";

export const probeFiles = (): Record<string, string> => ({
  "agentstate_pytest.py": agentstatePytest,
  "agentstate_report.py": agentstateReport,
  "agentstate_unittest.py": agentstateUnittest,
  "ava.cjs": ava,
  "expose-class.mjs": exposeClass,
  "go-test.cjs": goTest,
  "jest.cjs": jest,
  "mocha.cjs": mocha,
  "node-test.cjs": nodeTest,
  "playwright.cjs": playwright,
  "preload.cjs": preload,
  "report.cjs": report,
  "sitecustomize.py": sitecustomize,
  "vitest.cjs": vitest,
  "agentstate_report-0.dist-info/METADATA": "Metadata-Version: 2.1\nName: agentstate-report\nVersion: 0\n",
  "agentstate_report-0.dist-info/entry_points.txt": "[pytest11]\nagentstate = agentstate_pytest\n",
});
