"""Each command on a small and a large input: python -m benchmarks.commands --data DIR"""

import shutil
import tempfile
import zipfile
from pathlib import Path

from benchmarks.corpora import create_large_reference_directory
from benchmarks.drafts import parse_data_directory
from benchmarks.timing import PLAGLS_EXECUTABLE, measure_command, print_result


def populate_workspace(root, data_directory, paper_count, essay_count, pair_count, is_large):
    if is_large:
        create_large_reference_directory(data_directory, root)
    else:
        shutil.copytree(data_directory / "rewrites/originals", root / "references")
    (root / "papers").mkdir()
    for path in sorted((data_directory / "papers/text").iterdir())[:paper_count]:
        shutil.copy(path, root / "papers")
    shutil.copy(min((data_directory / "novels").iterdir()) if is_large else path, root / "one.txt")
    with zipfile.ZipFile(root / "class.zip", "w") as archive:
        essay_paths = sorted(
            path for path in (data_directory / "essays").rglob("*") if path.is_file()
        )
        for student_id, path in enumerate(essay_paths[:essay_count], 1):
            archive.write(
                path, f"Student {student_id}_{student_id}_assignsubmission_file/essay.txt"
            )
    pair_lines = (data_directory / "pan13/pairs").read_text().splitlines(keepends=True)
    (root / "pairs").write_text("".join(pair_lines[:pair_count]))
    (root / "pan").symlink_to((data_directory / "pan13").resolve())


COMMANDS = (
    "--help",
    "index",
    "index",
    "status",
    "check one.txt",
    *(f"check papers --format {name}" for name in ("text", "json", "html", "sarif", "pan")),
    "check papers --style off",
    "check papers --style outliers",
    "check one.txt --method chunks",
    "check one.txt --method chunks",
    "check one.txt --method clusters",
    "check one.txt --method clusters",
    "style one.txt",
    *(f"compare class.zip --format {name}" for name in ("text", "json", "html")),
    *(f"align pairs pan/src pan/susp out --method {m}" for m in ("chunks", "clusters", "pairs")),
    "evaluate pan out",
    "import class.zip",
)


def main():
    data_directory = parse_data_directory(__doc__)
    with tempfile.TemporaryDirectory() as small_name, tempfile.TemporaryDirectory() as large_name:
        small_root, large_root = Path(small_name), Path(large_name)
        populate_workspace(
            small_root, data_directory, paper_count=1, essay_count=30, pair_count=10, is_large=False
        )
        populate_workspace(
            large_root,
            data_directory,
            paper_count=400,
            essay_count=1358,
            pair_count=5185,
            is_large=True,
        )
        for command in COMMANDS:
            usages = (
                measure_command(PLAGLS_EXECUTABLE, *command.split(), cwd=root)
                for root in (small_root, large_root)
            )
            print_result(command, "".join(map(str, usages)))


if __name__ == "__main__":
    main()
