"""The batch scripts, in a real one-node Slurm that the test starts."""

import contextlib
import itertools
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from harness import (
    FARO,
    IS_OPEN_MPI,
    ROOT,
    format_counts,
    generate_input,
    read_concatenated,
    read_report,
    run_program,
    split_words,
    wait_until,
    write_file,
)

CONFIGURATION = """ClusterName=faro
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser=root
AuthInfo=socket={state_directory}/munge.socket,cred_expire=10
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation={state_directory}/state
SlurmdSpoolDir={state_directory}/spool
SlurmctldPidFile={state_directory}/slurmctld.pid
SlurmdPidFile={state_directory}/slurmd.pid
SlurmctldLogFile={state_directory}/slurmctld.log
SlurmdLogFile={state_directory}/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=4 RealMemory=16000
PartitionName=all Nodes=ALL Default=YES MaxTime=INFINITE State=UP
"""


def find_free_ports():
    """Yields ports below the ephemeral range, which the kernel cannot assign to another test meanwhile."""
    for port in range(20000 + os.getpid() % 10000, 32768):
        with contextlib.suppress(OSError):
            socket.create_server(("127.0.0.1", port)).close()
            yield port


@pytest.fixture(scope="module", autouse=True)
def slurm_cluster(tmp_path_factory):
    if os.geteuid() != 0 or not shutil.which("slurmctld"):
        pytest.skip("starting Slurm needs root, slurmctld, slurmd and munge")
    state_directory = tmp_path_factory.mktemp("slurm")
    Path(write_file(state_directory / "key", os.urandom(1024))).chmod(0o600)
    settings = CONFIGURATION.format(
        host=socket.gethostname().split(".")[0],
        state_directory=state_directory,
        ports=list(itertools.islice(find_free_ports(), 2)),
    )
    os.environ["SLURM_CONF"] = str(write_file(state_directory / "slurm.conf", settings))
    os.environ.update(OMPI_MCA_hwloc_base_binding_policy="none")
    if not IS_OPEN_MPI:
        os.environ.update(SLURM_MPI_TYPE="pmi2")
    munge_options = [
        f"--{kind}-file={state_directory}/{'key' if kind == 'key' else 'munge.' + kind}"
        for kind in ("key", "pid", "log", "seed")
    ]
    daemons = []
    try:
        for arguments in (
            ["munged", "--foreground", "--force", f"--socket={state_directory}/munge.socket", *munge_options],
            ["slurmctld", "-D"],
            ["slurmd", "-D"],
        ):
            daemons.append(subprocess.Popen(arguments))
            wait_until((state_directory / "munge.socket").exists)
        wait_until(lambda: b"idle" in subprocess.run(["sinfo"], capture_output=True).stdout)
        yield
    finally:
        subprocess.run(["scancel", "--partition=all"], capture_output=True)
        for daemon in reversed(daemons):
            daemon.terminate()
            daemon.wait(timeout=30)


def submit_job(script, launcher, *job, options=()):
    if launcher == "srun" and IS_OPEN_MPI and "CONDA_PREFIX" in os.environ:
        pytest.skip("conda's Open MPI and Debian's Slurm use different versions of PMIx")
    arguments = ["sbatch", "--parsable", "-n", 2, "--mem=800M", "--output=log", *options]
    arguments += [ROOT / "slurm" / script, FARO, *job]
    return run_program(*arguments, env={**os.environ, "FARO_LAUNCHER": launcher}).decode().strip()


@pytest.mark.parametrize("launcher", ["mpirun", "srun"])
def test_a_batch_job(launcher):
    text = generate_input("words", "1M")
    submit_job("run.sbatch", launcher, "wordcount", "in", "-o", "out", options=["--wait"])
    assert read_concatenated("out") == format_counts(split_words(text))
    assert len(read_report()["ranks"]) == 2 and read_report()["settings"]["memory"] == 300 << 20
    assert "Slurm's --mem" in Path("log").read_text()


def wait_for_resumed_job(job_id):
    # A requeued job waits for its credential to expire: cred_expire keeps that short.
    wait_until(lambda: run_program("squeue", "--noheader", "--job", job_id) == b"", seconds=150)
    assert Path("out/_SUCCESS").exists(), Path("log").read_text()
    assert read_report()["resumed"] and not Path("saved").exists()


@pytest.mark.parametrize("launcher", ["mpirun", "srun"])
def test_a_job_stops_requeues_and_resumes(launcher):
    text = generate_input("words", "100K")
    blocking_mapper = "sh -c 'if [ $mapreduce_task_partition = 1 ] && [ -z $SLURM_RESTART_COUNT ]; then touch waiting; sleep 600; fi; cat'"
    streaming = ["streaming", "-input", "in", "-output", "out", "-mapper", blocking_mapper]
    streaming += ["-Dmapreduce.job.maps=2", "-reducer", "NONE", "--checkpoint", "saved"]
    if launcher == "mpirun":  # The safety margin exceeds the time limit, so the job stops after one task.
        job_id = submit_job("requeue.sbatch", launcher, *streaming, options=["--time=2"])
    else:
        job_id = submit_job("requeue.sbatch", launcher, *streaming, options=["--time=60"])
        wait_until(lambda: Path("waiting").exists() and Path("saved/_faro-checkpoint/stage-0-map-0").exists())
        run_program("scancel", "--batch", "--signal=USR1", job_id)
    wait_for_resumed_job(job_id)
    assert read_concatenated("out") == text.replace(b"\n", b"\t\n")
    assert ("stopped by the time limit" if launcher == "mpirun" else "stopped by a signal") in Path("log").read_text()


def test_a_scaling_study_as_slurm_jobs():
    generate_input("words", "100K")
    options = ["--slurm=--mem=500M", "--ranks=2", "--repeats=1", "-o", "study"]
    run_program(sys.executable, "-B", ROOT / "bench/scaling.py", *options, FARO, "sort", "in")
    assert len(Path("study/scaling.csv").read_text().splitlines()) == 3


def test_each_element_of_an_array_is_requeued_independently():
    write_file(
        "job",
        '#!/bin/sh\necho "$*" >> runs-$SLURM_ARRAY_TASK_ID\n[ $SLURM_ARRAY_TASK_ID$SLURM_RESTART_COUNT != 1 ] || exit 75',
    )
    Path("job").chmod(0o755)
    arguments = [
        "--parsable",
        "--array=0-1%1",
        "--mem=100M",
        "--time=60",
        ROOT / "slurm/requeue.sbatch",
        "./job",
        "--checkpoint",
    ]
    job_id = run_program("sbatch", *arguments).decode().strip()
    wait_until(lambda: run_program("squeue", "--noheader", "--job", job_id) == b"", seconds=150)
    assert [Path(f"runs-{element}").read_text().count("--time-limit 3") for element in (0, 1)] == [1, 2]
