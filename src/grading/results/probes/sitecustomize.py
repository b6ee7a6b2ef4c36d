"""Python runs this at start-up. It watches unittest if that is ever imported."""
import os
import sys


class UnittestFinder:
    def find_spec(self, name, path=None, target=None):
        if name != "unittest.runner":
            return None
        from importlib.machinery import PathFinder

        from agentstate_unittest import watch_runner

        spec = PathFinder.find_spec(name, path)
        execute = spec.loader.exec_module

        def execute_and_watch(module):
            execute(module)
            watch_runner(module.TextTestRunner)

        spec.loader.exec_module = execute_and_watch
        return spec


def run_next_sitecustomize():
    """Python runs only the first module of this name, and the project or the system may have one too."""
    from importlib.machinery import PathFinder

    here = os.path.dirname(__file__)
    later = sys.path[sys.path.index(here) + 1 :]
    spec = PathFinder.find_spec("sitecustomize", [path for path in later if path != here])
    if spec and spec.loader:
        module = type(sys)("sitecustomize")
        module.__file__ = spec.origin
        spec.loader.exec_module(module)


if sys.version_info[0] >= 3:
    if os.environ.get("AGENTSTATE_REPORTS"):
        sys.meta_path.insert(0, UnittestFinder())
    run_next_sitecustomize()
