"""`normlab scale`, through the command line."""

import csv
import json
import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from normlab import SCALERS, load_scaler, make_scaler, read_table, save_scaler
from normlab.cli import main
from normlab.tables.io.writer import encode_csv

RELEASED = Path(__file__).parents[1] / "released" / "0.2" / "flats"
TRAIN = """id,zip,card,sold,note,area,rooms,price
1,01234,12345678901234567891,5/1/2024,NA,50,1,"$1,200.50"
2,90210,12345678901234567892,6/1/2024,"a, b",80,2,?
3,00501,,7/1/2024,é,,3,3.10
4,10001,12345678901234567894,8/1/2024,,110,7,4e3
"""
NUMBERS = [[50, 1], [80, 2], [np.nan, 3], [110, 7]]


@pytest.fixture
def scale(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_text("train.csv", TRAIN)

    def run_scale(arguments, status=0):
        with pytest.raises(SystemExit) as exit_info:
            scaler = [] if "--load" in arguments else ["--scaler", "standard"]
            main(["scale", *scaler, "-o", "out.csv", *arguments.split()])
        captured = capsys.readouterr()
        assert exit_info.value.code == status, captured.err
        return captured.out + captured.err

    return run_scale


def write_text(name, text):
    Path(name).write_bytes(text.encode())


def read_cells(name="out.csv"):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_scales_features_and_copies_other_columns(scale):
    assert "'price' unchanged: it is the target" in scale("train.csv --target PRICE")
    scaled = pd.read_csv("out.csv")[["area", "rooms"]]
    np.testing.assert_allclose(scaled, StandardScaler().fit_transform(NUMBERS))
    for before, after in zip(read_cells("train.csv"), read_cells(), strict=True):
        assert before[:5] + before[7:] == after[:5] + after[7:]


def test_fit_on_uses_training_statistics_and_roles(scale):
    write_text("test.csv", "Rooms;extra;id;AREA\n1;5;70;95,5\n2;6;12;200\n3;9;70;20\n")
    scale("test.csv --fit-on train.csv --target price --scaler minmax")
    scaled = pd.read_csv("out.csv", sep=";", decimal=",")
    expected = MinMaxScaler().fit(NUMBERS).transform([[95.5, 1], [200, 2], [20, 3]])
    np.testing.assert_allclose(scaled[["AREA", "Rooms"]], expected)
    assert list(scaled) == ["Rooms", "extra", "id", "AREA"]
    assert scaled[["extra", "id"]].to_numpy().tolist() == [[5, 70], [6, 12], [9, 70]]


def test_single_row_with_empty_column(scale):
    write_text("test.csv", "area,rooms\n80,\n")
    scale("test.csv --fit-on train.csv --target price")
    assert read_cells() == [["area", "rooms"], ["0.0", ""]]


def test_use_and_ignore(scale):
    scale("train.csv --use id --ignore rooms --ignore price --scaler maxabs")
    assert (read_cells()[1][0], read_cells()[1][6]) == ("0.25", "1")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("é;y\n1,5;1.002,25 €\n2,5;3\n", "é;y\n-1,0;1.002,25 €\n1,0;3\n"),
        ("é;y\n1.5;2.25\n2.5;3\n", "é;y\n-1.0;2.25\n1.0;3\n"),
        ("é;y\n1;2\n2;3\n", "é;y\n-1,0;2\n1,0;3\n"),
        ("sep=|\né|y\n1.5|a,b\n2.5|c\n", "sep=|\né|y\n-1.0|a,b\n1.0|c\n"),
        ("é\ty\n1,5\t2,25\n2,5\t3\n", "é\ty\n-1,0\t2,25\n1,0\t3\n"),
        ("é   y\n1.5  2\n2.5  3\n", "é,y\n-1.0,2\n1.0,3\n"),
    ],
)
def test_output_has_input_dialect(scale, content, expected, encoding):
    Path("t.csv").write_bytes(content.encode(encoding))
    scale("t.csv --target y")
    assert Path("out.csv").read_bytes() == expected.replace("\n", "\r\n").encode(encoding)


