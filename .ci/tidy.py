"""Runs clang-tidy on many files in a fraction of the usual time.

Most of its time goes into the standard headers, so files are first checked joined together. Joining is only a filter:
a file that draws any complaint, which may be no more than a name shared with its neighbour, is checked again alone.
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FILES_AT_ONCE = 24
COMPLAINT = re.compile(r"^(\S+?):(\d+):\d+: (?:fatal error|error|warning): ", re.MULTILINE)
# In formatted code, what is declared outside any class or function starts in the first column.
DECLARATION = re.compile(
    r"^(?!namespace|template|TEST|INSTANTIATE)[a-zA-Z\[][^=({\n]*?[ *&](\w+)(?: final)?(?: [=:{]|[({;])", re.MULTILINE
)


def compiler_flags(build: Path) -> list[str]:
    """Every include folder and macro of the build, so that files outside it can be checked too."""
    flags = {"-DACT_FUZZ_FAMILY": ['-DACT_FUZZ_FAMILY="text"']}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"]) if entry["file"].endswith(".cpp") else []
        for word, following in zip(words, words[1:], strict=False):
            if word == "-isystem":
                flags.setdefault(following, [word, following])
            elif word.startswith("-I") and not Path(word[2:]).is_relative_to(ROOT):
                flags.setdefault(word, ["-isystem", word[2:]])
            elif word.startswith(("-I", "-D")):
                flags.setdefault(word.split("=")[0], [word])
    return ["-std=c++20", "-ferror-limit=0", *(word for flag in flags.values() for word in flag)]


def private_names(text: str) -> set[str]:
    hidden = "".join(re.findall(r"^namespace \{$.*?^\}  // namespace$", text, re.MULTILINE | re.DOTALL))
    return set(DECLARATION.findall(hidden))


def joined_text(file: Path, number: int) -> str:
    """The file, with the names that are its own made different from those of any other."""
    text = file.read_text()
    names = private_names(text) | ({"main"} if re.search(r"^int main\(", text, re.MULTILINE) else set())
    for name in names:
        text = re.sub(rf"(?<![\w./])(?<!include <)(?<!->)(?<!::){name}\b(?![./]h)", f"{name}_in_{number}", text)
    return text


def make_groups(files: list[Path]) -> list[list[Path]]:
    # Highway has a file include itself once for each instruction set.
    alone = [file for file in files if "HWY_TARGET_INCLUDE" in file.read_text()]
    rest = sorted(set(files) - set(alone))
    return [rest[i : i + FILES_AT_ONCE] for i in range(0, len(rest), FILES_AT_ONCE)] + [[file] for file in alone]


def tidy(file: Path, flags: list[str]) -> subprocess.CompletedProcess[str]:
    command = ["clang-tidy", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", str(file), "--", *flags]
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)


def suspects(group: list[Path], flags: list[str]) -> list[Path]:
    """The files that must be checked alone."""
    if len(group) == 1:
        return group
    texts = [joined_text(file, number) for number, file in enumerate(group)]
    owners = [file for file, text in zip(group, texts, strict=True) for _ in range(text.count("\n"))]
    with tempfile.TemporaryDirectory() as folder:
        joined = Path(folder, "joined.cpp")
        joined.write_text("".join(texts))
        run = tidy(joined, flags)
    if run.returncode == 0:
        return []
    complaints = COMPLAINT.findall(run.stdout)
    if not complaints or "fatal error" in run.stdout:
        return group
    if any(path != str(joined) for path, _ in complaints):
        # Any of the files may have brought in that header.
        half = len(group) // 2
        return suspects(group[:half], flags) + suspects(group[half:], flags)
    return sorted({owners[int(line) - 1] for _, line in complaints})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("build", type=Path, help="the folder of compile_commands.json")
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()
    flags = compiler_flags(arguments.build)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        found = pool.map(lambda group: suspects(group, flags), make_groups(arguments.files))
        alone = [file for files in found for file in files]
        failures = [run for run in pool.map(lambda file: tidy(file.resolve(), flags), alone) if run.returncode != 0]
    for run in failures:
        print(run.stdout)
    print(f"clang-tidy: {len(failures)} of {len(arguments.files)} files have faults")
    print("Checked alone:", *alone)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
