"""faro.Session, against pandas and NumPy. Most scripts hold their own assertions, which run on every rank."""

import signal
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from harness import make_command, read_report, start_process, wait_until, write_file
from python_harness import run_failing_script, run_script, write_script


def check_script(source, ranks=1):
    assert run_script(source + "\n        print('checked')", ranks=ranks).count("checked") == ranks


@pytest.fixture
def events():
    generator = np.random.default_rng(1)
    columns = {"time": generator.integers(0, 10**6, 60000), "bytes": generator.integers(0, 1000, 60000)}
    frame = pd.DataFrame({**columns, "host": generator.choice(["a", "b,c", "é"], 60000)})
    frame.to_csv("events.csv", index=False)
    return frame


def read_csv_result(directory):
    return pd.concat([pd.read_csv(path) for path in sorted(Path(directory).glob("part-*"))]).values.tolist()


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_each_operation_equals_pandas(ranks, events):
    source = """
        with faro.Session(memory="2M") as session:
            table = session.read("events.csv")
            hourly = table.map_batches(lambda batch: {"hour": batch["time"] // 3600, "bytes": batch["bytes"]})
            hourly.group_by("hour", aggregates="sum(bytes)").write("hourly")
            table.order_by(["bytes:desc", "host"]).write("sorted")
            table.filter("bytes<10").distinct("bytes").select(["bytes", "time"]).write("distinct")
            table.join(table.group_by("host", ["count as n"]), on="host").write("joined")
            last_times = table.map_groups("bytes", lambda group: {name: array[-1:] for name, array in group.items()})
            last_times.write("groups")
    """
    run_script(source, ranks=ranks)
    hourly = events.groupby(events.time // 3600).bytes.sum().reset_index()
    assert read_csv_result("hourly") == hourly.values.tolist()
    assert read_csv_result("sorted") == events.sort_values(["bytes", "host"], ascending=[False, True]).values.tolist()
    assert ranks > 1 or read_report("sorted")["bytes_spilled"] > 0
    distinct = events[events.bytes < 10].drop_duplicates("bytes").sort_values("bytes")
    assert read_csv_result("distinct") == distinct[["bytes", "time"]].values.tolist()
    joined = events.assign(n=events.groupby("host").host.transform("size")).sort_values("host", kind="stable")
    assert read_csv_result("joined") == joined.values.tolist()
    assert read_csv_result("groups") == events.groupby("bytes").tail(1).sort_values("bytes").values.tolist()


MAKE_ALL_TYPES = """
        import datetime, decimal
        import numpy as np
        columns = {
            "int": np.ma.array([2**63 - 1, 0, -1], mask=[0, 1, 0]),
            "swapped": np.array([1, 2, 3], ">u2"),
            "strided": np.arange(6, dtype=np.float32)[::2],
            "bool": np.array([True, False, True]),
            "day": np.array(["2024-02-29", "NaT", "1969-12-31"], "datetime64[D]"),
            "time": np.array([1, 2, -3], "datetime64[ms]"),
            "matrix": np.arange(6.0).reshape(3, 2),
            "text": ["é", None, ""],
            "bytes": [b"\\0", b"", None],
            "decimal": [decimal.Decimal("1.50"), None, decimal.Decimal(-2)],
            "list": [[1, None], [], None],
            "null": [None] * 3,
        }
        expected = {name: values if isinstance(values, list) else values.tolist() for name, values in columns.items()}
"""


@pytest.mark.parametrize("ranks", [1, 3])
def test_every_type_passes_through_batches(ranks):
    source = """
        with faro.Session() as session:
            table = session.from_local(columns if session.rank == session.rank_count - 1 else {})
            assert list(table.schema.values()) == [
                "int64", "uint16", "float32", "boolean", "date", "timestamp(3)", "float64[2]", "text", "bytes",
                "decimal(38,2)", "int64[]", "null",
            ]
            copied = table.map_batches(lambda batch: {name: array.copy() for name, array in batch.items()})
            for result in (table, table.map_batches(lambda batch: batch), copied):
                assert result.schema == table.schema
                assert {name: array.tolist() for name, array in result.collect().items()} == expected
    """
    check_script(MAKE_ALL_TYPES + source, ranks)


def test_pandas_takes_and_returns_batches():
    source = """
        import pandas as pd
        with faro.Session() as session:
            frame = pd.DataFrame({"n": pd.array([2**62 + 1, None], "Int64"), "text": [None, "a"], "x": [0.5, 1]})
            table = session.from_local(frame)
            assert [list(array) for array in table.collect().values()] == [[2**62 + 1, None], [None, "a"], [0.5, 1]]
            assert table.map_batches(lambda batch: pd.DataFrame(batch).query("x < 1")[["x"]]).collect()["x"] == [0.5]
    """
    check_script(source)


def test_arrow_libraries_take_and_return_batches():
    pytest.importorskip("pyarrow")
    pytest.importorskip("polars")
    source = """
        import polars as pl, pyarrow as pa
        with faro.Session() as session:
            table = session.from_local(columns)
            batch = table.collect()
            stream = pa.RecordBatchReader.from_stream(batch).read_all()
            stream.validate(full=True)
            assert stream.to_pydict() == expected
            assert pa.RecordBatch._import_from_c_capsule(*batch.__arrow_c_array__()).to_pydict() == expected
            assert stream["strided"].chunk(0).buffers()[1].address == batch["strided"].ctypes.data
            plain = table.select("int,bool,day,time,text")
            for convert in (pl.DataFrame, pl.from_arrow, pa.table):
                result = plain.map_batches(convert).collect()
                assert {name: array.tolist() for name, array in result.items()} == {name: expected[name] for name in result}
    """
    check_script(MAKE_ALL_TYPES + source)


def test_arrays_are_views_that_outlive_their_batch_and_session(events):
    source = """
        import numpy as np
        saved = []
        with faro.Session() as session:
            values = np.zeros(3)
            table = session.from_local({"x": values})
            values[0] = 7
            assert table.collect()["x"].tolist() == [7, 0, 0]
            times = session.read("events.csv", "time")
            times.map_batches(lambda batch: saved.append(batch["time"]), "x:int64").materialize()
        assert not saved[0].flags.owndata and not saved[0].flags.writeable
        assert (np.concatenate(saved) == np.loadtxt("events.csv", int, delimiter=",", skiprows=1, usecols=0)).all()
    """
    check_script(source)


def test_types_are_inferred_from_the_first_rows_that_have_them(events):
    source = """
        def keep_last(batch):
            hosts = [host for host, time in zip(batch["host"], batch["time"]) if time == LAST]
            return {"host": hosts}
        with faro.Session() as session:
            table = session.read("events.csv")
            assert table.map_batches(keep_last).schema == {"host": "text"}
            empty = table.filter("time<0").map_batches(lambda batch: {"half": batch["time"] / 2})
            assert empty.schema == {"half": "float64"} and len(empty.collect()["half"]) == 0
    """
    check_script(source.replace("LAST", str(events.time.iloc[-1])), ranks=2)


def test_sub_communicators_of_mpi4py_write_hdf5():
    source = """
        import numpy as np
        from mpi4py import MPI
        rank = MPI.COMM_WORLD.rank
        communicator = MPI.COMM_WORLD.Split(rank % 2)
        ids = np.arange(rank, 3000, 3)
        with faro.Session(communicator) as session:
            table = session.from_local({"id": -ids, "position": np.stack([ids, ids, ids], 1)}).order_by("id")
            local_ids = np.concatenate(communicator.allgather(table.to_local()["id"]))
            assert local_ids.tolist() == sorted(-i for i in range(3000) if i % 3 % 2 == rank % 2)
            table.write(f"out{rank % 2}", format="hdf5")
    """
    check_script(source, ranks=3)
    with h5py.File("out1/result.h5") as file:
        assert file["output/position"][:].tolist() == [[i] * 3 for i in range(2998, 0, -3)]


@pytest.mark.parametrize(
    "statement, messages",
    [
        (
            "table.map_batches(lambda batch: {'x': [1 // (LAST not in batch['time'])]}).write('out')",
            ["events.csv, record ", "ZeroDivisionError"],
        ),
        ("session.rank == 1 and 1 / 0; table.write('out')", ["ZeroDivisionError"]),
        ("session.rank == 2 and 1 / 0", ["ZeroDivisionError"]),
        ("session.rank == 0 and table.collect()", ["the ranks are making different calls"]),
        ("table.select('tiem')", ['there is no column "tiem"']),
        ("session.read('missing.csv')", ["missing.csv"]),
        ("table.map_batches(lambda batch: {'x': [0.5]}, 'x:int64').write('out')", ['cannot represent "0.5"']),
    ],
)
def test_a_failure_prints_one_traceback(statement, messages, events):
    source = f"""
        with faro.Session() as session:
            table = session.read("events.csv")
            {statement.replace("LAST", str(events.time.iloc[-1]))}
    """
    error = run_failing_script(source, ranks=3)
    assert error.count("Traceback") == 1 and all(message in error for message in messages), error
    assert not Path("out").exists()


def test_an_exit_on_one_rank_ends_the_others():
    source = """
        session = faro.Session()
        if session.rank == 1:
            raise SystemExit("no input")
        session.from_local({"x": [1]})
    """
    assert "no input" in run_failing_script(source, ranks=2)


def test_results_keep_their_index_edits_and_time_zone_beside_an_empty_rank():
    source = """
        import datetime
        import numpy as np, pandas as pd
        def edit_in_place(batch):
            batch["k"].setflags(write=True)
            batch["k"][0] = "edited"
            return {"k": batch["k"], "time": batch["time"][::-1]}
        with faro.Session() as session:
            time = datetime.datetime(2024, 1, 1, tzinfo=datetime.timezone.utc)
            columns = {"k": ["a", "a"], "n": np.array([1, 2]), "time": [time, time]}
            table = session.from_local(columns if session.rank == 0 else dict.fromkeys(columns, np.array([])))
            assert table.schema == {"k": "text", "n": "int64", "time": "timestamp_utc"}
            sums = table.select("k,n").map_batches(lambda batch: pd.DataFrame(batch).groupby("k").sum()).collect()
            assert sums == {"k": ["a"], "n": [3]}
            edited = table.map_batches(edit_in_place)
            assert edited.schema["time"] == "timestamp_utc" and list(edited.collect()["k"]) == ["edited", "a"]
    """
    check_script(source, ranks=2)


def test_a_session_survives_failures_and_leaks_no_references():
    source = """
        import gc, sys
        import numpy as np
        values = np.arange(3000)
        def fail_on_one_rank(batch):
            return {"x": [1 // session.rank]}
        def double(batch):
            return {"x": batch["x"] * 2, "text": batch["text"]}
        def measure_references():
            for _ in range(40):
                table = session.from_local({"x": values, "text": list(map(str, values))})
                try:
                    table.map_batches(fail_on_one_rank, "x:int64").collect()
                    raise AssertionError
                except faro.Error as error:
                    assert "ZeroDivisionError" in str(error)
                batch = table.map_batches(double).collect()
                assert batch["x"].sum() == 4 * values.sum()
                batch.__arrow_c_stream__(), batch.__arrow_c_array__()
            del table, batch
            gc.collect()
            sys._clear_type_cache()  # It retains the names of attributes.
            return sys.getallocatedblocks(), sys.getrefcount(values), sys.getrefcount(double)
        with faro.Session() as session:
            blocks, *counts = zip(*(measure_references() for _ in range(6)))
            assert len(set(counts[0])) == len(set(counts[1])) == 1 and blocks[-1] - blocks[-2] < 20, blocks
    """
    check_script(source, ranks=2)


def test_ctrl_c_interrupts_the_engine():
    source = """
        import signal
        import numpy as np
        signal.signal(signal.SIGINT, signal.default_int_handler)  # A background shell job ignores it.
        with faro.Session(memory="8M") as session:
            table = session.from_local({"key": np.zeros(10**6, int)})
            open("started", "w").close()
            table.join(table, on="key").write("out", compress="gzip")
    """
    with start_process(
        make_command(write_script(source), program=sys.executable), stderr=subprocess.DEVNULL
    ) as process:
        wait_until(lambda: Path("started").exists() and any(Path().rglob("part-*")))
        process.send_signal(signal.SIGINT)
    assert process.returncode == -signal.SIGINT and not any(Path().rglob("part-*"))


def test_text_that_is_not_utf8_names_its_file():
    write_file("in.csv", b"name\nJos\xe9\n")
    error = run_failing_script("faro.Session().read('in.csv').map_batches(lambda batch: batch)")
    assert "in.csv" in error and "not valid UTF-8" in error
    check_script("        assert faro.Session(encoding='latin1').read('in.csv').collect()['name'] == ['José']")