def test_rejects_read_only_directory(scale, monkeypatch):
    def deny_access(*_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(Path, "touch", deny_access)
    assert "Permission denied" in scale("train.csv", status=2)


def test_multiple_targets(scale):
    scale("train.csv --target area --target price --scaler MaxAbs")
    assert read_cells()[4][5:] == ["110", "1.0", "4e3"]


def test_output_has_no_header_if_input_has_none(scale):
    write_text("t.csv", "1.5,a\n2.5,b\n")
    scale("t.csv")
    assert read_cells() == [["-1.0", "a"], ["1.0", "b"]]


def write_column(name, values):
    write_text(name, "x,y\n" + "".join(f"{x},{i % 2}\n" for i, x in enumerate(values)))


def read_first_column():
    return [row[0] for row in read_cells()[1:]]


@pytest.mark.parametrize("values", [[3, 9, 4, -999, 7, 5, -999], [3, 9, 4, -999]])
def test_rejects_suspected_missing_code(scale, values):
    write_column("t.csv", values)
    output = scale("t.csv", status=2)
    assert '--missing "x=-999"' in output and "--keep-codes" in output
    assert not Path("out.csv").exists()
    scale("t.csv --missing x=-999 --scaler maxabs")
    assert read_first_column()[:4] == [str(3 / 9), "1.0", str(4 / 9), ""]
    scale("t.csv --keep-codes --scaler minmax --overwrite")
    assert read_first_column()[3] == "0.0"


def test_rejects_missing_code_absent_from_training(scale):
    write_column("old.csv", [3, 9, 4])
    write_column("new.csv", [-999])
    assert "new.csv has -999 in 'x'" in scale("new.csv --fit-on old.csv", status=2)
    scale("new.csv --fit-on old.csv --missing x=-999")
    assert read_first_column() == [""]


def test_reports_suspicious_zeros(scale):
    write_column("t.csv", [72, 66, 0, 64, 80, 74, 0, 50, 70])
    assert '--missing "x=0"' in scale("t.csv --target y")
    scale("t.csv --target y --missing 0 --overwrite")
    assert read_cells()[3] == ["", "0"]
    write_column("t.csv", [6, 1, 0, 8, 1, 5, 0, 3, 10, 2])
    assert "--missing" not in scale("t.csv --target y --overwrite")


@pytest.mark.parametrize("text", [">500", "trace", "-Inf"])
def test_copies_non_numeric_cell(scale, text):
    write_column("t.csv", [2, text, 4, "?", 6])
    assert "non-numeric cells of 'x'" in scale("t.csv --scaler minmax")
    assert read_first_column() == ["0.0", text, "0.5", "", "1.0"]


@pytest.mark.parametrize(
    ("train", "test", "cause"),
    [
        (["70 kg", "80 kg"], ["154 lb"], "in kg in the training set, but is in lb"),
        (["$70", "$80"], ["€75"], "in $ in the training set, but is in €"),
        (["70%", "80%"], [0.75], "in % in the training set, but is in fractions"),
        ([70, 80], ["154 lb"], "has no unit in the training set, but is in lb"),
        ([0.7, 0.8], ["75%"], "has no unit in the training set, but is in %"),
        (["70 kg", "80 kg"], ["75 kg", "154 lb"], "mixes 'kg', 'lb'"),
        (["70 kg", "80 kg"], ["75kg"], None),
        ([70, 80], ["$75"], None),
        (["$70", "$80"], [75], None),
    ],
)
def test_units_must_match_training(scale, train, test, cause):
    write_column("old.csv", train)
    write_column("new.csv", test)
    output = scale("new.csv --fit-on old.csv", status=2 if cause else 0)
    assert cause in output if cause else read_first_column() == ["0.0"]


def test_unit_row_must_match_training(scale):
    write_text("old.csv", "x,y\nkg,cm\n70,150\n80,190\n")
    write_text("new.csv", "x,y\nlb,cm\n154,150\n160,170\n")
    assert "but is in lb" in scale("new.csv --fit-on old.csv", status=2)


def test_options_accept_column_of_either_file(scale):
    write_text("test.csv", "area,rooms,extra\n80,2,5\n")
    scale("test.csv --fit-on train.csv --target price --missing price=0 --ignore extra")
    assert "no column 'x'" in scale("test.csv --fit-on train.csv --ignore x -o b.csv", status=2)


def test_group_id_is_not_scaled(scale):
    write_text("t.csv", "mouse_id,x\n" + "".join(f"{i % 6},{i * i}\n" for i in range(18)))
    scale("t.csv")
    assert read_first_column() == [str(i % 6) for i in range(18)]


def test_header_is_copied_verbatim(scale):
    write_text("t.csv", ",1,call,2,call\ng1,-9,A,7,A\ng2,5,P,3,A\ng3,8,A,4,M\n")
    scale("t.csv")
    assert read_cells()[0] == ["", "1", "call", "2", "call"] and len(read_cells()) == 4


@pytest.mark.skipif(os.name == "nt", reason="Windows has no POSIX file modes")
def test_overwrite_preserves_file_mode(scale):
    Path("out.csv").touch(0o600)
    scale("train.csv --overwrite")
    assert Path("out.csv").stat().st_mode & 0o777 == 0o600 and len(read_cells()) == 5


def test_expands_home_directory(scale, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    scale("~/train.csv --fit-on=~/train.csv --out=~/home.csv")
    assert len(read_cells("home.csv")) == 5
    assert "no such file" in scale("~nobody-at-all.csv", status=2)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems reject non-UTF-8 file names")
def test_non_utf8_file_name_and_symlink_loop(scale):
    name = os.fsdecode(b"caf\xe9.csv")
    write_text(name, TRAIN)
    assert "caf�.csv" in scale(f"{name} -o 2{name}")
    assert len(read_cells(f"2{name}")) == 5
    Path("loop").symlink_to("loop")
    assert "symbolic links" in scale("loop", status=2)
    assert "not a file" in scale("train.csv -o loop --overwrite", status=2)
    assert "no directory" in scale("train.csv -o loop/out.csv", status=2)


@pytest.mark.parametrize("name", SCALERS)
def test_output_matches_fit_transform(scale, name):
    write_text("t.csv", "a,b\n1.5,4\n2.5,9\n7,3\n4,4\n")
    scale(f"t.csv --scaler {name}")
    expected = SCALERS[name]().fit_transform(read_table("t.csv"))
    np.testing.assert_allclose(pd.read_csv("out.csv"), expected)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train.csv --target prize", "Did you mean 'price'"),
        ("train.csv --scaler minmx", "Did you mean 'minmax'"),
        ("train.csv --use note", "'note' is text"),
        ("train.csv -o nowhere/out.csv", "no directory"),
        ("train.csv -o out.xlsx", "out.csv"),
        ("train.csv -o .", "not a file"),
        ("absent.csv", "no such file"),
        ("test.csv --fit-on train.csv", "lacks 'price'"),
        ("test.csv --fit-on train.csv --target price", "text such as 'big'"),
        ("test.csv --scaler log", "rooms"),
        ("test.csv --target rooms", "no numeric features"),
    ],
)
def test_invalid_arguments_write_nothing(scale, arguments, cause):
    write_text("test.csv", "area,rooms\nbig,0\nsmall,4\n")
    assert cause in scale(arguments, status=2)
    assert sorted(path.name for path in Path().iterdir()) == ["test.csv", "train.csv"]


