"""Whatever interrupts a run, the next goes on from what was finished and gives the same answers."""

import random
import signal
import subprocess
import time

import psutil

import harness
from tests.helpers.projects import cli, command, generated_rows, logged, wait_for


def start(suite, out):
    return subprocess.Popen(
        command("run", suite, "--out", out), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def assert_same_answers(first, second, names):
    assert first.metrics.equals(second.metrics)
    for name in names:
        assert first.predictions(name).equals(second.predictions(name))


def test_killed_at_twenty_random_moments_and_resumed(project):
    classifiers = {"toy": project.toy(noise=0.3, pause=0.03, seeds=list(range(14)))}
    expected = project.run(classifiers, {"cache": False, "jobs": 1, "out": "serial"})
    steps = logged(project)
    project.log.unlink()
    suite, rng = project.suite(classifiers), random.Random(0)
    for _ in range(20):
        process, target = start(suite, project.out), logged(project) + rng.randint(1, 5)
        wait_for(lambda p=process, t=target: logged(project) >= t or p.poll() is not None)
        time.sleep(rng.uniform(0, 0.06))
        workers = psutil.Process(process.pid).children() if process.poll() is None else []
        process.kill()
        process.communicate()
        wait_for(lambda w=workers: all(map(gone, w)))
    assert cli("run", suite, "--out", project.out).returncode == 0
    assert_same_answers(harness.load(project.out), expected, classifiers)
    # Each kill may cost the step that each worker was on, and no more.
    assert logged(project) <= steps + 20 * psutil.cpu_count()


def test_ctrl_c_stops_the_workers_and_the_next_run_goes_on_from_the_finished_shards(project):
    project.write_split("test", generated_rows(5 * 2048, 3))
    suite = project.suite({"toy": project.toy(costly=True, pause=0.4)}, splits=["test"])
    process = start(suite, project.out)
    wait_for(lambda: logged(project) >= 4)
    workers = psutil.Process(process.pid).children()
    process.send_signal(signal.SIGINT)
    assert b"Traceback" not in process.communicate()[1] and process.returncode == 130
    assert workers and all(map(gone, workers))
    project.events("fit")
    assert cli("run", suite, "--out", project.out).returncode == 0
    assert 1 <= logged(project) <= 3 and not project.events("fit")


def test_two_runs_at_once_share_a_cache_and_fit_each_model_once(project):
    suite = project.suite({"toy": project.toy(noise=0.3, pause=0.1)})
    processes = [start(suite, out) for out in ("one", "two", "two")]
    for process in processes:
        assert process.communicate() and process.returncode == 0
    assert_same_answers(harness.load("one"), harness.load("two"), ["toy"])
    assert sorted(event["seed"] for event in project.events("fit")) == [0, 1, 2]
