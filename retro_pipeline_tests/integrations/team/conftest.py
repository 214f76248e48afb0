from importlib.util import find_spec

# `make test` installs no `team` extra, and would fail to import these slow tests before leaving them out.
collect_ignore = [] if find_spec("dagster_celery") else ["test_servers.py"]