# On Windows, creating a symbolic link needs a privilege.
@pytest.mark.parametrize("link", [os.link] if os.name == "nt" else [os.link, os.symlink])
@pytest.mark.parametrize("arguments", ["train.csv", "test.csv --fit-on train.csv"])
def test_never_overwrites_input(scale, link, arguments):
    write_text("test.csv", TRAIN)
    assert "is the input" in scale(f"{arguments} -o ./train.csv --overwrite", status=2)
    link("train.csv", "out.csv")
    assert "is the input" in scale(f"{arguments} --overwrite", status=2)
    assert Path("train.csv").read_bytes() == TRAIN.encode()


def test_overwrite_is_explicit_and_atomic(scale, monkeypatch):
    def interrupt_writer(file, **options):
        file.write("partial")
        raise KeyboardInterrupt

    write_text("out.csv", "original")
    assert "--overwrite" in scale("train.csv", status=2)
    monkeypatch.setattr(csv, "writer", interrupt_writer)
    scale("train.csv --overwrite", status=130)
    assert read_cells() == [["original"]]
    assert len(list(Path().iterdir())) == 2


def test_escapes_formulas(scale):
    write_text("t.csv", "=A1,@f(b)\n1.5,=1+1\n2.5,-2+3\n1.5,+SUM(A1)\n2.5,-7.5%\n")
    output = scale("t.csv")
    assert "'=A1'" in output and "unchanged" not in output
    assert read_cells()[:2] == [["'=A1", "'@f(b)"], ["-1.0", "'=1+1"]]
    assert [row[1] for row in read_cells()[2:]] == ["'-2+3", "'+SUM(A1)", "-7.5%"]


def test_does_not_escape_signed_labels(scale):
    labels = ["+ve", "-ve", "@ann", "+44 20 7946 0000", "+/-"]
    write_column("t.csv", labels)
    assert "formulas" not in scale("t.csv")
    assert read_first_column() == labels


def test_line_break_cannot_start_formula(tmp_path):
    (tmp_path / "t.csv").write_bytes(
        encode_csv(pd.DataFrame({"a": ["x\r=1", "\t=1"], "b": [-1, 2]}))
    )
    assert read_cells(tmp_path / "t.csv")[1:] == [["x\r=1", "-1"], ["'\t=1", "2"]]


PATIENTS = (
    "id,mass,bp,y\n1,70.1 kg,0,0\n2,0.3 kg,80,1\n3,95 kg,66,0\n4,trace,90,1\n5,61.7 kg,71,1\n"
)


