import { timed } from "../measure.mjs";

export default [
  {
    name: "git post-commit hook",
    goal: { 1000: 4, 10000: 8 },
    call(project) {
      const argv = ["git", "commit", "-q", "--allow-empty", "-m", project.random.words(5)];
      timed(project, { argv, env: { AGENTSTATE: "off" } });
      return { argv: ["git", "hook", "run", "post-commit"] };
    },
  },
];
