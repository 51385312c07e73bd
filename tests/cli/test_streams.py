"""The exit status is the command's own, whether or not anyone reads what it prints."""

import os
import shlex
import subprocess

from tests.helpers.projects import command


def test_a_pipe_that_nobody_reads(project):
    run = command("run", project.suite({"rule": {}}))
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        assert subprocess.run(run, stdout=pipe, stderr=pipe).returncode == 0


def test_streams_that_are_closed(project):
    run = shlex.join(command("run", project.suite({"toy": {"fault": "print"}})))
    assert subprocess.run(f"{run} >&- 2>&-", shell=True).returncode == 0
