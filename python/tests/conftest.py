"""The tests are seeded and quick. `--examples N` makes them long, and `--hypothesis-seed` varies them."""

from hypothesis import HealthCheck, settings


def pytest_addoption(parser):
    parser.addoption("--examples", type=int, help="for each function, and random graphs in all")


def pytest_configure(config):
    examples = config.getoption("examples")
    settings.register_profile(
        "tensorcl",
        max_examples=examples or 3,
        derandomize=config.getoption("hypothesis_seed") is None,
        database=None,
        deadline=None,  # an example may have to compile
        suppress_health_check=list(HealthCheck),
    )
    settings.load_profile("tensorcl")
