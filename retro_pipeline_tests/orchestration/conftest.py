import dagster as dg
import pytest

from retro_pipeline_tests.helpers.dagster_project import DagsterProject


@pytest.fixture
def instance():
    with dg.DagsterInstance.ephemeral() as ephemeral:
        yield ephemeral


@pytest.fixture
def dagster(instance):
    return DagsterProject(instance)
