# SPDX-License-Identifier: GPL-2.0
"""--output replaces neither a recording nor an input, and replaces other files atomically."""

import resource
import shutil
import signal
import subprocess

import pytest

from recordings import Recording

OLD_TEXT = "the old report\n"
NOTICES_HEADER = "time,kind,probe,pid,latency_ns,message\n"


@pytest.fixture
def recording_paths(tmp_path):
    paths = []
    for began in [0, 60]:
        with Recording(tmp_path, began) as recording:
            recording.ticks(began, began + 60, [{"comm": "worker"}])
        paths.append(recording.path)
    return paths


def read_directory(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def test_no_command_overwrites_a_recording(history, draw, recording_paths, tmp_path):
    first, second = recording_paths
    shutil.copy(first, tmp_path / "renamed.html")
    (tmp_path / "link.html").symlink_to(first)
    (tmp_path / "db1-20200101T000000Z.db").write_text("damaged")
    (tmp_path / "db1-20231115T000000Z.notices.csv").write_text(NOTICES_HEADER)
    draw("a 1\n")
    before = read_directory(tmp_path)
    for name in [first.name, "renamed.html", "link.html", f"{first.name}-wal",
                 "db1-20200101T000000Z.db", "db1-20231115T000000Z.notices.csv"]:
        assert "belongs to a recording" in history("--format", "html", "-o", name, second,
                                                   status=2).stderr
        assert "belongs to a recording" in draw("a 1\n", "-o", name, status=2)
    assert read_directory(tmp_path) == before


def test_an_input_or_a_program_is_not_overwritten(history, draw, recording_paths, tmp_path):
    (tmp_path / "damaged.db").write_text("damaged")
    assert "is an input" in history(".", "-o", "damaged.db", status=2).stderr
    assert (tmp_path / "damaged.db").read_text() == "damaged"
    shutil.copy("/bin/true", tmp_path / "binary")
    (tmp_path / "script").write_text("#!/bin/sh\n")
    for name in ["binary", "script"]:
        assert "is a program" in draw("a 1\n", "-o", name, status=2)


@pytest.mark.parametrize("disposition", [signal.SIG_IGN, signal.SIG_DFL], ids=["error", "signal"])
@pytest.mark.parametrize("command", ["history . --format html", "history . --interval 1s",
                                     "profile --input in.folded --format html"])
def test_a_failed_write_changes_no_file(oractl, recording_paths, tmp_path, command, disposition):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, disposition)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    (tmp_path / "in.folded").write_text("a 1\n")
    (tmp_path / "old").write_text(OLD_TEXT)
    before = read_directory(tmp_path)
    for name in ["old", "new"]:
        result = subprocess.run([oractl, *command.split(), "-o", name], cwd=tmp_path,
                                preexec_fn=limit_file_size, capture_output=True)
        assert result.returncode == (1 if disposition == signal.SIG_IGN else -signal.SIGXFSZ)
        assert read_directory(tmp_path) == before


def test_a_replaced_file_keeps_its_mode_and_its_symlink(draw, tmp_path):
    target = tmp_path / "target"
    target.write_text(OLD_TEXT)
    target.chmod(0o640)
    (tmp_path / "link.folded").symlink_to("target")
    draw("a 1\n", "-o", "link.folded")
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("a 1\n", 0o640)
    assert (tmp_path / "link.folded").is_symlink()


def test_dev_stdout_appends_to_a_redirected_file(oractl, tmp_path):
    log_path = tmp_path / "log"
    log_path.write_text(OLD_TEXT)
    with log_path.open("a") as log:
        subprocess.run([oractl, "profile", "--input", "-", "--format", "folded", "-o",
                        "/dev/stdout"], input=b"a 1\n", stdout=log, check=True)
    assert log_path.read_text() == OLD_TEXT + "a 1\n"
