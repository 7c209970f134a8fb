import copy
import os
import threading
import time
from pathlib import Path
from unittest.mock import Mock

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV
from threadpoolctl import threadpool_info

from skface import FaceVerifier, _parallel, evaluate, make_recipe
from skface._parallel import parallel_map, using_jobs


def threads_used(n_jobs):
    def name(_):
        time.sleep(0.01)
        return threading.get_ident()

    return len(set(parallel_map(name, range(8), n_jobs)))


def test_all_cores_by_default_and_fewer_on_request():
    blas = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    cores = min(joblib.cpu_count(), max(pool["num_threads"] for pool in blas))
    assert threads_used(None) == min(cores, 8)
    assert threads_used(1) == 1
    with using_jobs(1):
        assert threads_used(None) == 1


def test_no_oversubscription_inside_parallel_work():
    assert list(parallel_map(threads_used, [2, -1])) == [1, 1]

    def in_worker():
        from skface._parallel import parallel_map

        return len(
            set(
                parallel_map(
                    lambda _: time.sleep(0.01) or threading.get_ident(), range(8), -1
                )
            )
        )

    jobs = [joblib.delayed(in_worker)()] * 2
    assert joblib.Parallel(max(2, joblib.cpu_count()))(jobs) == [1, 1]


def test_no_limit_outlasts_the_call():
    before = threadpool_info()
    results = parallel_map(abs, [-1, -2, -3])
    assert (next(results), threadpool_info()) == (1, before)


def test_a_second_blas_with_one_thread_takes_no_cores(monkeypatch):
    expected, blas = threads_used(None), copy.copy(_parallel._blas())
    single = Mock(
        num_threads=1,
        user_api="blas",
        prefix="opencv",
        info=lambda **_: {"num_threads": 1},
    )
    blas.lib_controllers = [*blas.lib_controllers, single]
    monkeypatch.setattr(_parallel, "_blas", lambda: blas)
    assert threads_used(None) == expected


def test_blas_gets_its_threads_back_after_an_error():
    before = threadpool_info()
    with pytest.raises(ZeroDivisionError):
        list(parallel_map(lambda x: 1 / x, [1, 0, 2]))
    assert threadpool_info() == before


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "dashboard_address": "127.0.0.1:0",
    }
    with (
        distributed.LocalCluster(host="127.0.0.1", **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def tasks_done(client):
    return client.run(lambda dask_worker: dask_worker.state.executed_count)


@pytest.mark.parametrize("recipe", ["gmm-80x64", "default"])
def test_both_dask_workers_work_and_agree_with_local(client, protocol, recipe):
    model = make_recipe(recipe)
    local, before = evaluate(model, protocol), tasks_done(client)
    with joblib.parallel_config("dask"):
        remote = evaluate(model, protocol)
    assert_allclose(remote.test.scores, local.test.scores, atol=2e-3)
    assert [n > before[worker] for worker, n in tasks_done(client).items()] == [
        True,
        True,
    ]


def test_search_and_command_line_on_dask(client, protocol, cli):
    search = GridSearchCV(
        make_recipe("gmm-40x32"),
        {"verifier__n_gaussians": [4, 8]},
        cv=protocol.cv,
        n_jobs=2,
    )
    local = search.fit(*protocol.development).cv_results_["mean_test_score"]
    with joblib.parallel_config("dask"):
        assert_allclose(
            search.fit(*protocol.development).cv_results_["mean_test_score"], local
        )

    command = "evaluate", "synthetic", "--recipe", "gmm-40x32"
    before = sum(tasks_done(client).values())
    assert (
        cli(*command, "--scheduler", client.scheduler.address)[:2]
        == cli(*command, "--jobs", 1)[:2]
    )
    assert sum(tasks_done(client).values()) > before


def test_a_killed_dask_worker_loses_nothing(client, protocol, tmp_path):
    marker, parent = str(tmp_path / "killed"), os.getpid()

    class Fatal(FaceVerifier):
        def prepare(self, faces):
            if os.getpid() != parent and not Path(marker).exists():
                Path(marker).touch()
                os._exit(1)
            return super().prepare(faces)

    model = Fatal(**make_recipe("gmm-40x32").get_params(deep=False))
    local = evaluate(model, protocol)
    with joblib.parallel_config("dask"):
        remote = evaluate(model, protocol)
    assert Path(marker).exists()
    assert np.abs(remote.test.scores - local.test.scores).max() < 1e-3


def test_a_recipe_resets_no_warning_filters(faces, monkeypatch):
    """They are the whole process's, so threads that reset them lose each other's."""
    monkeypatch.setattr("warnings.resetwarnings", pytest.fail)
    model = make_recipe().set_params(n_degraded=0, n_turned=0)
    assert model.fit(faces[0][:18], faces[1][:18]).transform(faces[0][:2]).ndim == 2
