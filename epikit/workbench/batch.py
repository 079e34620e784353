"""A job on a file, or on every file of a folder: going on past a bad one, and resuming where it stopped."""

import csv
import hashlib
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..basics.atomic import PathLike, as_path, replacing
from ..basics.parallel import progress
from .job import TASKS, Job, Result

LOG = "summary.csv"
COLUMNS = ("source", "outcome", "result", "note", "fingerprint")
MAX_LISTED = 20


@dataclass(repr=False)
class Summary:
    """What became of each file. Its repr says so in words.

    Attributes
    ----------
    results : list of Result
        Those of this run, and those that an earlier run had made.
    failures : dict
        The reason for each file that has no result.
    """

    results: list[Result] = field(default_factory=list)
    failures: dict[Path, str] = field(default_factory=dict)
    resumed: int = 0
    log: Path | None = None

    def add(self, result: Result) -> None:
        """Evidence holds pixels, so only the newest result keeps its own."""
        self.results[-1:] = [*(last._replace(evidence=None) for last in self.results[-1:]), result]

    def __repr__(self) -> str:
        if self.log is None:
            lines = [f"{result.note}\nSaved {result.file.as_posix()}" for result in self.results]
            return (
                "\n".join(lines) or "Nothing is saved yet: give a mask, or paint one on the workbench below."
            )
        counts = Counter(
            {
                "done now": len(self.results) - self.resumed,
                "done before": self.resumed,
                "failed": len(self.failures),
            }
        )
        files = "1 file" if counts.total() == 1 else f"{counts.total()} files"
        lines = [f"{files}: {', '.join(f'{n} {what}' for what, n in counts.items())}."]
        for file, why in list(self.failures.items())[:MAX_LISTED]:
            lines.append(f"  {file.name}: {why.replace(str(file), 'it')}")
        return "\n".join(
            [*lines, f"The results, and a line on each file in {LOG}, are in {self.log.parent.as_posix()}"]
        )


def run(job: Job, source: PathLike, folder: PathLike) -> Summary:
    """Do the job on one file, or on all the files in a folder and its subfolders.

    Parameters
    ----------
    job : Job
    source : path
        A file, whose result gets a new name in `folder`. Or a folder, whose results keep their names, in a
        subfolder such as ``folder/holiday_denoised``. Hidden files are left out.
    folder : path
        Where results go. No file is ever replaced.

    Returns
    -------
    Summary

    Notes
    -----
    In a folder, a file that fails is noted and passed over. A file is not done again while it, the job and
    the job's files are unchanged and its result is still there. So a second run resumes the first.
    """
    source, folder = as_path(source).resolve(), as_path(folder).resolve()
    if not source.is_dir():
        return Summary([] if job.lacks_mask else [job.run(source, folder)])
    if job.lacks_mask:
        raise ValueError("inpainting a folder needs a mask, or a folder of masks")
    target = folder / f"{source.name}_{TASKS[job.task]}"
    files, summary = _files(source, job, folder), Summary(log=target / LOG)
    rows = _read_log(target / LOG)
    for file in progress(files, "files"):
        row = {"source": str(file), "outcome": "failed", "result": "", "fingerprint": ""}
        try:
            row["fingerprint"], old = _fingerprint(job, file), rows.get(str(file), {})
            if old.get("fingerprint") == row["fingerprint"] and Path(old["result"]).is_file():
                summary.add(Result(file, Path(old["result"]), old["note"]))
                summary.resumed += 1
                continue
            result = job.run(file, target / file.parent.relative_to(source), keep_name=True)
        except Exception as error:
            row["note"] = summary.failures[file] = " ".join(str(error).split()) or type(error).__name__
        else:
            row |= {"outcome": "done", "result": str(result.file), "note": result.note}
            summary.add(result)
        rows[str(file)] = row
        _write_log(target / LOG, rows)
    return summary


def _files(source: Path, job: Job, results: Path) -> list[Path]:
    """Results, masks and references may lie inside the source, and are not to be worked on."""
    aside = [results] if results != source and results.is_relative_to(source) else []
    aside += [log.parent for log in source.rglob(LOG) if log.parent != source and _read_log(log)]
    aside += _helpers(job)
    files = [
        file
        for file in sorted(source.rglob("*"))
        if not any(part.startswith(".") for part in file.relative_to(source).parts)
        and not any(map(file.is_relative_to, aside))
        and (file.is_file() or file.is_symlink())
        and file.name != LOG
    ]
    if not files:
        raise ValueError(f"{source} has no files to work on")
    return files


def _helpers(job: Job) -> list[Path]:
    path = {"upscale": job.reference, "inpaint": job.mask}.get(job.task, "")
    return [as_path(path).resolve(strict=True)] if not isinstance(path, np.ndarray) and path else []


def _fingerprint(job: Job, file: Path) -> str:
    """Changes when the settings do, or any file that the result is made from."""
    digest, files = hashlib.sha256(), [file]
    if isinstance(job.mask, np.ndarray):
        digest.update(job.mask.tobytes())
    for path in _helpers(job):
        files += (
            [job.mask_for(file)]
            if job.task == "inpaint"
            else sorted(path.glob("*"))
            if path.is_dir()
            else [path]
        )
    marks = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    digest.update(ascii([replace(job, reference="", mask=""), marks]).encode())
    return digest.hexdigest()[:16]


def _read_log(log: Path) -> dict[str, dict[str, str]]:
    """The rows by source. A file that is missing, or is someone else's, has none."""
    if not log.is_file():
        return {}
    with log.open(newline="", encoding="utf-8-sig", errors="surrogateescape") as file:
        rows = csv.DictReader(file, restval="")
        return {row["source"]: row for row in rows} if rows.fieldnames == list(COLUMNS) else {}


def _write_log(log: Path, rows: dict[str, dict[str, str]]) -> None:
    with (
        replacing(log) as scratch,
        scratch.open("w", newline="", encoding="utf-8-sig", errors="surrogateescape") as file,
    ):
        table = csv.DictWriter(file, COLUMNS, extrasaction="ignore")
        table.writeheader()
        table.writerows(rows.values())