@pytest.fixture
def saved_config(scale):
    write_text("old.csv", PATIENTS)
    write_text("new.csv", "BP,Mass,id\n0,80 kg,9\n75,65 kg,7\n")
    scale("old.csv --target y --missing bp=0 --save s.json -o scaled.csv")


def test_load_matches_fit_on(scale, saved_config):
    scale("new.csv --fit-on old.csv --target y --missing bp=0 -o fitted.csv")
    Path("old.csv").unlink()
    scale("new.csv --load s.json")
    assert read_cells() == read_cells("fitted.csv")
    assert (read_cells()[1][0], read_cells()[1][2]) == ("", "9")
    write_text("new.csv", "bp,mass\n75,154 lb\n")
    assert "but is in lb" in scale("new.csv --load s.json --overwrite", status=2)


def test_load_opens_file_saved_by_release_0_2(scale):
    for name in "scaler.json", "new_flats.csv":
        shutil.copy(RELEASED / name, name)
    output = scale("new_flats.csv --load scaler.json")
    assert read_cells() == read_cells(RELEASED / "new_flats_scaled.csv")
    assert "--target" not in output  # the saved file identifies its target


def test_save_writes_keys_of_release_0_2(scale):
    shutil.copy(RELEASED / "flats.csv", "flats.csv")
    scale("flats.csv --scaler robust --target price --missing distance=-999 --save s.json")
    expected = json.loads((RELEASED / "scaler.json").read_bytes())
    assert json.loads(Path("s.json").read_bytes())["table"] == expected["table"]


def test_notes_and_errors_name_flags_and_no_keywords(scale):
    write_text("t.csv", "Survey\n\nx;y\n1,5;0\n2,5;1\n7;1\nSource: us\n")
    output = scale("t.csv --target y --missing 0")
    for flag in "--sep", "--header-row", "--decimal", "--keep-rows", '--missing "y=0"':
        assert flag in output
    write_text("t.csv", "a;b\n1.250;3\n2.500;4\n")
    output += scale("t.csv --overwrite", status=2)
    assert "--decimal . or --decimal ," in output
    assert not re.search(r"(sep|header_row|decimal|keep_rows|missing)=", output)


def test_inverse_restores_values(scale, saved_config):
    assert "'mass' is in kg" in scale("scaled.csv --load s.json --inverse")
    assert [row[1] for row in read_cells()[1:]] == ["70.1", "0.3", "95.0", "trace", "61.7"]
    assert [row[2] for row in read_cells()[1:]] == ["", "80.0", "66.0", "90.0", "71.0"]


def test_inverse_accepts_subset_of_columns(scale, saved_config):
    write_text("predicted.csv", "bp\n0\n1\n")  # 0 is the mean, not a missing-value code
    scale("predicted.csv --load s.json --inverse")
    bp = np.array([80, 66, 90, 71])
    np.testing.assert_allclose(pd.read_csv("out.csv")["bp"], [bp.mean(), bp.mean() + bp.std()])
    assert "lacks 'mass'" in scale("predicted.csv --load s.json --overwrite", status=2)
    scale("predicted.csv --load s.json --overwrite --ignore mass")


def test_saved_files_work_in_python_and_cli(scale, saved_config):
    frame = pd.DataFrame({"mass": [80.0, 65.0], "bp": [0.0, 75.0]})
    scale("new.csv --load s.json")
    np.testing.assert_allclose(
        np.asarray(load_scaler("s.json").transform(frame))[:, 0], pd.read_csv("out.csv")["Mass"]
    )
    save_scaler(make_scaler("minmax").fit(frame), "python.json")
    scale("new.csv --load python.json --overwrite")
    assert read_cells()[1:] == [["0.0", "1.0", "9"], ["1.0", "0.0", "7"]]
    save_scaler(make_scaler("minmax").fit(frame.to_numpy()), "nameless.json")
    assert "no column names" in scale("new.csv --load nameless.json --overwrite", status=2)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("old.csv --save s.json", "s.json exists"),
        ("old.csv --save old.csv --overwrite", "is the input"),
        ("old.csv --save out.csv", "different names"),
        ("new.csv --fit-on old.csv --target y --scaler unit --inverse", "Cannot invert unit"),
        ("old.csv --inverse", "requires --load"),
        ("new.csv --load s.json --scaler minmax", "combined with --scaler"),
        ("new.csv --load old.csv", "old.csv"),
        ("new.csv --load absent.json", "absent.json"),
    ],
)
def test_invalid_save_and_load_arguments_change_nothing(
    scale, saved_config, contents, arguments, cause
):
    before = contents(Path())
    assert cause in scale(arguments, status=2)
    assert contents(Path()) == before
