import os, sys
# The project goes last on the path, where `python -m pytest` would put it first and let it replace the modules of pytest.
sys.path = [*filter(None, sys.path), os.getcwd()]
import pytest

class Settings:
    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self, early_config: "pytest.Config") -> object:
        # Coverage is no test, and falls when new code runs with the old tests. The workers of xdist expect it to stay on.
        options = early_config.known_args_namespace
        options.cov_fail_under, options.no_cov = 0, not getattr(options, "numprocesses", 0) or getattr(options, "no_cov", False)
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: "pytest.Config") -> None:
        # Every test runs, and in the same order each time.
        fixed = dict(lf=False, stepwise=False, randomly_reorganize=False, randomly_seed=1, random_order_seed="1")
        vars(config.option).update({name: value for name, value in fixed.items() if name in config.option})

sys.exit(pytest.main(plugins=[Settings()]))
